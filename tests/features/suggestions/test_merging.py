import json

import pytest

from calibrant.features.workspaces.opening import open_database
from calibrant.jobs.worker import Worker
from tests.support.model_server import verdict
from tests.support.project import number_in, wait_until
from tests.support.workers import CALL_MICRO_USD

FIX = "Tell it to <b>name</b> the unit."
REPLY = json.dumps({"suggestions": [{"fix": FIX, "causes": [1, 99]}, {"fix": " "}]})


def script(request, reply=REPLY):
    if request.model != "judge":
        return reply if request.model == "merger" else "Twelve."
    return [
        verdict(1),
        verdict(0, "The figure lacks its unit."),
        verdict(0, "This figure lacks a unit, again."),
        verdict(0, "Rude and dismissive."),
    ][number_in(request) % 4]


@pytest.fixture
def project(project):
    project.serve(script)
    project.judged_suite(
        8,
        models={name: project.model(name) for name in ("target", "judge", "merger")},
        suggestion_generation={"merger": {"id": "merger"}},
    )
    return project


def test_a_run_gets_suggestions_once_and_every_report_shows_them(project):
    estimate = project.json("estimate", "suite.yaml")
    run = project.run()
    [suggestion] = run["suggestions"]
    assert (suggestion["fix"], suggestion["failureCount"]) == (FIX, 4)
    assert suggestion["testIds"] == ["t1", "t2", "t5"]
    assert run["costUSD"] == pytest.approx(17 * CALL_MICRO_USD / 1e6)
    assert "Rude and dismissive" in project.server.requests[-1].text

    project.cli("report", "--out", "report.html")
    assert "&lt;b&gt;name" in (project.folder / "report.html").read_text()
    assert r"\<b\>name" in project.cli("report", "--format", "markdown").out
    assert FIX in project.cli("suggest").out
    assert project.calls("merger") == 1

    project.judged_suite(8)
    without = project.json("estimate", "suite.yaml")
    assert estimate["maxCostUSD"] - without["maxCostUSD"] > 2 * 20_000 / 1e6
    assert project.run()["suggestions"] == []


def test_the_merger_stays_within_the_cap_and_the_run_stands(project):
    suite = json.loads((project.folder / "suite.yaml").read_text())
    suite["models"]["merger"]["price"]["output"] = 1000
    project.write("suite.yaml", suite)
    ended = project.cli("run", "suite.yaml", "--max-cost", 1, "--json")
    assert (ended.run["status"], ended.run["suggestions"]) == ("completed", [])
    assert "no suggested fixes" in ended.err
    assert project.calls("merger") == 0


def test_an_unusable_reply_is_counted_in_the_cost_and_fails_nothing(project):
    project.server.script = lambda request: script(request, reply="Hmm.")
    run = project.run()
    assert (run["suggestions"], run["costUSD"]) == ([], pytest.approx(18 * CALL_MICRO_USD / 1e6))
    assert "No usable reply" in project.cli("suggest", code=3).err


def test_a_background_run_pays_for_them_from_its_escrow(project):
    run_id = project.run("--background")["id"]
    with open_database() as database, Worker(database, project.folder):
        wait_until(lambda: project.json("runs")["runs"][0]["status"] == "completed")
    [run] = project.json("runs")["runs"]
    assert (run["id"], len(run["suggestions"])) == (run_id, 1)
    assert run["escrow"]["spentMicroUSD"] == 17 * CALL_MICRO_USD
