"""Reading the dates in a text, however they are spelled."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Date(NamedTuple):
    """A month, with a day or a year or both."""

    year: int | None
    month: int
    day: int | None

    def agrees_with(self, other: "Date") -> bool:
        """Whether no part that both state differs."""
        return all(None in pair or pair[0] == pair[1] for pair in zip(self, other, strict=True))

    def states_all_of(self, other: "Date") -> bool:
        return all(theirs in (None, ours) for ours, theirs in zip(self, other, strict=True))


class WrittenDate(NamedTuple):
    readings: tuple[Date, ...]
    """Two for 01/02/2024, which is January or February by country."""
    start: int
    end: int


# English, German, French and Spanish, folded.
_MONTH_NAMES = (
    "january jan januar janvier enero",
    "february feb februar fevrier febrero",
    "march mar marz mars marzo",
    "april apr avril abril",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet julio",
    "august aug aout agosto",
    "september sep sept septembre septiembre",
    "october oct oktober okt octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember dez decembre diciembre",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_MONTH = rf"(?:{'|'.join(_MONTHS)})\b\.?"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?!\d|[.,:]\d)"
_YEAR = r"(?:1\d|2[01])\d\d(?!\d)"
_DATE = re.compile(
    rf"""(?<![a-z\d]) (?=[\djfmasonde]) (?:
        (?P<iso>(?P<y1>{_YEAR})(?P<mark>[-/.])(?P<m1>\d\d?)(?P=mark)(?P<d1>\d\d?)(?!\d))
      | (?P<short>(?P<a>\d\d?)(?P<mark2>[-/.])(?P<b>\d\d?)(?P=mark2)(?P<y2>{_YEAR}))
      | (?P<han>(?:(?P<y3>\d{{4}})\ ?年\ ?)?(?P<m3>\d\d?)\ ?月(?:\ ?(?P<d3>\d\d?)\ ?[日号])?)
      | (?P<day_first>(?P<d4>{_DAY})(?:st|nd|rd|th|er|\.)?[\ -](?:of\ |de\ )?(?P<m4>{_MONTH})
          (?!\ {_DAY})(?:(?:\ ?,)?[\ -](?:of\ |de\ )?(?P<y4>{_YEAR}))?)
      | (?P<month_first>(?P<m5>{_MONTH})(?:\ (?:the\ )?(?P<d5>{_DAY})(?:st|nd|rd|th)?)?
          (?:(?:\ ?,\ ?|\ )(?:of\ |de\ )?(?P<y5>{_YEAR}))?)
    )""",
    re.VERBOSE,
)


def find_dates(folded: str) -> Iterator[WrittenDate]:
    """The dates of a folded text whose numbers are in digits. A year alone is just a number."""
    for found in _DATE.finditer(folded):
        readings = tuple(
            date
            for date in dict.fromkeys(_readings(found))
            if 1 <= date.month <= 12 and (date.year or date.day) and (date.day or 1) <= 31
        )
        if readings:
            yield WrittenDate(readings, *found.span())


def month_name(month: int) -> str:
    return _MONTH_NAMES[month - 1].partition(" ")[0]


def _readings(found: re.Match[str]) -> Iterator[Date]:
    if found["short"]:
        year, first, second = int(found["y2"]), int(found["a"]), int(found["b"])
        yield Date(year, second, first)
        if found["mark2"] != ".":  # with dots, the day is first everywhere
            yield Date(year, first, second)
        return
    form = {"iso": 1, "han": 3, "day_first": 4, "month_first": 5}[found.lastgroup or ""]
    year_text, month, day = found.group(f"y{form}", f"m{form}", f"d{form}")
    yield Date(
        int(year_text) if year_text else None,
        _MONTHS.get(month.rstrip(".")) or int(month),
        int(day) if day else None,
    )
