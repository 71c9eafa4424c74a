"""What a number counts: its unit of time, length, weight, money and the like."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

# One measure between commas, in its folded spellings. "m" may be any of several.
_SPELLINGS = """
millisecond ms, second sec s sekunde sekunden 秒, minute min m minuten 分钟,
hour hr h stunde stunden 小时, day d tag tage tagen werktage werktagen 天 日,
week wk woche wochen 周 星期, month mo monat monate monaten 月, year yr jahr jahre jahren 年,
decade, century centuries, am, pm,
nanometre nanometer nm, micrometre micrometer micron μm, millimetre millimeter mm 毫米,
centimetre centimeter zentimeter cm 厘米, metre meter metern m 米,
kilometre kilometer kilometern km kph kmh 公里 千米, inch inches, foot feet ft, yard yd,
mile mi mph m meilen 英里, acre, hectare ha,
nanogram ng, microgram mcg μg ug 微克, milligram milligramm mg 毫克, gram gramm g 克,
kilogram kilogramm kilo kg 公斤 千克, tonne ton tonnen t 吨, ounce oz, pound lb gbp,
microlitre microliter μl, millilitre milliliter ml cc 毫升, litre liter l 升, gallon gal,
teaspoon tsp, tablespoon tbsp, cup,
celsius centigrade c 摄氏, fahrenheit f 华氏, kelvin,
bit, byte, kilobyte kb kib, megabyte mb mib, gigabyte gb gib, terabyte tb tib, kbps, mbps, gbps,
hertz hz, kilohertz khz, megahertz mhz, gigahertz ghz, volt v, millivolt mv, kilovolt kv,
watt w wh, kilowatt kw kwh, megawatt mw mwh, gigawatt gw gwh,
dollar usd 美元, euro eur 欧元, cent c, yuan rmb 元, yen, franc franken chf, percent prozent
"""
_SIGNS = frozenset(["dollar", "euro", "pound"])
"""What a currency's sign is read as. It may stand before its number."""
_BETWEEN = frozenset(["business", "working", "calendar", "full", "more", "degrees", "grad", "个"])


class Measure(NamedTuple):
    word: str
    meanings: frozenset[str]


def _read_spellings() -> dict[str, Measure]:
    meanings = defaultdict(set)
    for spellings in map(str.split, _SPELLINGS.split(",")):
        for word in spellings:
            meanings[word].add(spellings[0])
    plurals = {f"{word}s": each for word, each in meanings.items() if len(word) > 2}
    plurals |= {f"{word}s": meanings[word] for word in ("hr", "wk", "yr", "lb", "kg")}
    return {word: Measure(word, frozenset(each)) for word, each in (plurals | meanings).items()}


_MEASURES = _read_spellings()


def is_measure(word: str) -> bool:
    return word in _MEASURES


def measure_at(words: Sequence[str], at: int) -> Measure | None:
    """That of the number `words[at]`."""
    if at and words[at - 1] in _SIGNS and not (at > 1 and words[at - 2][0].isdecimal()):
        return _MEASURES[words[at - 1]]
    after = [word for word in words[at + 1 : at + 4] if word not in _BETWEEN][:2]
    if not after or (after[0] == "s" and words[at].endswith("0") and len(words[at]) == 4):
        return None  # "the 1990s"
    pair = None if after[0].isascii() else _MEASURES.get("".join(after))
    return pair or _MEASURES.get(after[0])
