"""What an attempt to improve a judge is given, and the runs that follow from it."""

from collections.abc import Sequence

from calibrant.domain.case import Case
from calibrant.domain.record import Record, new_id
from calibrant.domain.result import Result
from calibrant.domain.run import Plan
from calibrant.domain.suite import ScorerSpec
from calibrant.features.calibration.answers import ResultFinder
from calibrant.features.calibration.scope import Scope
from calibrant.features.runs.job import Job
from calibrant.features.runs.launch import Draft
from calibrant.features.runs.options import DEFAULT_CONCURRENCY, Concurrency, Dollars
from calibrant.scorers.judged.jury import calls_of
from calibrant.store.spool import Spool
from calibrant.store.workspaces import Workspace

KIND = "rubric"


class ImproveOptions(Scope):
    judge: str | None = None
    """By default, the one that last scored the rated answers."""
    proposer: str | None = None
    """The model that writes the guidance. By default the suite's merger, or else the judge."""
    max_cost_usd: Dollars | None = None
    concurrency: Concurrency = DEFAULT_CONCURRENCY
    review: bool = False
    """Pause before adopting. Resuming the task adopts, and cancelling it does not."""


class Rated(Record):
    result_id: str
    test_id: str
    """By which erasing an end user's text finds the remarks."""
    answer_set: str
    lot: str
    cluster: str
    human: float
    remarks: list[str]


class Brief(Record):
    """Fixed at the start, so that later ratings cannot move an answer to the other half."""

    options: ImproveOptions
    suite: str
    plan: Plan
    """With the one scorer, as it is now."""
    proposer: str
    rubric_version: str
    judge: str
    teaching: list[Rated]
    held_out: list[Rated]

    @property
    def scorer(self) -> ScorerSpec:
        return self.plan.scorers[0]

    def plan_with(self, extra_guidance: str) -> Plan:
        return self.plan.model_copy(update={"scorers": [guided(self.scorer, extra_guidance)]})


class Outline(Record):
    """The task's request. The brief lists every rated answer, so it is kept apart."""

    options: ImproveOptions
    """A run that they name cannot be deleted until the task has ended."""
    scorer_key: str
    judge: str
    rubric_version: str
    teaching_count: int
    held_out_count: int
    brief_key: str


def store_brief(workspace: Workspace, brief: Brief) -> Outline:
    key = new_id("brief")
    workspace.archive.put_many({key: brief.model_dump_json(exclude_unset=True).encode()})
    return Outline(
        options=brief.options,
        scorer_key=brief.scorer.reported_key,
        judge=brief.judge,
        rubric_version=brief.rubric_version,
        teaching_count=len(brief.teaching),
        held_out_count=len(brief.held_out),
        brief_key=key,
    )


def read_brief(workspace: Workspace, outline: Outline) -> Brief:
    [body] = workspace.archive.get_many([outline.brief_key]).values()
    return Brief.model_validate_json(body)


def guided(spec: ScorerSpec, extra_guidance: str) -> ScorerSpec:
    return ScorerSpec(**spec.model_dump(exclude_defaults=True) | {"extra_guidance": extra_guidance})


def draft_of(workspace: Workspace, job: Job, rated: Sequence[Rated]) -> Draft:
    """A run on these answers, under their results' ids, with the verdicts that still hold."""
    finder, tests, results = ResultFinder(workspace), Spool(Case), []
    [info] = job.scorers
    for each in rated:
        stored, (_, case, result) = finder.row(each.result_id)
        is_alike = any(s.key == info.key and info.grades_like(s) for s in stored.run.scorers)
        scores = {key: s for key, s in result.scores.items() if is_alike and key == info.key}
        tests.add(case.model_copy(update={"id": each.result_id}))
        results.append(Result(answer=result.answer, scores=scores))
    return Draft(job, tests, repeats=1, results=list(enumerate(results)))


def rubric_of(job: Job) -> str:
    [weighted] = job.harness.scorers
    return next(iter(calls_of(weighted.info.key, weighted.scorer).values())).prompt
