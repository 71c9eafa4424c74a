"""What a quick-start would cost, before its tests are written or its documents indexed."""

from collections.abc import Mapping

from calibrant.domain.autofix import EscrowCalculation
from calibrant.domain.case import Case
from calibrant.domain.release import Setup
from calibrant.domain.suite import SuiteSpec
from calibrant.features.autofix.escrow import (
    calculate,
    with_costs,
)
from calibrant.features.autofix.records import LoopOptions, LoopRequest
from calibrant.features.autofix.starting import usable_model
from calibrant.features.generation import prompts
from calibrant.features.generation.passages import spread_passages
from calibrant.features.generation.rounds import TRIES_PER_TEST
from calibrant.features.releases.setups import resolve_models
from calibrant.features.runs.planning import plan_grading
from calibrant.features.tuning.subject import Subject
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.chat import ChatModel
from calibrant.llm.structured import forecast_json
from calibrant.net.client import HttpClient

_TYPICAL_TEST_TOKENS = 100
_CALLS_PER_TEST_AT_MOST = TRIES_PER_TEST + 1
"""An unanswerable question is also checked."""


def estimate_loop(
    caller: Caller, spec: SuiteSpec, options: LoopOptions, test_count: int
) -> EscrowCalculation:
    """On stand-ins of a usual length."""
    model, models, folder = options.proposer, caller.project.models, str(caller.folder)
    [assistant] = spec.systems.values()
    subject = Subject(
        suite=spec.name,
        system=spec.name,
        baseline=Setup(spec=assistant, models=resolve_models([model], models), folder=folder),
        grading=plan_grading(spec.model_copy(update={"models": models}), folder),
        threshold=spec.threshold,
    )
    request = LoopRequest(
        subject=subject,
        options=options,
        proposer=usable_model(model, models) if model else None,
        edits_prompt=model is not None,
    )
    stand_ins = [
        Case(id=str(number), question=f"{number} {'x' * 150}", references=["x" * 100])
        for number in range(test_count)
    ]
    return calculate(caller, request, stand_ins)


def with_writing(
    caller: Caller, loop: EscrowCalculation, options: LoopOptions, texts: Mapping[str, str]
) -> EscrowCalculation:
    """The loop's proposer also writes the tests."""
    passages = spread_passages(texts, options.seed)
    if loop.max_cost_usd is None or not (options.proposer and passages):
        return loop
    model = ChatModel(usable_model(options.proposer, caller.project.models), HttpClient())
    asked = prompts.question_request(max(passages, key=lambda each: len(each.text)), "fact", ())
    call = forecast_json(model, asked.messages, asked.schema, _TYPICAL_TEST_TOKENS)
    usual, worst_call = loop.test_count * (call.cost_usd or 0), call.max_cost_usd or 0
    return with_costs(
        loop,
        one_round=usual + worst_call,
        usual=usual,
        most=loop.test_count * _CALLS_PER_TEST_AT_MOST * worst_call,
        cap=options.max_cost_usd,
    )
