"""A damaged JSON report is refused, or is a baseline that can be compared and shown."""

import json
from contextlib import suppress

import pytest
from hypothesis import given

from calibrant.errors import InputError
from calibrant.features.reports.json_report import import_report
from calibrant.features.workspaces.opening import open_workspace
from tests.support.fuzzing import chances, examples, mutated_data
from tests.support.trust import mixed_run


@pytest.fixture
def report(project):
    mixed_run(project, 4)
    project.cli("report", "--out", "report.json")
    return json.loads((project.folder / "report.json").read_text())


@examples(25)
@given(chance=chances)
def test_a_damaged_report(project, report, chance):
    [run] = report["runs"]
    field = chance.choice([*run, *["results"] * len(run)])
    damaged = run | {
        "id": f"run_{chance.getrandbits(48):012x}",
        field: mutated_data(run[field], chance),
    }
    path = project.write("damaged.json", report | {"runs": [damaged]})
    with suppress(InputError), open_workspace() as workspace:
        [stored] = import_report(workspace, path)
        for command in (
            ["compare", run["id"]],
            ["report", "--format", chance.choice(["html", "md", "csv", "junit"])],
        ):
            assert project.cli(*command, stored.run.id, code=None).code in (0, 2)
