"""A quick slice of `python -m benchmarks.faults`, and what only a real process can show."""

import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from benchmarks.faults.operations import OPERATIONS, is_queue_empty, suite
from benchmarks.faults.process import Command, limit_files
from benchmarks.faults.provider import Provider
from benchmarks.faults.stage import Stage
from benchmarks.faults.trials import Trials
from tests.support.project import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it sets other processes' limits")


@pytest.fixture
def stage(tmp_path):
    with Provider(hangs=False) as provider:
        yield Stage(tmp_path / "project", provider)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("run", ["kill", "interrupt", "forbid", "nonsense"]),
        ("batch", ["kill", "nonsense"]),
        ("autofix", ["kill", "forbid"]),
    ],
)
def test_an_operation_that_is_disturbed_ends_as_one_that_is_not(stage, name, kinds):
    trials, was_disturbed = Trials(stage, OPERATIONS[name]), False
    for kind in kinds:
        assert trials.one(kind, f"{name} {kind} 0") == []
        was_disturbed |= stage.said[0].code != 0
    assert was_disturbed


def test_ctrl_c_keeps_the_reply_that_a_proposer_was_writing(stage, monkeypatch):
    stage.clear(timeout=60)
    autofix = OPERATIONS["autofix"]
    autofix.prepare(stage)
    provider, serve, asked = stage.provider, stage.provider._serve, []

    def interrupt_the_proposer(path, body):
        if body["model"] == "writer":
            asked.append(body)
            if len(asked) == 1:
                os.kill(command.process.pid, signal.SIGINT)
                time.sleep(0.2)
        return serve(path, body)

    monkeypatch.setattr(provider, "_serve", interrupt_the_proposer)
    command = Command(stage.folder, autofix.command.split())
    assert command.finish().code == 3
    assert stage.last("tasks", "status") == "interrupted"
    stage.do("tasks", "resume")
    assert asked.count(asked[0]) == 1


def test_a_verdict_that_only_one_run_recorded_is_finished_for_nothing(stage):
    stage.clear(timeout=60)
    rivals = OPERATIONS["until-decided"]
    rivals.prepare(stage)
    stage.do(*rivals.command.split())
    verdict, served = rivals.result(stage), stage.provider.served.total()
    with closing(sqlite3.connect(stage.folder / ".calibrant/calibrant.db")) as store, store:
        store.execute("UPDATE runs SET status = 'interrupted' WHERE number = 1")
    stage.do(*rivals.command.split(), "--resume")
    assert (rivals.result(stage), stage.provider.served.total()) == (verdict, served)


def test_a_worker_waits_for_room_and_pays_for_nothing_twice(stage, monkeypatch):
    stage.clear(timeout=60)
    suite(stage)
    stage.do("run", "suite.yaml", "--background")
    provider, serve = stage.provider, stage.provider._serve

    def take_the_room(*request):
        if provider.served.total() == 10:
            limit_files(worker.process.pid, 0)
        return serve(*request)

    monkeypatch.setattr(provider, "_serve", take_the_room)
    worker = Command(stage.folder, ["worker", "--concurrency", 4])
    try:
        wait_until(lambda: worker.runs_on() and "no room left" in worker.err)
        assert provider.served.total() <= 10 + 4 + 1
        limit_files(worker.process.pid, resource.RLIM_INFINITY)
        wait_until(lambda: worker.runs_on() and is_queue_empty(stage))
    finally:
        worker.finish(until=lambda: True)
    assert stage.last("runs", "status") == "completed"
    assert provider.served.total() == len(provider.served) == 48


def test_a_server_with_no_room_says_so_and_recovers(stage):
    stage.clear(timeout=60)
    key = json.loads(stage.do("keys", "create", "--json").out)["key"]
    server = Command(stage.folder, ["serve", "--port", 0, "--no-worker", "--json"])

    def post(route, body):
        headers = {"Authorization": f"Bearer {key}"}
        request = Request(f"{url}/api/v1/qa/{route}", json.dumps(body).encode(), headers)
        try:
            with build_opener(ProxyHandler({})).open(request) as reply:
                return reply.status, ""
        except HTTPError as refusal:
            with refusal:
                return refusal.code, json.load(refusal)["error"]["message"]

    rows = [{"question": "Where?", "answer": "Paris", "references": ["Paris"]}]
    requests = [("suites", {"name": "support"}), ("grade", {"rows": rows})]
    try:
        while not server.out.endswith("}\n"):
            assert server.runs_on()
        url = json.loads(server.out)["url"]
        assert post("suites", {"name": "first"})[0] == 200
        limit_files(server.process.pid, 0)
        refusals = [post(*request) for request in requests]
        limit_files(server.process.pid, resource.RLIM_INFINITY)
        assert [post(*request)[0] for request in requests] == [200, 200]
    finally:
        ended = server.finish(until=lambda: True)
    assert all(status == 503 and "no room" in message for status, message in refusals), refusals
    assert "exception" not in ended.err


def test_standard_output_that_is_full_or_closed_ends_a_command_plainly():
    def print_into(output):
        command = [sys.executable, "-m", "calibrant", "--version"]
        ended = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
        os.close(output)
        return ended.returncode, ended.stderr

    code, said = print_into(os.open("/dev/full", os.O_WRONLY))
    assert (code, said.count("\n")) == (3, 1)
    assert "Standard output cannot be written: No space left" in said
    reader, writer = os.pipe()
    os.close(reader)
    assert print_into(writer) == (3, "")
