"""No event loses a field of its `data`. See docs/stability.md."""

import json
import sqlite3
from contextlib import closing
from typing import get_args

from calibrant.domain.webhook import EventType
from calibrant.features.reports.announcing import announce_runs
from calibrant.features.workspaces.opening import open_database
from calibrant.store.tables import SCHEMA_REVISION
from tests.support import charters
from tests.support.guarded import public_server
from tests.support.stored import STORED, Kept

_RUN = "runId suite suiteId suiteVersion system release rescoredFrom"
# By the first word of the type, since the events of one family are made in one place.
# Add to these, and never take from them.
RELEASED = {
    "run": f"{_RUN} status score interval passRate testCount scoredCount unscoredCount errorCount "
    "pendingCount refusalCount costUSD",
    "gate": f"{_RUN} score reasons baselineRunId",
    "arena": "changeId presetId preset variant variantsBefore variantsAfter incumbentBefore "
    "incumbentAfter routing evidence live undoes changedBy",
    "finetune": "taskId finetuneId runId suite suiteId system score testCount reasons "
    "baselineRunId",
    "task": "taskId kind suiteId status pauseCause costUSD",
    "webhook": "webhookId",
}


def test_every_family_of_events_has_its_fields(project, monkeypatch):
    project.serve(charters.script)
    kept = Kept(STORED / SCHEMA_REVISION)
    kept.unpack(project, monkeypatch)
    receiver = project.enter_context(public_server(charters.script, monkeypatch))
    webhook = project.json("webhooks", "create", f"{receiver.url}/hook")["id"]
    project.cli("webhooks", "ping", webhook)
    project.cli("arena", "rollback")
    project.write(
        "hard.jsonl", [{"question": "When was Ashford founded?", "references": ["Never"]}]
    )
    systems = {"before": {"type": "chat", "model": "small"}}
    project.write(
        "hard.yaml", {"tests": "hard.jsonl", "systems": systems, "scorers": ["exact-match"]}
    )
    baseline = project.json("run", "hard.yaml")["runs"][0]["id"]
    blocked = ("--model", "tuned", "--trained-on", "none", "--baseline", baseline)
    project.cli("post-finetune-qa", "hard.yaml", *blocked, code=1)
    with open_database() as database:
        announce_runs(database)

    with closing(sqlite3.connect(kept.database)) as store:
        rows = store.execute("SELECT body FROM deliveries WHERE webhook_id = ?", [webhook])
        events = [json.loads(body) for [body] in rows]
    sent = {event["type"].partition(".")[0]: event for event in events}
    assert sent.keys() == RELEASED.keys() == {t.partition(".")[0] for t in get_args(EventType)}
    for family, event in sent.items():
        released = {"workspace", *RELEASED[family].split()}
        assert event.keys() >= {"type", "timestamp", "data"}
        lost, new = released - event["data"].keys(), event["data"].keys() - released
        assert not lost, f"Receivers of {event['type']} rely on {lost}. Keep sending them."
        assert not new, f"Nothing breaks, but add {new} to RELEASED and to the page on webhooks."
