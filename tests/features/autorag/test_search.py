import shutil
from pathlib import Path

import pytest

from benchmarks.public_data import read_tests, write_suite
from calibrant.features.tuning.trials import Trials
from tests.support.model_server import verdict
from tests.support.tuning import write_plans

SUITE = """\
tests: tests.jsonl
systems:
  docs:  # The help centre
    type: rag
    documents: docs
    k: 1
    chunk_size: 50  # Too small
scorers: [context-hit]
"""
SEARCH = ("autorag", "suite.yaml", "--max-context-chars", 400)


@pytest.fixture
def plans(project):
    write_plans(project, 24)
    project.write("suite.yaml", SUITE)
    return project


def judged(project, count=30):
    project.serve(lambda r: verdict(1) if r.model == "judge" else "An answer.")
    system = {"type": "rag", "documents": "docs", "k": 1, "chunk_size": 50, "model": "target"}
    project.judged_suite(write_plans(project, count), systems={"docs": system})


def test_a_search_finds_a_gain_within_its_limit_and_one_command_applies_it(plans):
    search = plans.json(*SEARCH, "--trials", 3, "--method", "grid")
    held_out, best = search["heldOut"], search["best"]
    assert (held_out["baseline"], held_out["tuned"], held_out["verdict"]) == (0, 1, "gain")
    assert len(search["trials"]) == 4
    assert all(t["settings"]["k"] * t["settings"]["chunk_size"] <= 400 for t in search["trials"])
    assert search["trials"][search["frontier"][-1]]["score"] == 1
    assert plans.json("releases", "list")["releases"] == []
    assert "best" in plans.cli("searches", "show").out

    release = plans.json("searches", "apply")
    assert release["isActive"]
    assert release["setup"]["spec"]["chunk_size"] == best["chunk_size"]
    assert plans.json("releases", "rollback", "docs")["setup"]["spec"]["chunk_size"] == 50
    assert "no trial 9" in plans.cli("searches", "apply", "--trial", 9, code=2).err

    plans.cli("searches", "apply", "--write", "suite.yaml")
    written = (plans.folder / "suite.yaml").read_text()
    assert f"chunk_size: {best['chunk_size']}  # Too small\n" in written
    run = plans.run()
    assert (run["score"], run["release"]) == (1, release["id"])


def test_an_interrupted_search_goes_on_to_the_same_result(plans, monkeypatch):
    arguments = (*SEARCH, "--trials", 2, "--seed", 3)
    whole = plans.json(*arguments)
    run, calls = Trials.run, iter(range(99))

    def interrupted(*given, **named):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return run(*given, **named)

    monkeypatch.setattr(Trials, "run", interrupted)
    assert plans.json(*arguments, code=3)["best"] is None
    plans.cli("tasks", "resume")
    resumed = plans.json("searches", "show")
    assert [t["settings"] for t in resumed["trials"]] == [t["settings"] for t in whole["trials"]]
    assert (resumed["best"], resumed["heldOut"]) == (whole["best"], whole["heldOut"])


def test_only_finalists_reach_a_model_and_a_tie_keeps_the_original(project):
    judged(project, 12)
    search = project.json(*SEARCH, "--trials", 6, "--method", "grid", "--vary", "k=1,2")
    finalists = sum(each["selectionScore"] is not None for each in search["trials"])
    assert search["screenedBy"] == ["context-hit"]
    assert finalists == 6 < len(search["trials"])
    assert project.calls("target") == finalists * 3 + 4  # The selection, and the held-out tests.
    assert (search["bestTrial"], search["heldOut"]["verdict"]) == (0, "no-real-gain")
    escrow = search["escrow"]
    assert 0 < escrow["spentMicroUSD"] == escrow["frozenMicroUSD"] - escrow["releasedMicroUSD"]


def test_a_limit_on_cost_bounds_each_trial(project):
    judged(project, 10)
    options = ("autorag", "suite.yaml", "--trials", 2, "--method", "grid", "--max-answer-cost")
    assert "with no context at all" in project.cli(*options, 1e-6, code=2).err
    search = project.json(*options, 0.001)
    assert search["maxContextChars"] > 50
    assert all(0 < each["costUSD"] <= 0.001 for each in search["trials"])


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [
        (4, (), "too small to split"),
        (10, ("--max-cost", 1e-5), "too small for one round"),
        (10, ("--vary", "top_k=2"), "no setting of this system"),
        (10, ("--vary", "rerank_threshold=0.1,0.2"), "needs a reranker"),
        (10, ("--vary", "chunk_size=big"), "whole number"),
        (10, ("--vary", "chunk_size=900"), "no other settings"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_spent(project, count, options, cause):
    judged(project, count)
    assert cause in project.cli(*SEARCH, *options, code=2).err
    assert (project.calls(), project.json("tasks")["tasks"]) == (0, [])


def test_the_example_pipeline_is_tuned_and_written_back(project):
    for name in ("demo", "own-pipeline"):
        shutil.copytree(Path(__file__).parents[3] / "examples" / name, project.folder / name)
    suite = "own-pipeline/suite.yaml"
    assert "from 1 to 6" in project.cli("autorag", suite, "--vary", "k=2,9", code=2).err
    assert project.json("tasks")["tasks"] == []
    ran = project.cli("autorag", suite, "--max-context-chars", 1600, "--trials", 2)
    assert "trial:" not in ran.err
    search = project.json("searches", "show")
    best = search["best"]
    assert best.keys() == {"k", "chunk_size", "weighting"}
    assert best["k"] * best["chunk_size"] <= 1600
    assert search["heldOut"]["gain"] > 0
    project.cli("searches", "apply", "--write", suite)
    assert f"k: {{value: {best['k']}, min: 1, max: 6}}  " in (project.folder / suite).read_text()


def test_on_real_articles_poor_trials_are_dropped_and_the_score_rises(project, shared_data):
    tests = read_tests(shared_data / "xquad-de")
    documents = str(shared_data / "xquad-de" / "docs")
    suite = write_suite(
        project.folder, tests, "context-hit", documents=documents, k=1, chunk_size=150
    )
    values = ("--vary", "chunk_size=30,300", "--vary", "k=6", "--vary", "chunk_overlap=0")
    search = project.json("autorag", suite, "--max-context-chars", 2000, *values)
    statuses = {each["settings"]["chunk_size"]: each["status"] for each in search["trials"]}
    assert statuses == {150: "completed", 30: "dropped", 300: "completed"}
    assert search["heldOut"]["gain"] > 0.1
