"""JSON with its numbers as typed and its duplicate keys refused."""

import json
from typing import Any

from calibrant.errors import InputError
from calibrant.files.formats.pasting import with_pasting_fix
from calibrant.files.remarks import excerpt
from calibrant.files.values import TOO_DEEP, Unquoted


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"The key {excerpt(key)} stands twice in one object. Remove one.")
            seen.add(key)
    return mapping


_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_duplicates,
    parse_int=Unquoted,
    parse_float=Unquoted,
    # Python writes a data frame's missing value as NaN.
    parse_constant=lambda word: None if word == "NaN" else word,
)


def decode_json(text: str) -> Any:
    """Raises ValueError, which is a JSONDecodeError where the place is known."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def describe_syntax_error(error: json.JSONDecodeError) -> str:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"This is not valid JSON at column {error.colno}: {cause[0].lower()}{cause[1:]}."


def parse_json(text: str, source: str) -> Any:
    """The document's value; None if it is empty."""
    if not text or text.isspace():
        return None
    try:
        return decode_json(text)
    except json.JSONDecodeError as error:
        fix = (
            "If each line is an object, name the file .jsonl."
            if error.msg == "Extra data"
            else "JSON needs double quotes, and allows no comment and no comma before ] or }."
        )
        fix = with_pasting_fix(text, fix)
        raise InputError(
            f"{source}, line {error.lineno}: {describe_syntax_error(error)} {fix}"
        ) from None
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None
