"""A stored suite, a judge and a live target, for tests of external runs."""

import pytest

from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.net import retries
from calibrant.operations import external
from calibrant.operations.suites import import_suite_file
from tests.support.guarded import public_server
from tests.support.project import number_in, numbered_tests, well_behaved

KEY = "sk-third-party-0123456789"


def answers(right, wrong=0):
    """For the first tests of a numbered suite."""
    return [
        {"testId": f"t{n}", "text": f"answer {n}" if n < right else "no idea of that"}
        for n in range(right + wrong)
    ]


def registration(**changes):
    usual = {
        "name": "rival",
        "url": "https://api.example.com/v1/chat/completions",
        "model": "rival-70b",
        "apiKey": KEY,
        "acknowledgeTerms": True,
        "termsVersion": "1",
    }
    return usual | changes


class Bench:
    def __init__(self, project, monkeypatch, caller):
        self.project, self.caller, self.workspace = project, caller, caller.workspace
        self._monkeypatch = monkeypatch
        self.judge = project.serve(well_behaved)

    def suite(self, tests=4, name="support", **keys):
        tests = numbered_tests(tests) if isinstance(tests, int) else tests
        path = self.project.judged_suite(tests, name=name, **{"scorers": ["exact-match"]} | keys)
        return import_suite_file(self.caller, path=path, replace=True)

    def target(self, script=lambda request: f"answer {number_in(request)}", **changes):
        """Registers a target on a server of its own, which is `self.rival`."""
        self.rival = self.project.enter_context(public_server(script, self._monkeypatch))
        usual = {"url": f"{self.rival.base_url}/chat/completions", "rpmCap": 600}
        return external.create_external_target(self.caller, **registration(**usual | changes))

    def consent(self, allowed=True, **fields):
        return external.set_external_use(self.caller, suite="support", allowed=allowed, **fields)

    def imported(self, given, **fields):
        usual = {"suite": "support", "target": "v2", "answers": given}
        return self.read(external.start_external_run(self.caller, **usual | fields).run_id)

    def live(self, **fields):
        usual = {"suite": "support", "target_id": "rival"}
        return self.read(external.start_live_external_run(self.caller, **usual | fields).run_id)

    def read(self, run_id):
        return external.get_external_run(self.caller, run=run_id)

    def stored_bytes(self):
        home = self.project.folder / ".calibrant"
        return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.fixture
def bench(project, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF", 0.002)
    monkeypatch.delenv("CALIBRANT_MASTER_KEY", raising=False)
    with open_workspace() as workspace:
        yield Bench(project, monkeypatch, Caller(workspace))
