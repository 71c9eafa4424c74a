"""Several judges with one rubric, whose verdicts make one score."""

from collections.abc import Callable, Iterable, Mapping
from statistics import fmean, median

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.score import BareScore, Score
from calibrant.llm.chat import ChatModel
from calibrant.llm.pool import Panel
from calibrant.scorers.base import Scorer
from calibrant.scorers.judged.base import JudgedScorer


class Jury(Scorer):
    """It has its members' rubric version, so ratings hold for a jury as for any other judge."""

    is_costly = True

    def __init__(self, panel: Panel, build: Callable[[ChatModel], JudgedScorer]) -> None:
        self.members = {name: build(model) for name, model in panel.members.items()}
        self._combine = panel.combine
        self._first = next(iter(self.members.values()))
        self.name = jury_name((each.spec.model for each in panel.members.values()), panel.combine)
        self.prompt = self._first.prompt
        self.grades_retrieval = self._first.grades_retrieval
        self.needs_contexts = self._first.needs_contexts

    @property
    def version(self) -> str:
        return self._first.version

    def skip_reason(self, case: Case) -> str | None:
        return self._first.skip_reason(case)

    async def score(self, case: Case, answer: Answer) -> Score:
        return self.verdict(
            {name: await member.score(case, answer) for name, member in self.members.items()}
        )

    def verdict(self, scores: Mapping[str, Score]) -> Score:
        """From each member's score. If one failed, so does the jury: the rest are another jury."""
        names = [score.judge for score in scores.values() if score.judge]
        costs = [score.cost_usd for score in scores.values() if score.cost_usd is not None]
        details = {
            "judge": jury_name(names, self._combine) if len(names) == len(scores) else None,
            "rubric_version": self.version,
            "cost_usd": sum(costs) if len(costs) == len(scores) else None,
            "members": {name: BareScore.of(score) for name, score in scores.items()},
        }
        for name, score in scores.items():
            if score.status == "failed":
                cause = f"The jury's member {name} gave no verdict. {score.reasoning}"
                return Score.failed(cause, raw_reply=score.raw_reply, **details)
        values = {name: score.score for name, score in scores.items() if score.score is not None}
        if not values:
            return Score.skipped(next(iter(scores.values())).reasoning, **details)
        combined = median(values.values()) if self._combine == "median" else fmean(values.values())
        nearest = min(values, key=lambda name: abs(values[name] - combined))
        reasons = (
            f"{name} ({value:g}): {scores[name].reasoning}" for name, value in values.items()
        )
        return Score(
            score=combined, reasoning="\n".join(reasons), claims=scores[nearest].claims, **details
        )


def jury_name(models: Iterable[str], combine: str) -> str:
    kind = "jury" if combine == "mean" else f"{combine}-jury"
    return f"{kind}({' + '.join(sorted(models))})"


def judged_by(judge: ChatModel | Panel, build: Callable[[ChatModel], JudgedScorer]) -> Scorer:
    return Jury(judge, build) if isinstance(judge, Panel) else build(judge)


def seat(key: str, member: str) -> str:
    """Where a pending result keeps a member's score, until the jury has them all."""
    return f"{key}[{member}]"


def calls_of(key: str, scorer: Scorer) -> dict[str, JudgedScorer]:
    """The judge calls that a scorer makes for one answer, by where each one's score is kept."""
    if isinstance(scorer, Jury):
        return {seat(key, name): member for name, member in scorer.members.items()}
    return {key: scorer} if isinstance(scorer, JudgedScorer) else {}


def is_settled(place: str, scores: Mapping[str, Score]) -> bool:
    """Whether there is a score at this key or seat, or a verdict of the jury with this seat."""
    return place in scores or any(place.startswith(f"{key}[") for key in scores)
