"""Validation errors in the user's terms: the key, its line, and the fix.

No message repeats the value that was refused, since it may be a secret.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from calibrant.domain.address import field_with_secret
from calibrant.domain.record import Record, Spec
from calibrant.errors import InputError, choices_hint
from calibrant.files.remarks import PLENTY_OF_PROBLEMS, excerpt
from calibrant.files.values import Unquoted, as_data, as_text

_Model = TypeVar("_Model", bound=BaseModel)
Location = Sequence[int | str]

_A_MAPPING = "This must be a mapping of keys to values."
_A_NUMBER = "This must be a number, such as 2 or 0.5."
_A_WHOLE_NUMBER = "This must be a whole number."
_MESSAGES = {
    "missing": "This key is missing. Add it.",
    "string_type": "This must be text. Put it in quotes.",
    "list_type": "This must be a list, such as [a, b].",
    "dict_type": _A_MAPPING,
    "model_type": _A_MAPPING,
    "model_attributes_type": _A_MAPPING,
    "float_type": _A_NUMBER,
    "float_parsing": _A_NUMBER,
    "int_type": _A_WHOLE_NUMBER,
    "int_parsing": _A_WHOLE_NUMBER,
    "int_from_float": _A_WHOLE_NUMBER,
}
_KEY_IN_FILE = (
    "A key must not be written in a file. Put it in an environment variable, "
    "and name that variable with `api_key_env`."
)
_KEY_AS_OPTION = (
    "A key must not be written in a file. Put it in an environment variable, "
    "and let the scorer read it there."
)
_is_key_name = re.compile(r"api[-_ ]?key", re.IGNORECASE).fullmatch
_is_variable_name = re.compile(r"[A-Za-z_][A-Za-z0-9_]*").fullmatch


def explain(error: ValidationError, source: str) -> InputError:
    """The friendly form of a validation error. Its messages start with `source`."""
    models = (model for base in (Spec, Record) for model in _subclasses(base))
    model = next((model for model in models if model.__name__ == error.title), None)
    return _explain(error, source, model, None, ())


def validate_document(
    model: type[_Model], document: Mapping[str, Any], source: str, other_keys: Sequence[str] = ()
) -> _Model:
    """A parsed file as `model`. `other_keys` are valid at its top, but the caller's to read."""
    if secrets := list(_secrets(document)):
        lines = [_line(source, document, location, message) for location, message in secrets]
        raise InputError("\n".join(lines), field=_key_path(secrets[0][0]))
    # A key with nothing after it, such as `systems:`, is as good as absent.
    absent = {*other_keys, *(key for key in model.model_fields if document.get(key) is None)}
    try:
        data = as_data({key: value for key, value in document.items() if key not in absent})
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None
    try:
        return model.model_validate(data)
    except ValidationError as error:
        for detail in error.errors():
            if detail["type"] == "string_type":
                _restore_spelling(data, document, _steps(model, detail["loc"])[0])
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise _explain(error, source, model, document, other_keys) from None


def describe(detail: ErrorDetails, valid_keys: Sequence[str] = ()) -> str:
    """One failure as a sentence or two."""
    kind, context = detail["type"], detail.get("ctx", {})
    if kind == "extra_forbidden":
        key = str(detail["loc"][-1])
        if _is_key_name(key):
            return _KEY_IN_FILE
        return (
            f"This key is unknown. {choices_hint(key, valid_keys) if valid_keys else 'Remove it.'}"
        )
    if kind == "union_tag_invalid":
        types = re.findall(r"'([^']*)'", context["expected_tags"])
        return (
            f"The type {excerpt(context['tag'])} is unknown. {choices_hint(context['tag'], types)}"
        )
    if kind == "union_tag_not_found":
        return f"The key {context['discriminator']} is missing. Add it."
    message = detail["msg"].removeprefix("Value error, ")
    if kind == "too_long" and isinstance(detail["input"], str):
        return f"This must have at most {context['max_length']} characters."
    message = re.sub(r"^(Input|String|List|Value) should", "This must", message)
    message = message.replace(" after validation", "")
    return _MESSAGES.get(kind) or f"{message[:1].upper()}{message[1:].rstrip('.')}."


def _explain(
    error: ValidationError, source: str, model: Any, document: Any, other_keys: Sequence[str]
) -> InputError:
    lines, paths = [], []
    for detail in error.errors()[:PLENTY_OF_PROBLEMS]:
        location, keys = _steps(model, detail["loc"])
        message = describe(detail, [*keys, *other_keys] if len(location) == 1 else keys)
        lines.append(_line(source, document, location, message))
        paths.append(_key_path(location))
    return InputError("\n".join(dict.fromkeys(lines)), field=paths[0] or None)


def _line(source: str, document: Any, location: Location, message: str) -> str:
    line = None
    for step in location:
        line = getattr(document, "key_lines", {}).get(step, line)
        document = _child(document, step)
        if isinstance(step, int):
            line = getattr(document, "line", line)
    place = source if line is None else f"{source}, line {line}"
    return f"{place}: {_key_path(location)}: {message}" if location else f"{place}: {message}"


def _key_path(location: Location) -> str:
    parts = (f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in location)
    return "".join(parts).removeprefix(".")


def _child(value: Any, step: int | str) -> Any:
    if isinstance(value, list):
        return value[step] if isinstance(step, int) and step < len(value) else None
    return value.get(step) if isinstance(value, Mapping) else None


def _restore_spelling(data: Any, document: Any, location: Location) -> None:
    """Where a field wants text, `name: 2024` and `model: 4.10` are that text."""
    for step in location[:-1]:
        data, document = _child(data, step), _child(document, step)
    if location and isinstance(typed := _child(document, location[-1]), Unquoted):
        data[location[-1]] = as_text(typed)


def _secrets(document: Mapping[str, Any]) -> Iterator[tuple[Location, str]]:
    """Keys written where a model, system or scorer is configured."""
    for section in ("models", "systems", "scorers"):
        entries = document.get(section)
        if not isinstance(entries, dict | list):
            continue
        for name, entry in entries.items() if isinstance(entries, dict) else enumerate(entries):
            for key, value in entry.items() if isinstance(entry, dict) else ():
                if _is_key_name(key):
                    yield (section, name, key), _KEY_IN_FILE
                elif ":" in str(entry.get("type")) and _option_holds_key(key, value):
                    yield (section, name, key), _KEY_AS_OPTION
                elif key == "api_key_env" and value and not _is_variable_name(str(value)):
                    yield (
                        (section, name, key),
                        "This must be the name of an environment variable, such as "
                        "OPENAI_API_KEY, with no $ and not the key itself.",
                    )


def _option_holds_key(name: str, value: object) -> bool:
    """A scorer's `key` is what its scores are called."""
    return field_with_secret({"label" if name == "key" else name: value}) is not None


def _steps(annotation: Any, location: Location) -> tuple[list[int | str], list[str]]:
    """The user's own keys in an error's location, and the keys that are valid at the last."""
    steps: list[int | str] = []
    keys: list[str] = []
    for step in location:
        options = _alternatives(annotation)
        if len(options) > 1:  # this step is the name of one of a union's members
            annotation = next((option for option in options if _is_tagged(option, step)), None)
            continue
        steps.append(step)
        keys, annotation = [], options[0] if options else None
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            fields = annotation.model_fields
            keys = [field.alias or name for name, field in fields.items()]
            found = [field for name, field in fields.items() if step in (name, field.alias)]
            annotation = found[0].annotation if found else None
        else:
            annotation = next(reversed(get_args(annotation)), None)
    return steps, keys


def _alternatives(annotation: Any) -> list[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _alternatives(get_args(annotation)[0])
    if "Union" in getattr(origin, "__name__", ""):
        return [option for member in get_args(annotation) for option in _alternatives(member)]
    return [] if annotation in (None, type(None)) else [annotation]


def _is_tagged(option: Any, tag: int | str) -> bool:
    field = getattr(option, "model_fields", {}).get("type")
    return field is not None and tag in get_args(field.annotation)


def _subclasses(base: type[BaseModel]) -> Iterator[type[BaseModel]]:
    for model in base.__subclasses__():
        yield model
        yield from _subclasses(model)
