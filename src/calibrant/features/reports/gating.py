"""A command's gate: baselines are settled before the first call, verdicts after the last."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from pydantic import Field

from calibrant.domain.case import Case
from calibrant.domain.findings import Gate, GateVerdict
from calibrant.domain.run import WHOLE
from calibrant.domain.system import ChatSpec
from calibrant.errors import InputError
from calibrant.features.reports.announcing import announce_gate
from calibrant.features.reports.baselines import choose_baseline, graded_alike
from calibrant.features.reports.corrections import with_corrected_difference
from calibrant.features.reports.gate import check_gate
from calibrant.features.reports.outcome import Outcome, outcome_of
from calibrant.features.runs.lookup import evidence_of, find_run
from calibrant.features.runs.options import CallOptions
from calibrant.features.workspaces.caller import Caller
from calibrant.store.runs import StoredRun


class GateOptions(Gate):
    baselines: list[str] = Field(default_factory=list)
    """One run for all the systems, or one for each; or the name of one of the systems being run."""


def names_a_rival(baselines: Sequence[str], systems: Collection[str]) -> bool:
    """Whether the baseline is one of the systems being run, as opposed to an earlier run."""
    return len(baselines) == 1 and len(systems) > 1 and baselines[0] in systems


class Gating:
    def __init__(self, caller: Caller, options: GateOptions) -> None:
        if options.margin is not None and not options.baselines:
            raise InputError(
                "--margin is a loss against a baseline. Add --baseline.", field="margin"
            )
        self._caller = caller
        self._options = options
        self._baselines: dict[str, StoredRun] = {}
        self._baseline_system: str | None = None

    @property
    def is_asked_for(self) -> bool:
        return self._options.fail_under is not None or bool(self._options.baselines)

    def choose_baselines(self, tests_by_system: Mapping[str, Iterable[Case]]) -> None:
        workspace, references = self._caller.workspace, self._options.baselines
        if names_a_rival(references, tests_by_system):
            self._baseline_system = references[0]
        elif references:
            runs = [find_run(workspace, reference) for reference in references]
            self._baselines = {
                system: choose_baseline(workspace, runs, system, tests)
                for system, tests in tests_by_system.items()
            }

    def outcome(self, runs: Sequence[StoredRun], options: CallOptions) -> Outcome:
        """Runs that ended early get no verdict: they have not yet passed or failed."""
        is_complete = all(stored.run.status in WHOLE for stored in runs)
        gates = self._verdicts(runs, options) if self.is_asked_for and is_complete else []
        return outcome_of(self._caller.workspace, runs).model_copy(
            update={"gates": gates, "notices": self._caller.listener.notices}
        )

    def _verdicts(self, runs: Sequence[StoredRun], options: CallOptions) -> list[GateVerdict]:
        beside = next((s for s in runs if s.run.system == self._baseline_system), None)
        stand_ins: dict[str, StoredRun] = {}  # Re-scored once, a baseline serves every candidate.
        verdicts = []
        for stored in (each for each in runs if each is not beside):
            candidate, baseline = stored, beside or self._baselines.get(stored.run.system)
            if baseline and (named := baseline.run.id) == stored.run.id:
                raise InputError(
                    f"Run {named} cannot be its own baseline. Name an earlier run by id.",
                    field="baseline",
                )
            is_same_pipeline = baseline is not None and _is_same_pipeline(stored, baseline)
            if baseline:
                baseline = stand_ins.get(named, baseline)
                candidate, baseline = graded_alike(self._caller, stored, baseline, options)
                stand_ins[named] = baseline
            verdict = self._check(candidate, baseline, is_same_pipeline=is_same_pipeline)
            verdicts.append(verdict.model_copy(update={"run_id": stored.run.id}))
            announce_gate(self._caller.workspace, stored, verdicts[-1])
        return verdicts

    def _check(
        self, candidate: StoredRun, baseline: StoredRun | None, *, is_same_pipeline: bool
    ) -> GateVerdict:
        workspace = self._caller.workspace
        against = evidence_of(workspace, baseline) if baseline else None
        verdict = check_gate(
            self._options,
            evidence_of(workspace, candidate),
            against,
            is_same_pipeline=is_same_pipeline,
        )
        if verdict.comparison:
            corrected = with_corrected_difference(workspace, verdict.comparison)
            verdict = verdict.model_copy(update={"comparison": corrected})
        run = candidate.run
        if (
            verdict.comparison
            and not verdict.comparison.anytime_valid
            and (count := verdict.comparison.pair_count) < run.test_count
        ):
            self._caller.listener.notice(
                f"Only {count:,} of the {run.test_count:,} tests of {run.system!r} were held "
                "against the baseline. The others are new, or no scorer scored them on both sides."
            )
        return verdict


def _is_same_pipeline(candidate: StoredRun, baseline: StoredRun) -> bool:
    """A chat system in its namesake's place, such as a tuned model, retrieves nothing by design."""
    setup = candidate.plan.system
    is_chat = setup is not None and isinstance(setup.spec, ChatSpec)
    return candidate.run.system == baseline.run.system and not is_chat
