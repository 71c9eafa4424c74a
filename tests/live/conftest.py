"""A real llama.cpp server on loopback, as prepared by scripts/prepare-llama-server.sh."""

import os
import socket
import subprocess
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.requirements import missing

PREPARED = Path(__file__).parents[2] / ".cache" / "llama"
HOST = "127.0.0.1"
START_SECONDS = 60


class Server(NamedTuple):
    base_url: str
    model: str
    """The name that its replies carry, whatever name a request asks for."""


@pytest.fixture(scope="session")
def llama_server(tmp_path_factory):
    program, weights = PREPARED / "llama-server", PREPARED / "model.gguf"
    if not (program.exists() and weights.exists()):
        missing("no model server: run scripts/prepare-llama-server.sh")
    port = _free_port()
    server = Server(f"http://{HOST}:{port}/v1", "SmolLM2-135M-Instruct")
    options = {
        "--model": weights,
        "--alias": server.model,
        "--host": HOST,
        "--port": port,
        "--ctx-size": 4096,
        # One request at a time and no sampling, so that every run gets the same replies.
        "--parallel": 1,
        "--temp": 0,
        # Its threads spin while they wait for each other, which is ruinous on a busy machine.
        "--threads": max((os.cpu_count() or 1) // 2, 1),
    }
    command = [program.resolve(), *(str(word) for option in options.items() for word in option)]
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            _wait_until_healthy(process, port, log)
            yield server
        finally:
            process.kill()


def _free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def _wait_until_healthy(process, port, log):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), closing(HTTPConnection(HOST, port, timeout=5)) as connection:
            connection.request("GET", "/health")
            with connection.getresponse() as reply:
                if reply.status == 200:
                    return
        time.sleep(0.1)
    pytest.fail(f"llama-server did not start:\n{log.read_text(errors='replace')[-3000:]}")
