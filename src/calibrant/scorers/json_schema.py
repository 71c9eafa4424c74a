"""The `json-schema` scorer."""

import asyncio
import json
import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.domain.text import shortened
from calibrant.errors import InputError
from calibrant.scorers.base import Scorer
from calibrant.scorers.patterns import TOO_SLOW

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_REVISION = 1
_PROBLEMS_SHOWN = 5
_FENCE = re.compile(r"```[A-Za-z]*+(.*)```", re.DOTALL)


class JsonSchema(Scorer):
    """The answer is valid JSON, and fits a JSON Schema if one is given."""

    def __init__(
        self,
        schema: dict[str, Any] | str | None = None,
        allow_fence: bool = False,
        *,
        folder: Path | None = None,
    ) -> None:
        self._schema = _read_schema(schema, folder) if isinstance(schema, str) else schema
        self._validator = None if self._schema is None else _validator_for(self._schema)
        self._allow_fence = allow_fence

    @property
    def version(self) -> str:
        return digest(["json-schema", _REVISION, self._schema, self._allow_fence])

    async def score(self, case: Case, answer: Answer) -> Score:
        fenced = _FENCE.fullmatch(answer.text.strip())
        if fenced and not self._allow_fence:
            reasoning = "The answer is in a code fence; `allow_fence: true` looks inside it."
            return Score(score=0, reasoning=reasoning)
        try:
            value = json.loads(fenced[1] if fenced else answer.text, parse_constant=_refuse)
        except ValueError as error:
            return Score(score=0, reasoning=f"The answer is not JSON: {error}.")
        except RecursionError:
            return Score.failed("the answer is nested too deeply to read")
        if self._validator is None:
            return Score(score=1, reasoning="The answer is valid JSON.")
        return await asyncio.to_thread(_check, value, self._validator)


def _check(value: Any, validator: "Validator") -> Score:
    from calibrant.scorers.schema_keywords import CHECK_SECONDS, SchemaTooSlowError, start_clock

    start_clock()
    try:
        errors = list(islice(validator.iter_errors(value), _PROBLEMS_SHOWN))
    except TimeoutError:
        return Score.failed(TOO_SLOW)
    except SchemaTooSlowError:
        return Score.failed(f"the schema took more than {CHECK_SECONDS:g} s on this answer")
    except RecursionError:
        return Score.failed("the answer is nested too deeply, or the schema's `$ref`s form a loop")
    if not errors:
        return Score(score=1, reasoning="The answer is JSON that fits the schema.")
    problems = "; ".join(f"{each.json_path}: {shortened(each.message, 200)}" for each in errors)
    return Score(score=0, reasoning=f"The answer does not fit the schema. {problems}.")


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}")


def _read_schema(name: str, folder: Path | None) -> dict[str, Any]:
    """The schema in a file, or in the option's own text."""
    is_inline = name.lstrip().startswith("{")
    if not is_inline and folder is None:
        raise _bad_schema("can name a file only in a suite file on disk. Write the schema inline.")
    try:
        schema = json.loads(name if is_inline or not folder else (folder / name).read_bytes())
    except OSError as error:
        raise _bad_schema(
            f"file {error.filename} cannot be read: {error.strerror}. "
            "Its path is relative to the suite file."
        ) from None
    except (ValueError, RecursionError) as error:
        raise _bad_schema(f"{shortened(name)} is not JSON: {error}.") from None
    if not isinstance(schema, dict):
        raise _bad_schema(f"file {name} must hold a JSON object.")
    return schema


def _validator_for(schema: dict[str, Any]) -> "Validator":
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    from calibrant.scorers.schema_keywords import timed

    try:
        draft = validators.validator_for(schema, default=Draft202012Validator)
        draft.check_schema(schema)
        _check_references(schema)
    except SchemaError as error:
        raise _bad_schema(f"is not a JSON Schema: {error.json_path}: {error.message}.") from None
    except (AttributeError, TypeError, ValueError):  # The libraries take these for URLs unchecked.
        raise _bad_schema("has a `$schema`, `$id` or `$ref` that is not a URL.") from None
    except RecursionError:
        raise _bad_schema("is nested too deeply.") from None
    # Without `$schema`, a `$ref` to the root keeps this class. An empty registry fetches nothing.
    root = {key: value for key, value in schema.items() if key != "$schema"}
    validator: Validator = timed(draft)(
        root, registry=Registry(), format_checker=draft.FORMAT_CHECKER
    )
    return validator


def _check_references(schema: dict[str, Any]) -> None:
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    pending = [(root, Registry[Any]().resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        if isinstance(resource.contents, dict) and (target := resource.contents.get("$ref")):
            try:
                resolver.lookup(target)
            except Unresolvable:
                raise _bad_schema(
                    f"has a `$ref` to {target}, which is not in it. Nothing is fetched: "
                    "put what it refers to under `$defs`."
                ) from None
        pending += [(each, resolver.in_subresource(each)) for each in resource.subresources()]


def _bad_schema(problem: str) -> InputError:
    return InputError(f"the `schema` {problem}", field="schema")
