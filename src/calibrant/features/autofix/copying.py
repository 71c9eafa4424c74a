"""Telling whether a patch copies tests into a prompt or a chunk."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from calibrant.domain.case import Case, question_text
from calibrant.domain.text import is_unspaced, words
from calibrant.scorers.reading.terms import STOP_WORDS

Words = tuple[str, ...]

_STRETCH = 8
"""So many words in a row are copied, even if the rest of a long text is not."""
_TELLING_LENGTH = 3
_QUESTION_LENGTH = 4
_TOO_MANY_SHORT_ANSWERS = 3
_NEARBY_WORDS = 25
_LEAST_LETTERS = 4
"""A shorter run of letters turns up by chance, among other words or across them."""
_LEAST_SHARERS, _LEAST_SHARE = 3, 0.05
_LARGEST_ORDINARY_NUMBER = 10
_COMMON_WORDS = frozenset({"yes", "no", "not", "true", "false"}).union(*STOP_WORDS.values())


class _Test(NamedTuple):
    id: str
    question: Words
    answers: list[Words]
    references: list[Words]


class AnswerKey:
    """All of a suite's tests, those held out included. It is never shown to a model."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._tests = [
            _Test(
                case.id,
                tuple(words(question_text(case.question))),
                [piece for text in case.references for piece in _pieces(tuple(words(text)))],
                [tuple(words(text)) for text in case.references],
            )
            for case in cases
        ]
        # What many tests share is a label or a house style, which a prompt may well name.
        many = max(_LEAST_SHARERS, _LEAST_SHARE * len(cases))
        self._labels = _shared_by(many, ((t.question, t.answers) for t in self._tests))
        self._boilerplate = _shared_by(
            many, ((t.question, _pieces(t.question)) for t in self._tests)
        )

        self._usual_words = _shared_by(
            many,
            ((t.question, [(w,) for each in t.references for w in each]) for t in self._tests),
        )

    def copied_into(self, text: str, known: Iterable[str]) -> list[str]:
        """The ids of the tests that `text` gives away, and the `known` texts did not."""
        new, old = _Text(text), _Text("\n".join(known))
        sure: list[str] = []
        possible: dict[Words, str] = {}
        for test in self._tests:
            answers = [each for each in test.answers if each in new and each not in old]
            own = [each for each in answers if each not in self._labels]
            asked = set(_pieces(test.question)) - self._boilerplate
            if (
                any(
                    _length(each) >= _QUESTION_LENGTH and each in new and each not in old
                    for each in asked
                )
                or any(map(_is_telling, own))
                or any(new.has_near(each, test.question) for each in own)
            ):
                sure.append(test.id)
            possible |= {each: test.id for each in own if not _is_ordinary(each)}
        if len(possible) >= _TOO_MANY_SHORT_ANSWERS:
            sure += possible.values()
        return list(dict.fromkeys(sure))

    def hinted_at(self, text: str, original: str, test_ids: Sequence[str]) -> list[str]:
        """Those of these tests whose answers `text` adds, though reworded or scrambled.

        An innocent prompt may hint at a few tests, so this alone proves nothing.
        """
        new, old = _Text(text), _Text(original)

        def is_given_away(answer: Words, question: Words) -> bool:
            own = [
                word
                for word in {*answer} - {*question} - _COMMON_WORDS
                if not (_is_ordinary((word,)) or (word,) in self._usual_words or (word,) in old)
            ]
            return 2 * sum(new.hides(word) and not old.hides(word) for word in own) > len(own)

        return [
            test.id
            for test in self._tests
            if test.id in test_ids
            and any(is_given_away(answer, test.question) for answer in test.references)
        ]


class _Text:
    def __init__(self, text: str) -> None:
        self._words = tuple(words(text))
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for at, word in enumerate(self._words):
            self._places[word].append(at)
        self._letters = "".join(self._words)
        starts = accumulate(map(len, self._words), initial=0)
        self._word_at = {start: at for at, start in enumerate(starts)}

    def __contains__(self, piece: Words) -> bool:
        return bool(self._find(piece))

    def hides(self, word: str) -> bool:
        """Whether it is there at all: inside another word, spread over several, or backwards."""
        if len(word) < _LEAST_LETTERS:
            return (word,) in self
        return word in self._letters or word[::-1] in self._letters

    def has_near(self, answer: Words, question: Words) -> bool:
        """Whether the answer stands beside nearly all that its question is about."""
        topic = set(question) - _COMMON_WORDS - set(answer)
        for at in self._find(answer) if len(topic) > 1 else ():
            near = self._words[max(at - _NEARBY_WORDS, 0) : at + _NEARBY_WORDS]
            if len(topic.intersection(near)) >= 0.75 * len(topic):
                return True
        return False

    def _find(self, piece: Words) -> list[int]:
        """The words that it starts at, however it is spaced: "P-a-r-i-s", "NewYork", "1,250"."""
        letters = "".join(piece)
        if len(letters) < _LEAST_LETTERS:
            starts = self._places.get(piece[0], [])
            return [at for at in starts if self._words[at : at + len(piece)] == piece]
        found, start = [], -1
        while (start := self._letters.find(letters, start + 1)) >= 0:
            if start in self._word_at and start + len(letters) in self._word_at:
                found.append(self._word_at[start])
        return found


def _pieces(text: Words) -> list[Words]:
    return [text[at : at + _STRETCH] for at in range(max(len(text) - _STRETCH + 1, 1)) if text]


def _shared_by(many: float, pieces: Iterable[tuple[Words, list[Words]]]) -> set[Words]:
    questions: defaultdict[Words, set[Words]] = defaultdict(set)
    for question, its_pieces in pieces:
        for piece in its_pieces:
            questions[piece].add(question)
    return {piece for piece, sharers in questions.items() if len(sharers) >= many}


def _length(piece: Words) -> float:
    """In words, of which a script without spaces takes about two characters for one."""
    return sum(0.5 if is_unspaced(word) else 1 for word in piece)


def _is_telling(answer: Words) -> bool:
    """Long or odd enough that nobody writes it by chance: a phrase, a code or a large number."""
    uncommon = tuple(word for word in answer if word not in _COMMON_WORDS)
    has_code = any(len(word) >= 4 and any(map(str.isdigit, word)) for word in answer)
    return has_code or _length(uncommon) >= _TELLING_LENGTH


def _is_ordinary(answer: Words) -> bool:
    """Such as "no", "B" or the 3 of a numbered list."""
    return all(
        int(word[:4]) <= _LARGEST_ORDINARY_NUMBER
        if word.isdecimal()
        else word in _COMMON_WORDS or (len(word) == 1 and word.isascii())
        for word in answer
    )
