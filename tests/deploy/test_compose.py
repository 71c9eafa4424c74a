"""The Compose file, as Compose reads it. Nothing here needs a Docker engine."""

import json
import os
import secrets
import shutil
import subprocess
from pathlib import Path

import pytest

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
