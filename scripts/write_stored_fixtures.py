"""Keeps what this version stores, for later ones to open: python -m scripts.write_stored_fixtures.

It goes round the life cycle with scripted models, puts rows in every other table too, and writes
tests/stability/stored/REVISION. See docs/stability.md.
"""

import argparse
import gzip
import itertools
import json
import os
import re
import shutil
import socket
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

import pytest

from calibrant.interfaces.client.methods import ROUTES
from calibrant.store.tables import SCHEMA_REVISION
from scripts.snapshots.surfaces import suite_files
from tests.support import batch_server, charters, finetune
from tests.support.charters import FIRST_FIX, SECOND_FIX
from tests.support.guarded import public_server
from tests.support.project import Project
from tests.support.server import Server
from tests.support.stored import FOLDER_MARK, MODELS_MARK, STORED, Kept, migration_digests
from tests.test_life_cycle import SUITE, SYSTEM, Journey

EVERY_KEY = Path(__file__).with_name("every-key")
CALLS_BEFORE_THE_CRASH = 10
LONG_AGO = "2000-01-01 00:00:00.000000"

# For each field of a route's path, the query that gives its values.
PATH_VALUES = {
    "run": "SELECT id FROM runs",
    "suite": "SELECT id FROM suites",
    "release": "SELECT slug || '@' || version FROM releases",
    "preset": "SELECT id FROM arena_presets",
    "impression": "SELECT id FROM impressions",
    "collection": "SELECT collection FROM documents",
    "document": "SELECT name FROM documents",
    "training_set": "SELECT id FROM training_sets",
    "trust_run": "SELECT id FROM trust_runs",
    "file": "SELECT 'manifest.dsse.json'",
    "webhook": "SELECT id FROM webhooks",
    **dict.fromkeys(
        ["task", "loop", "search", "audit", "gate", "finetune", "improvement"],
        "SELECT id FROM tasks",
    ),
}
# These work something out from the records, which a later version may do better.
ANALYSES = {
    *("active_learning_candidates", "compare_external_run", "compare_runs", "diff_releases"),
    *("get_arena_leaderboard", "get_arena_savings", "get_calibration_agreement"),
    *("get_calibration_report", "get_inter_rater_agreement", "get_rating_sheet"),
    *("route_performance", "get_trust_run_exposure", "list_calibration_triples"),
    *("list_scorers", "next_priority_for_calibration", "summarize_runs", "verify_trust_run"),
    *("export_calibration_ratings", "export_suite", "get_finetune_choices", "get_active_release"),
}
COMMANDS = (
    "calibrant keys list --json",
    "calibrant members list --json",
    f"calibrant suites export {SUITE} --format json",
    "calibrant suites export every-key --format json",
)


@contextmanager
def working_folder():
    with (
        tempfile.TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as monkeypatch,
        Project(Path(folder).resolve()) as project,
        public_server(lambda _: "In 1200.", monkeypatch) as project.outside,
    ):
        for name in [name for name in os.environ if name.startswith("CALIBRANT_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("CALIBRANT_DEBUG", "1")
        monkeypatch.setenv(batch_server.KEY_VARIABLE, batch_server.KEY)
        monkeypatch.chdir(folder)
        project.server = project.enter_context(batch_server.BatchServer(charters.script))
        yield project, monkeypatch


def use_the_rest_of_the_server(journey):
    client, run = journey.client, journey.winner["id"]
    client.withdraw_trust_run(journey.shared.id)
    client.upload_documents("notes", documents=[{"name": "note.md", "text": "Naïve 東京."}])
    client.set_redaction(details=["email"], patterns=[r"CUST-\d+"])
    client.import_conversations(
        conversations=[{"question": "Hi?", "answer": "Hi.", "feedback": "up"}]
    )
    client.create_test_feedback(test_result_id=f"{run}.0", kind="bad-question", comment="Vague.")
    client.skip_calibration_item(test_result_id=f"{run}.1")
    client.set_external_use(SUITE, allowed=True, note="The owner agreed.")
    client.export_preference_pairs()
    [paced] = client.multi_release_run(SUITE, limit=10, rpm=60_000).runs
    client.wait_for_run(paced.id)
    journey.server.kill()  # So that its worker stays on record.
    journey.server.wait()


def run_every_key(project):
    shutil.copytree(EVERY_KEY, "every-key", ignore=shutil.ignore_patterns("__pycache__"))
    systems = ("--system", "own", "--system", "last-week")
    project.cli("run", "every-key/suite.yaml", *systems, "--report", "report.json")
    project.cli("suites", "export", "every-key", "--out", "every-key/exported.yaml")


def leave_a_batch_out(project):
    project.server.is_held = True
    models = {"judge": project.server.spec("openai", "small")}
    tests = [{"id": "one", "question": "When was Ashford founded?", "references": ["1201"]}]
    systems = {"batched": {"type": "chat", "model": "tuned"}}
    suite = {"tests": tests, "models": models, "judge": "judge", "systems": systems}
    project.write("batched.yaml", suite | {"scorers": ["llm-correctness"]})
    process = project.spawn("run", "batched.yaml", "--batch")
    assert project.server.created.wait(120)
    process.terminate()
    process.wait()


def start_every_kind_of_task(project, monkeypatch, journey):
    """Gives the id of the one that waits for a review."""
    finetune.without_pytorch(monkeypatch)
    project.cli("train-from-qa", journey.winner["id"], "--base-model", "example/tiny", "--no-gate")
    project.cli("autorag", SUITE, "--trials", 1, "--max-cost", 5)
    project.cli("audit", SUITE, "--max-cost", 5)
    project.cli("improve-judge", SUITE, "--judge", "small", "--background")
    options = ("--system", f"{SYSTEM}@1", "--max-iterations", 1, "--max-cost", 5)
    project.server.script = lambda request: charters.script(request).replace(SECOND_FIX, FIRST_FIX)
    loop = project.json("autofix", SUITE, *options, "--guidelines", "Be brief.", code=None)
    assert loop["status"] == "humanReviewRequired", loop
    return loop["id"]


def reach_outside(project, key):
    url = project.outside.url
    with Server() as server:

        def call(route, body=None):
            reply = server.request(*route.split(), body, key=key)
            assert reply.status == 200, reply.text
            return reply.json

        target = {"name": "rival", "url": f"{url}/v1/chat/completions", "model": "theirs"}
        target |= {"apiKey": "a-throwaway-key", "acknowledgeTerms": True}
        target["termsVersion"] = call("GET external-targets")["termsVersion"]
        call("POST external-targets", target)
        webhook = call("POST webhooks", {"url": f"{url}/hook"})["id"]
        call(f"POST webhooks/{webhook}/ping")
        [test] = call(f"GET suites/{SUITE}/tests?limit=1")["tests"]
    project.write("rival.json", [{"testId": test["id"], "text": "In 1200."}])
    project.cli("external-run", SUITE, "--target", "rival", "--answers", "rival.json", "--wait")
    spare = project.json("run", SUITE, "--limit", 1)["runs"][0]["id"]
    project.cli("runs", "delete", spare)


def copy_during_a_run(project, journey):
    """The store as a crash would leave it."""
    copy, asked = sqlite3.connect(":memory:", check_same_thread=False), itertools.count()

    def script(request):
        if request.model == "small" and next(asked) == CALLS_BEFORE_THE_CRASH:
            with closing(sqlite3.connect(project.folder / ".calibrant/calibrant.db")) as store:
                store.backup(copy)
        return charters.script(request)

    project.server.script = script
    options = ("--concurrency", 1, "--rpm", 60_000, "--max-cost", 1)
    [run] = project.json("run", SUITE, "--release", journey.second, *options)["runs"]
    with copy:  # Or its holders would seem alive to a reader whose clock is behind this one.
        copy.execute("UPDATE leases SET heartbeat_at = ?", [LONG_AGO])
        copy.execute("UPDATE workers SET seen_at = ?", [LONG_AGO])
    return copy, run["id"]


def requests_for(store):
    for name, route in ROUTES.items():
        if route.method == "GET" and name not in ANALYSES:
            values = [
                [value for [value] in store.execute(PATH_VALUES[field])]
                for field in route.path_fields
            ]
            for chosen in itertools.product(*values):
                path = route.path.format_map(dict(zip(route.path_fields, chosen, strict=True)))
                is_paged = "start" in route.operation.input.model_fields
                yield name, f"GET {path}{'?limit=1000' * is_paged}"
    yield from zip(COMMANDS, COMMANDS, strict=True)


def without_this_machine(text, project):
    text = text.replace(str(project.folder), FOLDER_MARK).replace(project.server.url, MODELS_MARK)
    return text.replace(f"@{socket.gethostname()}:", "@a-host:")


def check_it_is_whole(store, project):
    tables = [name for [name] in store.execute("SELECT name FROM sqlite_master WHERE type='table'")]
    empty = [name for name in tables if not store.execute(f'SELECT 1 FROM "{name}"').fetchone()]
    assert not empty, f"Put rows in {empty}"
    for table in tables:
        for value in itertools.chain.from_iterable(store.execute(f'SELECT * FROM "{table}"')):
            assert not (isinstance(value, bytes) and bytes(project.folder) in value), table


def check_every_key_is_used():
    words = set(re.findall(r"[\w$-]+", (EVERY_KEY / "suite.yaml").read_text("utf-8")))
    schema = suite_files()
    keys = {name.split()[-1] for name in schema if name.startswith("the scorer")}
    for entry in (entry for entry in schema.values() if isinstance(entry, dict)):
        keys |= set(entry.get("takes", entry).get("properties", ()))
    assert keys <= words, f"Use {keys - words} in {EVERY_KEY.name}/suite.yaml"


def write_store(folder):
    with working_folder() as (project, monkeypatch):
        journey = Journey(project)
        journey.go_round()
        use_the_rest_of_the_server(journey)
        run_every_key(project)
        leave_a_batch_out(project)
        facts = {"writtenBy": version("calibrant"), "migrations": migration_digests()}
        facts["pausedLoop"] = start_every_kind_of_task(project, monkeypatch, journey)
        reach_outside(project, journey.key)
        store, facts["unfinishedRun"] = copy_during_a_run(project, journey)
        check_it_is_whole(store, project)
        master_key = Path(".calibrant/master.key").read_text().strip()
        facts["throwaway"] = {"masterKey": master_key, "apiKey": journey.key}
        texts = {name: Path(name).read_text("utf-8") for name in ("calibrant.toml", "report.json")}
        texts["store.sql"] = "\n".join(store.iterdump()) + "\n"
        texts["facts.json"] = json.dumps(facts, indent=2) + "\n"
        texts["key.pem"] = Path("key.pem").read_text()
        for name in ("every-key", "bundle", ".calibrant/storage"):
            ignore = shutil.ignore_patterns("__pycache__", "public")
            shutil.copytree(name, folder / Path(name).name, ignore=ignore)
        for name, text in texts.items():
            (folder / name).write_bytes(without_this_machine(text, project).encode())
        for path in filter(Path.is_file, folder.rglob("*")):
            assert bytes(project.folder) not in path.read_bytes(), path
        with closing(store):
            return list(requests_for(store))


def write_readings(folder, requests):
    kept, readings = Kept(folder), {}
    unanswered = {name for name, _ in requests}
    with working_folder() as (project, monkeypatch):
        kept.unpack(project, monkeypatch)
        with Server() as server:
            for name, request in requests:
                reading = kept.read(request, project, server)
                if "refused" not in reading:  # As a loop's route refuses an audit's id.
                    readings[request] = reading
                    unanswered.discard(name)
    assert not unanswered, f"Make records for {unanswered}, or list them in ANALYSES"
    text = json.dumps(readings, ensure_ascii=False, indent=1)
    (folder / "readings.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--force", action="store_true", help="replace one that is not released")
    folder = STORED / SCHEMA_REVISION
    if folder.exists() and not parser.parse_args().force:
        sys.exit(f"{folder} exists. If no release has this revision yet, replace it with --force.")
    check_every_key_is_used()
    with tempfile.TemporaryDirectory() as draft:
        requests = write_store(Path(draft))
        write_readings(Path(draft), requests)
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(draft, folder)


if __name__ == "__main__":
    main()
