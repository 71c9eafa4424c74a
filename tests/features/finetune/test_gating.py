import json
import os
import signal
import sys

import pytest

from calibrant.features.finetune.children import kept_running, work_folder
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.operations import arena
from tests.support.finetune import CANDIDATE, SETTINGS, events, is_running, lines_of
from tests.support.model_server import error
from tests.support.project import number_in, numbered_tests, wait_until, well_behaved

WIDE = ("--margin", 0.6)
LAUNCHED = ("--weights", "tiny", "--launcher", "whole")


def gate(project, *options, suite="support", code=0):
    return project.json("post-finetune-qa", suite, *options, code=code)


def releases(project):
    return {each["id"]: each["isActive"] for each in project.json("releases", "list")["releases"]}


def asked_of_tuned(project):
    return {number_in(request) for request in project.server.requests if request.model == "tuned"}


def test_a_pass_activates_a_release_and_only_unseen_tests_are_asked(project, taught):
    project.cli("export-sft", "last", "--out", "sft.jsonl")
    verdict = gate(project, "--model", "tuned", "--activate", *WIDE, suite="suite.yaml")
    assert (verdict["passed"], verdict["baselineRunId"]) == (True, taught["id"])
    assert verdict["leftOut"] == {"trainedOn": 40, "sameGroup": 0, "passedOver": 0}
    held = {int(o["testId"][1:]) for o in lines_of("sft.provenance.jsonl")[1:] if "reason" in o}
    assert asked_of_tuned(project) == held
    assert releases(project) == {"bot@1": False, "bot@2": True}


def test_too_little_evidence_is_no_pass_and_releases_nothing(project, taught):
    project.cli("webhooks", "create", "https://hooks.example.com/in")
    project.cli("export-sft", "last", "--out", "sft.jsonl")
    verdict = gate(project, "--model", "tuned", "--activate", code=1)
    assert verdict["score"] == 1
    assert "margin of 0.1 is not ruled out" in verdict["reasons"][0]
    assert "only equals the baseline cannot pass" in verdict["notices"][-1]
    assert releases(project) == {"bot@1": True}
    [event] = events("finetune.blocked")
    assert (event["taskId"], event["reasons"]) == (verdict["id"], verdict["reasons"])


def test_errors_count_against_the_floor(project, taught):
    project.server.script = lambda r: error(400) if number_in(r) % 2 else well_behaved(r)
    verdict = gate(project, "--model", "tuned", "--margin", 1, code=1)
    assert "0.500 is below the required 0.7" in verdict["reasons"][0]


def test_a_file_from_elsewhere_tells_what_was_trained_on(project, taught):
    chat = [{"role": "user", "content": "question  <0>?"}, {"role": "assistant", "content": "x"}]
    project.write("theirs.jsonl", [{"messages": chat}, {"Prompt": "Question <2>"}])
    verdict = gate(project, "--model", "tuned", "--trained-on", "theirs.jsonl", *WIDE)
    assert verdict["leftOut"] == {"trainedOn": 2, "sameGroup": 2, "passedOver": 0}
    assert asked_of_tuned(project) == set(range(4, 50))
    project.write("theirs.jsonl", [{"text": "Question <2>"}])
    refusal = gate(project, "--model", "tuned", "--trained-on", "theirs.jsonl", code=2)
    assert "theirs.jsonl, line 1" in refusal["error"]["message"]


def test_the_source_runs_failures_cannot_flatter_the_candidate(project):
    project.serve(lambda r: "no" if r.model == "target" and number_in(r) % 2 else well_behaved(r))
    models = {name: project.model(name) for name in ("target", "tuned", "judge")}
    project.judged_suite(numbered_tests(20), models=models, scorers=["exact-match"])
    project.run()
    exported = project.json("export-sft", "last", "--out", "sft.jsonl")
    verdict = gate(project, "--model", "tuned", "--margin", 1)
    assert verdict["leftOut"]["passedOver"] == exported["skippedByReason"]["lowScore"] > 0
    assert verdict["testCount"] == 4
    by_file = gate(project, "--model", "tuned", "--trained-on", "sft.jsonl", "--margin", 1)
    assert by_file["leftOut"] == verdict["leftOut"]
    assert gate(project, "--model", "tuned", "--trained-on", "none", *WIDE)["testCount"] == 20


@pytest.mark.parametrize("is_better", [True, False])
def test_a_pass_graduates_by_the_arenas_own_rules(project, taught, is_better):
    if is_better:
        project.server.script = lambda r: "no" if r.model == "target" else well_behaved(r)
        project.run()
    with open_workspace() as workspace:
        arena.create_arena_preset(Caller(workspace), name="live", variants=["bot@1"])
        verdict = gate(project, "--model", "tuned", "--graduate-to", "live", *WIDE)
        incumbent = arena.get_arena_preset(Caller(workspace), preset="live").incumbent
    expected = ("live", "bot@2") if is_better else (None, "bot@1")
    assert (verdict["graduatedTo"], incumbent) == expected
    assert is_better or "not clearly better" in verdict["notGraduatedBecause"][0]


def test_a_launcher_that_makes_no_tool_calls_is_told_of_beforehand(project, monkeypatch):
    monkeypatch.setattr("calibrant.features.finetune.launching.require_extra", lambda *_: None)
    project.serve()
    project.judged_suite(numbered_tests(1, toolCalls=[{"name": "look"}]), scorers=["tool-calls"])
    project.run()
    queued = gate(project, "--weights", "example/tiny", "--background")
    assert any("these tests expect some: t0" in notice for notice in queued["notices"])


def test_what_cannot_work_is_refused_before_any_call(project, taught):
    project.cli("export-sft", "last", "--out", "sft.jsonl", "--hold-out", 0)
    for options, expected in [
        ((), "Name one candidate"),
        (("--weights", "tiny"), "must have {base} and no {adapter}"),
        (("--weights", "no-such-folder"), "is no folder"),
        ((*LAUNCHED, "--activate"), "--served-as"),
        (("--model", "tuned", "--graduate-to", "nowhere"), "nowhere"),
        (("--model", "tuned"), "No test of suite 'support' is left"),
    ]:
        assert expected in gate(project, *options, code=2)["error"]["message"]
    assert project.calls("tuned") == 0 and project.json("tasks")["tasks"] == []


def test_a_candidate_that_does_not_come_up_gets_no_verdict(project, taught):
    project.write("behaviour", "crashes")
    stopped = gate(project, *LAUNCHED, *WIDE, code=3)
    assert (stopped["status"], stopped["passed"]) == ("paused", None)
    assert "code 1 before it was healthy. It last said: No room" in stopped["stopReason"]

    project.write("behaviour", "sick")
    project.write("calibrant.toml", SETTINGS + "start_timeout = 0.3")
    assert "start_timeout" in project.json("tasks", "resume", code=3)["stopReason"]

    project.write("behaviour", "bad")
    project.write("calibrant.toml", SETTINGS)
    assert project.json("tasks", "resume", code=1)["passed"] is False
    assert not any(is_running(launch["pid"]) for launch in lines_of("launches"))


def test_the_candidate_is_torn_down_after_kill_9_and_the_gate_goes_on(project, taught):
    project.write("behaviour", "hangs")
    process = project.spawn("post-finetune-qa", "support", *LAUNCHED, *WIDE)
    wait_until((project.folder / "asked").exists)
    [first] = lines_of("launches")
    assert is_running(first["pid"])
    process.kill()
    process.wait()
    wait_until(lambda: not is_running(first["pid"]))

    project.write("behaviour", "good")
    assert project.json("tasks", "resume")["passed"] is True
    assert [is_running(launch["pid"]) for launch in lines_of("launches")] == [False, False]


def test_cancelling_ends_a_candidate_whose_keeper_was_killed_too(project, taught):
    gate(project, *LAUNCHED, "--background")
    task = project.json("tasks")["tasks"][0]["id"]
    log = work_folder(task) / "candidate.log"
    with kept_running([*CANDIDATE, "0", "none"], log, folder=project.folder):
        wait_until(lambda: lines_of("launches"))
        [stray] = lines_of("launches")
        os.kill(stray["keeper"], signal.SIGKILL)
        project.cli("tasks", "cancel", task)
        wait_until(lambda: not is_running(stray["pid"]), 10)


def test_a_process_whose_keeper_was_killed_too_is_replaced_and_not_doubled(project):
    command, log = [*CANDIDATE, "0", "none"], project.folder / "candidate.log"
    with kept_running(command, log, folder=project.folder):
        wait_until(lambda: lines_of("launches"))
        [first] = lines_of("launches")
        os.kill(first["keeper"], signal.SIGKILL)
        assert is_running(first["pid"])
        with kept_running(command, log, folder=project.folder):
            wait_until(lambda: len(lines_of("launches")) == 2)
            assert [is_running(launch["pid"]) for launch in lines_of("launches")] == [False, True]


ENGINE = """#!{python} -S
import json, os, sys
words = sys.argv[1:]
print(json.dumps(words), file=open("engine-calls", "a"), flush=True)
if words[0] == "run":
    port = words[words.index("--publish") + 1].split(":")[1]
    os.execv(sys.executable, [*{candidate!r}, port, "none"])
"""


def test_a_container_is_run_with_its_weights_read_only_and_then_removed(project, taught):
    project.write("engine", ENGINE.format(python=sys.executable, candidate=CANDIDATE)).chmod(0o755)
    settings = json.dumps({"base_model_name_or_path": "example/tiny"})
    adapter = project.write("my adapter/adapter_config.json", settings).parent
    project.write(
        "calibrant.toml",
        '[finetune.launchers.box]\ntype = "container"\nengine = "./engine"\nimage = "serve:1"\n'
        'options = ["--gpus", "all"]\narguments = ["{base}", "{name}={adapter}", "{port}"]',
    )
    name = "calibrant-" + gate(project, "--weights", "my adapter", *WIDE)["id"]
    before, run, after = lines_of("engine-calls")
    assert before == after == ["rm", "--force", name]
    assert run[:5] == ["run", "--rm", "--name", name, "--publish"]
    assert run[5].startswith("127.0.0.1:") and run[5].endswith(":8000")
    assert run[6:] == [
        f"--volume={adapter}:/candidate/adapter:ro",
        *("--gpus", "all", "serve:1", "example/tiny", "candidate=/candidate/adapter", "8000"),
    ]
