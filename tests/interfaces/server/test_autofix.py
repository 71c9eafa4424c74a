from calibrant.jobs.worker import Worker
from tests.support.autofix import GOOD, ORIGINAL, proposal, under_instruction
from tests.support.exercises.autofix import FACTS
from tests.support.model_server import Reply
from tests.support.project import numbered_tests, wait_until


def long_winded(request):
    text = proposal(GOOD) if request.model == "judge" else under_instruction(request)
    return Reply(text, usage=(10, 4000))


def test_a_loop_needs_confirming_runs_out_of_escrow_and_is_funded(team, monkeypatch):
    monkeypatch.setattr(team.model, "script", long_winded)
    name = team.new_workspace()
    call = team.session(name)
    systems = {"bot": {"type": "chat", "model": "small", "prompt": ORIGINAL}}
    suite = {"name": "s", "scorers": ["exact-match"], "systems": systems}
    body = {"suiteId": call("POST suites", suite | {"tests": numbered_tests(20)})["id"]}

    many = body | {"maxIterations": 50}
    assert call("POST auto-fix/calculate-escrow", many)["needsConfirmation"]
    assert call("POST auto-fix", many, status=402)["error"]["field"] == "confirmCost"
    preset = body | {"proposer": "openai:gpt-5-mini"}
    assert call("POST auto-fix", preset, status=400)["error"]["field"] == "proposer"

    loop = f"auto-fix/{call('POST auto-fix', body | {'maxCostUSD': 0.1})['id']}"
    with Worker(team.database, team.folder):
        wait_until(lambda: call(f"GET {loop}")["pauseCause"] == "escrow")
        assert call(f"GET {loop}")["costUSD"] <= 0.1
        call(f"POST {loop}/human", {}, status=409)
        call(f"POST {loop}/resolve-escrow-failure", {"addFundsUSD": 1})
        wait_until(lambda: call(f"GET {loop}")["status"] == "completed")
    assert call(f"GET {loop}")["prompt"] == GOOD


def test_the_commands_work_on_a_server(team, project, monkeypatch):
    monkeypatch.setenv("CALIBRANT_API_KEY", team.key(team.new_workspace()))
    monkeypatch.setenv("CALIBRANT_SERVER", team.url)
    project.write("towers/all.md", FACTS)
    bot = {"type": "chat", "model": "small"}
    project.write("suite.yaml", {"tests": numbered_tests(10), "systems": {"bot": bot}})
    assert project.json("autofix", "suite.yaml", "--estimate")["heldOutCount"] == 3
    assert project.json("quick-start", "towers", "--no-model", "--estimate")["maxCostUSD"] == 0
    queued = project.json("autofix", "suite.yaml", "--max-cost", 1, "--background")
    assert (queued["status"], queued["escrow"]["frozenMicroUSD"]) == ("queued", 1e6)
    assert project.json("tasks", "cancel", "last")["escrow"]["releasedMicroUSD"] == 1e6
