"""The tests kept so far, with no two alike, and a count of what was dropped."""

from collections import Counter, defaultdict
from typing import NamedTuple

from calibrant.domain.case import Case, Span, question_text, with_ids
from calibrant.domain.text import words
from calibrant.features.generation.records import DropReason
from calibrant.scorers.reading.terms import language_of, read_terms

_LEAST_LIKENESS = 0.7


class _Kept(NamedTuple):
    case: Case
    terms: frozenset[str]


class Collection:
    def __init__(self) -> None:
        self.dropped: Counter[DropReason] = Counter()
        self._by_question: dict[tuple[str, ...], Case] = {}
        self._by_answer: defaultdict[frozenset[str], list[_Kept]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._by_question)

    def add(self, case: Case) -> bool:
        """Whether it was kept. Questions that are alike but have different answers both are."""
        question = question_text(case.question)
        wording, new = tuple(words(question)), _Kept(case, telling_terms(question))
        rivals = self._by_answer[telling_terms(" ".join(case.references))]
        if wording in self._by_question or any(_ask_the_same(new, kept) for kept in rivals):
            self.dropped["duplicate"] += 1
            return False
        self._by_question[wording] = case
        rivals.append(new)
        return True

    def tests(self) -> list[Case]:
        """With their ids, in the order of the documents, and the unanswerable ones last."""
        cases = sorted(
            self._by_question.values(),
            key=lambda case: (case.expect_refusal, case.doc or "", case.span or (0, 0)),
        )
        return list(with_ids(cases))


def telling_terms(text: str) -> frozenset[str]:
    language = language_of(text)
    return frozenset(read_terms(text, language).telling(language))


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _ask_the_same(new: _Kept, kept: _Kept) -> bool:
    """For two tests with one answer: from the same place, or in nearly the same words."""
    one, other = new.case, kept.case
    if one.doc == other.doc and one.span and other.span and _overlap(one.span, other.span):
        return True
    shared = len(new.terms & kept.terms)
    return shared >= _LEAST_LIKENESS * (len(new.terms) + len(kept.terms) - shared)
