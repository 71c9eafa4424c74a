"""Operations that improve a judge's rubric from people's ratings."""

from calibrant.domain.record import Record
from calibrant.features.calibration.improving.brief import KIND, ImproveOptions
from calibrant.features.calibration.improving.starting import start_improving
from calibrant.features.calibration.improving.view import JudgeImprovement, view_of
from calibrant.features.tasks.managing import find_task
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.task_kinds import set_going
from calibrant.operations.operation import operation


class ImproveJudge(ImproveOptions):
    background: bool = False
    """Leave it to a worker. A server always does."""


class ImprovementRequest(Record):
    improvement: str
    """Its task's id, or `last`."""


@operation("POST judge-improvements", "spend")
def improve_judge(caller: Caller, request: ImproveJudge) -> JudgeImprovement:
    """Propose a rubric from the disagreements, and adopt it if held-out ratings agree more."""
    stored = start_improving(caller, ImproveOptions.taken_from(request))
    return view_of(set_going(caller, stored, background=request.background))


@operation("GET judge-improvements/{improvement}", "read")
def get_judge_improvement(caller: Caller, request: ImprovementRequest) -> JudgeImprovement:
    """Show a proposed rubric, its agreement on held-out ratings, and whether it was adopted."""
    return view_of(find_task(caller.workspace, request.improvement, KIND))
