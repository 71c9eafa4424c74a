"""Builds runs with their results in memory.

    evidence([1, 0.5, ERROR])                           # one scorer, three tests
    evidence([{"match": 1, "judge": SKIPPED}])          # two scorers
    evidence([trial(1, 0, tags=["billing"], id="t7")])  # one test, two repeats

An outcome is a number, a `Score`, a dict of those by scorer key, or a whole `Result`.
"""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.result import Result, Row
from calibrant.domain.run import Evidence, Run
from calibrant.domain.score import Score, ScorerInfo, reaches, weighted_mean

KEY = "match"
ERROR = Result(status="error", error="The system timed out.")
PENDING = Result()
FAILED = Score.failed("The judge's reply held no verdict.")
SKIPPED = Score.skipped("The test has no reference.")


class Trial(NamedTuple):
    outcomes: tuple[Any, ...]
    answer: Answer
    refusal: bool
    case_fields: dict[str, Any]


def trial(*outcomes, answer="An answer.", refusal=False, **case_fields):
    """One test, with an outcome for each repeat. `case_fields` go to its `Case`."""
    given = Answer(text=answer) if isinstance(answer, str) else answer
    return Trial(outcomes, given, refusal, case_fields)


def scorer(key=KEY, **fields):
    return ScorerInfo(**{"key": key, "type": key, "version": "1"} | fields)


def evidence(tests, *, system="bot", scorers=None, threshold=0.7, **run_fields):
    """Tests are named t0, t1, ... Scorers default to the keys used; `run_fields` go to `Run`."""
    trials = [test if isinstance(test, Trial) else trial(test) for test in tests]
    if scorers is None:
        outcomes = [outcome for test in trials for outcome in test.outcomes]
        keys = {key: None for outcome in outcomes if isinstance(outcome, dict) for key in outcome}
        scorers = [scorer(key) for key in keys or [KEY]]
    defaults = {
        "id": f"run-{system}",
        "suite": "support",
        "status": "completed",
        "test_count": len(trials),
        "repeats": max((len(test.outcomes) for test in trials), default=1),
        "created_at": datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC),
    }
    run = Run(system=system, scorers=scorers, threshold=threshold, **defaults | run_fields)
    rows = []
    for index, test in enumerate(trials):
        case = Case(**{"id": f"t{index}", "question": f"Question {index}?"} | test.case_fields)
        for repeat, outcome in enumerate(test.outcomes):
            result = _result(outcome, test, run).model_copy(update={"repeat": repeat})
            rows.append(Row(f"{run.id}-{index}-{repeat}", case, result))
    return Evidence(run, lambda: iter(rows))


def _result(outcome, test, run):
    if isinstance(outcome, Result):
        return outcome
    given = outcome if isinstance(outcome, dict) else {run.scorers[0].key: outcome}
    scores = {
        key: value if isinstance(value, Score) else Score(score=value, reasoning=f"Worth {value}.")
        for key, value in given.items()
    }
    result = Result(status="unscored", answer=test.answer, refusal=test.refusal, scores=scores)
    score = weighted_mean(scores, run.scorers)
    if score is None or result.has_failed_score:
        return result
    passed = reaches(score, run.threshold) and all(
        reaches(scores[info.key].score, info.threshold)
        for info in run.scorers
        if info.threshold is not None and info.key in scores and scores[info.key].score is not None
    )
    return result.model_copy(update={"status": "scored", "score": score, "passed": passed})
