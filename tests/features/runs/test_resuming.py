"""Stopping a run in every way, and going on without losing or repeating work."""

import signal

import pytest

from tests.support.model_server import Reply, error
from tests.support.project import finish, number_in, numbered_tests, wait_until, well_behaved

RUN = ("run", "suite.yaml", "--no-cache", "--concurrency", 8, "--json")


@pytest.fixture
def halfway(project):
    """A process that is some way into a run which it cannot finish until `go_on` is called."""
    pace = {"delay": 0.01}

    def script(request):
        is_late = request.number > 40 and pace["delay"]
        return Reply(well_behaved(request), delay=0.5 if is_late else pace["delay"])

    project.serve(script)
    project.judged_suite(300)
    process = project.spawn(*RUN)
    wait_until(lambda: project.calls() > 48)
    process.go_on = lambda: pace.update(delay=0)
    return process


def test_kill_9_loses_nothing_and_repeats_at_most_the_calls_in_flight(project, halfway):
    halfway.kill()
    halfway.wait()
    [killed] = project.json("runs")["runs"]
    assert killed["status"] == "interrupted"
    assert killed["scoredCount"] >= 16
    halfway.go_on()
    resumed = project.cli(*RUN, "--resume").run
    assert (resumed["id"], resumed["status"]) == (killed["id"], "completed")
    assert resumed["scoredCount"] == 300
    assert 600 <= project.calls() <= 608


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_waits_for_calls_in_flight_so_none_is_paid_twice(project, halfway, stop):
    halfway.send_signal(stop)
    ended = finish(halfway)
    assert (ended.code, ended.run["status"]) == (3, "interrupted")
    assert "Traceback" not in ended.err
    halfway.go_on()
    resumed = project.cli(*RUN, "--resume").run
    assert (resumed["scoredCount"], project.calls()) == (300, 600)
    assert resumed["costUSD"] == pytest.approx(600 * 20e-6)


def test_cancel_from_another_terminal(project, halfway):
    assert project.cli("cancel", "--json").run["status"] == "cancelled"
    ended = finish(halfway)
    assert (ended.code, ended.run["status"]) == (3, "cancelled")
    halfway.go_on()
    assert project.cli("retry", "last", "--no-cache", "--json").run["scoredCount"] == 300
    assert project.calls() == 600


def test_a_live_run_is_not_taken_over_or_deleted(project, halfway):
    assert "is being worked on" in project.cli(*RUN, "--resume", code=2).err
    assert "is running" in project.cli("runs", "delete", "last", code=2).err
    halfway.go_on()
    assert finish(halfway).run["scoredCount"] == 300
    assert project.calls() == 600


@pytest.mark.parametrize(
    "refusal", [error(401, "Bad key."), error(429, "No credit.", code="insufficient_quota")]
)
def test_a_refused_key_or_quota_stops_at_once_and_can_be_resumed(project, refusal):
    server = project.serve(lambda r: refusal if r.number >= 10 else well_behaved(r))
    project.judged_suite(50)
    stopped = project.run("--concurrency", 2, code=3)
    assert stopped["status"] == "stopped"
    assert refusal.json["error"]["message"] in stopped["stopReason"]
    refused = project.calls() - 10
    assert refused <= 2
    server.script = well_behaved
    assert project.run("--resume")["scoredCount"] == 50
    assert project.calls() == 100 + refused


def test_one_system_stopping_does_not_stop_another(project):
    project.serve(lambda r: error(401) if r.model == "broken" else well_behaved(r))
    models = {name: project.model(name) for name in ("target", "broken", "judge")}
    systems = {name: {"type": "chat", "model": name} for name in ("broken", "target")}
    project.judged_suite(20, models=models, systems=systems)
    runs = project.json("run", "suite.yaml", code=3)["runs"]
    assert [(run["status"], run["scoredCount"]) for run in runs] == [
        ("stopped", 0),
        ("completed", 20),
    ]


def test_resuming_takes_a_mended_address_but_keeps_its_own_tests(project):
    project.serve(lambda request: error(404, "No such path."))
    project.judged_suite(3)
    stopped = project.run(code=3)
    project.serve()
    project.judged_suite(5)
    ended = project.cli("run", "suite.yaml", "--resume", "--json")
    assert (ended.run["id"], ended.run["scoredCount"]) == (stopped["id"], 3)
    assert "has changed since" in ended.err


def test_retrying_pays_only_for_what_failed(project):
    def flaky(request):
        if (request.model, number_in(request)) == ("target", 0):
            return error(400)
        return (
            "Hm." if (request.model, number_in(request)) == ("judge", 1) else well_behaved(request)
        )

    server = project.serve(flaky)
    project.judged_suite(4)
    run = project.run()
    assert (run["errorCount"], run["unscoredCount"]) == (1, 1)
    server.script = well_behaved
    server.requests.clear()
    assert project.cli("retry", run["id"], "--json").run["scoredCount"] == 4
    asked = sorted((request.model, number_in(request)) for request in server.requests)
    assert asked == [("judge", 0), ("judge", 1), ("target", 0)]


def test_resume_starts_a_first_run_and_never_repeats_a_complete_one(project):
    project.serve()
    project.judged_suite(2)
    first = project.run("--resume")
    assert project.run("--resume", "--no-cache")["id"] == first["id"]
    assert project.calls() == 4


def test_a_run_cannot_mix_two_versions_of_a_scorer(project):
    project.write("own.py", "def answer(q):\n    return q\ndef grade(c, a):\n    raise KeyError\n")
    suite = {"tests": numbered_tests(1), "scorers": ["own:grade"]}
    project.write(
        "suite.yaml", suite | {"systems": {"s": {"type": "python", "target": "own:answer"}}}
    )
    project.run(code=3)
    project.write(
        "own.py", "def answer(q):\n    return q\ndef grade(case, answer):\n    return 1\n"
    )
    assert "cannot mix two versions" in finish(project.spawn("retry", "last")).err
    assert finish(project.spawn("rescore", "last", "--json")).run["score"] == 1


def test_four_runs_started_together_on_a_new_store_all_finish(project):
    project.serve()
    project.judged_suite(30)
    ended = list(map(finish, [project.spawn(*RUN) for _ in range(4)]))
    assert [(each.code, each.err) for each in ended] == [(0, "")] * 4
    assert len({each.run["id"] for each in ended}) == 4
    assert [len(project.results(each.run)) for each in ended] == [30] * 4


def test_resume_does_not_pass_off_an_old_run_as_a_changed_suites(project):
    project.serve()
    project.judged_suite(2)
    first = project.run("--resume")
    assert "nothing to resume" in project.cli(*RUN, "--resume", "--fail-under", 0.5, code=2).err
    project.judged_suite(2, systems={"bot": {"type": "chat", "model": "target", "prompt": "New."}})
    assert project.run("--resume", "--fail-under", 0.5)["id"] != first["id"]


def test_resume_does_not_take_up_a_namesakes_run(project):
    server = project.serve(lambda request: error(401))
    project.write("other/suite.yaml", project.judged_suite(5).read_text())
    stopped = project.cli("run", "other/suite.yaml", "--json", code=3).run
    server.script = well_behaved
    project.judged_suite(2)
    assert project.run("--resume")["id"] != stopped["id"]
    ended = project.cli("run", "other/suite.yaml", "--resume", "--repeats", 3, "--json")
    assert (ended.run["id"], ended.run["resultCount"]) == (stopped["id"], 5)
    assert "keeps the tests, repeats" in ended.err


def test_resume_grades_the_answers_that_the_table_holds_now(project):
    for folder, answer in (("x", "answer 0"), ("y", "wrong")):
        project.write(f"{folder}/table.jsonl", numbered_tests(1, answer=answer))
    scores = [
        project.cli("grade", f"{folder}/table.jsonl", "--resume", "--json").run["score"]
        for folder in "xy"
    ]
    assert scores == [1, 0]
