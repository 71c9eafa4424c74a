"""Tables of scores, and improving a rubric."""

from calibrant.features.calibration.improving.brief import ImproveOptions
from calibrant.features.calibration.improving.starting import start_improving
from calibrant.features.calibration.ratings import Entry, record
from calibrant.operations.evaluating import grade_answers


def rated_run(team, own):
    caller = team.operator(own.workspace)
    rows = [{"question": f"Question {n}", "answer": "Paris"} for n in range(30)]
    [run] = grade_answers(caller, rows=rows, name="rated", scorers=["llm-relevance"]).runs
    record(caller, [Entry(test_result_id=f"{run.id}.{n}", score=n % 2) for n in range(30)])
    return {"runId": run.id}


def improvement(team, own):
    options = ImproveOptions(**rated_run(team, own))
    return {"improvement": start_improving(team.operator(own.workspace), options).task.id}


NAMING_A_RECORD = {"improve_judge": rated_run, "get_judge_improvement": improvement}
NAMING_NONE = {"calibrate": lambda team, own: {"rows": [{"human": 1, "judges": {"a": 0.5}}]}}
