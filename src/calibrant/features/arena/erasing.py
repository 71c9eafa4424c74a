"""Erasing what an end user said, on their request."""

from collections.abc import Mapping, Sequence
from functools import partial

from calibrant.domain.case import Case
from calibrant.domain.end_users import impression_id_of
from calibrant.domain.record import Record
from calibrant.domain.run import UNDER_WAY
from calibrant.errors import ConflictError, NotFoundError
from calibrant.features.suites.editing import edit_tests
from calibrant.features.workspaces.caller import Caller
from calibrant.files.remarks import excerpt
from calibrant.llm.embeddings import fingerprint
from calibrant.rag.query import query_of
from calibrant.store.amendments import Change
from calibrant.store.arena import erasure
from calibrant.store.batches import has_open_batch
from calibrant.store.database import Database
from calibrant.store.workspaces import workspace_by_id

BEYOND_REACH = (
    "What was made from these tests earlier has not changed: exported suites and reports, "
    "TrustRuns, training sets, the reasoning of Auto-Fix's proposals, and the examples in a "
    "rubric that `improve-judge` wrote. Check those yourself."
)


class Erasure(Record):
    impression_ids: list[str]
    test_count: int
    """Promoted tests. Each is gone from every version of every suite, and from every run."""
    result_count: int
    cache_entry_count: int
    notices: list[str]


def erase(caller: Caller, impression_ids: Sequence[str], end_user: str | None) -> Erasure:
    workspace = caller.workspace
    ids = erasure.known_ids(workspace, impression_ids, end_user)
    if unknown := set(impression_ids) - ids:
        raise NotFoundError(
            f"There is no impression {excerpt(min(unknown))}, so nothing has been erased.",
            field="impressionIds",
        )
    found = [each for each in map(workspace.impressions.get, ids) if each and not each.erased_at]
    check_run = partial(_refuse_if_going, workspace.database)
    erased = erasure.erase(workspace, ids, found, _fingerprints_of, check_run)
    if erased.test_ids:
        for suite in workspace.suites.all():
            edit_tests(workspace, suite.id, erased.test_ids, partial(_removals, ids))
        # An edit or a run that began a moment earlier may have stored the tests as they were.
        erasure.erase(workspace, ids, [], _fingerprints_of, check_run)
        caller.listener.notice(BEYOND_REACH)
    return Erasure(
        impression_ids=sorted(ids),
        test_count=len(erased.test_ids),
        result_count=erased.result_count,
        cache_entry_count=erased.cache_entry_count,
        notices=caller.listener.notices,
    )


def _removals(impression_ids: set[str], tests: Mapping[str, Case]) -> list[Change]:
    return [(case.id, None) for case in tests.values() if impression_id_of(case) in impression_ids]


def _fingerprints_of(case: Case) -> list[str]:
    return [fingerprint(part) for part in query_of(case.question).parts]


def _refuse_if_going(database: Database, workspace_id: str, run_id: str) -> None:
    stored = workspace_by_id(database, workspace_id).runs.get(run_id)
    if stored and (stored.run.status in UNDER_WAY or has_open_batch(database, stored.number)):
        raise ConflictError(
            f"The run {run_id} is working on one of these tests, and would store its text again. "
            "Nothing has been erased. Wait for the run, or cancel it."
        )
