"""The Compose file, as Compose reads it. Nothing here needs a Docker engine."""

import json
import os
import secrets
import shutil
import subprocess
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support.model_server import error
from tests.support.project import finish, number_in, wait_until
from tests.support.prometheus import Scrape
from tests.support.requirements import program

ROOT = Path(__file__).parents[2]
SECRETS = {"POSTGRES_PASSWORD": "p@ss/word", "CALIBRANT_MASTER_KEY": secrets.token_hex(32)}


@pytest.fixture
def compose_config(tmp_path):
    """On a copy, so that a contributor's own .env plays no part."""
    (tmp_path / "deploy").mkdir()
    file = shutil.copy(ROOT / "deploy/compose.yaml", tmp_path / "deploy")
    command = [program("docker-compose"), "--file", file, "config", "--format", "json"]
    return lambda **variables: subprocess.run(
        command, env={"PATH": os.defpath, **variables}, capture_output=True, encoding="utf-8"
    )


@pytest.fixture
def services(compose_config):
    return json.loads(compose_config(**SECRETS).stdout)["services"]


@pytest.mark.parametrize("left_out", SECRETS)
def test_no_secret_has_a_default(compose_config, left_out):
    ended = compose_config(**{name: value for name, value in SECRETS.items() if name != left_out})
    assert ended.returncode != 0 and left_out in ended.stderr


def test_secrets_are_shared_and_only_the_server_is_published_on_loopback(services):
    server, worker, postgres = (services[name] for name in ("server", "worker", "postgres"))
    assert server["environment"] == worker["environment"]
    assert server["environment"]["CALIBRANT_MASTER_KEY"] == SECRETS["CALIBRANT_MASTER_KEY"]
    assert server["environment"]["PGPASSWORD"] == postgres["environment"]["POSTGRES_PASSWORD"]
    assert [port["host_ip"] for port in server["ports"]] == ["127.0.0.1"]
    assert "ports" not in worker and "ports" not in postgres


def test_no_container_prints_a_sign_in_link_into_its_log(services):
    default = json.loads((ROOT / "Dockerfile").read_text().rpartition("\nCMD ")[2])
    assert "--no-link" in default and "--no-link" in services["server"]["command"]


def test_the_services_commands_work_together_and_log_no_secret(
    services, postgres, project, monkeypatch
):
    """Outside containers, and on loopback."""

    def start(service, *arguments):
        return project.spawn(*services[service]["command"], *arguments, CALIBRANT_LOG_LEVEL="debug")

    def scrape():
        request = Request(f"{url}/metrics?key={key}", headers={"Authorization": f"Bearer {key}"})
        with build_opener(ProxyHandler({})).open(request) as reply:
            return Scrape(reply.read().decode())

    def lines_logged(process):
        process.terminate()
        ended = finish(process)
        assert ended.code == 0, ended.err
        for secret in (key, model_key, postgres.password, SECRETS["CALIBRANT_MASTER_KEY"]):
            assert secret not in ended.err
        return [json.loads(line) for line in ended.err.splitlines()]

    model_key = secrets.token_hex(12)
    database_url = project.enter_context(postgres.empty_database())
    for name, value in services["worker"]["environment"].items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("CALIBRANT_DATABASE_URL", database_url.replace(f":{postgres.password}", ""))
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    monkeypatch.setenv("MODEL_KEY", model_key)
    project.serve(lambda request: error(400, model_key) if number_in(request) == 7 else "answer 1")
    models = {"target": project.model("target", api_key_env="MODEL_KEY")}
    project.judged_suite(300, models=models, judge=None, scorers=["exact-match"])

    server = start("server", "--host", "127.0.0.1", "--port", 0, "--json")
    key, run = project.json("keys", "create")["key"], project.run("--background")
    url = json.loads("".join(server.stdout.readline() for _ in range(4)))["url"]
    waiting = scrape()
    assert waiting.value("calibrant_runs", status="queued") == 1
    assert waiting.value("calibrant_queue_oldest_seconds") > 0
    assert waiting.value("calibrant_escrow_usd") == run["escrow"]["frozenMicroUSD"] / 1e6 > 0
    assert waiting.value("calibrant_workers") == 0

    workers = [start("worker") for _ in range(services["worker"]["deploy"]["replicas"])]
    wait_until(lambda: time.sleep(0.2) or scrape().values("calibrant_run_score"))
    wait_until(lambda: scrape().value("calibrant_workers") == 2)
    lines = [line for worker in workers for line in lines_logged(worker)]
    done = scrape()
    assert done.value("rag_quality_score_distribution_count") == 299
    assert done.value("rag_quality_failures_total") == 298
    assert done.value("calibrant_results_total", status="error") == 1
    assert done.value("calibrant_runs_ended_total", status="completed") == 1
    assert done.value("calibrant_spend_usd_total") == pytest.approx(299 * 20e-6)
    assert done.values("calibrant_runs") == [0, 0] and done.value("calibrant_escrow_usd") == 0
    assert [line["runId"] for line in lines if line["message"] == "A run ended."] == [run["id"]]

    project.cli("keys", "revoke", key)
    with pytest.raises(HTTPError) as refused:
        scrape()
    refused.value.close()
    assert [line["status"] for line in lines_logged(server) if "status" in line] == [401]
