"""Active learning: the picks on which the judge most preferred an answer that was rejected."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from calibrant.domain.arena import Impression, Preset
from calibrant.domain.case import Question
from calibrant.domain.record import Record
from calibrant.domain.result import Result
from calibrant.domain.score import weighted_mean
from calibrant.features.arena.folding import fold
from calibrant.rag.query import query_of
from calibrant.store.arena.end_users import promoted_ids
from calibrant.store.workspaces import Workspace

PICKS_LOOKED_AT = 5000
_PAGE_SIZE = 500
_DUPLICATES_NAMED = 20


class JudgedAnswer(Record):
    variant: str
    text: str
    score: float


class Candidate(Record):
    impression_id: str
    question: Question
    disagreement: float
    """The judge's score for `rejected` less that for `picked`. Below 0, judge and person agree."""
    absolute_disagreement: float
    """Without the sign. It is as large where they agree strongly, so it does not set the order."""
    picked: JudgedAnswer
    rejected: JudgedAnswer
    """The one of the others that the judge liked best."""
    duplicate_count: int = 0
    """Further picks on nearly the same question, with no more disagreement."""
    duplicate_ids: list[str]
    """The first 20 of those."""
    picked_at: datetime


def rank_candidates(
    workspace: Workspace, preset: Preset, suite_id: str | None
) -> tuple[list[Candidate], int]:
    """Most disagreement first; and the number of winners that the judge has not yet compared.

    A question that has been promoted, to that suite or by default to any, is not offered again.
    """
    promoted = promoted_ids(workspace, suite_id)
    taken: list[Question] = []
    candidates, unjudged_count = [], 0
    for impression in _latest_picks(workspace, preset):
        if impression.id in promoted:
            taken.append(impression.question)
        elif impression.pick and impression.pick.winner and not impression.erased_at:
            if candidate := _candidate(impression):
                candidates.append(candidate)
            else:
                unjudged_count += 1
    candidates.sort(key=lambda each: -each.disagreement)
    questions = [*taken, *(each.question for each in candidates)]
    ranked = []
    for first, *others in fold([query_of(question).whole for question in questions]):
        if first >= len(taken):
            named = [candidates[at - len(taken)].impression_id for at in others]
            folded = {"duplicate_count": len(named), "duplicate_ids": named[:_DUPLICATES_NAMED]}
            ranked.append(candidates[first - len(taken)].model_copy(update=folded))
    return ranked, unjudged_count


def _latest_picks(workspace: Workspace, preset: Preset) -> Iterator[Impression]:
    picked = workspace.impressions.stream(preset.id, newest_first=True, picked=True)
    return islice(picked, PICKS_LOOKED_AT)


def _candidate(impression: Impression) -> Candidate | None:
    """Two answers are compared on the scorers that scored both."""
    assert impression.pick is not None
    scored = {
        each.variant: each.result for each in impression.answers if each.result.score is not None
    }
    winner = impression.pick.winner
    if winner not in scored:
        return None
    picked, pairs = scored.pop(winner), []
    for variant, rival in scored.items():
        shared = [
            info
            for info in impression.scorers
            if _has_score(picked, info.key) and _has_score(rival, info.key)
        ]
        own, other = (weighted_mean(each.scores, shared) for each in (picked, rival))
        if own is not None and other is not None and picked.answer and rival.answer:
            pairs.append(
                (
                    JudgedAnswer(variant=winner, text=picked.answer.text, score=own),
                    JudgedAnswer(variant=variant, text=rival.answer.text, score=other),
                )
            )
    if not pairs:
        return None
    chosen, rejected = max(pairs, key=lambda pair: pair[1].score - pair[0].score)
    gap = round(rejected.score - chosen.score, 9)
    return Candidate(
        impression_id=impression.id,
        question=impression.question,
        disagreement=gap,
        absolute_disagreement=abs(gap),
        picked=chosen,
        rejected=rejected,
        duplicate_ids=[],
        picked_at=impression.pick.picked_at,
    )


def _has_score(result: Result, key: str) -> bool:
    return key in result.scores and result.scores[key].score is not None
