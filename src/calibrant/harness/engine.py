"""One test in, one result out. Every kind of run goes through here."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Protocol, Self

from calibrant.domain.answer import Answer, Route
from calibrant.domain.case import Case
from calibrant.domain.result import NOT_RECORDED, Result
from calibrant.domain.score import Score, ScorerInfo, reaches, weighted_mean
from calibrant.domain.secrets import masked
from calibrant.domain.suite import ScorerSpec
from calibrant.errors import CalibrantError, RunStoppedError
from calibrant.scorers.base import Scorer
from calibrant.scorers.diagnosis import diagnose
from calibrant.scorers.judged.base import JudgedScorer
from calibrant.scorers.judged.jury import Jury, calls_of, seat
from calibrant.scorers.refusal import is_refusal
from calibrant.systems.base import System

_NO_ROUTE = Route()

Checkpoint = Callable[[Result], Awaitable[None]]
"""Stores a pending result; the harness makes no further call until it returns."""


@dataclass(frozen=True, slots=True)
class WeightedScorer:
    scorer: Scorer
    info: ScorerInfo

    @classmethod
    def of(cls, scorer: Scorer, spec: ScorerSpec) -> Self:
        info = ScorerInfo(
            key=spec.reported_key,
            type=spec.type,
            weight=spec.weight,
            threshold=spec.threshold,
            version=scorer.version,
            judge=_judge_name(scorer),
        )
        return cls(scorer, info)


class Observer(Protocol):
    def scored(self, scorer: ScorerInfo, score: Score, passed: bool | None, seconds: float) -> None:
        """`passed` is None unless the score's status is `scored`."""


def skip_reason(scorer: Scorer, case: Case) -> str | None:
    """Why a scorer will not apply to a test, as far as is known before it is answered."""
    if case.expect_refusal and not scorer.grades_retrieval:
        return None
    return scorer.skip_reason(case)


class Harness:
    def __init__(
        self,
        system: System | None,
        scorers: Sequence[WeightedScorer],
        threshold: float,
        observer: Observer | None = None,
    ) -> None:
        self.system = system
        self.scorers = scorers
        self.release: str | None = None
        """The `slug@version` to stamp on each answer's route."""
        self._infos = [weighted.info for weighted in scorers]
        self._answer_infos = [each.info for each in scorers if not each.scorer.grades_retrieval]
        self._threshold = threshold
        self._thresholds = {info.key: info.threshold_or(threshold) for info in self._infos}
        self.observer = observer

    async def evaluate(
        self,
        case: Case,
        earlier: Result | None = None,
        checkpoint: Checkpoint | None = None,
        *,
        answers_only: bool = False,
    ) -> Result:
        """Do what `earlier` lacks: get the answer, then each score that is absent or failed.

        Only `RunStoppedError` escapes; any other failure is recorded in the result.
        With `answers_only` no judge is asked, and a result that needs one stays pending.
        """
        earlier = earlier or Result()
        repeat, answer = earlier.repeat, earlier.answer
        has_unsaved_work = answer is None
        if answer is None:
            if self.system is None:
                error = earlier.error or NOT_RECORDED
                return Result(repeat=repeat, status="error", error=error)
            try:
                answer = await self._ask(self.system, case, repeat)
            except RunStoppedError:
                raise
            except Exception as failure:
                return Result(repeat=repeat, status="error", error=_cause(failure))

        refusal = answer.declined or is_refusal(answer.text)
        scores = _worth_keeping(earlier.scores)
        for weighted in self.scorers:
            scorer, key = weighted.scorer, weighted.info.key
            if key in scores:
                continue
            started = perf_counter()
            score = _score_by_rule(scorer, case, answer, refusal)
            if score is None:
                steps: Mapping[str, Scorer] = calls_of(key, scorer) or {key: scorer}
                lacking = [place for place in steps if place not in scores]
                if answers_only and lacking and weighted.info.judge is not None:
                    continue
                for place in lacking:
                    if scorer.is_costly and has_unsaved_work and checkpoint:
                        paused = perf_counter()
                        await checkpoint(
                            Result(repeat=repeat, answer=answer, refusal=refusal, scores=scores)
                        )
                        started += perf_counter() - paused
                    scores[place] = await _score(steps[place], case, answer)
                    has_unsaved_work |= scorer.is_costly
                if isinstance(scorer, Jury):
                    score = scorer.verdict({m: scores.pop(seat(key, m)) for m in scorer.members})
                else:
                    score = scores[key]
            scores[key] = score
            if self.observer:
                self._observe(self.observer, weighted.info, score, perf_counter() - started)
        if answers_only and any(info.key not in scores for info in self._infos):
            return Result(repeat=repeat, answer=answer, refusal=refusal, scores=scores)
        return self._conclude(case, answer, refusal, scores, repeat)

    def observe(self, key: str, score: Score, seconds: float) -> None:
        """Tell the observer of a score that came by another way than `evaluate`."""
        # A jury's member has no line of its own.
        if self.observer and (info := next((i for i in self._infos if i.key == key), None)):
            self._observe(self.observer, info, score, seconds)

    async def _ask(self, system: System, case: Case, repeat: int) -> Answer:
        started = perf_counter()
        answer = await system.answer(case)
        latency_ms = answer.latency_ms
        if latency_ms is None:
            latency_ms = round((perf_counter() - started) * 1000, 1)
        route = answer.route
        if self.release:
            route = (route or _NO_ROUTE).model_copy(update={"release_slug_version": self.release})
        return answer.model_copy(
            update={"repeat": repeat, "latency_ms": latency_ms, "route": route}
        )

    def _observe(self, observer: Observer, info: ScorerInfo, score: Score, seconds: float) -> None:
        threshold = self._thresholds[info.key]
        passed = None if score.score is None else reaches(score.score, threshold)
        observer.scored(info, score, passed, seconds)

    def _conclude(
        self, case: Case, answer: Answer, refusal: bool, scores: Mapping[str, Score], repeat: int
    ) -> Result:
        ordered = {info.key: scores[info.key] for info in self._infos}
        has_failure = any(score.status == "failed" for score in ordered.values())
        mean = None if has_failure else weighted_mean(ordered, self._infos)
        passed = self._passes(mean, ordered, self._infos)
        diagnosis = None
        if passed is False and answer.contexts is not None:
            infos = self._answer_infos
            answer_passed = self._passes(weighted_mean(ordered, infos), ordered, infos)
            diagnosis = diagnose(case, answer, refusal=refusal, answer_passed=answer_passed)
        return Result(
            repeat=repeat,
            status="unscored" if mean is None else "scored",
            answer=answer,
            refusal=refusal,
            scores=ordered,
            score=mean,
            passed=passed,
            diagnosis=diagnosis,
        )

    def _passes(
        self, mean: float | None, scores: Mapping[str, Score], infos: Sequence[ScorerInfo]
    ) -> bool | None:
        if mean is None:
            return None
        for info in infos:
            score = scores[info.key].score
            if info.threshold and score is not None and not reaches(score, info.threshold):
                return False
        return reaches(mean, self._threshold)


def _judge_name(scorer: Scorer) -> str | None:
    if isinstance(scorer, Jury):
        return scorer.name
    return scorer.judge.spec.model if isinstance(scorer, JudgedScorer) else None


def _worth_keeping(scores: Mapping[str, Score]) -> dict[str, Score]:
    """All but the failures. Of a jury that failed, the verdicts that its members did give."""
    kept = {}
    for key, score in scores.items():
        if score.status != "failed":
            kept[key] = score
            continue
        for name, member in score.members.items():
            if member.status != "failed":
                kept[seat(key, name)] = Score.of(member)
    return kept


def _score_by_rule(scorer: Scorer, case: Case, answer: Answer, refusal: bool) -> Score | None:
    """The score, where the rules on skips and refusals settle it without asking the scorer."""
    if reason := skip_reason(scorer, case):
        return Score.skipped(reason)
    if scorer.needs_contexts and answer.contexts is None:
        return Score.skipped("the system reported no contexts")
    if scorer.grades_retrieval:
        return None
    if case.expect_refusal:
        if refusal:
            return Score(score=1, reasoning="The system refused, as it should.")
        return Score(score=0, reasoning="The system answered, but should have refused.")
    if refusal:
        return Score(score=0, reasoning="The system refused to answer.")
    return None


async def _score(scorer: Scorer, case: Case, answer: Answer) -> Score:
    try:
        return await scorer.score(case, answer)
    except RunStoppedError:
        raise
    except Exception as failure:
        return Score.failed(_cause(failure))


def _cause(failure: Exception) -> str:
    if isinstance(failure, CalibrantError):
        return failure.message
    return masked(f"{type(failure).__name__}: {failure}")
