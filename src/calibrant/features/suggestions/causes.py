"""Failures grouped by cause, from the retrieval diagnosis and the judges' reasoning. No model."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from calibrant.domain.result import DiagnosisKind, Result, Row
from calibrant.domain.text import words

EXAMPLES_KEPT = 8
_MOST_THEMES = 3
_LEAST_LIKENESS = 0.3
_SHORTEST_TELLING_WORD = 4

_RETRIEVAL_CAUSES: dict[DiagnosisKind, str] = {
    "never-retrieved": "The source was never retrieved",
    "cut-by-k": "The source was retrieved, but cut by k",
    "cut-by-reranker": "The source was cut by the reranker",
    "not-in-context": "The source was not in the context",
    "partly-in-context": "Only part of the source was in the context",
    "retrieval-score": "The source came late, or among other chunks",
}


@dataclass
class FailureGroup:
    cause: str
    is_retrieval: bool
    """What went wrong came before the model saw anything, so a prompt is unlikely to mend it."""
    reasoning: str
    """What a scorer said of the first of them."""
    count: int = 0
    examples: list[Row] = field(default_factory=list)
    """The first few."""


def group_failures(rows: Iterable[Row]) -> list[FailureGroup]:
    """Largest first. Those that a judge explains in like words stay together."""
    by_cause: defaultdict[str, list[FailureGroup]] = defaultdict(list)
    for row in rows:
        if row.result.passed is False or row.result.status == "error":
            new = _group_of(row.result)
            group = _place(new, by_cause[new.cause])
            group.count += 1
            is_repeat = any(shown.case.id == row.case.id for shown in group.examples)
            if len(group.examples) < EXAMPLES_KEPT and not is_repeat:
                group.examples.append(row)
    groups = (group for themes in by_cause.values() for group in themes)
    return sorted(groups, key=lambda group: -group.count)


def _group_of(result: Result) -> FailureGroup:
    if result.status == "error":
        return FailureGroup("The system gave no answer", False, "")
    kind = result.diagnosis.kind if result.diagnosis else None
    if kind in _RETRIEVAL_CAUSES:
        return FailureGroup(_RETRIEVAL_CAUSES[kind], True, "")
    if kind == "should-have-refused":
        return FailureGroup("It answered where it should have declined", False, "")
    if result.refusal:
        return FailureGroup("It declined to answer", False, "")
    if result.answer and result.answer.truncated:
        return FailureGroup("The answer was cut off at the output cap", False, "")
    scored = {key: score for key, score in result.scores.items() if score.score is not None}
    key = min(scored, key=lambda key: scored[key].score or 0)
    though = ", though the source was in the context" if kind == "in-context" else ""
    # A rule's reasoning restates the test, so only a judge's can tell one theme from another.
    reasoning = scored[key].reasoning if scored[key].judge else ""
    return FailureGroup(f"Low {key}{though}", False, reasoning)


def _place(new: FailureGroup, themes: list[FailureGroup]) -> FailureGroup:
    nearest = max(themes, key=lambda theme: _likeness(theme, new), default=None)
    if nearest and (len(themes) == _MOST_THEMES or _likeness(nearest, new) >= _LEAST_LIKENESS):
        return nearest
    themes.append(new)
    return new


def _likeness(one: FailureGroup, other: FailureGroup) -> float:
    these, those = _telling_words(one.reasoning), _telling_words(other.reasoning)
    return len(these & those) / len(these | those) if these or those else 1.0


def _telling_words(text: str) -> set[str]:
    return {
        word for word in words(text) if len(word) >= _SHORTEST_TELLING_WORD or not word.isascii()
    }
