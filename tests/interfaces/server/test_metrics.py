import pytest

from calibrant.features.reports.announcing import announce_runs
from tests.support.model_server import error, verdict
from tests.support.project import number_in
from tests.support.prometheus import Scrape, promtool
from tests.support.server import Server

QUALITY = {"dataset": "support", "metric_name": "llm-correctness", "model_used": "target"}


def scrape(server, workspace="default"):
    reply = server.request("GET", "/metrics", key=server.key(workspace, scopes=["qa:read"]))
    assert reply.status == 200, reply.text
    return Scrape(reply.text)


def mixed_fortunes(request):
    """Two tests pass, one scores 0.3, one gets no verdict and one no answer."""
    number = number_in(request)
    if request.model == "judge":
        return [verdict(1), verdict(1), verdict(0.3), "No verdict."][number]
    return error(400) if number == 4 else f"answer {number}"


def test_metrics_add_up_over_runs_and_outlive_the_server(any_database, project):
    project.serve(mixed_fortunes)
    project.judged_suite(5)
    with Server() as server:
        runs = [project.run("--concurrency", 1)]
        assert scrape(server).value("rag_quality_score_distribution_count") == 3
    runs.append(project.run("--concurrency", 1, "--no-cache"))
    for _ in range(2):
        announce_runs(any_database)
    with Server() as server:
        found, elsewhere = scrape(server), scrape(server, "other")

    types = {name: family.type for name, family in found.families.items() if "rag_" in name}
    assert types == {
        "rag_quality_last_score": "gauge",
        "rag_quality_score_distribution": "histogram",
        "rag_quality_failures": "counter",
        "rag_evaluation_duration_seconds": "histogram",
    }
    [last] = found.families["rag_quality_last_score"].samples
    assert (last.labels, last.value) == (QUALITY, 0.3)
    buckets = found.values("rag_quality_score_distribution_bucket", **QUALITY)
    assert buckets == [0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 6, 6]
    assert found.value("rag_quality_score_distribution_sum") == pytest.approx(4.6)
    assert found.value("rag_quality_failures_total", **QUALITY) == 2
    assert found.value("rag_evaluation_duration_seconds_count", metric_name="llm-correctness") == 8
    assert found.value("calibrant_failed_scores_total") == 2
    assert found.values("calibrant_results_total", system="bot") == [2, 6, 2]
    assert found.value("calibrant_runs_ended_total", status="completed") == 2
    assert found.value("calibrant_run_score") == pytest.approx(2.3 / 3)
    assert found.value("calibrant_run_scored_ratio") == 0.6
    spent = sum(run["costUSD"] for run in runs)
    assert spent > 0 and found.value("calibrant_spend_usd_total") == pytest.approx(spent)
    assert not any(sample.value for sample in elsewhere.samples)
    assert "support" not in elsewhere.text


def test_a_scrape_needs_a_key_that_may_read(project):
    with Server() as server:
        assert server.request("GET", "/metrics").status == 401
        assert server.request("GET", "/metrics", key=server.key(scopes=["qa:write"])).status == 403


def test_promtool_accepts_a_scrape_with_awkward_names(project):
    name = 'a "b" \\ {c}\n商店'
    project.serve(mixed_fortunes)
    project.judged_suite(5, name=name)
    project.run()
    with Server() as server:
        announce_runs(server.database)
        found = scrape(server)
    assert found.values("calibrant_run_score", dataset=name)
    assert all(family.samples for family in found.families.values())
    promtool("check", "metrics", text=found.text)
