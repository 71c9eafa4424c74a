"""The commands of docs/operating/deployment.md, as they are written there."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.requirements import program

MANUAL = (Path(__file__).parents[2] / "docs/operating/deployment.md").read_text("utf-8")


def documented(start, path=os.defpath):
    [command] = re.findall(rf"^{start}.*$", MANUAL, re.MULTILINE)
    subprocess.run(command, shell=True, check=True, env=os.environ | {"PATH": str(path)})


@pytest.fixture
def grade(project):
    project.write("answers.csv", "question,answer,reference\nq,a,a\n")
    return lambda: project.cli("grade", "answers.csv", "--json").run


def test_postgresql(postgres, postgres_database, project, grade, monkeypatch):
    results = project.results(grade())
    documented("pg_dump", postgres.binaries)
    with postgres.empty_database() as url:
        monkeypatch.setenv("CALIBRANT_DATABASE_URL", url)
        documented("pg_restore", postgres.binaries)
        assert project.results() == results
        assert grade()["score"] == 1


def test_sqlite(project, grade):
    folder = Path(program("sqlite3")).parent
    results = project.results(grade())
    documented(r"sqlite3 .*\.backup ", folder)
    Path(".calibrant").rename("lost")
    Path(".calibrant").mkdir()
    documented(r"sqlite3 .*\.restore ", folder)
    assert project.results() == results
    assert grade()["score"] == 1
