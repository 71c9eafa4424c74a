"""What a suite's runs say of a release against the incumbent."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from calibrant.domain.case import Case, identity
from calibrant.domain.findings import Comparison, Difference, Gate
from calibrant.domain.graduation import SuiteEvidence
from calibrant.domain.phrases import counted
from calibrant.domain.record import digest
from calibrant.domain.run import WHOLE
from calibrant.errors import InputError
from calibrant.features.arena.calibrated import calibration_status
from calibrant.features.reports.baselines import graded_alike
from calibrant.features.reports.formats.wording import some_of
from calibrant.features.reports.gate import check_gate
from calibrant.features.reports.outcome import summary_of
from calibrant.features.runs.lookup import evidence_of
from calibrant.features.runs.options import CallOptions
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.workspaces.caller import Caller
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

_RUNS_LOOKED_AT = 500


class Weighing(NamedTuple):
    evidence: SuiteEvidence | None
    reasons: list[str]
    """Why it may not graduate."""
    notes: list[str]


class Contest:
    def __init__(
        self, caller: Caller, suite: LoadedSuite, incumbent: str, unlisted: Sequence[StoredRun]
    ) -> None:
        """`unlisted` runs are looked at before the suite's own."""
        self._caller, self._suite, self._incumbent = caller, suite, incumbent
        self._history = [*unlisted, *_finished_runs(caller.workspace, suite)]

    def best_release(self) -> str:
        """Of those that were last run together."""
        workspace, incumbent = self._caller.workspace, self._incumbent
        others = [each for each in self._history if each.run.release != incumbent]
        if not others:
            raise InputError(
                f"No release but the incumbent, {incumbent}, has a finished run on this suite. "
                "Run its variants first: `calibrant arena run SUITE`.",
                field="release",
            )

        def score_with_zeros(stored: StoredRun) -> float:
            summary = summary_of(workspace, stored)
            return (summary.score or 0) * summary.scored_count / summary.result_count

        together = [each for each in others if each.launch_id == others[0].launch_id]
        return str(max(together, key=score_with_zeros).run.release)

    def weigh(
        self, release: str, gate: Gate, options: CallOptions, *, allow_uncalibrated: bool
    ) -> Weighing:
        """`options` serve if a run must be re-scored."""
        workspace, history, incumbent = self._caller.workspace, self._history, self._incumbent
        run = next((each for each in history if each.run.release == release), None)
        baseline = _baseline(history, incumbent, run)
        if not (run and baseline):
            name = self._suite.spec.name
            reason = (
                f"{incumbent if run else release} has no finished run on {name!r}. "
                f"Run both: `calibrant run {name} --release {incumbent} --release {release}`."
            )
            return Weighing(None, [reason], [])
        among = _candidate_count(history, run, incumbent)
        ours, theirs = graded_alike(self._caller, run, baseline, options)
        verdict = check_gate(
            gate, evidence_of(workspace, ours), evidence_of(workspace, theirs), among=among
        )
        status, remark = calibration_status(workspace, run, history)
        evidence = SuiteEvidence(
            suite=run.run.suite,
            suite_version=run.run.suite_version,
            run_id=ours.run.id,
            baseline_run_id=theirs.run.id,
            score=verdict.score,
            comparison=Difference.taken_from(verdict.comparison) if verdict.comparison else None,
            corrected_for=among,
            calibration=status,
        )
        reasons = [*verdict.reasons, *_not_ahead(verdict.comparison, incumbent)]
        notes: list[str] = []
        for is_blocking, sentence in _omissions(workspace, self._suite, run):
            (reasons if is_blocking else notes).append(sentence)
        if status == "uncalibrated" and not allow_uncalibrated:
            reasons.append(f"{remark} Rate some, or waive this with `--allow-uncalibrated`.")
        else:
            notes.append(remark)
        return Weighing(evidence, reasons, notes)


def _finished_runs(workspace: Workspace, suite: LoadedSuite) -> list[StoredRun]:
    """Of releases, newest first; but those of the whole suite as it is now come before the rest.

    Of those, re-scored ones come last, since they may be graded otherwise than the suite is.
    """
    assert suite.stored
    now = suite.stored.version, len(suite.tests)
    finished = [
        stored
        for stored in workspace.runs.latest(_RUNS_LOOKED_AT, suite=suite.stored.id)
        if stored.run.release and stored.run.status in WHOLE
    ]

    def unfitness(stored: StoredRun) -> tuple[bool, bool, bool]:
        run = stored.run
        is_other = (run.suite_version, run.test_count) != now
        return bool(_unused_scorers(suite, stored)), is_other, run.rescored_from is not None

    return sorted(finished, key=unfitness)


def _unused_scorers(suite: LoadedSuite, stored: StoredRun) -> list[str]:
    used = {scorer.key for scorer in stored.run.scorers}
    return [each.reported_key for each in suite.spec.scorers if each.reported_key not in used]


def _baseline(
    history: Sequence[StoredRun], incumbent: str, run: StoredRun | None
) -> StoredRun | None:
    """The incumbent's run from the same command, or else its latest that was done in full."""
    own = [each for each in history if each.run.release == incumbent]
    beside = [each for each in own if run and each.launch_id == run.launch_id]
    return next(iter(beside or [each for each in own if each.run.status == "completed"]), None)


def _candidate_count(history: Sequence[StoredRun], run: StoredRun, incumbent: str) -> int:
    """Whoever names the best of several has picked it by these same scores."""
    by_id = {each.run.id: each for each in history}
    while source := by_id.get(run.run.rescored_from or ""):
        run = source
    together = {each.run.release for each in history if each.launch_id == run.launch_id}
    return len(together - {incumbent})


def _not_ahead(comparison: Comparison | None, incumbent: str) -> Iterator[str]:
    """The gate has its own reasons for a loss, and for runs that do not compare."""
    if comparison and comparison.interval and comparison.verdict == "inconclusive":
        more = comparison.more_tests_needed
        advice = f" About {counted(more, 'more test')} would decide it." if more else ""
        yield f"It is not clearly better than {incumbent}.{advice}"


def _omissions(
    workspace: Workspace, suite: LoadedSuite, run: StoredRun
) -> Iterator[tuple[bool, str]]:
    """What the run lacks of the suite as it is now, and whether that bars graduation."""
    if unused := _unused_scorers(suite, run):
        yield True, f"Run {run.run.id} was not graded by {some_of(unused)}. Run it again."
    if run.run.is_sample:
        yield False, f"Run {run.run.id} stopped early, so a loss on one tag may not have shown."
    asked: set[str] = set()
    for case in workspace.runs.tests(run):
        asked |= {identity(case), _demand(case)}
    lacking = [case.is_critical for case in suite.tests if _demand(case) not in asked]
    if lacking:
        critical = f", {sum(lacking):,} of them critical. Run it again" if any(lacking) else ""
        tests = counted(len(suite.tests), "test")
        yield (
            any(lacking),
            f"Run {run.run.id} lacks {len(lacking):,} of the suite's {tests} as they are "
            f"now{critical}.",
        )


def _demand(case: Case) -> str:
    """A critical test has been met only by a run that held it as critical, and to the same."""
    if not case.is_critical:
        return identity(case)
    return digest(case.model_dump(exclude={"tags", "group"}))
