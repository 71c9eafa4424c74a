"""A default assistant over some documents, tests written from them, and a loop that tunes it."""

from collections.abc import Mapping

from pydantic import Field

from calibrant.domain.case import Case
from calibrant.domain.record import Record
from calibrant.domain.suite import ScorerSpec, Suite, SuiteSpec
from calibrant.domain.system import RagSpec
from calibrant.errors import InputError, RunStoppedError
from calibrant.features.autofix.escrow import require_funding
from calibrant.features.autofix.records import MOST_ITERATIONS, LoopOptions
from calibrant.features.autofix.starting import create_loop, plan_loop, usable_model
from calibrant.features.generation.generating import generate
from calibrant.features.generation.passages import spread_passages
from calibrant.features.generation.records import Generation, GenerationOptions
from calibrant.features.quickstart.estimating import estimate_loop, with_writing
from calibrant.features.runs.options import Dollars
from calibrant.features.suites.editing import save_suite
from calibrant.features.suites.loading import load_stored
from calibrant.features.tuning.splitting import LEAST_TESTS
from calibrant.features.workspaces.boundary import check_alias
from calibrant.features.workspaces.caller import Caller
from calibrant.scorers.registry import default_scorers
from calibrant.store.spool import Spool
from calibrant.store.tasks import StoredTask


class QuickStartOptions(Record):
    name: str | None = Field(None, min_length=1, max_length=150)
    """The new suite's. By default, that of the documents."""
    count: int = Field(50, ge=LEAST_TESTS, le=500)
    """How many tests to write."""
    model: str | None = Field(None, min_length=1)
    """It writes the tests, answers, judges and proposes. By default the project's judge."""
    extractive: bool = False
    """Use none, even if the project has a judge."""
    max_iterations: int = Field(3, ge=1, le=MOST_ITERATIONS)
    max_cost_usd: Dollars | None = None
    """For writing the tests and the loop together."""
    confirm_cost: bool = False
    """Needed if the worst case, within the cap, is $10 or more."""
    review: bool = False
    """Have the loop wait for a person. Either way, nothing is active until it is applied."""
    seed: int = 0


class Wizard:
    """Building one checks and estimates. It spends nothing."""

    def __init__(
        self,
        caller: Caller,
        options: QuickStartOptions,
        *,
        name: str,
        source: str,
        texts: Mapping[str, str],
    ) -> None:
        """`source` is what a `rag` system calls the documents, and `texts` are theirs."""
        self._caller, self._options, self._texts = caller, options, texts
        self._name = options.name or name
        self._model = self._choose_model()
        self._assistant = RagSpec(type="rag", documents=source, model=self._model)
        loop_options = self._loop_options(options.max_cost_usd)
        judged = self._spec().model_copy(update={"judge": self._model})
        self._loop_estimate = estimate_loop(caller, judged, loop_options, options.count)
        self.estimate = with_writing(caller, self._loop_estimate, loop_options, texts)

    def require_funding(self) -> None:
        options = self._options
        require_funding(self.estimate, options.max_cost_usd, confirmed=options.confirm_cost)

    def write_suite(self) -> tuple[Suite, Generation]:
        escrow, reserved = self.estimate.escrow_usd, self._loop_estimate.one_round_usd
        options = GenerationOptions(
            count=self._options.count,
            model=self._model,
            extractive=self._model is None,
            seed=self._options.seed,
            max_cost_usd=None if escrow is None else max(escrow - (reserved or 0), 0),
        )
        made = generate(self._caller, self._texts, options)
        if made.status == "interrupted":
            raise KeyboardInterrupt
        if made.stop_reason and not made.tests:
            raise RunStoppedError(made.stop_reason)
        if not made.tests and self._model and spread_passages(self._texts, self._options.seed):
            raise InputError(
                f"{self._model} wrote no usable test from these documents. Try another model, or "
                "--no-model (`extractive`).",
                field="model",
            )
        if not made.tests:
            raise InputError(
                "No test could be written from these documents. They need sentences of prose that "
                "state facts; `calibrant generate` says more.",
                field="documents",
            )
        if made.stop_reason:
            self._caller.listener.notice(f"Writing tests stopped early. {made.stop_reason}")
        folder, tests = str(self._caller.folder), Spool(Case, made.tests)
        return save_suite(self._caller, self._spec(), tests, folder, replace=None), made

    def create_loop(self, suite: Suite, made: Generation) -> StoredTask | None:
        """None, with a notice, if the tests that could be written do not allow one."""
        caller, escrow = self._caller, self.estimate.escrow_usd
        left = None if escrow is None else max(escrow - (made.cost_usd or 0), 0)
        try:
            plan = plan_loop(caller, load_stored(caller, suite.id), self._loop_options(left))
            return create_loop(caller, plan, confirmed=True)
        except InputError as error:
            caller.listener.notice(f"The suite is saved, but no loop was started. {error.message}")
            return None

    def _choose_model(self) -> str | None:
        caller, options = self._caller, self._options
        if options.extractive and options.model:
            raise InputError("--no-model and --model contradict each other.", field="model")
        check_alias(caller, options.model, "model")
        reference = None if options.extractive else options.model or caller.project.judge
        try:
            if reference:
                usable_model(reference, caller.project.models)
        except InputError as error:
            if options.model:
                raise
            caller.listener.notice(f"Going on with no model. {error.message}")
            return None
        return reference

    def _spec(self) -> SuiteSpec:
        scorers = default_scorers(has_judge=self._model is not None)
        return SuiteSpec(
            name=self._name,
            description="Made by quick-start, with generated tests.",
            fallback_judge=None if self._model == self._caller.project.judge else self._model,
            systems={f"{self._name}-assistant": self._assistant},
            scorers=scorers if self._model else [*scorers, ScorerSpec(type="context-hit")],
        )

    def _loop_options(self, cap: float | None) -> LoopOptions:
        options = self._options
        return LoopOptions(
            proposer=self._model,
            max_iterations=options.max_iterations,
            max_cost_usd=cap,
            review=options.review,
            seed=options.seed,
        )
