"""Finding the one JSON object that a model meant as its reply. Nothing is repaired or guessed."""

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

_OBJECT_START = re.compile(r'\{\s*"')
_CODE_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)
_NOT_A_WORD = re.compile(r"\\[nrt]|[\W_]")


class UnusableReplyError(Exception):
    """The message completes "The reply ..."."""


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise UnusableReplyError("is ambiguous: it gives a field twice")
    return fields


# Not strict: a raw line break inside a string is common, and has only one meaning.
_decoder = json.JSONDecoder(object_pairs_hook=_refuse_repeats, strict=False)


def read_object(reply: str, key: str, shown: Sequence[str] = ()) -> dict[str, Any]:
    """The reply's object that has `key`, found in time linear in the length of the texts.

    `shown` are the untrusted texts that the model was given. If one of them imitates a reply,
    a quotation could pass for the model's own words. The object must then stand alone, and
    differ from the imitation.
    """
    found, start, end = _first_object_with(reply, key)
    mention = _mention_of(key)
    spelled = reply[start:end]
    around = (reply[:start] + reply[end:]).replace(spelled, "")
    if mention.search(around):
        raise UnusableReplyError(f"is ambiguous: it gives {key!r} more than once")
    imitations = [text for text in shown if key in text and mention.search(text)]
    if (
        any(spelled in text for text in shown)
        or any(_repeats(found, text) for text in imitations)
        or (imitations and _CODE_FENCE.sub("", around).strip())
    ):
        raise UnusableReplyError(f"is ambiguous: its {key!r} may be quoted from the graded text")
    return found


def _first_object_with(reply: str, key: str) -> tuple[dict[str, Any], int, int]:
    end = 0
    while opening := _OBJECT_START.search(reply, end):
        # Never look inside a broken object: what lies there is quoted, not meant.
        try:
            found, end = _decoder.raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            raise UnusableReplyError("holds JSON that is cut off or not valid") from None
        if key in found:
            return found, opening.start(), end
    raise UnusableReplyError(f"has no {key!r}" if end else "holds no JSON object")


@cache
def _mention_of(key: str) -> re.Pattern[str]:
    """The key as a field's name: in JSON, in JSON within a string, or in a looser notation."""
    name = re.escape(key)
    return re.compile(rf"""["'“”]{name}\\*["'“”]\s*:|[{{,]\s*{name}\s*:""")


def _repeats(found: dict[str, Any], text: str) -> bool:
    """Whether each field is in the text, whatever its order, spacing and quoting there."""
    words = _NOT_A_WORD.sub("", text)
    for name, value in list(found.items())[:10]:
        spelled = (
            f"{value:g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
        )
        if _NOT_A_WORD.sub("", name + spelled) not in words:
            return False
    return True
