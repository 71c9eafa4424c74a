"""Why a test failed: how far its source got on the way to the answer."""

from collections.abc import Sequence
from math import fsum
from typing import NamedTuple

from calibrant.domain.answer import Answer, Context, Discarded
from calibrant.domain.case import Case
from calibrant.domain.result import Diagnosis, DiagnosisKind
from calibrant.scorers.sources import Source, has_source, namesake_of, sources_of
from calibrant.scorers.wording import listed, percent, spell_alike


class _Fate(NamedTuple):
    """What became of the sources that the context lacks."""

    kind: DiagnosisKind
    words: str
    rank: int | None = None


def diagnose(
    case: Case, answer: Answer, *, refusal: bool, answer_passed: bool | None
) -> Diagnosis | None:
    """For a failed result. None if the test and the contexts do not say enough.

    `answer_passed` is the verdict of the scorers of the answer alone, if any applied.
    """
    if answer.contexts is None:
        return None
    if case.expect_refusal and answer_passed is False:
        return Diagnosis(
            kind="should-have-refused",
            explanation="The test expects a refusal, and the system answered.",
        )
    if not has_source(case):
        return None
    contexts, discarded = answer.contexts, answer.discarded
    sources = sources_of(case, contexts or discarded or [])
    if not sources:
        return None
    # One list, so that a discarded context counts only for what it adds to those that were kept.
    ranking: list[Context] = [*contexts, *(discarded or [])]
    shares: dict[Source, float] = {}
    kept: list[int] = []
    cut: list[int] = []
    is_all_found = True
    for source in sources:
        gains = {at: gain for at, gain in source.gains(ranking).items() if gain}
        in_context = {at: gain for at, gain in gains.items() if at < len(contexts)}
        shares[source] = source.share(in_context)
        kept += in_context
        cut += gains.keys() - in_context.keys()
        is_all_found &= source.share(gains) == 1
    missing = [source for source, share in shares.items() if share < 1]
    if not missing:
        return _in_context(sources, max(kept) + 1, refusal, answer_passed)

    if discarded and cut:
        fate = _cut(discarded[max(cut) - len(contexts)], max(cut) + 1, is_all_found)
    else:
        fate = _not_found(missing, ranking, discarded)
    share = fsum(shares.values()) / len(shares)
    if share:
        held = f"Only {percent(share)} of {_named(sources)} was in the context."
        explanation = f"{held} The rest {fate.words}."
    else:
        explanation = f"The source, {_named(sources)}, {fate.words}."
    if not case.passages and (namesake := namesake_of(case, contexts)):
        explanation = f"{spell_alike(namesake, case.doc)} {explanation}"
    return Diagnosis(
        kind="partly-in-context" if share else fate.kind,
        explanation=explanation + (" The answer itself passed." if answer_passed else ""),
        rank=fate.rank,
        share_in_context=share,
    )


def _in_context(
    sources: Sequence[Source], rank: int, refusal: bool, answer_passed: bool | None
) -> Diagnosis:
    kind: DiagnosisKind
    found = f"The source, {_named(sources)}, was in the context at rank {rank}"
    outcome = "the system refused" if refusal else "the answer failed"
    if answer_passed is not False:
        kind = "retrieval-score"
        explanation = f"{found}. Only a scorer of retrieval failed the test."
    elif all(source.is_exact for source in sources):
        kind, explanation = "in-context", f"{found}, and still {outcome}."
    else:
        kind = "document-in-context"
        explanation = (
            f"Some of {_named(sources)} was in the context at rank {rank}, and {outcome}. "
            "Whether it was the part that the answer needs is not known."
        )
    return Diagnosis(kind=kind, explanation=explanation, rank=rank, share_in_context=1)


def _cut(last_needed: Discarded, rank: int, is_whole: bool) -> _Fate:
    retrieved = "was retrieved" if is_whole else "was retrieved in part"
    if last_needed.cut_by == "reranker":
        # A larger k would not bring it back, so its rank would mislead.
        return _Fate("cut-by-reranker", f"{retrieved}, and then cut by the reranker")
    return _Fate("cut-by-k", f"{retrieved} at rank {rank}, and then cut by k", rank)


def _not_found(
    missing: Sequence[Source], ranking: Sequence[Context], discarded: Sequence[Discarded] | None
) -> _Fate:
    if discarded is None:
        why = "the system does not report what it discarded"
    elif not all(source.is_checkable_in(each) for source in missing for each in discarded):
        why = "what the system discarded cannot be checked against it"
    elif not ranking:
        return _Fate("never-retrieved", "was never retrieved: the search found nothing")
    else:
        found = "the one candidate" if len(ranking) == 1 else f"the {len(ranking):,} candidates"
        return _Fate("never-retrieved", f"was never retrieved: it is not in {found}")
    return _Fate("not-in-context", f"did not reach the context; {why}")


def _named(sources: Sequence[Source]) -> str:
    return listed([source.label for source in sources])
