"""Which answers a request is about."""

from calibrant.domain.record import Record
from calibrant.domain.run import UNDER_WAY, WHOLE
from calibrant.errors import InputError
from calibrant.features.calibration.stacks import Stack
from calibrant.features.calibration.standards import has_scorer, scorer_of
from calibrant.features.runs.lookup import find_run
from calibrant.features.suites.loading import find_suite
from calibrant.store.calibration.ratings import Ratings, Topic
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

_RUNS_LOOKED_AT = 100
_MOST_SYSTEMS = 20


class Scope(Record):
    suite_id: str | None = None
    """A suite's id or name, or a graded table's name."""
    run_id: str | None = None
    """Only this run's answers."""
    scorer_key: str | None = None


def suite_named(workspace: Workspace, reference: str) -> str:
    """A stored suite's id; or the name as given, if only runs have it."""
    if not workspace.suites.find(reference) and _latest(workspace, reference, 1):
        return reference
    return find_suite(workspace, reference).id


def suite_in(workspace: Workspace, scope: Scope) -> str | None:
    """That of the scope or, by default, of the last run. None in a workspace without runs."""
    if scope.suite_id is not None:
        return suite_named(workspace, scope.suite_id)
    last = workspace.runs.latest(1) or _latest(workspace, None, 1)
    return (last[0].run.suite_id or last[0].run.suite) if last else None


def run_in(workspace: Workspace, scope: Scope) -> StoredRun | None:
    if scope.run_id is None:
        return None
    stored = find_run(workspace, scope.run_id)
    suite = scope.suite_id and suite_named(workspace, scope.suite_id)
    if suite and suite not in (stored.run.suite_id, stored.run.suite):
        raise InputError(
            f"Run {stored.run.id} is not of the suite {scope.suite_id!r}. Name one or the other.",
            field="runId",
        )
    return stored


def latest_runs(workspace: Workspace, scope: Scope) -> list[StoredRun]:
    """The run named; or else each system's latest that has ended, newest first."""
    if stored := run_in(workspace, scope):
        return [stored]
    suite = suite_in(workspace, scope)
    if suite is None:
        return []
    runs = workspace.runs.latest(_RUNS_LOOKED_AT, suite=suite) or _latest(workspace, suite)
    runs = [stored for stored in runs if stored.run.status not in UNDER_WAY]
    if runs and (key := scope.scorer_key) is not None:
        if not any(has_scorer(stored, key) for stored in runs):
            scorer_of(runs[0], key)  # For its error.
        runs = [stored for stored in runs if has_scorer(stored, key)]
    by_system: dict[str, StoredRun] = {}
    # A run that stopped early must not hide the answers of the last whole one.
    for stored in sorted(runs, key=lambda each: each.run.status not in WHOLE):
        by_system.setdefault(stored.run.system, stored)
    return list(by_system.values())[:_MOST_SYSTEMS]


def stacks_to_rate(workspace: Workspace, scope: Scope) -> list[Stack]:
    """The latest answers, under one scorer and one rubric."""
    runs = latest_runs(workspace, scope)
    if not runs:
        return []
    key = scorer_of(runs[0], scope.scorer_key).key
    stacks: dict[Topic, Stack] = {}
    for stored in runs:
        if has_scorer(stored, key):
            stack = Stack(workspace, stored, key)
            stacks.setdefault(stack.topic, stack)
    version = next(iter(stacks)).rubric_version
    return [stack for topic, stack in stacks.items() if topic.rubric_version == version]


def rated_topics(workspace: Workspace, scope: Scope) -> dict[Topic, int]:
    """With their numbers of ratings, the latest rated first. By default, the whole workspace's."""
    stored = run_in(workspace, scope)
    topics = Ratings(workspace).topics(
        answer_set=stored.answer_set if stored else None,
        suite=None if scope.suite_id is None else suite_named(workspace, scope.suite_id),
    )
    return {t: count for t, count in topics.items() if scope.scorer_key in (None, t.scorer_key)}


def _latest(
    workspace: Workspace, suite: str | None, limit: int = _RUNS_LOOKED_AT
) -> list[StoredRun]:
    return workspace.runs.latest(limit, suite=suite, incidental=True)
