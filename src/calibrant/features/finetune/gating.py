"""The gate's task: ask the candidate, reach a verdict, and act on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from shutil import rmtree
from typing import Any

from calibrant.domain.findings import GateVerdict
from calibrant.domain.release import Setup
from calibrant.errors import BudgetError, CallError, LeaseLostError, RunStoppedError, StoreError
from calibrant.features.arena.graduating import GraduationTerms, graduate
from calibrant.features.arena.presets import find_preset
from calibrant.features.finetune.adapters import download_adapter
from calibrant.features.finetune.candidates import with_model
from calibrant.features.finetune.children import work_folder
from calibrant.features.finetune.configured import entry_of
from calibrant.features.finetune.gate_planning import draft_gate_run
from calibrant.features.finetune.launching import SERVED_NAME, launched, tear_down
from calibrant.features.finetune.leakage import Seen, unseen_tests
from calibrant.features.finetune.orders import GateOrder, GateState
from calibrant.features.finetune.training_sets import find_training_set, origins_of
from calibrant.features.releases.versions import activate
from calibrant.features.reports.gating import GateOptions, Gating
from calibrant.features.runs import resuming
from calibrant.features.runs.lookup import find_run
from calibrant.features.runs.options import CallOptions
from calibrant.features.suites.loading import load_stored
from calibrant.features.tasks.active import ActiveTask, Pause
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.webhooks import emit
from calibrant.llm.pool import ModelPool
from calibrant.llm.wire import Prompt
from calibrant.store.runs import StoredRun
from calibrant.store.tasks import StoredTask

_ADAPTER_FOLDER = "adapter"


def carry_out(task: ActiveTask) -> None:
    Gatekeeper(task, task.request(GateOrder), task.state(GateState)).carry_out()


def after_cancelling(caller: Caller, stored: StoredTask) -> None:
    end_candidate(caller, stored.task.id, GateOrder.model_validate_json(stored.request))


def end_candidate(caller: Caller, task_id: str, order: GateOrder) -> None:
    """A cancelled task is never resumed, so nothing else would clear up after a crash."""
    if order.launcher is not None:
        tear_down(task_id, caller.project.finetune.launchers.get(order.launcher), caller.folder)
        rmtree(work_folder(task_id) / _ADAPTER_FOLDER, ignore_errors=True)


class Gatekeeper:
    def __init__(self, task: ActiveTask, order: GateOrder, state: GateState) -> None:
        self._task = task
        self._order = order
        self._state = state
        self._workspace = task.caller.workspace

    def carry_out(self) -> None:
        verdict = self._state.verdict or self._judge(self._completed_run())
        if not verdict.passed:
            self._alert(verdict)
        elif self._order.terms.activate or self._order.terms.graduate_to is not None:
            self._ship()

    def _save(self, **changes: Any) -> None:
        self._state = self._state.model_copy(update=changes)
        self._task.save(self._state)

    def _completed_run(self) -> StoredRun:
        """A trial: any other run would make a release, and a slug's first is active at once."""
        task, order = self._task, self._order
        stored = self._workspace.runs.get(self._state.run_id) if self._state.run_id else None
        if stored and stored.run.status == "completed":
            return stored
        with self._candidate() as setup:
            task.tell(f"Asking the candidate {order.report.test_count:,} tests")
            launch = task.launch(order.terms, for_trials=True)
            if stored:
                plan = resuming.with_current_project(task.caller, stored)
                if order.launcher:
                    plan = plan.model_copy(update={"system": setup})
                resuming.resume(launch, [replace(stored, plan=plan)])
            else:
                suite = load_stored(task.caller, order.suite)
                assert suite.stored
                suite_id, version = suite.stored.id, suite.stored.version
                suite = replace(suite, tests=unseen_tests(suite, self._seen()).tests)
                draft = draft_gate_run(launch, suite, order.slug, setup, order.release)
                launch.create(
                    [draft], suite=suite.spec.name, suite_id=suite_id, suite_version=version
                )
                self._save(run_id=launch.runs()[0].run.id)
            return task.execute(launch)[0]

    def _seen(self) -> Seen:
        sets = [find_training_set(self._workspace, each) for each in self._order.training_sets]
        with_origins = [(each, origins_of(self._workspace, each)) for each in sets]
        return Seen(with_origins, self._order.trained_digests)

    @contextmanager
    def _candidate(self) -> Iterator[Setup]:
        task, order, weights = self._task, self._order, self._order.weights
        if weights is None:
            yield order.setup
            return
        launchers = task.caller.project.finetune.launchers
        _, launcher = entry_of(launchers, order.launcher, "launchers", "launcher")
        folder = work_folder(task.id) / _ADAPTER_FOLDER
        try:
            if order.finetune:
                download_adapter(self._workspace, order.finetune, folder)
                weights = weights.model_copy(update={"adapter": str(folder)})
            with launched(task, launcher, weights) as model:
                yield with_model(order.setup, SERVED_NAME, model)
        finally:
            rmtree(folder, ignore_errors=True)

    def _judge(self, stored: StoredRun) -> GateVerdict:
        self._task.tell("Holding it against the baseline")
        report, runs = self._order.report, self._workspace.runs
        options = GateOptions(
            fail_under=report.fail_under, margin=report.margin, baselines=[report.baseline_run_id]
        )
        gating = Gating(self._task.caller, options)
        gating.choose_baselines({stored.run.system: runs.tests(stored)})
        [verdict] = gating.outcome([stored], self._calls()).gates
        self._save(verdict=verdict)
        return verdict

    def _alert(self, verdict: GateVerdict) -> None:
        report, run = self._order.report, find_run(self._workspace, verdict.run_id).run
        data = {
            "taskId": self._task.id,
            "finetuneId": self._order.finetune,
            "system": self._order.slug,
            "suiteId": run.suite_id,
            **report.model_dump(include={"suite", "baseline_run_id", "test_count"}),
            **verdict.model_dump(include={"run_id", "score", "reasons"}),
        }
        emit(self._workspace, "finetune.blocked", data, occasion=self._task.id)

    def _ship(self) -> None:
        order, terms = self._order, self._order.terms
        if self._state.release is None:
            if terms.served_as is not None:
                self._greet(terms.served_as)
            release = order.release or self._workspace.releases.put(order.slug, order.setup).id
            self._save(release=release)
        assert self._state.release
        if terms.graduate_to is not None and not self._state.graduated_to:
            self._graduate(self._state.release, terms.graduate_to)
        if terms.activate and not self._state.is_activated:
            activate(self._workspace, self._state.release)
            self._save(is_activated=True)

    def _graduate(self, release: str, preset_name: str) -> None:
        """By the arena's own rules, on the gate's run."""
        caller, order = self._task.caller, self._order
        preset, reasons = find_preset(self._workspace, preset_name), []
        if preset.incumbent != release:
            self._task.tell("Graduating it to the arena")
            stored = find_run(self._workspace, str(self._state.run_id))
            as_released = replace(stored, run=stored.run.model_copy(update={"release": release}))
            terms = GraduationTerms(
                release=release, mode="apply", allow_uncalibrated=order.terms.allow_uncalibrated
            )
            suite = load_stored(caller, order.suite)
            reasons = graduate(caller, preset, suite, terms, self._calls(), [as_released]).reasons
        self._save(graduated_to=None if reasons else preset_name, not_graduated_because=reasons)

    def _calls(self) -> CallOptions:
        return self._task.launch(self._order.terms, for_trials=True).options

    def _greet(self, alias: str) -> None:
        """Traffic must not be sent to an address where nothing answers yet."""
        brief = self._order.setup.models[alias].model_copy(update={"max_output_tokens": 1})

        async def say_hello(pool: ModelPool) -> None:
            model = pool.get(alias)
            await model.complete(Prompt([{"role": "user", "content": "Hi"}]), model.new_bill())

        try:
            self._task.call_models({alias: brief}, say_hello)
        except (BudgetError, LeaseLostError, StoreError):
            raise
        except (CallError, RunStoppedError) as error:
            raise Pause(
                "stopped",
                f"The candidate passed, but is not released until {alias!r} serves it. "
                f"{error.message}",
            ) from error
