"""Text reduced to terms: one spelling for each word, number and date, whatever its form."""

import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from calibrant.domain.text import fold, split_words
from calibrant.scorers.reading.dates import Date, find_dates, month_name
from calibrant.scorers.reading.numbers import Number, find_numbers, plain_digits

_STOP_WORDS = {
    "english": "a an the of in on at to for from by with as and or is are was were be been it its "
    "this that these those he she they his her their has have had do does did who what which "
    "when where how s i you we your our there about into also approximately roughly around",
    "german": "der die das den dem des ein eine einer einen einem und oder ist sind war wurde von "
    "vom im in am an auf aus mit zu zum zur fur es er sie wer was wie wo wann welche",
    "french": "le la les l un une des du de d et ou est sont dans en au aux sur par pour il elle "
    "qui que quel quelle",
    "spanish": "el la los las un una de del y o es son fue en al por para con que quien cual",
    "russian": "и в на с по из к о у это кто что как где",
}
STOP_WORDS = {language: frozenset(names.split()) for language, names in _STOP_WORDS.items()}
NEGATIONS = frozenset(["no", "not", "never", "non", "nicht", "kein", "keine", "不", "没", "未"])

_CONTRACTED_NOT = re.compile(r"\b(?:can't|cannot)\b|n't\b")
_INITIALISM = re.compile(r"\b[a-z](?:\.[a-z]\b)+\.?")
_MEANINGFUL_SYMBOLS = re.compile(r"(?<=[a-z])(?:\+\+|[+#])(?![\w+#])|%|&")
_SYMBOL_WORDS = {"++": "plusplus", "+": "plus", "#": "sharp", "%": " percent ", "&": " and "}
_ON_THE_HOUR = re.compile(r":(?<=\d:)00(?!\d)")
_VERSION = re.compile(r"(?<![\d.])\d++(?:\.\d++){2,}")
_DIGITS_AFTER_WORD = re.compile(r"\d(?<=[a-z]{3}\d)\d*+(?![a-z])")  # a footnote, or "covid19"
_ROMAN = "ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_SAME_AS = {name: str(value) for value, name in enumerate(_ROMAN.split(), 2) if len(name) > 1}
_SAME_AS |= {"bce": "bc", "ce": "ad", "mt": "mount", "st": "saint", "jr": "junior"}
_SPELLED_DAY = re.compile(r"(?:first|second|third|th)\b(?<!with)|[十一二三四五六七八九]月")
_CYRILLIC = re.compile("[а-я]")
# Korean writes a particle, or the verb "to be", onto the end of a noun.
_KOREAN_ENDING = re.compile(
    "(?<=..)(?:입니다|이에요|예요|이다|에서|으로|[은는이가을를의에와과로])$"
)

_per_thread = threading.local()


@dataclass(frozen=True)
class Terms:
    words: list[str]
    """Folded words, with each number and date in its one spelling."""
    stems: list[str]
    """The same, without inflection."""
    dates: list[tuple[Date, ...]]
    """The readings of each date."""

    @cached_property
    def line(self) -> str:
        return as_line(self.stems)

    @cached_property
    def present(self) -> frozenset[str]:
        return frozenset(self.stems)

    def telling(self, language: str) -> list[str]:
        """The stems of all but the commonest words."""
        pairs = zip(self.words, self.stems, strict=True)
        return [stem for word, stem in pairs if word not in STOP_WORDS[language]]


def as_line(terms: Iterable[str]) -> str:
    """Terms joined so that `in` finds whole terms, in order."""
    return f" {' '.join(terms)} "


def is_number(term: str) -> bool:
    return term[0].isdecimal() or term[0] == "-"


def language_of(text: str) -> str:
    """The language whose inflection applies, by its commonest words; English if in doubt."""
    opening = fold(text[:400])
    if _CYRILLIC.search(opening):
        return "russian"
    seen = set(split_words(opening))
    votes = {language: len(seen & common) for language, common in STOP_WORDS.items()}
    votes["english"] += 1
    return max(votes, key=votes.__getitem__)


def read_terms(text: str, language: str = "english") -> Terms:
    # "Â" is what a no-break space leaves behind in text that was once decoded wrongly.
    folded = " ".join(fold(text.replace("Â\xa0", " ")).split())
    folded = _CONTRACTED_NOT.sub(lambda found: "can not" if found[0][0] == "c" else " not", folded)
    folded = _INITIALISM.sub(lambda found: found[0].replace(".", "") + " ", folded)
    folded = _ON_THE_HOUR.sub("", folded)
    if _SPELLED_DAY.search(folded):
        folded = _with_digits(folded)
    words: list[str] = []
    dates: list[tuple[Date, ...]] = []
    position = 0
    for date in find_dates(folded):
        words += _words_and_numbers(folded[position : date.start])
        year, month, day = date.readings[0]
        words += [str(part) for part in (day, month_name(month), year) if part]
        dates.append(date.readings)
        position = date.end
    words += _words_and_numbers(folded[position:])
    return Terms(words, _stems(words, language), dates)


@lru_cache(maxsize=512)
def read_short_terms(text: str, language: str) -> Terms:
    """`read_terms` for references and questions, which come back with every system and repeat."""
    return read_terms(text, language)


def _with_digits(folded: str) -> str:
    """Spelled-out days and Chinese numerals as digits, so that dates can be read."""
    pieces, position = [], 0
    for number in find_numbers(folded):
        is_han = not folded[number.end - 1].isascii()
        if not number.digits and not number.is_percent and (number.is_ordinal or is_han):
            pieces += [folded[position : number.start], plain_digits(number.value)]
            position = number.end
    return "".join(pieces) + folded[position:]


def _words_and_numbers(folded: str) -> list[str]:
    terms: list[str] = []
    position = 0
    for number in find_numbers(folded):
        terms += _words(folded[position : number.start])
        terms.append(_number_term(number))
        if number.is_percent and folded.startswith("百分之", number.start):
            terms.append("percent")
        position = number.end
    return terms + _words(folded[position:])


def _number_term(number: Number) -> str:
    """Leading zeros make a code, such as 007; but 07 is a day or an hour."""
    digits = number.digits
    is_code = len(digits) > 2 and digits[0] == "0" and digits.isdecimal()
    return digits if is_code else plain_digits(number.value)


def _words(folded: str) -> list[str]:
    folded = _MEANINGFUL_SYMBOLS.sub(lambda found: _SYMBOL_WORDS[found[0]], folded)
    folded = _VERSION.sub(lambda found: found[0].replace(".", "x"), folded)
    folded = _DIGITS_AFTER_WORD.sub(r" \g<0>", folded.replace("per cent ", "percent "))
    return [_SAME_AS.get(word, word) for word in split_words(folded)]


def _stems(words: Sequence[str], language: str) -> list[str]:
    stems: list[str] = _stemmer(language).stemWords(words)
    return [
        word if word in NEGATIONS else stem if stem.isascii() else _KOREAN_ENDING.sub("", stem)
        for word, stem in zip(words, stems, strict=True)
    ]


def _stemmer(language: str) -> Any:
    """A stemmer has state, so each thread has its own."""
    if language not in vars(_per_thread):
        import Stemmer  # type: ignore[import-not-found]

        setattr(_per_thread, language, Stemmer.Stemmer(language))
    return getattr(_per_thread, language)
