"""An attempt to improve a judge, as callers see it."""

from calibrant.domain.improvement import Improvement
from calibrant.domain.task import Task
from calibrant.features.calibration.improving.brief import Brief
from calibrant.features.tasks.managing import state_of
from calibrant.store.tasks import StoredTask


class JudgeImprovement(Improvement, Task):
    scorer_key: str
    judge: str
    rubric_version: str
    """The one that it started from."""
    teaching_count: int
    held_out_count: int


def view_of(stored: StoredTask) -> JudgeImprovement:
    brief = Brief.model_validate_json(stored.request)
    return JudgeImprovement(
        **dict(stored.task),
        **dict(state_of(stored, Improvement)),
        scorer_key=brief.scorer.reported_key,
        judge=brief.judge,
        rubric_version=brief.rubric_version,
        teaching_count=len(brief.teaching),
        held_out_count=len(brief.held_out),
    )
