"""Folding text, and cutting it into words and sentences, in any script."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
    "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
)
# Vowel signs belong to their word, though `\w` leaves them out.
_VOWEL_SIGNS = "\u0900-\u0963\u0971-\u0df3\u0f71-\u0f84"
_ASCII_WORD = re.compile(r"[a-z0-9]+")

# Latin, Greek and Cyrillic accents, Hebrew and Arabic points, and invisible characters.
_IGNORED = (
    *range(0x300, 0x370),
    *range(0x5B0, 0x5BE),
    *range(0x64B, 0x653),
    *(0xAD, 0x200B, 0x200C, 0x200D, 0x200E, 0x200F, 0x2060, 0xFE0F, 0xFEFF),
)
_PLAIN_FORMS: dict[int, str] = {
    **dict.fromkeys(_IGNORED, ""),
    **dict(zip(map(ord, "øłđðıħ‘’ʼ“”„‐‑‒–−⁄"), "olddih'''\"\"\"-----/", strict=True)),
    ord("æ"): "ae",
    ord("œ"): "oe",
    ord("þ"): "th",
}
# Decomposed in place, "2½" would read as 21/2 and "10²" as 102.
_AFTER_DIGIT = re.compile(r"(?<=\d)(?:([¼-¾⅐-⅞])|[²³¹⁰⁴-⁹⁻]+)")

_SENTENCE_END = re.compile(
    r"""(?<![.!?…]) [.!?…]++ ["'”’)\]]*+ (?=\s)
      | [。！？।؟]++ ["'”’」』）)]*+
      | \n""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Dr|Prof|St|Jr|Sr|vs|Fig|approx|ca|Nr|bzw|e\.g|i\.e)|(?:^|\n)\d\d?)\Z"
)
# The last letter of "°C", "km/h" or "don't" is no initial, nor is a unit after its number.
_INITIAL = re.compile(r"(?<![\w°º/])(?<!\w['’])[A-Za-z]\Z")
_UNIT = re.compile(r"(?:\d\s[ghlmst]|(?<!\d{3})\d\s[ACFKLVW]|[°º]\s[CF])\Z")
_NEXT_INITIAL = re.compile(r"\s[A-Z]\.")
_OPENS_SENTENCE = re.compile(r"\s+(?:The|This|These|There|They|It|We|You|If|But|However)\b")
_GOES_ON = re.compile(r"[ \t]+[a-z]")


def fold(text: str) -> str:
    """Text without the differences that a reader ignores: case, accents, width, kinds of quote."""
    if text.isascii():
        return text.lower()
    text = _AFTER_DIGIT.sub(lambda found: (" " if found[1] else "^") + found[0], text)
    plain = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_FORMS)
    return unicodedata.normalize("NFC", plain)


def words(text: str) -> list[str]:
    """The folded words of a text. In a script without spaces, each character is a word."""
    return split_words(fold(text))


def split_words(folded: str) -> list[str]:
    """`words`, for text that is folded already."""
    return (_ASCII_WORD if folded.isascii() else _any_word()).findall(folded)


def is_unspaced(word: str) -> bool:
    """Whether a word is one character of a script that is written without spaces."""
    return len(word) == 1 and not word.isascii() and _unspaced().match(word) is not None


def shortened(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """[start, end) of each sentence, less the space around it. A line break ends one too."""
    start = 0
    for end in (*_sentence_ends(text), len(text)):
        piece = text[start:end]
        if stripped := piece.strip():
            start += len(piece) - len(piece.lstrip())
            yield start, start + len(stripped)
        start = end


def _sentence_ends(text: str) -> Iterator[int]:
    for mark in _SENTENCE_END.finditer(text):
        if mark[0] != "." or _is_full_stop(text, mark.start()):
            yield mark.end()


def _is_full_stop(text: str, at: int) -> bool:
    start = max(0, at - 8)
    if _ABBREVIATION.search(text, start, at) or _GOES_ON.match(text, at + 1):
        return False
    if not _INITIAL.search(text, max(0, at - 1), at) or _OPENS_SENTENCE.match(text, at + 1):
        return True
    return bool(_UNIT.search(text, start, at)) and not _NEXT_INITIAL.match(text, at + 1)


# These wide character classes take milliseconds to compile, which ASCII text need not pay.
@cache
def _any_word() -> re.Pattern[str]:
    return re.compile(rf"(?:[^\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])++|[{_UNSPACED}]")


@cache
def _unspaced() -> re.Pattern[str]:
    return re.compile(f"[{_UNSPACED}]")
