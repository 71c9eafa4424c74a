import asyncio

import pytest

import calibrant
from calibrant.errors import InputError, RunStoppedError
from tests.support.model_server import error
from tests.support.project import well_behaved

TESTS = [
    {"question": "Capital of France?", "references": ["Paris"]},
    calibrant.Case(question="Capital of Italy?", references=["Rome"]),
]


def always_paris(question):
    return "It is Paris."


def test_three_lines_give_a_stored_run(project):
    run = calibrant.evaluate(always_paris, TESTS)
    assert (run.system, run.score) == ("always_paris", 0.5)
    assert run.interval[0] < 0.5 < run.interval[1]
    assert [result.passed for result in run.results] == [True, False]
    assert project.json("runs", "show", "always_paris")["id"] == run.id


async def test_the_blocking_call_works_inside_a_running_loop(project):
    assert calibrant.evaluate(always_paris, TESTS).score == 0.5


async def test_an_async_system_runs_on_the_callers_loop(project):
    loop = asyncio.get_running_loop()

    async def answer(question):
        return str(asyncio.get_running_loop() is loop)

    run = await calibrant.evaluate_async(answer, [{"question": "Same?", "reference": "True"}])
    assert run.score == 1


def test_scorers_may_be_names_specs_or_functions(project):
    def is_short(case, answer):
        return len(answer.text) < 20

    scorers = ["answer-match", {"type": "regex", "pattern": "^No", "weight": 2}, is_short]
    run = calibrant.evaluate(always_paris, TESTS, scorers, threshold=0.5, name="v2")
    assert {part.key: part.score for part in run.by_scorer} == {
        "answer-match": 0.5,
        "regex": 0,
        "is_short": 1,
    }
    assert (run.system, run.passed_count) == ("v2", 1)


def test_a_run_that_stops_raises_and_can_be_resumed(project):
    server = project.serve(lambda request: error(401))
    suite = project.judged_suite(3)
    asked = []

    def answer(question):
        asked.append(question)
        return "An answer."

    with pytest.raises(RunStoppedError, match="resume=True"):
        calibrant.evaluate(answer, suite)
    assert "in a program of yours" in project.cli("retry", "last", code=2).err
    server.script = well_behaved
    assert calibrant.evaluate(answer, suite, resume=True).scored_count == 3
    assert len(asked) == 3
    assert calibrant.evaluate("bot", suite).score == 1


def test_mistakes_are_named(project):
    with pytest.raises(InputError, match="system, tests, scorers"):
        calibrant.evaluate(TESTS, always_paris)
    with pytest.raises(InputError, match="concurency"):
        calibrant.evaluate(always_paris, TESTS, concurency=2)


def test_every_public_name_loads():
    assert all(getattr(calibrant, name).__name__ == name for name in calibrant.__all__)
