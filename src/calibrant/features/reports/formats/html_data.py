"""The results as blocks of JSON for the page's script, written a few hundred at a time.

The first block is `{runs, changes, diagnoses}`. Each later one is `{run, tests, results}`, where
`tests` are those not met before and a result is `[index of its test, result, its run's own
references]`.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from markupsafe import Markup
from pydantic_core import to_json

from calibrant.domain.case import Case, question_key, question_text
from calibrant.domain.findings import Comparison
from calibrant.domain.record import well_formed
from calibrant.domain.result import Row
from calibrant.domain.run import Evidence, Run
from calibrant.features.reports.formats.diagnoses import LABELS
from calibrant.features.reports.formats.overview import Overview
from calibrant.features.reports.pairing import Pairing
from calibrant.features.reports.report import Report
from calibrant.features.reports.score_sheet import ScoreSheet
from calibrant.stats.inputs import ROUNDING

_ROWS_IN_BLOCK = 250
_SHOWN_OF_TEST = {
    *("id", "references", "tags", "tool_calls", "expect_refusal"),
    *("doc", "span", "context_ids", "passages"),
}
# A report gets passed around, and a system's metadata may hold anything. What retrieval
# discarded is many times the size of the rest, and the diagnosis says what matters of it.
_NOT_SHOWN: dict[str, Any] = {"answer": {"metadata", "discarded"}}


def data_blocks(report: Report, overview: Overview) -> Iterator[Markup]:
    evidence = {each.run.id: each for each in report.evidence}
    gated = [gate.comparison for gate in report.gates]
    head = {
        "runs": [_run(run, overview.names[run.id]) for run in overview.ranked],
        "changes": [_changes(c, evidence, strict=c in gated) for c in overview.comparisons],
        "diagnoses": LABELS,
    }
    yield _inert(_dump(head))
    tests = _Tests()
    for index, run in enumerate(overview.ranked):
        rows = evidence[run.id].rows()
        while block := list(islice(rows, _ROWS_IN_BLOCK)):
            yield _inert(_block(index, block, tests))


class _Tests:
    """Numbers the tests, so that each is written once however many runs and repeats it has."""

    def __init__(self) -> None:
        self._seen: dict[tuple[str, int], tuple[int, int]] = {}
        self.unwritten: list[dict[str, Any]] = []

    def find(self, case: Case) -> tuple[int, list[str] | None]:
        """The test's index, and its references if they differ from those that were written."""
        key = case.id, hash(question_key(case.question))
        references = hash(tuple(case.references))
        if key not in self._seen:
            self._seen[key] = len(self._seen), references
            shown = case.model_dump(mode="json", include=_SHOWN_OF_TEST)
            self.unwritten.append(shown | {"question": well_formed(question_text(case.question))})
        index, written = self._seen[key]
        return index, None if references == written else case.references


def _block(run_index: int, rows: Sequence[Row], tests: _Tests) -> str:
    results = []
    for row in rows:
        index, references = tests.find(row.case)
        result = row.result.model_dump_json(exclude=_NOT_SHOWN, exclude_defaults=True)
        results.append(f"[{index},{result},{_dump(references)}]")
    new, tests.unwritten = tests.unwritten, []
    return f'{{"run":{run_index},"tests":{_dump(new)},"results":[{",".join(results)}]}}'


def _run(run: Run, name: str) -> dict[str, Any]:
    thresholds = {info.key: info.threshold_or(run.threshold) for info in run.scorers}
    return {"name": name, "thresholds": thresholds}


def _changes(
    comparison: Comparison, evidence: Mapping[str, Evidence], *, strict: bool
) -> list[tuple[str, tuple[float, float]]]:
    """Each test that moved, with its scores in A and in B."""
    listed = comparison.regressions + comparison.improvements
    a = evidence.get(comparison.disclosure.a.run_id)
    b = evidence.get(comparison.disclosure.b.run_id)
    if not (a and b) or len(listed) == comparison.regressed_count + comparison.improved_count:
        return [(change.test_id, (change.score_a, change.score_b)) for change in listed]
    pairing = Pairing(ScoreSheet(a, strict=strict), ScoreSheet(b))
    return [
        (test_id, (score_a, score_b))
        for test_id, score_a, score_b in zip(
            pairing.ids, pairing.scores_a, pairing.scores_b, strict=True
        )
        if abs(score_a - score_b) > ROUNDING
    ]


def _dump(value: object) -> str:
    return to_json(value, inf_nan_mode="strings").decode()


def _inert(json_text: str) -> Markup:
    """Without `<`, nothing in a script element can close it or open a comment."""
    return Markup(json_text.replace("<", "\\u003c"))
