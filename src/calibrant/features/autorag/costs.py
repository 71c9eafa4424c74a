"""What an answer would cost under other settings, and what a whole search would."""

from bisect import bisect_right
from collections.abc import Sequence

from calibrant.domain.case import Case
from calibrant.domain.release import Setup
from calibrant.domain.suite import ScorerSpec
from calibrant.domain.system import RagSpec
from calibrant.errors import InputError
from calibrant.features.autorag.records import SearchRequest, Settings
from calibrant.features.tuning.changing import with_settings
from calibrant.features.tuning.funding import Bounds
from calibrant.features.tuning.splitting import Split
from calibrant.features.tuning.subject import Subject
from calibrant.features.tuning.trials import estimate_trial
from calibrant.features.workspaces.caller import Caller

FINALISTS = 5
WITHOUT_THE_MODEL = {"model": None, "prompt": None}

_SAMPLE = 20
_FREE = [ScorerSpec(type="exact-match")]
_LARGEST_CONTEXT = 1_000_000


def answer_cost(
    caller: Caller, subject: Subject, k: int, chunk_size: int, tests: Sequence[Case]
) -> float | None:
    """Of a `rag` system's typical answer from k full chunks."""
    sample, setup = tests[:_SAMPLE], _with_context(subject.baseline, k, chunk_size)
    total = estimate_trial(caller, subject, setup, sample, _FREE).total_cost_usd
    return None if total is None else total / len(sample)


def affordable_context(
    caller: Caller, subject: Subject, usd: float, tests: Sequence[Case], k: int
) -> int:
    """The most characters, in k chunks, from which a typical answer costs no more than `usd`."""
    field = "maxAnswerCostUSD"
    if not (least := answer_cost(caller, subject, k, 1, tests)):
        cause = "is unknown: give its model a `price`" if least is None else "is nothing"
        raise InputError(
            f"The cost of an answer of {subject.system!r} {cause}. Limit the search with "
            "--max-context-chars.",
            field=field,
        )
    sizes = range(1, _LARGEST_CONTEXT // k)
    size = bisect_right(sizes, usd, key=lambda n: answer_cost(caller, subject, k, n, tests) or 0)
    if not size:
        raise InputError(
            f"An answer of {subject.system!r} costs about ${least:.6f} with no context at all, "
            f"which is over the limit of ${usd:g}. Raise the limit.",
            field=field,
        )
    return size * k


def bounds_of(
    caller: Caller, request: SearchRequest, split: Split, candidates: Sequence[Settings]
) -> Bounds:
    subject, trials = request.subject, min(request.options.trials, len(candidates))
    dearest = screened = subject.baseline
    if isinstance(dearest.spec, RagSpec):
        dearest = screened = _dearest(caller, request, candidates)
        if request.screening:
            screened = with_settings(caller, dearest, WITHOUT_THE_MODEL)
    # Each with the fewest and the most times that it is run.
    parts = [
        (estimate_trial(caller, subject, screened, split.search, request.screening), 2, trials + 1),
        (estimate_trial(caller, subject, dearest, split.selection), 2, min(trials, FINALISTS) + 1),
        (estimate_trial(caller, subject, dearest, split.held_out), 2, 2),
    ]
    if any(each.max_cost_usd is None for each, _, _ in parts):
        return Bounds(None, None)
    return Bounds(
        sum((each.total_cost_usd or 0) * fewest for each, fewest, _ in parts),
        sum((each.max_cost_usd or 0) * most for each, _, most in parts),
    )


def _dearest(caller: Caller, request: SearchRequest, candidates: Sequence[Settings]) -> Setup:
    """The most context, and where chunks are embedded the most text to embed."""
    setup = request.subject.baseline
    assert isinstance(setup.spec, RagSpec)
    contexts = [
        (setup.spec.k, setup.spec.chunk_size),
        *((e["k"], e["chunk_size"]) for e in candidates),
    ]
    k, size = max(contexts, key=lambda each: (each[0] * each[1], each[0]))
    if embedded := [each for each in candidates if each["retrieval"] != "bm25"]:
        most_text = max(embedded, key=lambda each: each["chunk_overlap"] / each["chunk_size"])
        setup = with_settings(caller, setup, most_text, request.models)
        return _resized(setup, k=k, chunk_size=size)
    return _with_context(setup, k, size)


def _with_context(setup: Setup, k: int, chunk_size: int) -> Setup:
    return _resized(setup, k=k, chunk_size=chunk_size, retrieval="bm25", embedding=None)


def _resized(setup: Setup, **changes: object) -> Setup:
    """Good only for an estimate, since its indexes are left as they were."""
    return setup.model_copy(update={"spec": setup.spec.model_copy(update=changes)})
