import sys
from types import SimpleNamespace

from calibrant.features.finetune import backends, children, launching
from calibrant.features.finetune.programs import trainer
from tests.support.finetune import (
    CANDIDATE,
    REPORT,
    SETTINGS,
    is_running,
    lines_of,
    without_pytorch,
)
from tests.support.model_server import error
from tests.support.project import well_behaved
from tests.support.server import Server
from tests.support.workers import CALL_MICRO_USD

REAL_TRAIN = backends.LocalTrainer.train


def train(project, *options, code=0):
    return project.json("train-from-qa", "last", "--margin", 0.6, *options, code=code)


def test_one_command_trains_launches_the_adapter_and_gates_it(project, taught):
    tuned = train(project)
    assert (tuned["status"], tuned["trainingSet"]["exported"]) == ("completed", 40)
    assert (tuned["gate"]["passed"], tuned["gate"]["testCount"]) == (True, 10)
    [launch] = lines_of("launches")
    assert launch["files"] == list(trainer.ADAPTER_FILES) and not is_running(launch["pid"])

    project.cli("finetunes", "fetch", "last", "--out", "adapter")
    examples = lines_of("adapter/adapter_model.safetensors")  # The stand-in keeps its data there.
    trained, asked = [each["messages"][:-1] for each in examples], lines_of("asked")
    assert asked[0][0] == trained[0][0] == {"role": "system", "content": "Be brief."}
    assert not any(each in trained for each in asked)

    project.write("behaviour", "bad")
    again = project.cli("post-finetune-qa", "support", "--finetune", "last", code=1).out
    assert f"{tuned['id']} on support: blocked" in again and "40 that it was trained on" in again
    assert "passed" in project.cli("finetunes").out
    assert "blocked" in project.cli("finetunes", "gates").out

    project.cli("finetunes", "delete-set", tuned["trainingSet"]["id"])
    gate = ("post-finetune-qa", "support", "--finetune", "last")
    assert "was deleted" in project.cli(*gate, code=2).err
    project.cli(*gate, "--trained-on", "none", "--background")


def test_a_rag_run_is_gated_through_its_retrieval_and_judged_under_the_cap(project, monkeypatch):
    without_pytorch(monkeypatch)
    project.serve()
    project.write("calibrant.toml", SETTINGS)
    project.write("docs/faq.md", "Each question has an answer.")
    project.judged_suite(
        4, systems={"docs": {"type": "rag", "documents": "docs", "model": "target"}}
    )
    project.run("--no-cache")
    options = ("--contexts", "--hold-out", 0.5, "--margin", 1)
    assert train(project, *options, "--max-cost", 0, code=3)["pauseCause"] == "escrow"
    tuned = project.json("tasks", "resume", "--add-funds", 1)
    assert tuned["gate"]["passed"] and tuned["costUSD"] == 2 * CALL_MICRO_USD / 1e6
    system, question = lines_of("asked")[-1]
    assert (
        system
        == next(r for r in project.server.requests if r.model == "target").body["messages"][0]
    )
    assert "Each question has an answer." in question["content"]


def test_nothing_is_activated_until_its_lasting_address_answers(any_database, project, taught):
    project.server.script = lambda request: error(404, "No such model")
    waiting = train(project, "--activate", "--served-as", "tuned", code=3)
    assert waiting["gate"]["passed"] and "until 'tuned' serves it" in waiting["stopReason"]
    assert len(project.json("releases", "list")["releases"]) == 1

    project.server.script = lambda request: "Hello"
    report = project.json("tasks", "resume")["gate"]
    assert (report["release"], report["isActivated"]) == ("bot@2", True)
    assert len(lines_of("launches")) == 1
    project.server.script = well_behaved
    assert project.run("--release", "bot")["score"] == 1 and project.calls("tuned") == 52


CHILD = """
import json, os, pathlib, sys
folder = pathlib.Path(sys.argv[1])
if not (folder / "checkpoint").exists():
    (folder / "checkpoint").touch()
    sys.exit("Refused " + os.environ["HF_TOKEN"])
(folder / "report.json").write_text(json.dumps({"error": "No example fits."}))
"""


def test_a_trainer_that_dies_is_resumed_with_its_checkpoints(project, taught, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    monkeypatch.setattr(backends.LocalTrainer, "train", REAL_TRAIN)
    monkeypatch.setattr(
        backends, "own_program", lambda _, at: [sys.executable, "-c", CHILD, str(at)]
    )
    assert (
        "exited with code 1. It last said: Refused [redacted]"
        in train(project, code=3)["stopReason"]
    )
    failed = project.json("tasks", "resume", code=3)
    assert (failed["status"], failed["stopReason"]) == ("failed", "No example fits.")
    assert "has no weights" in project.cli("finetunes", "fetch", "last", "--out", "a", code=2).err


def test_a_checkpoint_that_a_crash_cut_short_is_not_resumed_from(tmp_path):
    for step in (9, 10, 11):
        (tmp_path / f"checkpoint-{step}").mkdir()
        if step < 11:
            (tmp_path / f"checkpoint-{step}" / "whole").touch()
    assert trainer._latest_checkpoint(tmp_path).name == "checkpoint-10"


def test_an_example_that_the_chat_template_cannot_write_is_not_learnt(project):
    def template(messages, **_):
        assert messages[0]["role"] != "system", "No system role."
        return [word for each in messages for word in (each["role"], *each["content"].split())]

    question, answer = {"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}
    calling = answer | {"content": None, "tool_calls": [{"function": {"arguments": "{}"}}]}
    chats = [[question, answer], [question, calling], [question | {"role": "system"}, answer]]
    path = project.write("train.jsonl", [{"messages": chat} for chat in chats])
    [example], faults = trainer._tokenized(path, SimpleNamespace(apply_chat_template=template))
    assert example["completion_mask"] == [0, 0, 1, 1]
    assert faults[0] == "it drops tool calls" and faults[1].startswith("No system role")


def test_serving_tells_why_it_ended(project, taught, monkeypatch):
    train(project, "--no-gate")
    monkeypatch.setattr(children, "require_extra", lambda *_: None)
    monkeypatch.setattr(launching, "builtin_command", lambda *_: [*CANDIDATE, "0", "none"])
    project.write("behaviour", "crashes")
    assert "It last said: No room" in project.cli("finetunes", "serve", "last", code=3).err


def test_a_missing_extra_gives_the_install_command(project, taught, monkeypatch):
    monkeypatch.setattr(backends, "require_extra", children.require_extra)
    monkeypatch.setattr(children, "find_spec", lambda name: None)
    for kind, extra in (("local", "train"), ("modal", "modal")):
        project.write("calibrant.toml", f'[finetune.backends.mine]\ntype = "{kind}"')
        refusal = train(project, "--base-model", "example/tiny", code=2)
        assert f'pip install ".[{extra}]"' in refusal["error"]["message"]


def test_a_remote_caller_names_only_what_the_operator_configured(project, taught, monkeypatch):
    with Server(worker=True) as server:
        call = server.session()
        training, gating = f"POST runs/{taught['id']}/train-from-qa", "POST post-finetune-qa"
        for route, field, value in [
            (training, "baseModel", "example/other"),
            (training, "backend", "modal"),
            (training, "launcher", "builtin"),
            (training, "servedAs", "openai:gpt-5-mini"),
            (gating, "weights", str(project.folder)),
            (gating, "model", "ollama:tuned"),
        ]:
            refusal = call(route, {"suite": "support", field: value}, status=400)
            assert refusal["error"]["field"] == field
        assert call("GET training-sets")["trainingSets"] == []

        monkeypatch.setenv("CALIBRANT_API_KEY", server.key())
        tuned = train(project, "--server", server.url)
        assert tuned["gate"]["passed"] and tuned["training"]["stepCount"] == REPORT["step_count"]
        project.cli("export-sft", taught["id"], "--out", "sft.jsonl", "--server", server.url)
        assert len(lines_of("sft.jsonl")) == 40
