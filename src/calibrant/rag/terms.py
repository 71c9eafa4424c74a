"""Text as the terms that BM25 matches, in English, German and scripts without spaces.

A term is 64 bits: a hash of its spelling, and in the lowest two its `Kind`. Hashes need no
vocabulary, so each document's terms are cached alone, and joined into an index as they are.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import partial
from hashlib import blake2b

from calibrant.domain.text import fold, is_unspaced, split_words

TERMS_VERSION = 2
"""Raise this when any text gets other terms, or the cache goes on giving the old ones."""
TERM_BITS = 40
"""How many of a term's bits are used. Postings keep a chunk's number in the others."""
KIND_MASK = 3


class Kind(IntEnum):
    END = 0
    """Closes a chunk. Its higher bits are the chunk's `Language`."""
    WORD = 1
    """A stem, or a character of a script without spaces."""
    FRAGMENT = 2
    """A few letters of a word, which a related word may share."""
    PAIR = 3
    """Two words in a row. These are not stored, but derived from the words."""


class Language(IntEnum):
    ENGLISH = 0
    """Also any other, whose words the English stemmer mostly leaves alone."""
    GERMAN = 1


_COMMON_WORDS = {
    Language.ENGLISH: """a about also an and are as at be been by can could did do does for from
        had has have he her his how i in into is it its many much of on or our s she should that
        the their there these they this those to was we were what when where which who whom whose
        why will with would you your""",
    Language.GERMAN: """als am an auch auf aus bei das dass dem den der des die ein eine einem
        einen einer eines er es für haben hat hatte ich im in ist kann mit oder sich sie sind und
        viel viele vom von wann war waren warum was welche welchem welchen welcher welches wem wen
        wer werden wie wir wird wo wurde wurden zu zum zur""",
}
_STOP_WORDS = {language: frozenset(fold(each).split()) for language, each in _COMMON_WORDS.items()}
# Chinese for what, which and who, and the particles that mark a question.
_QUESTION_CHARACTERS = frozenset("什么麼哪谁誰吗嗎呢")
_IN_BOTH = frozenset(
    ["also", "am", "an", "den", "die", "hat", "in", "war", "was", "will", "s", "a"]
)
_TELLING_WORDS = {
    language: frozenset(
        spelled for word in set(each.split()) - _IN_BOTH for spelled in (word, word.capitalize())
    )
    for language, each in _COMMON_WORDS.items()
}
_PREFIX_LETTERS = 5
_RUN_LETTERS = 4
_LONGEST_WORD = 40
_MOST_REMEMBERED = 500_000


class _Memo(dict[str, bytes]):
    """Most words come again, and a dict's lookup is many times faster than any analysis."""

    def __init__(self, compute: Callable[[str], bytes]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> bytes:
        value = self._compute(key)
        if len(key) <= _LONGEST_WORD:
            if len(self) >= _MOST_REMEMBERED:
                self.clear()
            self[key] = value
        return value


class Analyser:
    """Gives terms as little-endian bytes. It is for one thread, as its stemmers are."""

    def __init__(self) -> None:
        import Stemmer  # type: ignore[import-not-found]

        self._stemmers = {each: Stemmer.Stemmer(each.name.lower(), 0) for each in Language}
        self._tokens = {each: _Memo(partial(self._token_terms, each)) for each in Language}
        self._words = {each: _Memo(partial(self._word_terms, each)) for each in Language}

    def chunks(self, texts: Sequence[str]) -> bytes:
        """The chunks of one document. One that does not show its language takes the document's."""
        leanings = [_german_lead(text.split()) for text in texts]
        overall = sum(leanings)
        terms = []
        for text, leaning in zip(texts, leanings, strict=True):
            is_german = (leaning if abs(leaning) > 1 else overall) > 0
            language = Language.GERMAN if is_german else Language.ENGLISH
            terms += [self.terms(text.split(), language), (language << 2).to_bytes(8, "little")]
        return b"".join(terms)

    def terms(self, tokens: Sequence[str], language: Language) -> bytes:
        """`tokens` are a text's pieces between white space."""
        return b"".join(map(self._tokens[language].__getitem__, tokens))

    def _token_terms(self, language: Language, token: str) -> bytes:
        words = _uncommon_words(token, language)
        return b"".join(map(self._words[language].__getitem__, words))

    def _word_terms(self, language: Language, word: str) -> bytes:
        if is_unspaced(word):
            return b"" if word in _QUESTION_CHARACTERS else _term(word, Kind.WORD)
        stem = _term(self._stemmers[language].stemWord(word), Kind.WORD)
        return stem + b"".join([_term(each, Kind.FRAGMENT) for each in _fragments(word, language)])


def _fragments(word: str, language: Language) -> list[str]:
    if not word.isalpha() or len(word) > _LONGEST_WORD:
        return []
    if language is Language.ENGLISH and word.isascii():
        # Stems keep apart such kin as "transmitted" and "transmission".
        return [word[:_PREFIX_LETTERS]] if len(word) >= _PREFIX_LETTERS else []
    # These find a compound by its parts, and stand in for the stemmers that other alphabets lack.
    marked = f"^{word}$"
    return [marked[at : at + _RUN_LETTERS] for at in range(len(marked) - _RUN_LETTERS + 1)]


def read_query(query: str) -> tuple[list[str], Language | None]:
    """A query's tokens, less the common words of its own language, and that language if it shows.

    They would otherwise pass for rare words in the chunks of another language.
    """
    tokens = query.split()
    if not (lead := _german_lead(tokens)):
        return tokens, None
    language = Language.GERMAN if lead > 0 else Language.ENGLISH
    return [token for token in tokens if _uncommon_words(token, language)], language


def _uncommon_words(token: str, language: Language) -> list[str]:
    words = split_words(fold(token))
    is_acronym = len(words) == 1 and len(words[0]) > 1 and token.isupper()  # WHO, IT
    return words if is_acronym else [word for word in words if word not in _STOP_WORDS[language]]


def _german_lead(tokens: Sequence[str]) -> int:
    """How many more of German's common words there are than of English's."""
    german, english = _TELLING_WORDS[Language.GERMAN], _TELLING_WORDS[Language.ENGLISH]
    return len(german.intersection(tokens)) - len(english.intersection(tokens))


def _term(spelling: str, kind: Kind) -> bytes:
    hashed = blake2b(spelling.encode(errors="replace"), digest_size=TERM_BITS // 8).digest()
    return (int.from_bytes(hashed, "little") & ~KIND_MASK | kind).to_bytes(8, "little")
