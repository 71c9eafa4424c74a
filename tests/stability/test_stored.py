"""All that any version stored still opens whole. See docs/stability.md."""

import base64
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, select

from calibrant.features.workspaces.opening import open_database
from calibrant.features.workspaces.webhooks import open_destination
from calibrant.store.database import Database
from calibrant.store.schema import migrate, whole_schema
from calibrant.store.tables import SCHEMA_REVISION
from tests.support import charters
from tests.support.guarded import public_server
from tests.support.server import Server
from tests.support.stored import MIGRATIONS, STORED, Kept, losses, migration_digests

FOLDERS = sorted(path.parent for path in STORED.glob("*/facts.json"))


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def kept(request, project, monkeypatch):
    project.serve(charters.script)
    kept = Kept(request.param)
    kept.unpack(project, monkeypatch)
    # The stored webhook and target are at another port, so this guard lets no call reach them.
    project.enter_context(public_server(charters.script, monkeypatch))
    return kept


def lost_from(kept, project, requests=None):
    readings = kept.readings
    with Server() as server:
        return [
            f"{request}: {loss}"
            for request in requests or readings
            for loss in losses(readings[request], kept.read(request, project, server))
        ]


def test_the_current_schema_has_its_folder():
    assert STORED / SCHEMA_REVISION in FOLDERS, "Run python -m scripts.write_stored_fixtures"


def test_a_released_migration_is_never_edited(kept, tmp_path):
    released = kept.facts["migrations"].items()
    assert released <= migration_digests().items(), "Undo the edit, and add a migration instead"

    edited = shutil.copytree(MIGRATIONS, tmp_path / "versions") / min(released)[0]
    edited.write_text(edited.read_text().replace("nullable=False", "nullable=True", 1))
    assert not released <= migration_digests(edited.parent).items()


def test_every_record_reads_as_it_did(kept, project):
    assert lost_from(kept, project) == []
    with closing(Database(kept.database)) as database, database.read() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), whole_schema())
    assert differences == [], "A change to the tables needs a migration"


def test_figures_are_worked_out_from_the_old_records(kept, project):
    assert (
        project.json("ratings", "agreement", "--suite", "guide")["recommended_default_judge"]
        == "careful"
    )
    assert project.json("arena", "leaderboard")["ranking"][0]["system"] == "guide-assistant@3"
    with closing(sqlite3.connect(kept.database)) as store, store:  # An idle series is not shown.
        store.execute("UPDATE metric_series SET updated_at = datetime()")
    with Server() as server:
        scraped = server.request("GET", "/metrics", key=kept.facts["throwaway"]["apiKey"])
    assert 'calibrant_run_score{dataset="guide"' in scraped.text


def test_every_record_reads_the_same_from_postgresql(kept, project, postgres, monkeypatch):
    url = project.enter_context(postgres.empty_database())
    with (
        closing(Database(kept.database)) as old,
        closing(Database(url)) as new,
        old.read() as source,
        new.write() as target,
    ):
        migrate(target, kept.folder.name)
        schema = MetaData()
        schema.reflect(source)
        for table in schema.sorted_tables:
            if table.name != "alembic_version":
                rows = source.execute(select(table)).mappings()
                target.execute(table.insert(), list(map(in_utc, rows)))
    kept.database.unlink()
    monkeypatch.setenv("CALIBRANT_DATABASE_URL", url)
    assert lost_from(kept, project) == []


def in_utc(row):
    return {k: v.replace(tzinfo=UTC) if isinstance(v, datetime) else v for k, v in row.items()}


def test_a_record_that_reads_otherwise_is_noticed(kept, project):
    project.cli("runs")  # Migrates it.
    with closing(sqlite3.connect(kept.database)) as store, store:
        store.execute("UPDATE suite_versions SET spec = json_set(spec, '$.threshold', 0.8)")
    lost = lost_from(kept, project, ["GET suites?limit=1000"])
    assert any("threshold was 0.7, and is 0.8" in each for each in lost)

    then = {"id": "a", "tags": ["x"], "score": 0.5}
    assert list(losses(then, then | {"added": 1, "score": 0.5 + 1e-9})) == []
    assert len(list(losses(then, {"tags": [], "score": None}))) == 3


def test_an_unfinished_run_goes_on_without_asking_again(kept, project):
    run = kept.facts["unfinishedRun"]
    before = kept.readings[f"GET runs/{run}"]
    [after] = project.json("retry", run)["runs"]
    assert (after["status"], after["score"], after["pendingCount"]) == ("completed", 1, 0)
    assert 0 < project.calls("small") <= before["pendingCount"] < after["testCount"]


def test_a_paused_task_goes_on(kept, project):
    loop = project.json("loops", "review", kept.facts["pausedLoop"], "--more-iterations", 1)
    assert (loop["status"], loop["prompt"]) == ("completed", charters.SECOND_FIX)
    assert (len(loop["iterations"]), loop["heldOut"]["verdict"]) == (2, "gain")


def test_sealed_secrets_open_under_their_master_key_alone(kept, project, monkeypatch):
    [trust_run] = kept.readings["GET trust-runs?limit=1000"]["trustRuns"]
    project.cli("trust", "publish", trust_run["attestation"]["runId"], "--out", "again")
    assert project.json("verify", "again", "--key", kept.folder / "key.pem")["valid"]

    with closing(sqlite3.connect(kept.database)) as store:  # Only a worker would open this one.
        [webhook] = store.execute("SELECT sealed_secret, workspace_id, id FROM webhooks")
    assert open_destination(*webhook).url.endswith("/hook")

    [test, *_] = project.json("suites", "export", "guide", "--format", "json")["tests"]
    live = ("external-run-live", "guide", "--target-id", "rival", "--test-ids", test["id"])
    assert project.json(*live, code=None)["runId"]
    monkeypatch.setenv("CALIBRANT_MASTER_KEY", "00" * 32)
    assert project.json(*live, code=None)["error"]["code"] == "secret_unreadable"


@pytest.mark.parametrize("name", ["suite.yaml", "exported.yaml"])
def test_a_suite_file_means_what_it_did(kept, project, monkeypatch, name):
    monkeypatch.setenv("CALIBRANT_WORKSPACE", "elsewhere")
    project.cli("suites", "import", f"every-key/{name}")
    export = "calibrant suites export every-key --format json"
    assert list(losses(kept.readings[export], kept.read(export, project, None))) == []


def test_a_json_report_still_serves_as_a_baseline(kept, project, monkeypatch):
    monkeypatch.setenv("CALIBRANT_WORKSPACE", "elsewhere")
    report = kept.folder / "report.json"
    ran = project.json("run", "every-key/suite.yaml", "--system", "own", "--baseline", report)
    imported = {run["id"]: run["score"] for run in project.json("runs")["runs"]}
    imported.pop(ran["runs"][0]["id"])
    assert len(imported) == 2
    assert imported == {
        run: pytest.approx(kept.readings[f"GET runs/{run}"]["score"]) for run in imported
    }


def test_a_bundle_verifies(kept, project):
    verified = project.json("verify", kept.folder / "bundle", "--key", kept.folder / "key.pem")
    [trust_run] = kept.readings["GET trust-runs?limit=1000"]["trustRuns"]
    assert verified["valid"]
    assert list(losses(trust_run["attestation"], verified["attestation"])) == []


def test_a_newer_versions_bundle_is_refused_with_the_remedy(kept, project):
    manifest = shutil.copytree(kept.folder / "bundle", project.folder / "b") / "manifest.dsse.json"
    envelope = json.loads(manifest.read_text())
    statement = json.loads(base64.b64decode(envelope["payload"]))
    statement["predicateType"] = "urn:calibrant:trust-run:v999"
    envelope["payload"] = base64.b64encode(json.dumps(statement).encode()).decode()
    manifest.write_text(json.dumps(envelope))
    refused = project.json("verify", "b", "--key", kept.folder / "key.pem", code=1)
    assert "Upgrade Calibrant" in refused["problems"][-1]


def test_a_newer_versions_store_is_refused_and_left_as_it_is(kept, project):
    with closing(sqlite3.connect(kept.database)) as store:
        store.executescript("UPDATE alembic_version SET version_num = '9999'")
        before = list(store.iterdump())
        assert "newer Calibrant. Upgrade" in project.cli("runs", code=3).err
        assert list(store.iterdump()) == before


NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9998", {head!r}


def upgrade():
    with op.batch_alter_table("runs", recreate="always") as table:
        table.add_column(sa.Column("added", sa.Text))
    {ending}
"""


@pytest.fixture
def add_migration(kept, project, monkeypatch):
    """One that copies a table, as SQLite must for most changes, though others refer to it."""
    project.cli("runs")

    def add(ending=""):
        folder = shutil.copytree(MIGRATIONS.parent, project.folder / "migrations")
        text = NEXT_MIGRATION.format(head=SCHEMA_REVISION, ending=ending)
        (folder / "versions" / "v9998.py").write_text(text)
        monkeypatch.setattr("calibrant.store.schema.MIGRATIONS", folder)
        monkeypatch.setattr("calibrant.store.schema.SCHEMA_REVISION", "9998")

    return add


def test_a_later_migration_loses_no_row(kept, project, add_migration):
    def count(store):
        names = whole_schema().tables
        return {name: store.execute(f'SELECT count(*) FROM "{name}"').fetchone() for name in names}

    with closing(sqlite3.connect(kept.database)) as store:
        before = count(store)
        add_migration()
        with open_database() as database, database.read() as connection:
            assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar()
        assert count(store) == before
        assert store.execute("SELECT DISTINCT added FROM runs").fetchall() == [(None,)]


@pytest.mark.parametrize("ending", ['op.execute("DELETE FROM runs")', 'op.drop_table("absent")'])
def test_a_migration_that_goes_wrong_changes_nothing(kept, project, add_migration, ending):
    with closing(sqlite3.connect(kept.database)) as store:
        before = list(store.iterdump())
        add_migration(ending)
        project.cli("runs", code=3)
        assert list(store.iterdump()) == before
