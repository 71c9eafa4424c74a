"""What stored ratings say about the judges: of a scope, and of one run."""

from collections.abc import Sequence

from calibrant.domain.calibration import (
    RATING_LEVELS,
    AgreementReport,
    Disagreement,
    InterRater,
    JudgeAgreement,
    Measure,
    NominationVerdict,
)
from calibrant.domain.case import question_text
from calibrant.domain.rating import Correction, DefaultJudge
from calibrant.domain.record import Record
from calibrant.features.calibration.agreement import agreement_report
from calibrant.features.calibration.answers import ResultFinder
from calibrant.features.calibration.nominating import default_judges
from calibrant.features.calibration.run_corrections import corrections_of
from calibrant.features.calibration.scope import Scope, rated_topics, run_in, stacks_to_rate
from calibrant.features.calibration.stacks import Stack, current_stacks, items_of, rated_stacks
from calibrant.features.calibration.standards import has_scorer, scorer_of
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

MOST_POINTS = 2000


class RatedAnswer(Record):
    """One rated answer, to draw judges against people."""

    test_result_id: str
    human: float
    judges: dict[str, float]


class ScorerAgreement(AgreementReport):
    """An `item_id` in it is a result's id."""

    scorer_key: str | None
    """None where there is no run."""
    rubric_version: str | None
    stale_count: int
    """Ratings under earlier rubrics, which are left out."""
    default_judge: DefaultJudge | None
    """The workspace's, which rests on the ratings of all its suites."""
    points: list[RatedAnswer]


class ScorerInterRater(InterRater):
    scorer_key: str | None


class ScorerCalibration(Record):
    scorer_key: str
    rubric_version: str
    judge: str
    """The one that scored this run; the scorer's key, if it asks no model."""
    agreement: JudgeAgreement | None
    """None if the run was scored under an earlier rubric."""
    nomination: NominationVerdict
    """On the ratings of this run's answers."""
    is_default_judge: bool
    rater_count: int
    rated_count: int
    alpha: Measure
    """Krippendorff's, between the raters."""
    corrected: Correction | None


class RunCalibration(Record):
    """How far a run's scores are anchored to people. It names no rater."""

    scorers: list[ScorerCalibration]
    """Those with current ratings."""
    corrected: Correction | None


def stacks_in(workspace: Workspace, scope: Scope) -> list[Stack]:
    """The rated answers under one scorer and rubric: by default, those rated last."""
    current = current_stacks(workspace, rated_topics(workspace, scope))
    last = next(iter(current), None)
    if last is None:
        return stacks_to_rate(workspace, scope)
    if scope.run_id is not None:
        return stacks_to_rate(workspace, _with_rated_scorer(workspace, scope, last.scorer_key))
    return [stack for topic, stack in current.items() if topic[1:] == last[1:]]


def agreement_in(workspace: Workspace, scope: Scope, *, worst: int = 10) -> ScorerAgreement:
    stacks = stacks_in(workspace, scope)
    items = items_of(stacks)
    _, key, version = stacks[0].topic if stacks else (None, scope.scorer_key, None)
    topics = rated_topics(workspace, scope.model_copy(update={"scorer_key": key}))
    current = current_stacks(workspace, topics)
    rated = [item for item in items if item.ratings][-MOST_POINTS:]
    report = agreement_report(items, worst=worst)
    return ScorerAgreement(
        **dict(report) | {"disagreements": _with_texts(workspace, report.disagreements)},
        scorer_key=key,
        rubric_version=version,
        stale_count=sum(count for topic, count in topics.items() if topic not in current),
        default_judge=_default_for(default_judges(workspace), key, version),
        points=[RatedAnswer(test_result_id=i.id, human=i.human, judges=i.judges) for i in rated],
    )


def agreements_in(
    workspace: Workspace, scope: Scope, runs: Sequence[StoredRun]
) -> list[ScorerAgreement]:
    """For each scorer with ratings, the one rated last first; then for the runs' others."""
    keys = [topic.scorer_key for topic in rated_topics(workspace, scope)]
    keys += [info.key for stored in runs for info in stored.run.scorers]
    scopes = (scope.model_copy(update={"scorer_key": key}) for key in dict.fromkeys(keys))
    return [agreement_in(workspace, each) for each in scopes]


def inter_rater_in(workspace: Workspace, scope: Scope) -> ScorerInterRater:
    from calibrant.features.calibration.measuring import measure_raters

    stacks = stacks_in(workspace, scope)
    people = measure_raters(items_of(stacks, only_rated=True), RATING_LEVELS)
    key = stacks[0].topic.scorer_key if stacks else scope.scorer_key
    return ScorerInterRater(**dict(people), scorer_key=key)


def calibration_of(workspace: Workspace, stored: StoredRun) -> RunCalibration:
    stacks = rated_stacks(workspace, stored)
    if not stacks:
        return RunCalibration(scorers=[], corrected=None)
    corrections, defaults = corrections_of(workspace, stored), default_judges(workspace)
    scorers = []
    for stack in stacks:
        _, key, version = stack.topic
        report, judge = agreement_report(stack.items()), stack.judge_in(stored)
        people, default = report.inter_rater, _default_for(defaults, key, version)
        measured = report.rho_per_judge if scorer_of(stored, key).version == version else []
        scorers.append(
            ScorerCalibration(
                scorer_key=key,
                rubric_version=version,
                judge=judge,
                agreement=next((each for each in measured if each.judge == judge), None),
                nomination=report.nomination,
                is_default_judge=bool(measured and default and default.judge == judge),
                rater_count=people.rater_count,
                rated_count=report.rated_count,
                alpha=Measure(value=people.alpha, interval=people.alpha_interval, n=people.n),
                corrected=corrections.by_scorer.get(key),
            )
        )
    return RunCalibration(scorers=scorers, corrected=corrections.overall)


def _with_texts(workspace: Workspace, disagreements: list[Disagreement]) -> list[Disagreement]:
    finder, told = ResultFinder(workspace), []
    for each in finder.reading_ahead(disagreements, lambda each: each.item_id):
        _, (_, case, result) = finder.row(each.item_id)
        answer = result.answer.text if result.answer else None
        texts = {"question": question_text(case.question), "answer": answer}
        told.append(each.model_copy(update=texts))
    return told


def _with_rated_scorer(workspace: Workspace, scope: Scope, key: str) -> Scope:
    """Another run of the same answers may have been rated under a scorer that this one lacks."""
    stored = run_in(workspace, scope)
    return (
        scope.model_copy(update={"scorer_key": key})
        if stored and has_scorer(stored, key)
        else scope
    )


def _default_for(
    defaults: list[DefaultJudge], key: str | None, version: str | None
) -> DefaultJudge | None:
    return next((d for d in defaults if (d.scorer_key, d.rubric_version) == (key, version)), None)
