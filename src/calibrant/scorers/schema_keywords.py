"""JSON Schema's keywords with a time limit, which the library's own lack."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from typing import Any

from jsonschema import ValidationError, validators

from calibrant.domain.text import shortened
from calibrant.scorers.patterns import SEARCH_SECONDS, compile_pattern

CHECK_SECONDS = 5.0

Keyword = Callable[[Any, Any, Any, Any], Any]

_deadline: ContextVar[float] = ContextVar("deadline")


class SchemaTooSlowError(Exception):
    """References that fan out, say, multiply the work at each level."""


def start_clock() -> None:
    _deadline.set(time.monotonic() + CHECK_SECONDS)


def timed(draft: Any) -> Any:
    """That draft's validator class, which gives up `CHECK_SECONDS` after `start_clock`."""
    keywords: dict[str, Keyword] = draft.VALIDATORS | {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties(draft.VALIDATORS["additionalProperties"]),
        "uniqueItems": _unique_items,
    }
    on_the_clock = {name: _on_the_clock(keyword) for name, keyword in keywords.items()}
    return validators.extend(draft, on_the_clock)  # type: ignore[no-untyped-call]


def _on_the_clock(keyword: Keyword) -> Keyword:
    def checked(validator: Any, setting: Any, value: Any, schema: Any) -> Any:
        _check_clock()
        return keyword(validator, setting, value, schema)

    return checked


def _check_clock() -> None:
    if time.monotonic() > _deadline.get():
        raise SchemaTooSlowError


def _matches(pattern: str, text: str) -> bool:
    _check_clock()
    return bool(compile_pattern(pattern).search(text, concurrent=True, timeout=SEARCH_SECONDS))


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[Any]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{shortened(value)!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, value: Any, _schema: Any) -> Iterator[Any]:
    for pattern, schema in patterns.items() if isinstance(value, dict) else ():
        for name in value:
            if _matches(pattern, name):
                yield from validator.descend(value[name], schema, path=name, schema_path=pattern)


def _additional_properties(untimed: Keyword) -> Keyword:
    def keyword(validator: Any, allowed: Any, value: Any, schema: Any) -> Any:
        if not (isinstance(value, dict) and "patternProperties" in schema):
            return untimed(validator, allowed, value, schema)
        patterns = schema["patternProperties"]
        unmatched = {k: v for k, v in value.items() if not any(_matches(p, k) for p in patterns)}
        return untimed(validator, allowed, unmatched, {"properties": schema.get("properties", {})})

    return keyword


def _unique_items(_validator: Any, is_wanted: bool, value: Any, _schema: Any) -> Iterator[Any]:
    """The library compares each pair of objects."""
    if is_wanted and isinstance(value, list) and len(set(map(_frozen, value))) < len(value):
        yield ValidationError(f"{shortened(repr(value))} has non-unique elements")


def _frozen(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((name, _frozen(item)) for name, item in value.items())
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    return (bool, value) if isinstance(value, bool) else value  # To Python, true is 1.
