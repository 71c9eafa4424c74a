"""What a loop can cost: from its iterations, its tests and its models' token bounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from calibrant.domain.autofix import EscrowCalculation
from calibrant.domain.case import Case
from calibrant.domain.model import ModelSpec
from calibrant.domain.phrases import counted
from calibrant.errors import InputError, UnconfirmedCostError
from calibrant.features.autofix import proposer
from calibrant.features.autofix.chunk_patches import (
    LONGEST_REWRITTEN,
    MOST_REWRITES,
    MOST_TRIES_TOGETHER,
)
from calibrant.features.autofix.prompt_edits import FIRST_TRY_TESTS, PROPOSALS_PER_ITERATION
from calibrant.features.autofix.records import LONGEST_GUIDELINES, LoopRequest
from calibrant.features.autofix.regression import MOST_RECHECKED
from calibrant.features.autofix.splits import Splits, for_tuning
from calibrant.features.reports.formats.wording import cost
from calibrant.features.runs.preflight import unknown_price
from calibrant.features.tuning.changing import prompt_of, with_prompt
from calibrant.features.tuning.flagging import TRIALS_AT_MOST, TRIALS_WITHOUT_SUSPECTS
from calibrant.features.tuning.funding import escrow_for, require_one_round
from calibrant.features.tuning.splitting import cluster_count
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
        return self.tests * per_test + self.proposals * per_proposal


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
    if request.proposer and worst_proposal is None:
        notes.append(unknown_price(request.proposer, "the cost is unknown"))
    unpriced = EscrowCalculation(
        total_cost_usd=None,
        max_cost_usd=None,
        escrow_usd=None,
        one_round_usd=None,
        needs_confirmation=False,
        max_iterations=options.max_iterations,
        test_count=len(cases),
        held_out_count=len(splits.for_prompts.held_out),
        proposer=options.proposer,
        notes=list(dict.fromkeys(notes)),
    )
    if usual_proposal is None or worst_proposal is None:
        return unpriced
    if usual.total_cost_usd is None or worst.max_cost_usd is None:
        return unpriced
    one_round, typical, at_most = _work_of(request, splits)
    per_test, reserved = usual.total_cost_usd / len(cases), max(_reservations(request), default=0)
    most = at_most.cost(worst.max_cost_usd / len(cases), worst_proposal)
    return with_costs(
        unpriced,
        one_round=min(most, one_round.cost(per_test, usual_proposal) + reserved),
        usual=typical.cost(per_test, usual_proposal),
        most=most,
        cap=options.max_cost_usd,
    )


def with_costs(
    earlier: EscrowCalculation, *, one_round: float, usual: float, most: float, cap: float | None
) -> EscrowCalculation:
    """With these, in USD, added to any that it has."""
    most = round((earlier.max_cost_usd or 0) + most, 6)
    escrow = escrow_for(most, cap)
    return earlier.model_copy(
        update={
            "one_round_usd": round((earlier.one_round_usd or 0) + one_round, 6),
            "total_cost_usd": round((earlier.total_cost_usd or 0) + usual, 6),
            "max_cost_usd": most,
            "escrow_usd": escrow,
            "needs_confirmation": escrow >= CONFIRMED_FROM_USD,
        }
    )


def require_funding(calculation: EscrowCalculation, cap: float | None, *, confirmed: bool) -> None:
    least = calculation.one_round_usd
    if cap is not None and least is None:
        raise InputError(
            f"A cap cannot be kept while a price is unknown. {' '.join(calculation.notes)}",
            field="price",
        )
    require_one_round(least, cap)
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
        groups = cluster_count(held_out)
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
        usual += _Work(sum(map(len, splits.for_chunks)))
        rewrites = MOST_REWRITES if request.proposer else 0
        a_round = _most_for_chunks(len(for_tuning(splits.for_chunks)), rewrites)
        # The last look for chunks to flag makes do with what is left, and so needs no share.
        most += a_round * (1 if request.edits_prompt else iterations)
    return one_round, usual, most


def _most_for_chunks(test_count: int, rewrites: int) -> _Work:
    """In one iteration. Flagging has paid for each exclusion's own trial."""
    trial, recheck = _Work(test_count), _Work(min(MOST_RECHECKED, test_count))
    flagging, rechecking_exclusions = trial * TRIALS_AT_MOST, trial * TRIALS_WITHOUT_SUSPECTS
    rewriting = (_Work(proposals=1) + trial + recheck) * rewrites
    together = (trial + recheck) * MOST_TRIES_TOGETHER
    # The unpatched system is asked a test again only once, however many patches seem to break it.
    return flagging + rechecking_exclusions + rewriting + together + trial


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
