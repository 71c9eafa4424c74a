"""Which of a run's results are fit to train on."""

from calibrant.domain.finetune import ExportOptions, SkipReason
from calibrant.domain.record import digest
from calibrant.domain.result import Result, Row
from calibrant.domain.score import reaches
from calibrant.domain.suite import DEFAULT_THRESHOLD
from calibrant.features.calibration.ratings import current_ratings
from calibrant.features.finetune.examples import (
    prompt_digest,
    question_digest,
)
from calibrant.features.finetune.holding_out import held_out_ids
from calibrant.features.runs.lookup import read_rows
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

LOW_RATING_BELOW = DEFAULT_THRESHOLD
_GROUNDING_SCORERS = ("grounded", "llm-faithfulness")


class Sieve:
    def __init__(self, workspace: Workspace, stored: StoredRun, options: ExportOptions) -> None:
        self.held_out = held_out_ids(workspace.runs.tests(stored), options.hold_out, options.seed)
        self._min_score = options.min_score
        self._has_contexts = options.include_contexts
        self._scorers = stored.run.scorers
        low = {
            result_id
            for result_id, ratings in current_ratings(workspace, stored).items()
            if any(not reaches(rating.score, LOW_RATING_BELOW) for rating in ratings)
        }
        # A rating condemns an answer in every repeat that gave it.
        rated = read_rows(workspace, stored) if low else ()
        self._rated_low = {_exchange(row) for row in rated if row.id in low}
        self._best: dict[str, tuple[float, str]] = {}
        for row in read_rows(workspace, stored):
            if not self._fault(row):
                key, score = self._key(row), row.result.score or 0
                if key not in self._best or score > self._best[key][0]:
                    self._best[key] = score, row.id

    def reason_to_skip(self, row: Row) -> SkipReason | None:
        if fault := self._fault(row):
            return fault
        return None if self._best[self._key(row)][1] == row.id else "duplicate"

    def _key(self, row: Row) -> str:
        answer = row.result.answer
        contexts = answer.contexts if answer and self._has_contexts else None
        return prompt_digest(row.case.question, contexts or ())

    def _fault(self, row: Row) -> SkipReason | None:
        result, answer = row.result, row.result.answer
        if row.case.id in self.held_out:
            return "heldOut"
        if answer is None:
            return "error"
        if result.score is None:
            return "unscored"
        if result.refusal:
            return "refusal"
        if self._has_unsupported_claim(result):
            return "hallucination"
        if not reaches(result.score, self._min_score) or self._misses_own_threshold(result):
            return "lowScore"
        if self._rated_low and _exchange(row) in self._rated_low:
            return "ratedLow"
        if answer.truncated or not (answer.text.strip() or answer.tool_calls):
            return "incomplete"
        return None

    def _has_unsupported_claim(self, result: Result) -> bool:
        keys = (info.key for info in self._scorers if info.type in _GROUNDING_SCORERS)
        scores = (result.scores[key] for key in keys if key in result.scores)
        return any(not claim.holds for score in scores for claim in score.claims)

    def _misses_own_threshold(self, result: Result) -> bool:
        return any(
            not reaches(score.score, info.threshold)
            for info in self._scorers
            if info.threshold and (score := result.scores.get(info.key)) and score.score is not None
        )


def _exchange(row: Row) -> str:
    answer = row.result.answer
    return digest([question_digest(row.case.question), answer and (answer.text, answer.tool_calls)])
