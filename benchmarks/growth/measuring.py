"""Doing one entry on one project, and what that costs."""

import gc
import itertools
import json
import shlex
import shutil
import time
import tracemalloc
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryFile

from benchmarks.growth.entries import is_page
from benchmarks.growth.jobs import Cost
from calibrant.features.calibration import answers
from calibrant.features.reports import remembering
from calibrant.interfaces.cli.invocation import ExitCode
from calibrant.interfaces.cli.main import app
from tests.support.browser import Person
from tests.support.effort import effort

_STEPS_A_TICK = 200
_BOUNDARY = "growth-boundary"


class Project:
    """The projects share a server, and take turns at its folder. No entry's changes last."""

    _numbers = itertools.count()

    def __init__(self, team, build):
        self._team = team
        self._parked = team.folder.with_name(f"project-{next(self._numbers)}")
        self._saved_home = self._parked.with_suffix(".saved")
        team.database.close()
        shutil.copytree(team.folder, self._parked)
        with self._in_place():
            self._names = build(team)
            self._person = Person(team, "default")
        shutil.copytree(self._parked / ".calibrant", self._saved_home)

    def cost_of(self, line, *, is_warm=False, with_memory=False):
        if not is_warm:
            for module in (answers, remembering):
                module._kept.clear()
        words = [word.format(**self._names) for word in shlex.split(line)]
        do = self._request if is_page(line) else _command
        with self._in_place():
            with self._team.database.read():  # A server's connection is open already.
                gc.collect()
            gc.freeze()  # Or each collection would go through all that the benchmark has loaded.
            with self._undoing() as spent, _traced(with_memory):
                started = time.process_time()
                size = do(*words)
                cpu_ms = (time.process_time() - started) * 1000
                peak = tracemalloc.get_traced_memory()[1]
        return Cost(cpu_ms, len(spent.statements), spent.steps, size / 1000, peak / 1000)

    @contextmanager
    def _in_place(self):
        folder = self._team.folder
        self._team.database.close()
        folder.rename(aside := folder.with_suffix(".aside"))
        self._parked.rename(folder)
        try:
            with chdir(folder):
                yield
        finally:
            self._team.database.close()
            folder.rename(self._parked)
            aside.rename(folder)

    @contextmanager
    def _undoing(self):
        Path("out").mkdir()
        try:
            with effort(_STEPS_A_TICK) as spent:
                yield spent
        finally:
            shutil.rmtree("out")
            if "BEGIN IMMEDIATE" in spent.statements:
                self._team.database.close()
                shutil.rmtree(".calibrant")
                shutil.copytree(self._saved_home, ".calibrant")

    def _request(self, method, path, *fields):
        """A field is `name=text`, `name=@file` or, in a body of JSON, `name:=value`."""
        pairs = [field.split("=", 1) for field in fields]
        if method == "GET":
            reply = self._person.get(path)
        elif any(name.endswith(":") for name, _ in pairs):
            body = {n.rstrip(":"): json.loads(v) if n.endswith(":") else v for n, v in pairs}
            reply = self._person.post(path, body)
        else:
            headers = {"Cookie": self._person.cookie, "X-CSRF-Token": self._person.csrf_token}
            headers["Content-Type"] = f"multipart/form-data; boundary={_BOUNDARY}"
            reply = self._team.request("POST", path, _form(pairs), headers=headers)
        if reply.status >= 400:
            raise RefusedError(reply.text.partition("<main")[2] or reply.text)
        return len(reply.text)


class RefusedError(Exception):
    """An entry that no longer works would be measured as very quick."""


@contextmanager
def _traced(is_wanted):
    if is_wanted:
        tracemalloc.start()
    try:
        yield
    finally:
        tracemalloc.stop()


def _command(*words):
    with TemporaryFile("w+") as out, TemporaryFile("w+") as errors:
        with redirect_stdout(out), redirect_stderr(errors):
            try:
                app(words, prog_name="calibrant")
            except SystemExit as ending:
                code = ending.code
        if code not in (ExitCode.DONE, ExitCode.GATE_FAILED):
            errors.seek(0)
            raise RefusedError(f"Exit code {code}: {errors.read()[-500:]}")
        return out.tell()


def _form(pairs):
    parts = []
    for name, value in pairs:
        head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"'
        if value.startswith("@"):
            head, value = f'{head}; filename="{value[1:]}"', Path(value[1:]).read_text()
        parts.append(f"{head}\r\n\r\n{value}\r\n")
    return f"{''.join(parts)}--{_BOUNDARY}--\r\n".encode()
