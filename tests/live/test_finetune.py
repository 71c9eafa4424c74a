"""The short form of benchmarks/finetune.py: real training, real serving, and the real gate."""

from importlib.util import find_spec

import pytest

from benchmarks.finetune import BASE_MODEL, PROMPT, damage, write_project
from tests.support.requirements import missing


@pytest.mark.local_models
def test_a_model_learns_an_answer_format_and_passes_while_a_damaged_one_is_blocked(project):
    if find_spec("trl") is None:
        missing('the `train` extra is not installed: pip install ".[train]"')
    write_project(project.folder, city_count=22, tests_per_city=1, threads=1)
    project.cli("run", "suite.json")
    train = ["--base-model", BASE_MODEL, "--prompt", PROMPT, "--hold-out", 0.5, "--epochs", 1]
    train += ["--learning-rate", 0.002, "--rank", 8, "--batch-size", 2]
    tuned = project.json("train-from-qa", "last", *train, "--margin", 0.35)
    assert tuned["training"]["lastLoss"] < tuned["training"]["firstLoss"] / 3
    assert (tuned["gate"]["passed"], tuned["gate"]["testCount"]) == (True, 11)

    project.cli("finetunes", "fetch", "last", "--out", "damaged")
    damage(project.folder / "damaged")
    gate = ["cities", "--weights", "damaged", "--margin", 0.35]
    blocked = project.json("post-finetune-qa", *gate, code=1)
    assert (blocked["passed"], blocked["testCount"]) == (False, 11)
    assert blocked["comparison"]["verdict"] == "worse"
