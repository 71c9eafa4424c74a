"""Nothing public is taken away or changed. See docs/stability.md."""

import copy
import re

import pytest
from pydantic import Field, create_model

from scripts.snapshots.breaks import breaks
from scripts.snapshots.shapes import shapes_of_records
from scripts.snapshots.surfaces import PUBLIC_MODULES, STORED_RECORDS, SURFACES, source_files
from scripts.write_snapshots import FOLDER, complaint, recorded, write

ESTIMATE = "POST /api/v1/qa/suites/{suite}/estimate"
GONE = object()


@pytest.mark.parametrize("name", SURFACES)
def test_the_snapshot_is_current(name):
    if said := complaint(name, SURFACES[name]()):
        pytest.fail(said, pytrace=False)


def test_every_record_that_is_read_back_from_json_is_in_the_snapshot():
    reading = r"\b(_?[A-Z]\w+)\.model_validate_json|(?:task\.request|task\.state)\(([A-Z_]\w+)\)"
    stores = [path for path in source_files() if {"store", "features"} & set(path.parts)]
    found = {a or b for path in stores for a, b in re.findall(reading, path.read_text("utf-8"))}
    snapshot = recorded("stored_records")
    assert len(found) > 20
    assert {name for name in found if name not in snapshot and f"#{name}" not in snapshot} == set()
    assert set(STORED_RECORDS) <= set(snapshot)


def test_the_manual_and_the_examples_import_only_public_modules():
    root = FOLDER.parents[2]
    files = [root / "README.md", *root.glob("docs/**/*.md"), *root.glob("examples/**/*.py")]
    text = "".join(path.read_text("utf-8") for path in files)
    imported = set(re.findall(r"^\s*(?:from|import) (calibrant[\w.]*)", text, re.MULTILINE))
    assert "calibrant" in imported
    assert imported <= set(PUBLIC_MODULES)


def changed(name, path, value):
    """A real snapshot with one thing changed. `~` stands for `properties`."""
    snapshot = copy.deepcopy(recorded(name))
    *steps, last = ["properties" if step == "~" else step for step in path]
    place = snapshot
    for step in steps:
        place = place[step]
    if value is GONE:
        del place[last]
    else:
        place[last] = value
    return snapshot


@pytest.mark.parametrize(
    ("name", "path", "value", "said"),
    [
        ("rest", [ESTIMATE], GONE, f"{ESTIMATE} is gone"),
        ("rest", [ESTIMATE, "is", "scope"], "qa:write", "its scope was 'qa:read'"),
        ("rest", [ESTIMATE, "takes", "~", "judge"], GONE, "takes.judge is gone"),
        ("rest", [ESTIMATE, "takes", "~", "judge"], "string", "judge can no longer be null"),
        ("rest", [ESTIMATE, "takes", "~", "a"], {"type": "any", "required": True}, "now required"),
        ("rest", [ESTIMATE, "takes", "~", "repeats", "maximum"], 5, "now has the maximum 5"),
        ("rest", [ESTIMATE, "takes", "~", "tags", "items"], "integer", "[] can no longer be str"),
        ("rest", ["#RunSummary.out", "~", "score"], GONE, "gives.runs[].score is gone"),
        ("rest", ["#RunSummary.out", "~", "id"], "null|string", ".id can now be null"),
        ("rest", ["#RunSummary.out", "~", "status", "enum"], ["done"], "no longer be 'completed'"),
        ("mcp", ["qa_get_run", "has"], "run", "qa_get_run: runId is gone"),
        ("commands", ["calibrant serve", "takes", "~", "--port", "default"], 80, "default 8400"),
        ("commands", ["calibrant run", "takes", "~", "--no-cache"], GONE, "--no-cache is gone"),
        ("python", ["calibrant.evaluate", "takes", "~", "tests", "position"], 2, "position 1"),
        ("python", ["calibrant.Scorer", "is", "abstract"], "explain score", "its abstract was"),
        ("suite_files", ["#RagSpec", "~", "k", "default"], 5, ".k had the default 4, and has 5"),
        ("operating", ["webhook events", "has"], "run.completed", "gate.failed is gone"),
    ],
)
def test_a_break_is_named(name, path, value, said):
    assert any(said in each for each in breaks(recorded(name), changed(name, path, value)))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["GET /api/v1/qa/new"], {"gives": "text"}),
        ([ESTIMATE, "takes", "~", "new"], {"type": "integer", "default": 1}),
        ([ESTIMATE, "takes", "~", "repeats", "type"], "null|number"),
        ([ESTIMATE, "takes", "~", "repeats", "maximum"], GONE),
        (["#RunSummary.out", "~", "new"], "string"),
        (["#RunSummary.out", "~", "score"], "number"),
    ],
)
def test_an_addition_only_asks_for_the_script(path, value):
    assert complaint("rest", changed("rest", path, value)).startswith("Nothing breaks")


def stored(name, **fields):
    kind = create_model(name, **fields)
    shapes, named = shapes_of_records([kind], is_input=True)
    return {"record": {"takes": shapes[kind]}} | named


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (0.7, 0.8),
        (None, 1.0),
        (Field(default_factory=list), Field(default_factory=lambda: [1.0])),
        (0.7, ...),
    ],
)
def test_another_default_for_a_stored_field_is_a_break_but_another_class_name_is_not(before, after):
    kind = float | list[float] | None
    old = stored("Old", value=(kind, before))
    assert breaks(old, stored("New", value=(kind, before))) == []
    assert breaks(old, stored("Old", value=(kind, after)))


def test_the_script_records_a_break_only_if_forced(tmp_path):
    write({"events": {"all": {"has": "a"}}}, tmp_path)
    write({"events": {"all": {"has": "a b"}}}, tmp_path)
    broken = {"all": {"has": "b"}}
    with pytest.raises(SystemExit, match=r"(?s)all: a is gone.*--force"):
        write({"events": broken}, tmp_path)
    assert recorded("events", tmp_path) == {"all": {"has": "a b"}}
    write({"events": broken}, tmp_path, force=True)
    assert complaint("events", broken, tmp_path) is None
