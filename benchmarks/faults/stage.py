"""A user's folder, the commands run in it, and what its store then holds."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import psycopg

from benchmarks.faults.process import BALLAST, Command
from benchmarks.faults.provider import OUTPUT_TOKENS, PRICE
from tests.support.batch_server import KEY_VARIABLE

MODELS = ("target", "bot", "judge", "other", "learner", "writer", "embedder", "batched", "claude")
_RANDOM_ID = re.compile(r"\b([a-z]+)_[0-9a-f]{8,}")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z]*")
_VOLATILE = re.compile(r"cost|usd|latency|seconds|escrow", re.IGNORECASE)


class Stage:
    postgres, variables = None, ()

    def __init__(self, folder, provider):
        self.folder, self.provider = folder, provider
        self.timeout = None
        """The models', in seconds."""
        self.said = []
        """How each command ended, since the stage was last set."""
        self._kept = folder.with_name(f"{folder.name}-kept")

    def clear(self, timeout):
        self.timeout = timeout
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / "tmp").mkdir(parents=True)
        price = f"{{input = {PRICE['input']}, output = {PRICE['output']}}}"
        extras = {"batched": "batch = true", "claude": 'api = "anthropic"\nbatch = true'}
        models = (
            f'[models.{name}]\nmodel = "{name}"\nbase_url = "{self.provider.base_url}"\n'
            f"price = {price}\nmax_output_tokens = {OUTPUT_TOKENS}\ntimeout = {timeout}\n"
            f'api_key_env = "{KEY_VARIABLE}"\n{extras.get(name, "")}\n'
            for name in MODELS
        )
        self.write("calibrant.toml", "".join(models))

    def keep(self):
        shutil.rmtree(self._kept, ignore_errors=True)
        shutil.copytree(self.folder, self._kept)

    def set_as_kept(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self._kept, self.folder)
        self.said.clear()

    def make_room(self):
        (self.folder / BALLAST).unlink(missing_ok=True)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def call(self, *arguments, blow=None, until=None):
        command = Command(self.folder, arguments, blow, self.variables, self.postgres)
        self.said.append(command.finish(until))
        return self.said[-1]

    def do(self, *arguments):
        ended = self.call(*arguments)
        assert ended.code == 0, (arguments, ended)
        return ended

    def rows(self, query):
        """None where there is no store yet."""
        path = self.folder / ".calibrant" / "calibrant.db"
        try:
            with closing(sqlite3.connect(f"file:{path}?mode=rw", uri=True)) as store:
                return store.execute(query).fetchall()
        except sqlite3.OperationalError as error:
            if re.search("no such table|unable to open|disk", str(error)):
                return []
            raise

    def is_damaged(self):
        return self.rows("SELECT 1 FROM pragma_integrity_check WHERE integrity_check != 'ok'")

    def all_that_is_kept(self):
        """By place: the bytes of the store and of every other file."""
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def last(self, table, column):
        found = self.rows(f"SELECT {column} FROM {table} ORDER BY number DESC LIMIT 1")
        return found[0][0] if found else None

    def outputs(self):
        """The files under out/, less hidden drafts, without what differs from run to run."""
        out = self.folder / "out"
        found = {path.relative_to(out): path for path in out.rglob("*") if path.is_file()}
        return {
            str(name): _steady_text(path.read_text(errors="replace"))
            for name, path in sorted(found.items())
            if not any(part.startswith(".") for part in name.parts)
        }

    def last_runs(self):
        launch = self.last("runs", "launch_id")
        query = f"""
            SELECT system, status, suggestions, count(score), sum(score),
                count(*) FILTER (WHERE is_error)
            FROM runs LEFT JOIN results ON run = number WHERE launch_id = '{launch}'
            GROUP BY number ORDER BY number"""
        return self.rows(query)

    def last_task(self):
        state = json.loads(self.last("tasks", "state") or "{}")
        return self.last("tasks", "status"), _steady(state)


class PostgresStage(Stage):
    def __init__(self, folder, provider, postgres):
        super().__init__(folder, provider)
        self.postgres = postgres
        self.variables = {"CALIBRANT_DATABASE_URL": postgres.url_of("project")}

    def clear(self, timeout):
        super().clear(timeout)
        self._copy("template0", "project")

    def keep(self):
        super().keep()
        self._copy("project", "kept")

    def set_as_kept(self):
        super().set_as_kept()
        self._copy("kept", "project")

    def rows(self, query):
        with psycopg.connect(self.postgres.url_of("project")) as store:
            try:
                return store.execute(query).fetchall()
            except psycopg.errors.UndefinedTable:
                return []

    def is_damaged(self):
        return False

    def all_that_is_kept(self):
        tables = self.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        query = " UNION ALL ".join(f'SELECT each::text FROM "{name}" each' for (name,) in tables)
        return super().all_that_is_kept() | {
            "the store": repr(tables and self.rows(query)).encode()
        }

    def _copy(self, source, name):
        with psycopg.connect(self.postgres.url, autocommit=True) as server:
            server.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
            server.execute(f"CREATE DATABASE {name} TEMPLATE {source}")


def _steady(value):
    if isinstance(value, dict):
        return {_steady(k): _steady(v) for k, v in value.items() if not _VOLATILE.search(k)}
    if isinstance(value, list):
        return list(map(_steady, value))
    return _steady_text(value) if isinstance(value, str) else value


def _steady_text(text):
    return _MOMENT.sub("moment", _RANDOM_ID.sub(r"\1", text))
