"""What runs would cost and how long they would take, worked out without making a call."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING, cast

from calibrant.domain.answer import Answer, Context
from calibrant.domain.case import Case
from calibrant.domain.model import ModelSpec
from calibrant.domain.record import Record
from calibrant.features.runs.batching import choice
from calibrant.features.runs.job import Job
from calibrant.features.runs.launch import Draft
from calibrant.features.runs.preflight import unknown_price
from calibrant.harness.engine import skip_reason
from calibrant.llm.batch.offers import PRICE_SHARE
from calibrant.llm.structured import forecast_json
from calibrant.llm.usage import TYPICAL_BYTES_PER_TOKEN, Forecast
from calibrant.scorers.judged.jury import calls_of

if TYPE_CHECKING:
    from calibrant.systems.chat import ChatSystem
    from calibrant.systems.rag import RagSystem

MERGER_REQUEST_BYTES = 20_000
"""The most that a request for suggested fixes holds."""
_TYPICAL_MERGER_TOKENS = 300

# What is assumed of a system whose answers and speed cannot be known before it is asked.
OUTSIDE_SECONDS = 2.0
TYPICAL_OUTSIDE_ANSWER = Answer(text="x" * 1_000, contexts=[Context(text="x" * 4_000)])
LONGEST_OUTSIDE_ANSWER = Answer(text="x" * 16_000, contexts=[Context(text="x" * 32_000)])


class Estimate(Record):
    total_cost_usd: float | None
    """With replies of a usual length, by ordinary calls. None if a price is unknown."""
    batch_cost_usd: float | None
    """The same, with judge calls going by batch. None where no judge has a batch API."""
    by_batch: bool
    """Whether the run, as it was described, would go by batch."""
    max_cost_usd: float | None
    """With every reply as long as its cap allows, and every verdict asked for twice."""
    latency_seconds: float
    """By ordinary calls. A batch may take a day."""
    target_calls: int
    judge_calls: int
    test_count: int
    systems: list[str]
    notes: list[str]


class _Totals:
    def __init__(self) -> None:
        self.cost_usd: float | None = 0
        self.max_cost_usd: float | None = 0
        self.target_calls = self.judge_calls = self.batchable_calls = 0
        self.batch_saving_usd = 0.0
        self.seconds = self.longest_test_seconds = 0.0
        self.rate_limited_seconds: dict[str, float] = defaultdict(float)

    def add_cost(self, typical: Forecast, worst: Forecast) -> None:
        self.cost_usd = _sum(self.cost_usd, typical.cost_usd)
        self.max_cost_usd = _sum(self.max_cost_usd, worst.max_cost_usd)

    def add_call(self, model: ModelSpec, typical: Forecast, worst: Forecast) -> None:
        self.add_cost(typical, worst)
        self.add_turn(str(model.base_url), model.rpm, typical.seconds)

    def add_turn(self, endpoint: str, rpm: float | None, seconds: float) -> None:
        self.seconds += seconds
        if rpm:
            self.rate_limited_seconds[endpoint] += 60 / rpm


def estimate(
    drafts: Sequence[Draft],
    concurrency: int,
    *,
    batch: bool | None = None,
    is_background: bool = False,
) -> Estimate:
    totals = _Totals()
    embedding_seconds, most_batchable = 0.0, 0
    for draft in drafts:
        if batch:
            choice.require_batch_api(draft.job)
        batchable = choice.batchable_scorers(draft.job, is_asked_for=bool(batch))
        batchable_before = totals.batchable_calls
        rag_system = draft.job.rag_system
        if embedding := rag_system and rag_system.forecast_retrieval(draft.tests):
            totals.add_cost(embedding, embedding)
            embedding_seconds += embedding.seconds
        for case, recorded in _tests_and_answers(draft):
            started = totals.seconds
            _add_test(totals, draft, case, recorded, batchable)
            totals.longest_test_seconds = max(totals.longest_test_seconds, totals.seconds - started)
        if merger := draft.job.merger:
            longest = [{"role": "user", "content": "x" * MERGER_REQUEST_BYTES}]
            forecast = forecast_json(merger, longest, {}, _TYPICAL_MERGER_TOKENS)
            totals.add_call(merger.spec, forecast, forecast)
        most_batchable = max(most_batchable, totals.batchable_calls - batchable_before)
    is_large = most_batchable >= choice.BATCH_FROM
    by_batch = most_batchable > 0 and (is_background and is_large if batch is None else batch)
    batch_cost_usd = _sum(totals.cost_usd, -totals.batch_saving_usd) if most_batchable else None
    notes = list(dict.fromkeys(_notes(drafts, totals)))
    if by_batch:
        notes.append(
            "The judge calls would go by batch, which may take a day; --no-batch does not."
        )
    elif most_batchable:
        notes.append("The judge would get ordinary calls; --batch halves their price.")
    seconds = embedding_seconds + max(
        totals.seconds / concurrency,
        totals.longest_test_seconds,
        *totals.rate_limited_seconds.values(),
    )
    return Estimate(
        total_cost_usd=_rounded(totals.cost_usd),
        batch_cost_usd=_rounded(batch_cost_usd),
        by_batch=by_batch,
        max_cost_usd=_rounded(totals.max_cost_usd),
        latency_seconds=round(seconds, 1),
        target_calls=totals.target_calls,
        judge_calls=totals.judge_calls,
        test_count=max(len(draft.tests) for draft in drafts),
        systems=[draft.job.name for draft in drafts],
        notes=notes,
    )


def estimate_of_nothing(source: str, systems: list[str]) -> Estimate:
    return Estimate(
        total_cost_usd=0,
        batch_cost_usd=None,
        by_batch=False,
        max_cost_usd=0,
        latency_seconds=0,
        target_calls=0,
        judge_calls=0,
        test_count=0,
        systems=systems,
        notes=[f"There is nothing to run yet: {source} has no tests."],
    )


def _tests_and_answers(draft: Draft) -> Iterator[tuple[Case, Answer | None]]:
    """Once for each repeat. Recorded answers come in the file's order, not the tests'."""
    if draft.job.harness.system:
        yield from ((case, None) for case in draft.tests for _ in range(draft.repeats))
        return
    cases = list(draft.tests)
    yield from ((cases[position], result.answer) for position, result in draft.results)


def _add_test(
    totals: _Totals, draft: Draft, case: Case, recorded: Answer | None, batchable: Container[str]
) -> None:
    typical, longest = (recorded, recorded) if recorded else _add_answer(totals, draft.job, case)
    for weighted in draft.job.harness.scorers:
        scorer = weighted.scorer
        if weighted.info.judge is None or skip_reason(scorer, case):
            continue
        is_settled_by_rule = case.expect_refusal and not scorer.grades_retrieval
        if is_settled_by_rule or (scorer.needs_contexts and typical.contexts is None):
            continue
        for place, call in calls_of(weighted.info.key, scorer).items():
            totals.judge_calls += 1
            forecast = call.forecast(case, typical)
            totals.add_call(call.judge.spec, forecast, call.forecast(case, longest))
            if place in batchable:
                totals.batchable_calls += 1
                totals.batch_saving_usd += (forecast.cost_usd or 0) * (1 - PRICE_SHARE)


def _add_answer(totals: _Totals, job: Job, case: Case) -> tuple[Answer, Answer]:
    """Counts the call, and gives stand-ins for its answer: one typical, one the longest."""
    totals.target_calls += 1
    if job.spends_outside or job.plan.system is None:
        totals.add_turn(job.name, job.system_rpm, OUTSIDE_SECONDS)
        return TYPICAL_OUTSIDE_ANSWER, LONGEST_OUTSIDE_ANSWER
    spec = job.plan.system.spec
    contexts = [Context(text="x" * spec.chunk_size)] * spec.k if spec.type == "rag" else None
    forecaster = cast("ChatSystem | RagSystem", job.harness.system)
    model, forecast = forecaster.model, forecaster.forecast(case)
    if model is None or forecast is None:
        quoted = Answer(text=contexts[0].text if contexts else "", contexts=contexts)
        return quoted, quoted
    totals.add_call(model.spec, forecast, forecast)
    typical, longest = (
        Answer(text="x" * (tokens * TYPICAL_BYTES_PER_TOKEN), contexts=contexts)
        for tokens in (forecast.output_tokens, model.spec.max_output_tokens)
    )
    return typical, longest


def _notes(drafts: Sequence[Draft], totals: _Totals) -> Iterator[str]:
    for job in (draft.job for draft in drafts):
        for model in job.unpriced_models():
            yield unknown_price(model, "the cost is unknown")
        if job.spends_outside:
            yield (
                f"What the system {job.name!r} itself spends is outside the estimate and any cap. "
                f"It is taken to answer in {OUTSIDE_SECONDS:g} s."
            )
    if totals.judge_calls:
        yield "Cached verdicts and refusals need no judge call, and would lower the cost."


def _sum(total: float | None, amount: float | None) -> float | None:
    return None if total is None or amount is None else total + amount


def _rounded(usd: float | None) -> float | None:
    return None if usd is None else round(usd, 8)
