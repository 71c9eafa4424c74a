"""A default assistant over some documents, tests written from them, and a loop that tunes it."""

from collections.abc import Mapping

from pydantic import Field

from calibrant.domain.autofix import EscrowCalculation
from calibrant.domain.case import Case
from calibrant.domain.record import Record
from calibrant.domain.release import Setup
from calibrant.domain.suite import ScorerSpec, Suite, SuiteSpec
from calibrant.domain.system import RagSpec
from calibrant.errors import InputError, RunStoppedError
from calibrant.features.autofix.escrow import CONFIRMED_FROM_USD, calculate, require_funding
from calibrant.features.autofix.starting import create_loop, plan_loop, usable_model
from calibrant.features.autofix.state import MOST_ITERATIONS, LoopOptions, LoopRequest
from calibrant.features.generation import prompts
from calibrant.features.generation.generating import generate
from calibrant.features.generation.passages import spread_passages
from calibrant.features.generation.records import Generation, GenerationOptions
from calibrant.features.generation.rounds import TRIES_PER_TEST
from calibrant.features.releases.setups import resolve_models
from calibrant.features.runs.options import Dollars
from calibrant.features.runs.planning import plan_grading
from calibrant.features.suites.editing import save_suite
from calibrant.features.suites.loading import load_stored
from calibrant.features.tuning.splitting import LEAST_TESTS
from calibrant.features.tuning.subject import Subject
from calibrant.features.workspaces.boundary import check_alias
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.chat import ChatModel
from calibrant.llm.structured import forecast_json
from calibrant.net.client import HttpClient
from calibrant.scorers.registry import default_scorers
from calibrant.store.spool import Spool
from calibrant.store.tasks import StoredTask

_TYPICAL_TEST_TOKENS = 100
_CALLS_PER_TEST_AT_MOST = TRIES_PER_TEST + 1
"""An unanswerable question is also checked."""


class QuickStartOptions(Record):
    name: str | None = Field(None, min_length=1, max_length=150)
    """The new suite's. By default, that of the documents."""
    count: int = Field(50, ge=LEAST_TESTS, le=500)
    """How many tests to write."""
    model: str | None = Field(None, min_length=1)
    """It writes the tests, answers, judges and proposes. By default the project's judge."""
    no_model: bool = False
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
        self._loop_estimate = self._estimate_loop()
        self.estimate = self._with_writing(self._loop_estimate)

    def require_funding(self) -> None:
        options = self._loop_options(self._options.max_cost_usd)
        require_funding(self.estimate, options, confirmed=self._options.confirm_cost)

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
                "--no-model (`noModel`).",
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
            plan = plan_loop(caller, load_stored(caller, suite.id), None, self._loop_options(left))
            return create_loop(caller, plan, confirmed=True)
        except InputError as error:
            caller.listener.notice(f"The suite is saved, but no loop was started. {error.message}")
            return None

    def _choose_model(self) -> str | None:
        caller, options = self._caller, self._options
        if options.no_model and options.model:
            raise InputError("--no-model and --model contradict each other.", field="model")
        check_alias(caller, options.model, "model")
        reference = None if options.no_model else options.model or caller.project.judge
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
            judge=self._model,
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

    def _estimate_loop(self) -> EscrowCalculation:
        """On stand-ins of a usual length, since the tests have not been written yet."""
        caller, models = self._caller, self._caller.project.models
        spec = self._spec().model_copy(update={"models": models})
        unindexed = Setup(
            spec=self._assistant,
            models=resolve_models([self._model], models),
            folder=str(caller.folder),
        )
        subject = Subject(
            suite=spec.name,
            system=spec.name,
            baseline=unindexed,
            grading=plan_grading(spec, str(caller.folder)),
            threshold=spec.threshold,
        )
        request = LoopRequest(
            subject=subject,
            options=self._loop_options(None),
            proposer=usable_model(self._model, models) if self._model else None,
            edits_prompt=self._model is not None,
        )
        stand_ins = [
            Case(id=str(number), question=f"{number} {'x' * 150}", references=["x" * 100])
            for number in range(self._options.count)
        ]
        return calculate(caller, request, stand_ins)

    def _with_writing(self, loop: EscrowCalculation) -> EscrowCalculation:
        passages = spread_passages(self._texts, self._options.seed)
        if loop.max_cost_usd is None or not (self._model and passages):
            return loop
        model = ChatModel(usable_model(self._model, self._caller.project.models), HttpClient())
        asked = prompts.question_request(max(passages, key=lambda p: len(p.text)), "fact", ())
        call = forecast_json(model, asked.messages, asked.schema, _TYPICAL_TEST_TOKENS)
        usual = self._options.count * (call.cost_usd or 0)
        worst = self._options.count * _CALLS_PER_TEST_AT_MOST * (call.max_cost_usd or 0)
        most, cap = round(loop.max_cost_usd + worst, 6), self._options.max_cost_usd
        escrow = most if cap is None else min(most, cap)
        least = (loop.one_round_usd or 0) + usual + (call.max_cost_usd or 0)
        return loop.model_copy(
            update={
                "total_cost_usd": round((loop.total_cost_usd or 0) + usual, 6),
                "max_cost_usd": most,
                "escrow_usd": escrow,
                "one_round_usd": round(least, 6),
                "needs_confirmation": escrow >= CONFIRMED_FROM_USD,
            }
        )
