"""Operations that improve a judge's rubric from people's ratings."""

from calibrant.domain.improvement import Improvement
from calibrant.domain.record import Record
from calibrant.domain.task import Task
from calibrant.features.calibration.brief import KIND, Brief, ImproveOptions, start_improving
from calibrant.features.tasks.managing import find_task, state_of
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.task_kinds import set_going
from calibrant.operations.operation import operation
from calibrant.store.tasks import StoredTask


class ImproveJudge(ImproveOptions):
    background: bool = False
    """Leave it to a worker. A server always does."""


class ImprovementRequest(Record):
    improvement: str
    """Its task's id, or `last`."""


class JudgeImprovement(Improvement):
    task: Task
    scorer_key: str
    judge: str
    rubric_version: str
    """The one that it started from."""
    teaching_count: int
    held_out_count: int


@operation("POST judge-improvements", "spend")
def improve_judge(caller: Caller, request: ImproveJudge) -> JudgeImprovement:
    """Propose a rubric from the disagreements, and adopt it if held-out ratings agree more."""
    options = ImproveOptions(**request.model_dump(exclude={"background"}, by_alias=False))
    stored = start_improving(caller, options)
    return _view(set_going(caller, stored, background=request.background))


@operation("GET judge-improvements/{improvement}", "read")
def get_judge_improvement(caller: Caller, request: ImprovementRequest) -> JudgeImprovement:
    """Show a proposed rubric, its agreement on held-out ratings, and whether it was adopted."""
    return _view(find_task(caller.workspace, request.improvement, KIND))


def _view(stored: StoredTask) -> JudgeImprovement:
    brief = Brief.model_validate_json(stored.request)
    return JudgeImprovement(
        **dict(state_of(stored, Improvement)),
        task=stored.task,
        scorer_key=brief.scorer.reported_key,
        judge=brief.judge,
        rubric_version=brief.rubric_version,
        teaching_count=len(brief.teaching),
        held_out_count=len(brief.held_out),
    )
