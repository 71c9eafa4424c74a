"""An attempt to improve a judge, as callers see it."""

from calibrant.domain.improvement import Improvement
from calibrant.domain.task import Task
from calibrant.features.calibration.improving.brief import Outline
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
    outline = Outline.model_validate_json(stored.request)
    return JudgeImprovement(
        **dict(stored.task),
        **dict(state_of(stored, Improvement)),
        **outline.model_dump(by_alias=False, exclude={"options", "brief_key"}),
    )
