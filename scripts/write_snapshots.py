"""Records what is public, in tests/stability/snapshots: python -m scripts.write_snapshots.

It refuses to record a break of what they hold now. See docs/stability.md.
"""

import argparse
import json
import sys
from pathlib import Path

from scripts.snapshots.breaks import breaks
from scripts.snapshots.surfaces import SURFACES

FOLDER = Path(__file__).parents[1] / "tests" / "stability" / "snapshots"
COMMAND = "python -m scripts.write_snapshots"
_LINE_LENGTH = 160
_MOST_SHOWN = 30


def recorded(name, folder=FOLDER):
    path = folder / f"{name}.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def refusal(name, current, folder=FOLDER):
    """Why this version may not follow the recorded one, if it may not."""
    found = breaks(recorded(name, folder), current)
    if not found:
        return None
    shown = "".join(f"  {each}\n" for each in found[:_MOST_SHOWN])
    return (
        f"This breaks what users rely on ({name}.json, in {len(found)} places):\n{shown}"
        "Keep the old name, type or default working, and add the new one beside it. Only if it "
        "was never released, or a tested migration rewrites what was stored, record the break "
        f"with `{COMMAND} --force`."
    )


def complaint(name, current, folder=FOLDER):
    if current == recorded(name, folder):
        return None
    return refusal(name, current, folder) or f"Nothing breaks, but {name}.json is old: {COMMAND}"


def write(snapshots, folder=FOLDER, *, force=False):
    refusals = [refusal(name, current, folder) for name, current in snapshots.items()]
    if any(refusals) and not force:
        sys.exit("\n\n".join(filter(None, refusals)))
    for name, current in snapshots.items():
        text = _spelled(dict(sorted(current.items())))
        (folder / f"{name}.json").write_text(text + "\n", "utf-8", newline="\n")


def _spelled(value, indent=""):
    """Each mapping on one line where it fits, so that a diff shows whole fields."""
    line = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict) or (indent and len(line) <= _LINE_LENGTH):
        return line
    inner = indent + " "
    lines = [f"{inner}{json.dumps(key)}: {_spelled(each, inner)}" for key, each in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--force", action="store_true", help="record breaks too")
    write({name: take() for name, take in SURFACES.items()}, force=parser.parse_args().force)
