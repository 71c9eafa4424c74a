"""Taking personal details out of end users' text, before it is stored or sent to a model."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel

from calibrant.domain.end_users import DETAILS, Asked, Detail, Redaction
from calibrant.errors import InputError
from calibrant.features.workspaces.boundary import refuse
from calibrant.features.workspaces.caller import Caller
from calibrant.scorers.patterns import SEARCH_SECONDS, compile_pattern, is_cheap_to_compile
from calibrant.store.arena.end_users import put_redaction, redaction_of
from calibrant.store.workspaces import Workspace

Incoming = TypeVar("Incoming", bound=Asked)

_TEXT_FIELDS = {"question", "answer", "answers", "text", "contexts", "metadata"}
# Scripts written without spaces put their letters right beside an address.
_LETTER = r"A-Za-z0-9\u00c0-\u052f"
_EMAIL = re.compile(
    rf"[{_LETTER}_][{_LETTER}_.%+'-]{{0,63}}[@＠](?:[{_LETTER}-]{{1,63}}\.){{1,8}}[{_LETTER}]{{2,24}}"
)
_GAP = r"[ \u00a0\u2010-\u2013.-]"
_CARD = re.compile(rf"(?<!\d)(?=([2-6２-６]\d{{3}}(?:{_GAP}?\d){{9,15}}))")
_PHONE = re.compile(
    rf"""(?<![\dA-Za-z$€£#]) (?<!\d[.,/:-]) (?<![A-Za-z]-)
    (?: \(? \+ \d (?: (?:{_GAP}|[()/]){{0,3}} \d ){{7,14}}               # +44 (0)20 7946 0958
      | (?:1{_GAP}?)? (?: \(\d{{3}}\){_GAP}? | [2-9]\d\d{_GAP}? ) \d{{3}} {_GAP}? \d{{4}}
      | \(? 0\d (?: (?:{_GAP}|[()/]){{0,3}} \d ){{7,12}}                 # 030 / 901820
      | 1[3-9]\d {_GAP}? \d{{4}} {_GAP}? \d{{4}}                         # 138 0013 8000
      | [6-9]\d{{4}} {_GAP} \d{{5}}                                      # 98765 43210
    ) (?! \d | [.,:]\d )""",
    re.VERBOSE,
)
_MARK = re.compile(r"\[(?:redacted|email|card|phone)\]")
_DATE = re.compile(r"\d\d([./-])\d\d\1(?:19|20)\d\d(?!\d)")


def set_redaction(caller: Caller, redaction: Redaction) -> None:
    for number, pattern in enumerate(redaction.patterns):
        field = f"patterns[{number}]"
        if caller.is_remote and not is_cheap_to_compile(pattern):
            refuse(field, "This pattern could exhaust the server. Use fewer or smaller repeats.")
        try:
            matches_nothing = compile_pattern(pattern).fullmatch("")
        except InputError as error:
            refuse(field, error.message)
        if matches_nothing:
            refuse(field, "This pattern matches an empty text. Use + in place of *.")
    put_redaction(caller.workspace, redaction)


class Redactor:
    def __init__(self, redaction: Redaction) -> None:
        # The operator's patterns see the text whole, and a card is not taken for a phone number.
        self._steps: list[Callable[[str], str]] = [
            *(partial(_without_matches, compile_pattern(each)) for each in redaction.patterns),
            *(step for detail, step in _STEPS.items() if detail in redaction.details),
        ]

    @classmethod
    def of(cls, workspace: Workspace, *, all_details: bool = False) -> "Redactor":
        redaction = redaction_of(workspace)
        return cls(redaction.model_copy(update={"details": DETAILS}) if all_details else redaction)

    def text(self, text: str) -> str:
        for step in self._steps:
            text = step(text)
        return text

    def record(self, incoming: Incoming) -> Incoming:
        """Its question, answers, contexts and metadata. Ids and names are left as they are."""
        redacted: Incoming = self._walk(incoming) if self._steps else incoming
        return redacted

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self._walk(item) for item in value]
        if isinstance(value, dict):
            return {key: v if key == "role" else self._walk(v) for key, v in value.items()}
        if isinstance(value, BaseModel):
            texts = {name: self._walk(field) for name, field in value if name in _TEXT_FIELDS}
            return value.model_copy(update=texts)
        return value


def could_come_from(stored: str, original: str) -> bool:
    """Whether redaction, under whatever settings held at the time, could have made it of that."""
    first, *others = _MARK.split(stored)
    if not others or not original.startswith(first):
        return stored == original
    *middle, last = others
    done = len(first)
    for piece in middle:
        if (start := original.find(piece, done)) < 0:
            return False
        done = start + len(piece)
    return original.endswith(last, done)


def _without_matches(pattern: Any, text: str) -> str:
    try:
        return str(pattern.sub("[redacted]", text, timeout=SEARCH_SECONDS))
    except TimeoutError:
        raise InputError(
            f"A redaction pattern took more than {SEARCH_SECONDS:g} s on this text, so it was not "
            "stored. Simplify the pattern with `calibrant arena redaction`."
        ) from None


def _without_emails(text: str) -> str:
    return _EMAIL.sub("[email]", text) if "@" in text or "＠" in text else text


def _without_cards(text: str) -> str:
    """An expiry date or a security code often follows, so each possible end is tried."""
    pieces, done = [], 0
    for found in _CARD.finditer(text):
        start = found.start()
        if start < done:
            continue
        digits = [at for at in range(*found.span(1)) if text[at].isdecimal()]
        for length in (16, 15, 19, 14, 13, 18, 17):
            own = digits[:length]
            end = own[-1] + 1
            is_whole = len(own) == length and not text[end : end + 1].isdecimal()
            if is_whole and _passes_luhn([int(text[at]) for at in own]):
                pieces += [text[done:start], "[card]"]
                done = end
                break
    return "".join([*pieces, text[done:]])


def _passes_luhn(digits: list[int]) -> bool:
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return (sum(digits[::-2]) + sum(doubled)) % 10 == 0


def _without_phones(text: str) -> str:
    return _PHONE.sub(lambda found: found[0] if _DATE.match(found[0]) else "[phone]", text)


_STEPS: dict[Detail, Callable[[str], str]] = {
    "email": _without_emails,
    "card": _without_cards,
    "phone": _without_phones,
}
