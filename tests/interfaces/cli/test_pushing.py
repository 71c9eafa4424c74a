import socket
import subprocess
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.model_server import ModelServer, error
from tests.support.project import wait_until
from tests.support.prometheus import Scrape
from tests.support.requirements import program
from tests.support.server import Server

ANSWERS = "question,answer,reference\nq1,a,a\nq2,b,c\n"


@pytest.fixture
def gateway():
    """The address of a real Pushgateway."""
    command = program("prometheus-pushgateway", "pushgateway")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    options = [f"--web.listen-address={address}", "--persistence.file=", "--log.level=error"]
    with subprocess.Popen([command, *options]) as process:
        try:
            wait_until(lambda: scrape(address))
            yield address
        finally:
            process.kill()


def scrape(address):
    try:
        with build_opener(ProxyHandler({})).open(f"http://{address}/metrics") as reply:
            return Scrape(reply.read().decode())
    except OSError:
        return None


def test_each_suite_has_its_own_group_on_the_gateway(project, gateway):
    project.serve()
    project.judged_suite(name="support/é")
    project.write("answers.csv", ANSWERS)
    project.run("--push-metrics", f"http://{gateway}/")
    project.cli("grade", "answers.csv", "--fail-under", 0.9, "--push-metrics", gateway, code=1)
    project.run("--push-metrics", f"http://{gateway}/metrics/job/nightly")

    found = scrape(gateway)
    assert found.value("calibrant_run_score", job="calibrant", instance="support/é") == 1
    assert found.value("calibrant_run_score", instance="answers") == 0.5
    assert found.value("rag_quality_failures_total", instance="answers") == 1
    assert found.value("rag_evaluation_duration_seconds_count", instance="answers") == 2
    assert found.value("rag_quality_score_distribution_count", job="nightly") == 8


def test_a_refused_push_is_a_warning_without_the_password(project):
    project.write("answers.csv", ANSWERS)
    with ModelServer(lambda request: error(401)) as gateway:
        url = gateway.url.replace("//", "//ci:open-sesame@")
        ended = project.cli("grade", "answers.csv", "--push-metrics", url)
    assert gateway.requests[0].headers["Authorization"].startswith("Basic ")
    assert "the metrics were not pushed" in ended.err and "open-sesame" not in ended.err
    assert "The Pushgateway at" in ended.err


def test_a_mistyped_address_is_refused_before_any_call(project):
    project.serve()
    project.judged_suite()
    ended = project.cli("run", "suite.yaml", "--push-metrics", "ftp://127.0.0.1", code=2)
    project.cli("run", "suite.yaml", "--push-metrics", "127.0.0.1", "--background", code=2)
    assert "Pushgateway" in ended.err and project.calls() == 0


def test_a_run_on_a_server_pushes_its_gauges(project, gateway, monkeypatch):
    project.write("docs/hours.md", "The shop opens at nine.")
    tests = [{"question": "When does the shop open?", "references": ["nine"]}]
    systems = {"docs": {"type": "rag", "documents": "docs"}}
    suite = {"name": "hours", "tests": tests, "systems": systems, "scorers": ["answer-match"]}
    project.write("suite.yaml", suite)
    with Server() as server:
        monkeypatch.setenv("CALIBRANT_API_KEY", server.key())
        project.run("--server", server.url, "--push-metrics", gateway)
    assert scrape(gateway).value("calibrant_run_score", dataset="hours", system="docs") == 1
