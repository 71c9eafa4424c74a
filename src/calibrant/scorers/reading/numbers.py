"""Reading the numbers in a text, in digits or in English or Chinese words."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple


class Number(NamedTuple):
    value: Decimal
    start: int
    end: int
    digits: str = ""
    """Its digits as they were typed; empty if it was spelled out."""
    is_ordinal: bool = False
    is_percent: bool = False


def _counting(names: str, first: int, step: int = 1) -> dict[str, int]:
    return {name: first + index * step for index, name in enumerate(names.split())}


_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"trillion": 10**12, "dozen": 12, "lakh": 10**5, "crore": 10**7}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_CARDINALS = _counting(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen",
    0,
) | _counting("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = _counting(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
    1,
) | _counting(
    "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth", 20, 10
)
_HAN_DIGITS = _counting("零 一 二 三 四 五 六 七 八 九", 0) | {"〇": 0, "两": 2, "兩": 2}
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_VALUES = _CARDINALS | _ORDINALS | _SCALES

_LONGEST_NUMBER = 200
_CURRENCY = "$€£¥₹"


def _any_of(names: dict[str, int]) -> str:
    return "|".join(sorted(names, key=len, reverse=True))


_WORD = rf"(?:{_any_of(_VALUES)})\b"
_HAN_DIGIT = f"[{''.join(_HAN_DIGITS)}]"
_HAN = f"[{''.join(_HAN_DIGITS | _HAN_SCALES)}]"
_NUMBER = re.compile(
    rf"""(?<![a-z\d]) (?:
        (?P<whole>\d{{1,3}}\ )? (?<!/)(?P<over>[1-9]\d?)/(?P<under>[1-9]\d{{0,2}}) (?![\d/]|[.,]\d)
      | (?P<digits> \d{{1,3}}(?:[\ ']\d{{3}}(?!\d))++(?:[.,]\d++)?
                  | \d++(?:[.,]\d++)*+ | (?<![.)\]])\.\d++ )
        (?: e(?P<exponent>[+-]?\d{{1,3}})(?![a-z\d])
          | (?P<ordinal>st|nd|rd|th)\b
          | (?P<scales>(?:[\ -]?(?:{_any_of(_SCALES)})\b){{1,2}}
                     |\ ?[百千万萬亿億]{{1,2}}(?![克米瓦]))
          | (?P<short>{_any_of(_SHORT_SCALES)})\b )?
      | (?=[bcdefhlmnostz])(?P<words>{_WORD}(?:(?:[\ -]|\ and\ |\ point\ ){_WORD}){{0,40}})
        (?P<half>\ and\ a\ half)?
    ) | (?P<percent>百分之)?(?P<han>{_HAN}++(?:点{_HAN_DIGIT}++(?![十刻分]))?)""",
    re.VERBOSE,
)
_MINUS = re.compile(
    rf"(?:(?<![a-z\d%)\]°'\"-])-[{_CURRENCY}]?|(?<!\d )\b(?:minus|negative) |负|零下)\Z"
)
_PERCENT = re.compile(r" ?(?:\\?%|per ?cent\b)")
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(?:(?:[, ']\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d+)?|\d*\.?\d+"),
    ",": re.compile(r"[1-9]\d{0,2}(?:[. ']\d{3})+(?:,\d+)?|\d+,\d{1,2}|0,\d+"),
}
"""By decimal mark, in order of preference: "1,234" is a thousand and "1,23" a fraction."""

# "one" and "一" are as often a pronoun or a part of a word as they are a count.
_BEFORE_PRONOUN = re.compile(r"\b(?:no|any|some|every|this|that|which|each|the)[ -]\Z|[统唯同之]\Z")
_AFTER_PRONOUN = re.compile(
    r" (?:of|another|can|could|might|must|should|would)\b|[般些定起样直切共下旦致]"
)
_CITATION = re.compile(r"(?:(?<=[\w.,;)\]])|(?<=\w )(?<!\bis ))\[\^?\d\d?\^?\]")
_LIST_MARKER = re.compile(r"^[ \t]*+(?:step )?\d\d?[.):](?= +\S)", re.MULTILINE | re.IGNORECASE)


def without_numbering(text: str) -> str:
    """The text less its citation marks and list markers, which state no quantity."""
    return without_list_markers(_CITATION.sub(" ", text) if "[" in text else text)


def without_list_markers(text: str) -> str:
    if "\n" in text:
        unlisted, markers = _LIST_MARKER.subn("", text)
        if markers > 1:
            return unlisted
    return text


def find_numbers(folded: str) -> Iterator[Number]:
    """The numbers of a folded text, in order. Digits inside a word (h2o) are not one."""
    for found in _NUMBER.finditer(folded):
        if found.end() - found.start() > _LONGEST_NUMBER:
            continue
        for number in _read(found):
            if sign := _MINUS.search(folded, max(0, number.start - 9), number.start):
                number = number._replace(value=number.value.copy_negate(), start=sign.start())
            if _PERCENT.match(folded, number.end):
                number = number._replace(is_percent=True)
            yield number


def plain_digits(value: Decimal) -> str:
    """One spelling for each value: no exponent, no separators, no trailing zeros."""
    text = f"{value:f}" if value else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _read(found: re.Match[str]) -> Iterator[Number]:
    if found["digits"]:
        yield from _read_digits(found)
    elif found["over"]:
        yield from _read_fraction(found)
    elif found[0] in ("one", "一") and (
        _BEFORE_PRONOUN.search(found.string, max(0, found.start() - 6), found.start())
        or _AFTER_PRONOUN.match(found.string, found.end())
    ):
        return
    elif found["words"]:
        yield from _read_words(found)
    elif found["han"][0] in _HAN_DIGITS or found["han"][0] == "十" or found["percent"]:
        yield Number(_han_value(found["han"]), *found.span(), is_percent=bool(found["percent"]))


def _read_digits(found: re.Match[str]) -> Iterator[Number]:
    digits, (start, end) = found["digits"], found.span()
    value = Decimal(digits) if digits.isdecimal() else _grouped_value(digits)
    if value is None:  # a list such as 1,2,3; with dots, a version or an address
        yield from _each_part(found, r"(?<![\d.])\d+(?:\.\d+)?(?![\d.])")
        return
    if found["exponent"]:
        value = value.scaleb(int(found["exponent"]))
    elif found["scales"]:
        for name in re.findall(r"[a-z]+|\w", found["scales"]):
            value *= _SCALES.get(name) or _HAN_SCALES[name]
    elif short := found["short"]:
        # "5m" is five metres, but "$5m" is five million.
        if short in ("k", "bn") or (start and found.string[start - 1] in _CURRENCY):
            value *= _SHORT_SCALES[short]
        else:
            end = found.end("digits")
    yield Number(value, start, end, digits, is_ordinal=bool(found["ordinal"]))


def _grouped_value(digits: str) -> Decimal | None:
    for mark, shape in _GROUPED.items():
        if shape.fullmatch(digits):
            whole, _, fraction = digits.partition(mark)
            return Decimal(f"{''.join(filter(str.isdecimal, whole))}.{fraction}0")
    return None


def _read_fraction(found: re.Match[str]) -> Iterator[Number]:
    over, under = Decimal(found["over"]), Decimal(found["under"])
    if over < under:
        yield Number(int(found["whole"] or 0) + over / under, *found.span())
    else:  # 24/7
        yield from _each_part(found, r"\d+")


def _each_part(found: re.Match[str], pattern: str) -> Iterator[Number]:
    for part in re.compile(pattern).finditer(found.string, *found.span()):
        yield Number(Decimal(part[0]), *part.span(), part[0])


def _read_words(found: re.Match[str]) -> Iterator[Number]:
    """A run of number words may be several numbers: "two three", "five and six"."""
    parts = list(re.compile("[a-z]+").finditer(found.string, *found.span("words")))
    names = [part[0] for part in parts]
    first = 0
    while first < len(names):
        if names[first] not in _VALUES:
            first += 1
            continue
        value, stop = _spelled_value(names, first)
        start, end = parts[first].start(), parts[stop - 1].end()
        if stop == len(names) and found["half"]:
            value, end = value + Decimal("0.5"), found.end()
        yield Number(value, start, end, is_ordinal=names[stop - 1] in _ORDINALS)
        first = stop


def _spelled_value(names: list[str], first: int) -> tuple[Decimal, int]:
    """The longest number that starts at `names[first]`, and the index after it."""
    total = group = Decimal(0)
    room: float = float("inf")  # the next word must be worth less than this
    stop = first
    for index in range(first, len(names)):
        name = names[index]
        if index < stop or (name == "and" and names[index - 1] in _SCALES):
            continue
        if name == "point":
            stop = index + 1
            while stop < len(names) and _CARDINALS.get(names[stop], 10) < 10:
                group += Decimal(_CARDINALS[names[stop]]).scaleb(index - stop)
                stop += 1
            room = 0
            continue
        if name in _SCALES:
            room = _SCALES[name]
            group = (group or 1) * Decimal(room)
            if room >= 1000:
                total, group = total + group, Decimal(0)
        elif name != "and" and _VALUES[name] < room:
            group += _VALUES[name]
            room = 10 if _VALUES[name] >= 20 else 0
        elif index == first + 1 and 15 <= group <= 20 and _CARDINALS.get(name, 0) >= 10:
            group, room = group * 100 + _VALUES[name], 10  # a year: nineteen eighty-four
        else:
            break
        stop = index + 1
        if name in _ORDINALS:
            break
    return total + group, stop


def _han_value(text: str) -> Decimal:
    whole, _, fraction = text.partition("点")
    total = section = digits = 0
    for character in whole:
        if character in _HAN_DIGITS:
            digits = digits * 10 + _HAN_DIGITS[character]
        elif (scale := _HAN_SCALES[character]) < 10**4:
            section, digits = section + (digits or 1) * scale, 0
        else:
            below = section + digits
            total = (total + below) * scale if total < scale else total + below * scale
            section = digits = 0
    decimals = "".join(str(_HAN_DIGITS[character]) for character in fraction)
    return Decimal(f"{total + section + digits}.{decimals}0")
