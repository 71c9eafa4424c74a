"""A suite whose judge has a batch API, at prices that are easy to add up."""

from datetime import timedelta

from calibrant.features.runs.batching import watching
from calibrant.features.workspaces.opening import open_database
from calibrant.store.tables import budgets
from tests.support.batch_server import KEY, KEY_VARIABLE, BatchServer
from tests.support.model_server import Reply, verdict
from tests.support.project import number_in

ANSWER_USD, VERDICT_USD, BATCH_VERDICT_USD = 0.00002, 0.02, 0.01


def odd_ones_fail(request):
    if request.model == "target":
        return f"answer {number_in(request)}"
    return Reply(verdict(1 - number_in(request) % 2), model="judge-2026")


def batch_suite(project, monkeypatch, provider="openai", tests=4, script=odd_ones_fail, **judge):
    """Writes suite.yaml, and gives its server."""
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    monkeypatch.setattr(watching, "FIRST_POLL_SECONDS", 0.01)
    monkeypatch.setattr(watching, "SHOW_UP_WITHIN", timedelta(seconds=0.05))
    server = project.server = project.enter_context(BatchServer(script))
    models = {"target": project.model("target"), "judge": server.spec(provider, **judge)}
    project.judged_suite(tests, models=models)
    return server


def drawn_usd():
    """What the store's one budget counts as spent or held."""
    with open_database() as database, database.read() as connection:
        return connection.execute(budgets.select()).one().drawn / 1e6
