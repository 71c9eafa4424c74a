import pytest

from tests.support.external import KEY, answers
from tests.support.guarded import public_server
from tests.support.model_server import error
from tests.support.project import number_in


@pytest.fixture
def add_target(project, monkeypatch):
    rival = project.enter_context(public_server(lambda r: f"answer {number_in(r)}", monkeypatch))
    monkeypatch.setenv("TARGET_KEY", KEY)
    url = f"{rival.base_url}/chat/completions"
    return ["external-target-add", "--name", "[bold]Rival", "--url", url, "--model", "m"]


def test_the_walkthrough_needs_no_server_and_no_worker(project, add_target):
    project.serve()
    project.judged_suite(4)
    release = project.run()
    suite = release["suiteId"]
    options = ["--api-key-env", "TARGET_KEY", "--rpm", 600, "--timeout-ms", 5000]
    target = project.json(*add_target, *options, "--i-may-send-these-questions")
    assert (target["rpmCap"], target["timeoutMs"]) == (600, 5000)
    assert "[bold]Rival" in project.cli("external-targets").out

    live = ["external-run-live", suite, "--target-id", target["id"]]
    assert "may not be sent" in project.cli("external-use", suite).out
    assert project.json(*live, code=2)["error"]["code"] == "consent_required"
    assert "By email" in project.cli("external-use", suite, "--allow", "--note", "By email").out
    assert "Covers 2 of the suite's 4" in project.cli(*live, "--test-ids", "t1, t3", "--wait").out
    run = project.json(*live)
    assert (run["runId"], run["status"], run["targetCalls"]) == (run["id"], "completed", 4)

    project.write("answers.json", {"answers": answers(3)})
    given = ["--target", "v2", "--answers", "answers.json", "--source-note", "From staging"]
    imported = project.json("external-run", "suite.yaml", *given, "--judge-model", "judge")
    assert (imported["judgeCalls"], imported["judgeModel"]) == (3, "judge")
    assert "From staging" in project.cli("external-run-get", imported["id"]).out
    assert len(project.json("external-runs", suite)["runs"]) == 3
    assert imported["id"] in project.cli("external-runs", "suite.yaml").out

    compare = ["external-run-compare", run["id"], "--against"]
    assert project.json(*compare, f"release:{release['id']}:bot@1")["pairCount"] == 4
    shown = project.cli(*compare, f"external:{imported['id']}", "--replicate-sd", 0.1).out
    assert "standard deviation of 0.1" in shown
    estimate = project.json("estimate-run", "--suite", suite, "--releases", "bot@1,")
    assert (estimate["systems"], estimate["judgeCalls"]) == (["bot@1"], 4)

    assert not project.json("external-use", suite, "--deny")["allowed"]
    project.cli("external-target-remove", target["id"])
    assert project.json("external-targets")["targets"] == []


def test_mistakes_are_explained_and_never_show_the_key(project, add_target):
    for arguments, message in [
        ([*add_target, "--api-key-env", "TARGET_KEY"], "--i-may-send-these-questions"),
        ([*add_target, "--api-key-env", "UNSET_KEY"], "variable UNSET_KEY"),
        ([*add_target, "--api-key-env", KEY], "give that variable's name"),
        (["external-use", "support", "--allow", "--deny"], "either --allow or --deny"),
        (["external-use", "support", "--note", "Agreed"], "either --allow or --deny"),
    ]:
        ended = project.cli(*arguments, code=2)
        assert message in ended.err
        assert KEY not in ended.err


def test_a_run_that_stops_early_exits_with_3(project):
    project.serve(lambda request: error(401))
    project.judged_suite(2)
    project.write("answers.json", answers(2))
    given = ["--target", "v2", "--answers", "answers.json"]
    ended = project.cli("external-run", "suite.yaml", *given, "--json", code=3)
    assert ended.json["status"] == "stopped"
    assert "did not accept the key" in ended.err
