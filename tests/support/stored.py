"""What earlier versions stored: a folder for each revision of the schema, under `STORED`."""

import gzip
import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from calibrant.features.calibration import answers
from calibrant.features.reports import remembering
from calibrant.store import schema

STORED = Path(__file__).parents[1] / "stability" / "stored"
MIGRATIONS = schema.MIGRATIONS / "versions"
# They stand for the working folder and the model server, which are new in every test.
FOLDER_MARK, MODELS_MARK = "/the/working/folder", "http://models.invalid"

# Sentences that are worked out at each reading, and figures that follow the clock.
NOT_COMPARED = {"summary", "notices", "notes", "disclosure", "stopReason", "terms"}
NOT_COMPARED |= {"spentTodayUSD", "answersSpentTodayUSD"}
FOLLOWING_THE_CLOCK = {"invitations": {"status"}}


class Kept:
    """One version's folder."""

    def __init__(self, folder):
        self.folder = folder
        self.facts = json.loads((folder / "facts.json").read_text("utf-8"))

    @property
    def readings(self):
        """By request, what that version answered."""
        return json.loads(gzip.decompress((self.folder / "readings.json.gz").read_bytes()))

    def unpack(self, project, monkeypatch):
        """Makes `project` the working folder that it was, with its store."""
        self._marks = {FOLDER_MARK: str(project.folder), MODELS_MARK: project.server.url}
        for module in (answers, remembering):  # Every copy of the store has the same ids.
            module._kept.clear()
        home = project.folder / ".calibrant"
        shutil.copytree(self.folder / "storage", home / "storage")
        shutil.copytree(self.folder / "every-key", project.folder / "every-key")
        project.write("calibrant.toml", self._filled_in("calibrant.toml"))
        self.database = home / "calibrant.db"
        with closing(sqlite3.connect(self.database)) as connection:
            connection.executescript(self._filled_in("store.sql"))
        monkeypatch.setenv("CALIBRANT_HOME", str(home))
        monkeypatch.setenv("CALIBRANT_MASTER_KEY", self.facts["throwaway"]["masterKey"])

    def read(self, request, project, server):
        """A `GET` or a command. What is refused comes back under `refused`."""
        verb, rest = request.split(" ", 1)
        if verb == "GET":
            reply = server.request(verb, rest, key=self.facts["throwaway"]["apiKey"])
            is_json = reply.headers.get_content_type() == "application/json"
            text, is_answered = reply.text, reply.status == 200
        else:
            ended = project.cli(*rest.split(), code=None)
            text, is_json, is_answered = ended.out, True, ended.code == 0
        for mark, value in self._marks.items():
            text = text.replace(value, mark)
        if not is_answered:
            return {"refused": text}
        return json.loads(text) if is_json else text

    def _filled_in(self, name):
        text = (self.folder / name).read_bytes().decode()
        for mark, value in self._marks.items():
            text = text.replace(mark, value)
        return text


def losses(then, now, path=""):
    """Where `now` lacks or contradicts something of `then`. It may have more fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        ignored = NOT_COMPARED | FOLLOWING_THE_CLOCK.get(path.partition("[")[0].lstrip("."), set())
        for key in then.keys() - ignored:
            yield from losses(then[key], now.get(key, "(missing)"), f"{path}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from losses(*pair, f"{path}[{index}]")
    elif now != (pytest.approx(then, abs=1e-6) if isinstance(then, float) else then):
        yield f"{path} was {then!r:.200}, and is {now!r:.200}"


def migration_digests(folder=MIGRATIONS):
    return {
        path.name: hashlib.sha256(path.read_text("utf-8").encode()).hexdigest()
        for path in sorted(folder.glob("v*.py"))
    }
