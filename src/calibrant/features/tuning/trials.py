"""Trials: a setup on some tests, as runs of a task.

Asking for a trial means "do what is missing". A test that this task has already put to the same
setup is never paid for again, whether after a crash or as part of a larger trial.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.release import Setup
from calibrant.domain.result import Result, Row
from calibrant.domain.run import Plan
from calibrant.domain.score import ScorerInfo, weighted_mean
from calibrant.domain.suite import ScorerSpec
from calibrant.features.runs import resuming
from calibrant.features.runs.estimate import Estimate, estimate
from calibrant.features.runs.launch import Draft, Launch
from calibrant.features.runs.lookup import read_rows
from calibrant.features.runs.options import CallOptions
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tuning.places import Place, places_of
from calibrant.features.tuning.subject import Subject
from calibrant.features.workspaces.caller import Caller
from calibrant.stats.paired import Gaps
from calibrant.store.runs import StoredRun
from calibrant.store.spool import Spool


class Pair(NamedTuple):
    """A test's scores in two trials."""

    case: Case
    ours: float
    theirs: float

    @property
    def gain(self) -> float:
        return self.ours - self.theirs


@dataclass(frozen=True)
class Trial:
    setup: Setup
    scorers: list[ScorerInfo]
    rows: list[Row]
    """In the order of the tests that were asked for."""

    @cached_property
    def scores(self) -> dict[str, float]:
        """By test id. An error or a failed score is 0, so that crashing cannot help.

        A test to which no scorer applied is left out.
        """
        scores = {row.case.id: _score(row.result, self.scorers) for row in self.rows}
        return {test_id: score for test_id, score in scores.items() if score is not None}

    @property
    def score(self) -> float | None:
        return fmean(self.scores.values()) if self.scores else None

    @property
    def error_count(self) -> int:
        return sum(row.result.is_missing_work for row in self.rows)

    @property
    def passing(self) -> set[str]:
        return {row.case.id for row in self.rows if row.result.passed}

    def tests_that_retrieved(self, place: Place) -> list[Case]:
        return [
            case
            for _, case, result in self.rows
            if result.answer and any(map(place.overlaps, places_of(result.answer.contexts)))
        ]

    def pairs_with(self, other: "Trial") -> list[Pair]:
        """For each test that both had, on the scorers that they share."""
        theirs = {row.case.id: row.result for row in other.rows}
        pairs = []
        for _, case, result in self.rows:
            if (their_result := theirs.get(case.id)) is None:
                continue
            both = (*result.scores.items(), *their_result.scores.items())
            skipped = {key for key, score in both if score.status == "skipped"}
            shared = [info for info in self.scorers if info.key not in skipped]
            ours, their = _score(result, shared), _score(their_result, shared)
            if ours is not None and their is not None:
                pairs.append(Pair(case, ours, their))
        return pairs

    def gain_over(self, other: "Trial") -> Gaps | None:
        """With `mean`, `interval()` and `p_value`. None if no test was scored in both."""
        pairs = self.pairs_with(other)
        clusters = [pair.case.cluster for pair in pairs]
        return Gaps([pair.gain for pair in pairs], clusters) if pairs else None


class Trials:
    def __init__(
        self, task: ActiveTask, subject: Subject, options: CallOptions | None = None
    ) -> None:
        self.task = task
        self.subject = subject
        self._options = options or CallOptions()
        self._workspace = task.caller.workspace
        self._runs: dict[str, list[StoredRun]] = defaultdict(list)
        for stored in self._workspace.runs.trials_of(task.id):
            self._runs[stored.run.system].append(stored)

    def run(
        self,
        setup: Setup,
        tests: Sequence[Case],
        *,
        key: str = "trial",
        scorers: Sequence[ScorerSpec] | None = None,
    ) -> Trial:
        """Another `key` asks the system afresh. `scorers` stand in for the suite's."""
        plan = _plan(self.subject, setup, scorers)
        name = f"{key}:{digest([setup.digest, [each.model_dump() for each in plan.scorers]])}"
        runs = self._runs[name]
        runs[:] = map(self._finished, runs)
        rows = {row.case.id: row for stored in runs for row in read_rows(self._workspace, stored)}
        if missing := [case for case in tests if case.id not in rows]:
            runs.append(self._started(name, plan, missing))
            rows |= {row.case.id: row for row in read_rows(self._workspace, runs[-1])}
        return Trial(setup, runs[0].run.scorers if runs else [], [rows[case.id] for case in tests])

    def setups_tried(self, key: str) -> list[str]:
        """The digest of each setup that was run under this key, in order."""
        plans = (runs[0].plan for name, runs in self._runs.items() if runs and _key_of(name) == key)
        return [plan.system.digest for plan in plans if plan.system]

    def _started(self, name: str, plan: Plan, tests: Sequence[Case]) -> StoredRun:
        launch, subject = self.task.launch(self._options, for_trials=True), self.subject
        job = launch.build(subject.system, plan, subject.threshold)
        draft = Draft(job, Spool(Case, tests), repeats=1, stored_as=name)
        launch.create([draft], suite=subject.suite)
        return self.task.execute(launch)[0]

    def _finished(self, stored: StoredRun) -> StoredRun:
        if stored.run.status == "completed":
            return stored
        launch = self.task.launch(self._options, for_trials=True)
        resuming.resume(launch, [stored])
        return self.task.execute(launch)[0]


def estimate_trial(
    caller: Caller,
    subject: Subject,
    setup: Setup,
    tests: Sequence[Case],
    scorers: Sequence[ScorerSpec] | None = None,
) -> Estimate:
    """Its `max_cost_usd` is what one trial needs of an escrow. No call is made."""
    launch = Launch(caller, CallOptions())
    job = launch.build(subject.system, _plan(subject, setup, scorers), subject.threshold)
    return estimate([Draft(job, Spool(Case, tests), repeats=1)], launch.options.concurrency)


def _plan(subject: Subject, setup: Setup, scorers: Sequence[ScorerSpec] | None) -> Plan:
    chosen = list(scorers or subject.grading.scorers)
    return subject.grading.model_copy(update={"system": setup, "scorers": chosen})


def _key_of(name: str) -> str:
    return name.rpartition(":")[0]


def _score(result: Result, scorers: Sequence[ScorerInfo]) -> float | None:
    return 0.0 if result.is_missing_work else weighted_mean(result.scores, scorers)
