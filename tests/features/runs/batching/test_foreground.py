import signal
from functools import partial

import pytest

from calibrant.features.runs.batching import choice
from calibrant.llm.batch.openai import OpenAIBatches
from tests.support.batch_server import PROVIDERS
from tests.support.batches import (
    ANSWER_USD,
    BATCH_VERDICT_USD,
    VERDICT_USD,
    batch_suite,
    drawn_usd,
    odd_ones_fail,
)
from tests.support.model_server import Reply, error
from tests.support.project import finish, number_in

each_provider = pytest.mark.parametrize("provider", PROVIDERS)


@pytest.fixture
def suite(project, monkeypatch):
    return partial(batch_suite, project, monkeypatch)


def cost(batched, ordinary=0, answers=4):
    usd = answers * ANSWER_USD + batched * BATCH_VERDICT_USD + ordinary * VERDICT_USD
    return pytest.approx(usd, abs=2e-6)


@each_provider
def test_verdicts_come_at_half_price_and_are_not_bought_again(project, suite, provider):
    server = suite(provider)
    run = project.run("--batch")
    assert (run["status"], run["costUSD"], project.calls("judge")) == ("completed", cost(4), 0)
    scores = [result["scores"]["llm-correctness"] for result in project.results(run)]
    assert [score["score"] for score in scores] == [1, 0, 1, 0]
    assert {(score["judge"], score["costUSD"]) for score in scores} == {("judge-2026", 0.01)}

    assert project.run("--batch")["score"] == project.run()["score"] == 0.5
    assert (server.lines_bought, project.calls("judge")) == (4, 0)
    assert project.run("--no-cache")["costUSD"] == cost(0, 4)


@each_provider
def test_refused_unusable_and_expired_lines_get_ordinary_calls(project, suite, provider):
    troubles = {0: error(400, "Line refused."), 1: Reply("No JSON here.")}

    def script(request):
        trouble = request.model == "judge" and troubles.pop(number_in(request), None)
        return trouble or odd_ones_fail(request)

    server = suite(provider, script=script)
    server.ending, server.finished_early = "expired", 3
    ended = project.cli("run", "suite.yaml", "--batch", "--max-cost", 100, "--json")
    assert (ended.run["scoredCount"], ended.run["score"]) == (4, 0.5)
    assert sorted(number_in(each) for each in server.requests if each.model == "judge") == [0, 1, 3]
    assert (len(server.batches), ended.run["costUSD"], drawn_usd()) == (1, cost(2, 3), cost(2, 3))
    assert "no usable verdict for 3 of its 4 calls" in " ".join(ended.err.split())


def test_a_served_line_that_is_not_handed_over_is_billed_at_its_worst(project, suite):
    suite().lost_lines = 1
    run = project.run("--batch")
    assert (run["scoredCount"], project.calls("judge")) == (4, 1)
    assert run["costUSD"] > 3 * BATCH_VERDICT_USD + VERDICT_USD + 0.5


@pytest.mark.parametrize(("limit", "value"), [("max_lines", 2), ("max_bytes", None)])
def test_a_large_run_is_split_within_the_limits(project, suite, monkeypatch, limit, value):
    server = suite(tests=5)
    project.run("--batch", "--no-cache")
    monkeypatch.setattr(OpenAIBatches, limit, value or len(server.files["file-0"]) // 2)
    assert project.run("--batch")["score"] == 0.6
    assert [len(batch.requests) for batch in server.batches] == [5, 2, 2, 1]


def test_what_two_systems_answer_alike_is_bought_once(project, suite):
    server = suite()
    models = {"target": project.model("target"), "judge": server.spec("openai")}
    systems = {name: {"type": "chat", "model": "target"} for name in ("a", "b")}
    project.judged_suite(models=models, systems=systems)
    runs = project.json("run", "suite.yaml", "--batch")["runs"]
    assert [run["score"] for run in runs] == [0.5, 0.5]
    assert (server.lines_bought, project.calls("judge")) == (4, 0)


def test_only_what_fits_under_the_cap_is_out_at_once(project, suite):
    def costly(request):
        if request.model == "target":
            return odd_ones_fail(request)
        return Reply(odd_ones_fail(request).text, usage=None)  # Billed at its worst case.

    server = suite(tests=5, script=costly)
    worst = project.run("--batch", "--no-cache", "--limit", 1)["costUSD"]
    run = project.run("--batch", "--max-cost", worst * 2.5, code=3)
    assert (run["status"], run["scoredCount"], len(server.batches[1].requests)) == ("stopped", 2, 2)
    assert run["costUSD"] == pytest.approx(drawn_usd(), abs=1e-5)
    assert run["costUSD"] <= worst * 2.5

    server.script = odd_ones_fail
    run = project.run("--batch", "--resume", "--max-cost", worst * 3.5)
    assert [len(batch.requests) for batch in server.batches[2:]] == [1, 1, 1]
    assert (run["scoredCount"], project.calls("judge")) == (5, 0)


@each_provider
def test_a_kill_between_submitting_and_recording_buys_nothing_twice(project, suite, provider):
    server = suite(provider)
    server.faults = ["hang"]
    process = project.spawn("run", "suite.yaml", "--batch", "--max-cost", 100)
    assert server.created.wait(60)
    process.kill()
    process.wait()
    assert drawn_usd() > 4 * 0.5

    run = project.run("--resume")
    assert (run["status"], run["score"], run["costUSD"]) == ("completed", 0.5, cost(4))
    assert (len(server.batches), project.calls("judge"), project.calls("target")) == (1, 0, 4)
    assert drawn_usd() == cost(4)


@each_provider
def test_a_batch_that_never_arrived_is_sent_again_after_a_wait(project, suite, provider):
    server = suite(provider)
    server.faults = ["drop-before"]
    ended = project.cli("run", "suite.yaml", "--batch", "--max-cost", 100, "--json")
    assert (len(server.batches), ended.run["costUSD"], drawn_usd()) == (1, cost(4), cost(4))
    assert "may not have reached" in " ".join(ended.err.split())


def test_a_batch_that_cannot_be_told_from_others_is_never_cancelled(project, suite):
    server = suite("anthropic")
    server.faults, server.is_held = ["hang"], True
    process = project.spawn("run", "suite.yaml", "--batch")
    assert server.created.wait(60)
    process.kill()
    process.wait()
    assert "only its end will tell" in " ".join(project.cli("cancel", "last").err.split())

    run = project.run("--resume", "--no-batch")
    assert (run["scoredCount"], project.calls("judge"), server.cancellations) == (4, 4, 0)
    assert run["costUSD"] > 4 * 0.5


def wait_until_sent(process):
    assert any("Sent 4 judge calls" in line for line in process.stderr)


def test_ctrl_c_leaves_the_batch_running_and_cancel_keeps_what_it_finished(project, suite):
    server = suite()
    server.is_held, server.finished_early = True, 3
    process = project.spawn("run", "suite.yaml", "--batch", "--max-cost", 100, "--json")
    wait_until_sent(process)
    process.send_signal(signal.SIGINT)
    ended = finish(process)
    assert (ended.code, ended.run["status"], server.cancellations) == (3, "interrupted", 0)
    assert "goes on at its provider" in ended.err

    assert "has not ended yet" in " ".join(project.cli("cancel", "last").err.split())
    assert (server.cancellations, drawn_usd() > 2) == (1, True)
    server.is_held = False
    [run] = project.json("cancel", "last")["runs"]
    assert (run["status"], run["scoredCount"], run["costUSD"]) == ("cancelled", 3, cost(3))
    assert drawn_usd() == cost(3)

    run = project.run("--resume", "--batch")
    assert (run["score"], run["costUSD"], server.lines_bought) == (0.5, cost(4), 5)


def test_a_command_whose_run_is_cancelled_stays_for_what_was_finished(project, suite):
    server = suite("vertex")
    server.is_held, server.finished_early = True, 2
    process = project.spawn("run", "suite.yaml", "--batch", "--json")
    wait_until_sent(process)
    assert project.json("cancel")["runs"][0]["status"] == "cancelled"
    server.is_held = False
    run = finish(process).run
    assert (run["status"], run["scoredCount"], run["costUSD"]) == ("cancelled", 2, cost(2))


def test_an_address_of_unknown_kind_is_tried_only_when_asked(project, suite):
    server = suite(batch=None)
    assert project.json("estimate", "suite.yaml")["batchCostUSD"] is None
    server.faults = [404]
    run = project.run("--batch", code=3)
    assert (run["status"], project.calls("judge")) == ("stopped", 0)
    assert "--no-batch" in run["stopReason"]
    assert project.run("--resume", "--batch")["costUSD"] == cost(4)


def test_a_judge_with_no_batch_api_is_refused_before_any_call(project, suite):
    suite(batch=False)
    assert "cannot be called by batch" in project.cli("run", "suite.yaml", "--batch", code=2).err
    assert project.calls() == 0


def test_the_estimate_shows_both_prices_and_the_way(project, suite):
    suite(tests=choice.BATCH_FROM, price={"input": 1e4, "output": 1e4})

    def by_batch(*arguments):
        return project.json("estimate", "suite.yaml", *arguments)["byBatch"]

    figures = project.json("estimate", "suite.yaml")
    assert figures["batchCostUSD"] == pytest.approx(figures["totalCostUSD"] / 2, rel=1e-3)
    assert figures["batchCostUSD"] > figures["totalCostUSD"] / 2  # Answers cost the same.
    assert (figures["byBatch"], by_batch("--background")) == (False, True)
    assert not by_batch("--background", "--limit", 499)
    assert not by_batch("--background", "--no-batch")
    assert by_batch("--batch", "--limit", 1)
    assert "By batch" in project.cli("estimate", "suite.yaml", "--limit", 1).out


def test_a_gateways_page_in_place_of_the_results_loses_no_verdict(project, suite, monkeypatch):
    server, pages = suite(), [b"<html>Sign in</html>", b""]
    download = server._download

    async def behind_a_gateway(*request):
        return pages.pop() if pages else await download(*request)

    monkeypatch.setattr(server, "_download", behind_a_gateway)
    run = project.run("--batch")
    assert (run["scoredCount"], project.calls("judge"), run["costUSD"]) == (4, 0, cost(4))
