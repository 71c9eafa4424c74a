"""The `numeric` scorer."""

import math
from decimal import Decimal

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.domain.text import fold, shortened
from calibrant.errors import InputError
from calibrant.scorers.base import Scorer
from calibrant.scorers.reading.numbers import Number, find_numbers, plain_digits, without_numbering
from calibrant.scorers.wording import NO_REFERENCE, listed

_REVISION = 1


class Numeric(Scorer):
    """The answer holds a number equal to the reference, however either is written."""

    def __init__(self, tolerance: float = 0, relative_tolerance: float = 0) -> None:
        for name, value in (("tolerance", tolerance), ("relative_tolerance", relative_tolerance)):
            if not 0 <= value < math.inf:
                raise InputError(f"`{name}` must be 0 or more, not {value}.", field=name)
        self._tolerance = Decimal(str(float(tolerance)))
        self._relative_tolerance = Decimal(str(float(relative_tolerance)))

    @property
    def version(self) -> str:
        return digest(["numeric", _REVISION, self._tolerance, self._relative_tolerance])

    def skip_reason(self, case: Case) -> str | None:
        if not case.references:
            return NO_REFERENCE
        return None if _expected(case) else "the test has no reference that is one number"

    async def score(self, case: Case, answer: Answer) -> Score:
        expected = _expected(case)
        # "First, add them up" does not give the number 1.
        allows_ordinals = any(number.is_ordinal for number in expected)
        given = [
            number
            for number in find_numbers(fold(without_numbering(answer.text)))
            if allows_ordinals or number.digits or not number.is_ordinal
        ]
        for wanted in expected:
            for number in given:
                if self._equals(number, wanted):
                    reasoning = f"The answer holds {_shown(number)}; expected {_shown(wanted)}."
                    return Score(score=1, reasoning=reasoning)
        held = listed(list(dict.fromkeys(map(_shown, given)))) or "no number"
        wanted_text = " or ".join(map(_shown, expected))
        return Score(score=0, reasoning=f"Expected {wanted_text}; the answer holds {held}.")

    def _equals(self, given: Number, wanted: Number) -> bool:
        readings = [given.value]
        if given.is_percent != wanted.is_percent:  # 50% is both 50 and 0.5
            readings.append(given.value.scaleb(-2 if given.is_percent else 2))
        slack = max(self._tolerance, self._relative_tolerance * abs(wanted.value))
        return any(abs(reading - wanted.value) <= slack for reading in readings)


def _expected(case: Case) -> list[Number]:
    """A reference with several numbers does not say which is meant, unless `####` marks it."""
    finals = (reference.rpartition("####")[2] for reference in case.references)
    in_each = (list(find_numbers(fold(final))) for final in finals)
    return [numbers[0] for numbers in in_each if len(numbers) == 1]


def _shown(number: Number) -> str:
    return shortened(plain_digits(number.value)) + "%" * number.is_percent
