"""Checking a suite's options for a scorer against the signature that will receive them."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from calibrant.errors import InputError, choices_hint

Parameters = Mapping[str, inspect.Parameter]

_AS_IN_A_SUITE_FILE = ConfigDict(coerce_numbers_to_str=True)


def option_parameters(
    target: Callable[..., Any], *, after: int = 0, without: Collection[str] = ()
) -> Parameters:
    """The parameters of `target` that are options: those past the first `after`."""
    try:
        signature = inspect.signature(target, eval_str=True)
    except NameError:  # an annotation names something that is imported only for type checkers
        signature = inspect.signature(target)
    return {
        parameter.name: parameter
        for position, parameter in enumerate(signature.parameters.values())
        if (position >= after or parameter.kind is parameter.VAR_KEYWORD)
        and parameter.kind is not parameter.VAR_POSITIONAL
        and parameter.name not in without
    }


def checked_options(options: Mapping[str, Any], parameters: Parameters) -> dict[str, Any]:
    """The options, each converted to the type that its parameter declares."""
    named = {name: each for name, each in parameters.items() if each.kind is not each.VAR_KEYWORD}
    takes_any = len(named) < len(parameters)
    for name in options:
        if name not in named and not takes_any:
            hint = choices_hint(name, [*named, "key", "weight", "threshold"])
            raise InputError(f"there is no option {name!r}. {hint}", field=name)
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in options:
            raise InputError(
                f"the option `{name}` is missing. Add it beside `type`, as in "
                f"{{type: TYPE, {name}: VALUE}}.",
                field=name,
            )
    return {
        name: _converted(value, named[name]) if name in named else value
        for name, value in options.items()
    }


def _converted(value: Any, parameter: inspect.Parameter) -> Any:
    annotation = parameter.annotation
    if annotation is parameter.empty or isinstance(annotation, str):
        return value
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(annotation, config=_AS_IN_A_SUITE_FILE)
    except PydanticUserError:  # a user's own type: theirs to check
        return value
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].replace("Input should", "It should")
        raise InputError(
            f"the option `{parameter.name}` cannot be {value!r}. {problem}.", field=parameter.name
        ) from None
