"""What a loop can cost: from its iterations, its tests and its models' token bounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from calibrant.domain.autofix import EscrowCalculation
from calibrant.domain.case import Case
from calibrant.domain.model import ModelSpec
from calibrant.errors import InputError, UnconfirmedCostError
from calibrant.features.autofix import proposer
from calibrant.features.autofix.chunk_patches import LONGEST_REWRITTEN, MOST_REWRITES
from calibrant.features.autofix.prompt_edits import FIRST_TRY_TESTS, PROPOSALS_PER_ITERATION
from calibrant.features.autofix.regression import MOST_RECHECKED
from calibrant.features.autofix.splits import Splits, for_tuning
from calibrant.features.autofix.state import LONGEST_GUIDELINES, LoopOptions, LoopRequest
from calibrant.features.reports.formats.wording import cost
from calibrant.features.reports.rows import counted
from calibrant.features.runs.preflight import unknown_price
from calibrant.features.tuning.changing import prompt_of, with_prompt
from calibrant.features.tuning.flagging import TRIALS_AT_MOST
from calibrant.features.tuning.trials import estimate_trial
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.chat import ChatModel
from calibrant.llm.prices import price_of
from calibrant.llm.structured import forecast_json
from calibrant.llm.usage import worst_cost_of
from calibrant.net.client import HttpClient
from calibrant.stats.paired import Gaps

CONFIRMED_FROM_USD = 10
_TYPICAL_PROPOSAL_TOKENS = 400


@dataclass(frozen=True)
class _Work:
    """So many tests answered and graded, and so many questions to the proposer."""

    tests: float = 0
    proposals: float = 0

    def __add__(self, other: "_Work") -> "_Work":
        return _Work(self.tests + other.tests, self.proposals + other.proposals)

    def __mul__(self, times: float) -> "_Work":
        return _Work(self.tests * times, self.proposals * times)

    def cost(self, per_test: float, per_proposal: float) -> float:
        return round(self.tests * per_test + self.proposals * per_proposal, 6)


def calculate(caller: Caller, request: LoopRequest, cases: Sequence[Case]) -> EscrowCalculation:
    """No call is made. Raises `InputError` if the tests are too few to split."""
    options, subject = request.options, request.subject
    splits = Splits.of(cases, options.seed, edits_prompt=request.edits_prompt)
    prompt = prompt_of(subject.baseline) or ""
    usual = worst = estimate_trial(caller, subject, subject.baseline, cases)
    if request.edits_prompt:
        longest = with_prompt(subject.baseline, prompt + "x" * proposer.MOST_GROWTH)
        worst = estimate_trial(caller, subject, longest, cases)
    usual_proposal, worst_proposal = _proposal_costs(request.proposer, prompt)
    notes = [note for note in usual.notes if "--batch" not in note]  # A loop uses none.
    notes += _too_few_to_prove(splits.for_prompts.held_out)
    total = most = least = escrow = None
    if usual_proposal is None or worst_proposal is None:
        assert request.proposer
        notes.append(unknown_price(request.proposer, "the cost is unknown"))
    elif usual.total_cost_usd is not None and worst.max_cost_usd is not None:
        one_round, typical, at_most = _work_of(request, splits)
        per_test = usual.total_cost_usd / len(cases)
        most = at_most.cost(worst.max_cost_usd / len(cases), worst_proposal)
        total = typical.cost(per_test, usual_proposal)
        least = one_round.cost(per_test, usual_proposal)
        least = min(most, round(least + max(_reservations(request), default=0), 6))
        escrow = most if options.max_cost_usd is None else min(most, options.max_cost_usd)
    return EscrowCalculation(
        total_cost_usd=total,
        max_cost_usd=most,
        escrow_usd=escrow,
        one_round_usd=least,
        needs_confirmation=(escrow or 0) >= CONFIRMED_FROM_USD,
        max_iterations=options.max_iterations,
        test_count=len(cases),
        held_out_count=len(splits.for_prompts.held_out),
        proposer=options.proposer,
        notes=list(dict.fromkeys(notes)),
    )


def require_funding(
    calculation: EscrowCalculation, options: LoopOptions, *, confirmed: bool
) -> None:
    cap, least = options.max_cost_usd, calculation.one_round_usd
    if cap is not None and least is None:
        raise InputError(
            f"A cap cannot be kept while a price is unknown. {' '.join(calculation.notes)}",
            field="price",
        )
    if cap is not None and least is not None and cap < least:
        raise InputError(
            f"A budget of {cost(cap)} is too small for one round, which needs about {cost(least)} "
            "to evaluate the system, try one patch and measure it on the held-out tests. Nothing "
            "was spent. Raise --max-cost (`maxCostUSD`), or use fewer tests or cheaper models.",
            field="maxCostUSD",
        )
    if calculation.needs_confirmation and not confirmed:
        raise UnconfirmedCostError(
            f"This freezes an escrow of {cost(calculation.escrow_usd)}, and should cost about "
            f"{cost(calculation.total_cost_usd)}. From ${CONFIRMED_FROM_USD} that needs your word: "
            "pass --confirm-cost (`confirmCost: true`), or a lower --max-cost (`maxCostUSD`). "
            "A lower `max_output_tokens` for each model lowers the worst case.",
            field="confirmCost",
        )


def _too_few_to_prove(held_out: Sequence[Case]) -> Iterator[str]:
    best_possible = Gaps([1.0] * len(held_out), [case.cluster for case in held_out])
    if best_possible.interval()[0] <= 0:
        groups = len({case.cluster or case.id for case in held_out})
        is_grouped = groups < len(held_out)
        yield (
            f"With {counted(groups, 'group' if is_grouped else 'test')} held out, no gain can be "
            f"proven, however large. Add tests{', or give them finer groups' * is_grouped}."
        )


def _work_of(request: LoopRequest, splits: Splits) -> tuple[_Work, _Work, _Work]:
    """For one round with one patch; for a usual loop; and at the very most."""
    iterations = request.options.max_iterations
    tuning, held_out = _Work(len(for_tuning(splits.for_prompts))), len(splits.for_prompts.held_out)
    proposal, prompts = _Work(proposals=1), PROPOSALS_PER_ITERATION * iterations
    one_round = usual = most = tuning + _Work(2 * held_out)
    if request.edits_prompt:
        one_round += proposal + tuning
        # Usually, about half of the prompts go no further than their first few tests.
        first_try = _Work(min(FIRST_TRY_TESTS, len(splits.for_prompts.search)))
        usual += (proposal + (tuning + first_try) * 0.5) * prompts
        rechecked = min(MOST_RECHECKED, tuning.tests)
        most += (proposal + tuning + _Work(rechecked)) * prompts
        # The original is asked a test again only once, however many prompts seem to break it.
        most += _Work(min(rechecked * prompts, tuning.tests))
    if request.subject.baseline.spec.type == "rag":
        everything = _Work(sum(map(len, splits.for_chunks)))
        searched = _Work(len(for_tuning(splits.for_chunks)))
        a_round = searched * (TRIALS_AT_MOST + 1) + _Work(2 * min(MOST_RECHECKED, searched.tests))
        if request.proposer:
            a_round += proposal * MOST_REWRITES + searched
        usual += everything
        # The last look for chunks to flag makes do with what is left, and so needs no share.
        most += a_round * (1 if request.edits_prompt else iterations)
    return one_round, usual, most


def _proposal_costs(spec: ModelSpec | None, prompt: str) -> tuple[float | None, float | None]:
    """Usually, and at worst."""
    if spec is None:
        return 0, 0
    attempts = proposer.ATTEMPTS_SHOWN * proposer.LONGEST_ATTEMPT
    filling = proposer.FAILURE_BYTES + proposer.MOST_GROWTH + LONGEST_GUIDELINES + attempts
    longest = prompt + "x" * max(filling, 2 * LONGEST_REWRITTEN)
    usual, worst = (
        forecast_json(ChatModel(spec, HttpClient()), q.messages, q.schema, _TYPICAL_PROPOSAL_TOKENS)
        for text in (prompt + "x" * (proposer.FAILURE_BYTES // 2), longest)
        for q in [proposer.prompt_question(text, [], [], [])]
    )
    return usual.cost_usd, worst.max_cost_usd


def _reservations(request: LoopRequest) -> Iterator[float]:
    """A call is made only while the escrow could still pay for its longest reply."""
    subject = request.subject
    for spec in (
        *subject.baseline.models.values(),
        *subject.grading.models.values(),
        request.proposer,
    ):
        if spec and (price := price_of(spec)):
            yield worst_cost_of(price, 0, spec.max_output_tokens)
