"""A new loop: all that can be checked without paying, and then its escrow."""

from collections.abc import Mapping
from typing import NamedTuple

from calibrant.domain.autofix import EscrowCalculation
from calibrant.domain.case import Case
from calibrant.domain.model import ModelSpec
from calibrant.errors import InputError
from calibrant.features.autofix.escrow import calculate, require_funding
from calibrant.features.autofix.records import KIND, LoopOptions, LoopRequest
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.tasks.managing import create_task
from calibrant.features.tuning.changing import prompt_of
from calibrant.features.tuning.splitting import split_tests
from calibrant.features.tuning.subject import draft_subject, with_stored_suite
from calibrant.features.workspaces.boundary import check_alias
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.pool import ModelPool
from calibrant.net.client import HttpClient
from calibrant.store.tasks import StoredTask


class LoopPlan(NamedTuple):
    request: LoopRequest
    calculation: EscrowCalculation
    suite: LoadedSuite


def plan_loop(caller: Caller, suite: LoadedSuite, options: LoopOptions) -> LoopPlan:
    spec, cases = suite.spec.with_shared(caller.project), list(suite.tests)
    check_alias(caller, options.proposer, "proposer", spec.models)
    subject = draft_subject(caller, suite, options.system)
    split_tests(cases, options.seed, by="question")
    has_chunks = subject.baseline.spec.type == "rag"
    has_prompt = prompt_of(subject.baseline) is not None
    reference = options.proposer or spec.merger or (spec.judge if has_prompt else None)
    if not (has_prompt or has_chunks):
        raise InputError(
            f"{subject.system!r} has no prompt to improve. Declare one, as in "
            "`parameters: {prompt: You answer briefly.}`, and have the system use it.",
            field="system",
        )
    edits_prompt = has_prompt
    if has_prompt and (obstacle := _obstacle_to_prompt_edits(reference, cases, options.seed)):
        if not has_chunks:
            raise obstacle
        caller.listener.notice(f"Only chunks will be patched, not the prompt. {obstacle.message}")
        edits_prompt = False
    request = LoopRequest(
        subject=subject,
        options=LoopOptions.taken_from(options, proposer=reference),
        proposer=usable_model(reference, spec.models) if reference else None,
        edits_prompt=edits_prompt,
    )
    return LoopPlan(request, calculate(caller, request, cases), suite)


def create_loop(caller: Caller, plan: LoopPlan, *, confirmed: bool) -> StoredTask:
    """Its escrow is frozen, and nobody has begun it."""
    request, calculation, suite = plan
    require_funding(calculation, request.options.max_cost_usd, confirmed=confirmed)
    subject = with_stored_suite(caller, request.subject, suite)
    # A slug's first release is activated, and that must not be one that the loop has patched.
    baseline = caller.workspace.releases.put(subject.system, subject.baseline)
    return create_task(
        caller,
        KIND,
        request.model_copy(update={"subject": subject, "baseline_release": baseline.id}),
        worst_case_usd=calculation.max_cost_usd,
        max_cost_usd=request.options.max_cost_usd,
        suite_id=subject.suite_id,
    )


def _obstacle_to_prompt_edits(
    proposer: str | None, cases: list[Case], seed: int
) -> InputError | None:
    if proposer is None:
        return InputError(
            "A prompt needs a model to rewrite it. Name one with --proposer, or give the suite a "
            "`judge`.",
            field="proposer",
        )
    try:
        split_tests(cases, seed)
    except InputError as too_few_groups:
        return too_few_groups
    return None


def usable_model(reference: str, models: Mapping[str, ModelSpec]) -> ModelSpec:
    """Raises `InputError` unless it is a chat model whose key is there."""
    pool = ModelPool(models, HttpClient())
    model = pool.get(reference)
    pool.check_keys()
    return model.spec
