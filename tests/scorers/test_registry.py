import subprocess
import sys

import pytest

from calibrant.domain.model import ModelSpec
from calibrant.domain.suite import ScorerSpec
from calibrant.errors import InputError
from calibrant.llm.pool import ModelPool
from calibrant.net.client import HttpClient
from calibrant.scorers.registry import build_scorer, default_scorers, describe_scorers
from tests.support.scoring import build, grade


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("exact_match", {}, "Did you mean 'exact-match'"),
        ("numeric", {"tolerence": 1}, "Did you mean 'tolerance'"),
        ("numeric", {"tolerance": "wide"}, "`tolerance` cannot be 'wide'"),
        ("numeric", {"tolerance": -1}, "0 or more"),
        ("numeric", {"judge": "small"}, "asks no model"),
        ("regex", {}, "`pattern` is missing"),
        ("regex", {"pattern": "(", "key": "order"}, "Scorer 'order'.*not a regular expression"),
        ("regex", {"pattern": "(a{1000}){1000}"}, "repeats"),
        ("keyword-inclusion", {"keywords": []}, "empty"),
        ("json-schema", {"schema": {"type": "text"}}, "not a JSON Schema"),
    ],
)
def test_a_bad_scorer_is_refused_with_the_fix(kind, options, message):
    with pytest.raises(InputError, match=message):
        build(kind, **options)


@pytest.mark.parametrize(
    ("kind", "base", "changed"),
    [
        ("exact-match", {}, {"case_sensitive": False}),
        ("keyword-inclusion", {}, {"keywords": ["a"]}),
        ("regex", {"pattern": "a"}, {"negate": True}),
        ("json-schema", {}, {"schema": {"type": "array"}}),
        ("numeric", {}, {"tolerance": 1}),
        ("tool-calls", {}, {"ordered": True}),
    ],
)
def test_a_version_follows_the_options_but_not_the_weight(kind, base, changed):
    assert build(kind, **base).version == build(kind, weight=2, **base).version
    assert build(kind, **base).version != build(kind, **base, **changed).version


def test_judged_scorers_get_their_judge_and_options():
    pool = ModelPool({"j": ModelSpec(model="m", base_url="http://127.0.0.1:1")}, HttpClient())
    for spec in default_scorers(has_judge=True):
        scorer = build_scorer(spec, judge_for=lambda name: pool.get("j"), folder=None)
        assert scorer.judge is pool.get("j")
    spec = ScorerSpec(type="llm-rubric", judge="j", rubric="It rhymes.")
    assert "It rhymes." in build_scorer(spec, judge_for=pool.get, folder=None).prompt


def test_descriptions():
    described = {each.type: each for each in describe_scorers()}
    assert all(each.summary for each in described.values())
    assert described["json-schema"].options == ["schema", "allow_fence"]
    assert described["llm-rubric"].needs_judge
    assert [spec.type for spec in default_scorers(has_judge=False)] == ["answer-match"]


async def test_an_installed_scorer(tmp_path, monkeypatch):
    (tmp_path / "installed_scorers.py").write_text("def half(case, answer): return 0.5\n")
    info = tmp_path / "installed_scorers-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: installed-scorers\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[calibrant.scorers]\nhalf = installed_scorers:half\nbroken = installed_scorers:gone\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert (await grade(build("half"), "")).score == 0.5
    assert "half" in [each.type for each in describe_scorers()]
    with pytest.raises(InputError, match="cannot be imported"):
        build("broken")


def test_a_run_loads_no_library_that_it_does_not_use():
    code = (
        "import sys, calibrant.harness.engine, calibrant.scorers.registry as r;"
        "r.build_scorer(r.default_scorers(False)[0], judge_for=None, folder=None);"
        "print({'prometheus_client', 'jsonschema', 'regex', 'aiohttp'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
