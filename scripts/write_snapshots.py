"""Records what is public, in tests/stability/snapshots: python -m scripts.write_snapshots.

It refuses to record a break of what they hold now. See docs/stability.md.
"""

import argparse
import json
import sys
from pathlib import Path

from scripts.snapshots.breaks import breaks
from scripts.snapshots.cached import cache_left, paid_again
from scripts.snapshots.surfaces import SURFACES

FOLDER = Path(__file__).parents[1] / "tests" / "stability" / "snapshots"
COMMAND = "python -m scripts.write_snapshots"
_LINE_LENGTH = 160
_MOST_SHOWN = 30
_CACHES = "caches"
_REMEDY = "Keep the old name, type or default working, and add the new one beside it."
_REMEDIES = {
    "workflow_steps": (
        "A job that is under way during an upgrade is replayed step by step, and would fail. Keep "
        "the old workflow as it was, give the changed one a new name, and add that to `SITUATIONS` "
        "in scripts/snapshots/replays.py."
    ),
    "stored_values": "Users have stored data under the old value, so keep finding it by that.",
}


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
        f"{_REMEDIES.get(name, _REMEDY)} Only if it "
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
        _save(name, dict(sorted(current.items())), folder)


def cache_refusal(folder=FOLDER):
    """Why users would pay twice after upgrading to this version, if they would."""
    lost = {kind for kept in recorded(_CACHES, folder).values() for kind in paid_again(kept)}
    if not lost:
        return None
    return (
        f"After upgrading, users would pay again for what they have cached ({_CACHES}.json): "
        f"{', '.join(sorted(lost))}.\nThe request, its key or the form of the entry has changed. "
        "Undo that, or look under the old key and read the old form too. Only if the reply should "
        f"differ, as under a better rubric, run `{COMMAND} --force`, and say in the release's "
        "notes what will be paid for again."
    )


def cache_complaint(folder=FOLDER):
    if said := cache_refusal(folder):
        return said
    is_kept = cache_left() in recorded(_CACHES, folder).values()
    return None if is_kept else f"Nothing breaks, but {_CACHES}.json is old: {COMMAND}"


def write_caches(folder=FOLDER, *, force=False):
    """Adds this version's. With `force`, the earlier ones answer only for what is still found."""
    if not force and (said := cache_refusal(folder)):
        sys.exit(said)
    kept = recorded(_CACHES, folder)
    for each in kept.values() if force else ():
        each["paid for"] = " ".join(sorted(set(each["paid for"].split()) - set(paid_again(each))))
    if (current := cache_left()) not in kept.values():
        kept[f"cache {len(kept) + 1}"] = current
    _save(_CACHES, kept, folder)


def _save(name, snapshot, folder):
    (folder / f"{name}.json").write_text(_spelled(snapshot) + "\n", "utf-8", newline="\n")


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
    force = parser.parse_args().force
    write({name: take() for name, take in SURFACES.items()}, force=force)
    write_caches(force=force)
