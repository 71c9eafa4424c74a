"""A user's working folder, for tests that go through the command line."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from typing import NamedTuple

from typer.testing import CliRunner

from calibrant.interfaces.cli.main import app
from tests.support.model_server import ModelServer, verdict


class Exit(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def run(self):
        [run] = self.json["runs"]
        return run


def numbered_tests(count, **fields):
    return [
        {"id": f"t{n}", "question": f"Question <{n}>", "references": [f"answer {n}"], **fields}
        for n in range(count)
    ]


def number_in(request):
    """The number of the test that a request is about."""
    return int(request.text.partition("Question <")[2].partition(">")[0])


def well_behaved(request):
    return verdict(1) if request.model.startswith("judge") else f"answer {number_in(request)}"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


class Project(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".jsonl") and not isinstance(content, str):
            content = "".join(json.dumps(row) + "\n" for row in content)
        text = content if isinstance(content, str) else json.dumps(content)
        path.write_text(text, encoding="utf-8", newline="")
        return path

    def serve(self, script=well_behaved):
        self.server = self.enter_context(ModelServer(script))
        return self.server

    def model(self, name, **fields):
        price = {"input": 1, "output": 2}
        return {"model": name, "base_url": self.server.base_url, "price": price, **fields}

    def judged_suite(self, tests=4, **keys):
        """Writes suite.yaml: a chat system and a judge, both on the scripted server."""
        suite = {
            "name": "support",
            "tests": numbered_tests(tests) if isinstance(tests, int) else tests,
            "models": {"target": self.model("target"), "judge": self.model("judge")},
            "judge": "judge",
            "systems": {"bot": {"type": "chat", "model": "target"}},
            "scorers": ["llm-correctness"],
        }
        return self.write("suite.yaml", suite | keys)

    def calls(self, model=None):
        return sum(model in (None, request.model) for request in self.server.requests)

    def cli(self, *arguments, code=0):
        """Runs in this process, which is quick. `code=None` accepts any exit code."""
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        ended = Exit(result.exit_code, result.stdout, result.stderr)
        assert code in (None, ended.code), ended
        return ended

    def json(self, *arguments, code=0):
        return self.cli(*arguments, "--json", code=code).json

    def run(self, *arguments, code=0):
        """The one run that `calibrant run suite.yaml` makes."""
        return self.cli("run", "suite.yaml", *arguments, "--json", code=code).run

    def results(self, run="last"):
        return self.json("results", run["id"] if isinstance(run, dict) else run)["results"]

    def spawn(self, *arguments, **environment):
        process = subprocess.Popen(
            [sys.executable, "-m", "calibrant", *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process


def finish(process):
    out, err = process.communicate(timeout=120)
    return Exit(process.returncode, out, err)
