"""A team's server with no worker: the operator's aliases, a scripted model, and real records."""

import itertools
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from calibrant.features.workspaces.caller import Caller
from calibrant.store.schema import whole_schema
from tests.support.guarded import public_server
from tests.support.model_server import ModelServer, verdict
from tests.support.server import Server

SETTINGS = """
judge = "judge"
[models.judge]
model = "judge"
base_url = "{url}"
price = {{input = 1, output = 2}}
[models.small]
model = "small"
base_url = "{url}"
price = {{input = 1, output = 2}}
[systems.app]
type = "python"
target = "team_bot:answer"
[systems.hook]
type = "http"
url = "{url}/chat/completions"
answer_path = "choices.0.message.content"
headers = {{X-Tenant = "operators-header-value"}}
"""
TESTS = [{"id": f"t{n}", "question": f"Question {n}", "references": ["Paris"]} for n in range(2)]
DOCUMENT = {"name": "guide/city.md", "text": "The capital of France is Paris. It has 20 districts."}


def scripted(request):
    return verdict(1) if request.model == "judge" else "Paris"


class Team(Server):
    _numbers = itertools.count()

    def new_workspace(self):
        return f"team-{next(self._numbers)}x"

    def operator(self, workspace):
        return Caller(self.workspace(workspace), folder=self.folder)

    def rows(self):
        """Everything in the store."""
        with self.database.read() as connection:
            tables = whole_schema().tables.values()
            return {(t.name, *row) for t in tables for row in connection.execute(select(t))}

    def furnish(self, workspace):
        """One or two of every kind of record. Each name holds the workspace's own."""
        call = self.session(workspace)
        slug, collection = f"bot-of-{workspace}", f"docs-of-{workspace}"
        chat = {"type": "chat", "model": "small"}
        suite = {"name": f"suite-of-{workspace}", "scorers": ["exact-match"], "tests": TESTS}
        suite = call("POST suites", suite | {"systems": {slug: chat}})["id"]
        call(f"POST collections/{collection}/documents", {"documents": [DOCUMENT]})
        [run] = call(f"POST suites/{suite}/multi-release-run")["runs"]
        call("POST releases", {"slug": slug, "system": chat | {"prompt": "2"}, "activate": True})
        call(f"PUT suites/{suite}/external-use", {"allowed": True})
        target = self.target(f"target-of-{workspace}", call)
        return SimpleNamespace(
            workspace=workspace,
            call=call,
            suite=suite,
            slug=slug,
            collection=collection,
            run=run["id"],
            target=call("POST external-targets", target)["id"],
            webhook=call("POST webhooks", {"url": f"{self.public.url}/hook"})["id"],
        )

    def target(self, name, call):
        return {
            "name": name,
            "url": f"{self.public.url}/v1/chat/completions",
            "model": "theirs",
            "apiKey": "their-key-12345",
            "acknowledgeTerms": True,
            "termsVersion": call("GET external-targets")["termsVersion"],
        }


@contextmanager
def team_server(folder):
    """Whatever a request names, the injected guard lets no call leave this machine."""
    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        public_server(scripted, monkeypatch) as public,
        ModelServer(scripted) as model,
    ):
        monkeypatch.setenv("CALIBRANT_HOME", str(folder / ".calibrant"))
        # Each test has a home of its own, and the server outlasts them.
        monkeypatch.setenv("CALIBRANT_MASTER_KEY_FILE", str(folder / ".calibrant/master.key"))
        monkeypatch.setenv("CALIBRANT_STORAGE", str(folder / ".calibrant/storage"))
        monkeypatch.delenv("CALIBRANT_DATABASE_URL", raising=False)
        (folder / "calibrant.toml").write_text(SETTINGS.format(url=model.base_url))
        (folder / "team_bot.py").write_text("def answer(question):\n    return 'Paris'\n")
        with Team(folder) as team:
            team.model, team.public = model, public
            yield team
