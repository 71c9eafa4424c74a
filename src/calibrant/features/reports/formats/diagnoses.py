"""What every format says about why tests failed, and what to try."""

from typing import NamedTuple

from calibrant.domain.findings import DiagnosisTotal, RunSummary, Suggestion
from calibrant.domain.result import DiagnosisKind

LABELS: dict[DiagnosisKind, str] = {
    "never-retrieved": "Never retrieved",
    "cut-by-k": "Cut by k",
    "cut-by-reranker": "Cut by the reranker",
    "not-in-context": "Not in the context",
    "partly-in-context": "Partly in the context",
    "document-in-context": "Only the document is known",
    "in-context": "In the context, still wrong",
    "retrieval-score": "Retrieval score alone",
    "should-have-refused": "Should have refused",
}
_SUGGESTIONS: dict[DiagnosisKind, str] = {
    "never-retrieved": "Check that the document is indexed, and try hybrid retrieval.",
    "cut-by-k": "Add a reranker, or raise k: at {rank} it keeps half of these or more.",
    "cut-by-reranker": "Lower the reranker's threshold, or try another reranker or none.",
    "not-in-context": "Have the system report its `candidates`, to see where the source was lost.",
    "partly-in-context": "Try larger chunks, more overlap or a larger k.",
    "document-in-context": "Give tests and contexts a `span`, to see if the right part was there.",
    "in-context": "Work on the prompt or model, or look for a page that contradicts the source.",
    "retrieval-score": "The source came late or among others: add a reranker, or lower k.",
    "should-have-refused": "Tell the model when to decline, or set a reranker threshold.",
}
_UNDIAGNOSED = "Not diagnosed"
_TO_DIAGNOSE = "Give these tests a source that the system's contexts can be checked against."


class Total(NamedTuple):
    kind: DiagnosisKind | None
    """None for the failures that have no diagnosis."""
    label: str
    number: int
    suggestion: str


def failed_count(run: RunSummary) -> int:
    return run.scored_count - run.passed_count


def totals(run: RunSummary) -> list[Total]:
    """They add up to the run's failures. Empty if none of those has a diagnosis."""
    known = [Total(each.kind, LABELS[each.kind], each.count, _hint(each)) for each in run.diagnoses]
    rest = failed_count(run) - sum(total.number for total in known)
    return [*known, Total(None, _UNDIAGNOSED, rest, _TO_DIAGNOSE)] if known and rest else known


def grounds(suggestion: Suggestion) -> str:
    """What a suggested fix is meant to mend; empty if its model did not say."""
    if suggestion.failure_count is None:
        return ""
    causes, tests = "; ".join(suggestion.causes), ", ".join(suggestion.test_ids[:3])
    return f"{causes} ({suggestion.failure_count:,} failed, such as {tests})."


def _hint(total: DiagnosisTotal) -> str:
    return _SUGGESTIONS[total.kind].format(rank=total.median_rank)
