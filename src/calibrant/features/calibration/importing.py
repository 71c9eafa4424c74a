"""Taking in a spreadsheet's ratings, and its remarks on tests."""

from collections.abc import Sequence
from functools import partial

from pydantic import Field

from calibrant.domain.rating import Rater, SheetRow
from calibrant.domain.record import Record
from calibrant.domain.result import result_id_of
from calibrant.errors import InputError
from calibrant.features.calibration.feedback import Remark, give_feedback
from calibrant.features.calibration.ratings import Entry, record
from calibrant.features.runs.lookup import find_run
from calibrant.features.workspaces.caller import Caller
from calibrant.files.remarks import excerpt


class ImportedRatings(Record):
    rated_count: int
    skipped_count: int
    blank_count: int
    """Rows that were left for later. They will be offered again."""
    stale_count: int
    """Of the ratings, those made under a rubric that has since been edited."""
    feedback_count: int
    notices: list[str] = Field(default_factory=list)
    """Such as that a row of totals was left out."""


def import_rows(
    caller: Caller,
    rows: Sequence[SheetRow],
    *,
    run_id: str | None,
    scorer_key: str | None,
    rater: Rater | None,
) -> ImportedRatings:
    """All the ratings or none. `scorer_key` and `rater` fill in what rows lack."""
    result_ids = _result_ids(caller, rows, run_id)
    last = max((at for at, row in enumerate(rows) if row.score is not None), default=-1)
    entries, remarks = [], []
    for at, (row, result_id) in enumerate(zip(rows, result_ids, strict=True)):
        # A blank that the rater went past is a skip. Left as a gap, it would end the random sample.
        is_passed_over = at < last and row.rubric_version is not None
        if row.score is not None or row.skipped or is_passed_over:
            entries.append(
                Entry(
                    test_result_id=result_id,
                    scorer_key=row.scorer_key or scorer_key,
                    rater=row.rater or rater,
                    shown_rubric_version=row.rubric_version,
                    score=row.score,
                    reasoning=row.reasoning,
                    duration_ms=row.duration_ms,
                )
            )
        remarks += _remarks(row, result_id, row.rater or rater)
    if not (entries or remarks):
        raise InputError("No row has a rating. Fill in the column `rating`, and save the file.")
    _refuse_contradictions(entries)
    recorded = record(caller, entries)
    for remark in remarks:
        give_feedback(caller, remark)
    rated = [each for each, entry in zip(recorded, entries, strict=True) if entry.score is not None]
    return ImportedRatings(
        rated_count=len(rated),
        skipped_count=len(entries) - len(rated),
        blank_count=len(rows) - len(entries),
        stale_count=sum(each.is_stale for each in rated),
        feedback_count=len(remarks),
    )


def _result_ids(caller: Caller, rows: Sequence[SheetRow], run_id: str | None) -> list[str]:
    if all(row.test_result_id for row in rows):
        return [row.test_result_id or "" for row in rows]
    if run_id is None:
        raise InputError(
            "Some rows have no `result_id`. Name the run whose answers were rated, with --run.",
            field="runId",
        )
    stored = find_run(caller.workspace, run_id)
    run = stored.run
    if run.repeats > 1:
        raise InputError(
            f"Run {run.id} has {run.repeats} answers to each test. Give each row its `result_id`.",
            field="runId",
        )
    by_test = {
        case.id: result_id_of(run.id, at)
        for at, case in enumerate(caller.workspace.runs.tests(stored))
    }
    if absent := [r.test_id for r in rows if not r.test_result_id and r.test_id not in by_test]:
        raise InputError(
            f"Run {run.id} has no test {excerpt(absent[0])}. Check the ids, and the run.",
            field="runId",
        )
    return [row.test_result_id or by_test[row.test_id or ""] for row in rows]


def _remarks(row: SheetRow, result_id: str, rater: Rater | None) -> list[Remark]:
    remark = partial(Remark, test_result_id=result_id, rater=rater)
    remarks = []
    if reference := row.corrected_reference:
        remarks.append(remark(kind="wrong-reference", corrected_references=[reference]))
    if row.bad_question:
        remarks.append(remark(kind="bad-question", comment=row.bad_question))
    return remarks


def _refuse_contradictions(entries: Sequence[Entry]) -> None:
    """Two people's rows in one file, with no names, would otherwise overwrite each other."""
    scores: dict[tuple[str | None, ...], float] = {}
    for entry in entries:
        rater = entry.rater.user_id if entry.rater else None
        subject = (entry.test_result_id, entry.scorer_key, entry.shown_rubric_version, rater)
        if entry.score is not None and scores.setdefault(subject, entry.score) != entry.score:
            raise InputError(
                f"Two rows give the result {excerpt(entry.test_result_id)} different ratings from "
                "one rater. Keep one, or name each one's rater in a column `rater`."
            )
