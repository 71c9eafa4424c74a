from fractions import Fraction

import pytest

from calibrant.domain.score import Score
from calibrant.errors import InputError, RunStoppedError
from calibrant.scorers.custom import as_scorer
from calibrant.scorers.exact_match import ExactMatch
from tests.support.scoring import build, grade

MODULE = """
from calibrant.scorers.base import Scorer

def short(case, answer, limit: int = 5):
    return len(answer.text) <= limit

class Starts(Scorer):
    is_costly = False

    def __init__(self, prefix):
        self.prefix = prefix

    def skip_reason(self, case):
        return "the test is a draft" if "draft" in case.tags else None

    async def score(self, case, answer):
        return answer.text.startswith(self.prefix)

def lonely(answer): ...
NUMBER = 3
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "own_scorers.py").write_text(MODULE)
    return tmp_path


@pytest.mark.parametrize(
    ("value", "status", "score"),
    [
        (True, "scored", 1),
        (0, "scored", 0),
        (Fraction(1, 4), "scored", 0.25),
        (Score(score=0.5), "scored", 0.5),
        (None, "skipped", None),
        *[(bad, "failed", None) for bad in (7, -0.1, float("nan"), "1", [1], 10**400)],
    ],
)
async def test_what_a_function_may_return(value, status, score):
    async def later(case, answer):
        return value

    for function in (later, lambda case, answer: value):
        verdict = await grade(as_scorer(function), "")
        assert (verdict.status, verdict.score) == (status, score)


async def test_a_crash_fails_the_score_but_a_stop_passes_through():
    assert "ZeroDivisionError" in (await grade(as_scorer(lambda c, a: 1 / 0), "")).reasoning

    def stop(case, answer):
        raise RunStoppedError("No quota.")

    with pytest.raises(RunStoppedError):
        await grade(as_scorer(stop), "")


async def test_a_function_takes_options_and_is_costly(folder):
    scorer = build("own_scorers:short", folder, limit=2)
    assert (await grade(scorer, "abc")).score == 0
    assert scorer.is_costly
    assert scorer.version == build("own_scorers:short", folder, limit=2).version
    assert scorer.version != build("own_scorers:short", folder, limit=3).version


async def test_a_class_takes_options_and_keeps_its_flags(folder):
    scorer = build("own_scorers:Starts", folder, prefix="a")
    assert (await grade(scorer, "abc")).score == 1
    assert (await grade(scorer, "abc", tags=["draft"])).status == "skipped"
    assert not scorer.is_costly
    assert scorer.version != build("own_scorers:Starts", folder, prefix="b").version


def test_the_version_follows_the_source(tmp_path):
    versions = []
    for name, source in (("a", MODULE), ("b", MODULE), ("c", MODULE.replace("<=", "<"))):
        (tmp_path / name).mkdir()
        (tmp_path / name / "own_scorers.py").write_text(source)
        versions.append(build("own_scorers:short", tmp_path / name).version)
    assert versions[0] == versions[1] != versions[2]


def test_the_version_follows_what_a_closure_captured():
    def at_most(limit):
        return as_scorer(lambda case, answer: len(answer.text) <= limit)

    assert at_most(1).version == at_most(1).version != at_most(2).version


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("short", {"limt": 1}, "Did you mean 'limit'"),
        ("Starts", {}, "`prefix` is missing"),
        ("lonely", {}, "two arguments"),
        ("NUMBER", {}, "not a scorer"),
    ],
)
def test_mistakes_are_found_before_any_call(folder, name, options, message):
    with pytest.raises(InputError, match=message):
        build(f"own_scorers:{name}", folder, **options)


def test_a_built_in_scorer_is_left_as_it_is():
    scorer = ExactMatch()
    assert as_scorer(scorer) is scorer
