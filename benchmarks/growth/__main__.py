import sys
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from benchmarks.growth import building
from benchmarks.growth.entries import ENTRIES, KNOWN_EXCESSES, is_page, unaccounted_for
from benchmarks.growth.jobs import FAILED, FLAT, JOBS, KEPT, KNOWN, Cost, excesses, judged
from benchmarks.growth.measuring import Project, RefusedError
from tests.support.team import team_server

SCALES = (1, 10)
READINGS = 3
"""At most: a time is taken again only if it is past its bound, and the least counts."""


@contextmanager
def both_projects():
    with TemporaryDirectory() as root, pytest.MonkeyPatch.context() as monkeypatch:
        folder = Path(root, "project")
        folder.mkdir()
        with team_server(folder) as team:
            building.equip(team, monkeypatch)
            yield [Project(team, partial(building.build, scale=n)) for n in SCALES]


def costs_of(line, bounds, projects):
    # A server reads some runs once and keeps what it found. A page that should be flat is measured
    # after that, and all else as a new process does it.
    is_warm = is_page(line) and bounds.cpu_ms == FLAT

    def measured(**options):
        return [each.cost_of(line, is_warm=is_warm, **options) for each in projects]

    for project in projects if is_warm else projects[:1]:
        project.cost_of(line, is_warm=is_warm)  # Imports and templates are start-up.
    costs = measured()
    for _ in range(READINGS - 1):
        if "cpu_ms" in excesses(bounds, *costs):
            costs = list(map(min, costs, measured()))
    if bounds.memory_kb:  # Tracing it takes time, so it has a turn of its own.
        traced = zip(costs, measured(with_memory=True), strict=True)
        return [cost._replace(memory_kb=other.memory_kb) for cost, other in traced]
    return [cost._replace(memory_kb=None) for cost in costs]


def verdict_on(job, line, projects):
    known = next((each for each in KNOWN_EXCESSES if line in each.lines), None)
    try:
        usual, large = costs_of(line, JOBS[job], projects)
    except RefusedError as refusal:
        print(f"FAILED {line}\n  {refusal}", flush=True)
        return FAILED
    cells = ("" if a is None else f"{a:.0f} > {b:.0f}" for a, b in zip(usual, large, strict=True))
    verdict, measures = judged(job, known and known.held_to, usual, large)
    remark = "" if verdict == KEPT else f"  {verdict}: {', '.join(measures)}"
    print(_row(job, cells, line + remark), flush=True)
    if verdict == KNOWN:
        print(f"  {known.cause}", flush=True)
    return verdict


def _row(job, cells, rest):
    return f"{job:9}{''.join(f'{cell:>17}' for cell in cells)}  {rest}"


def main(words):
    if missing := unaccounted_for():
        return f"Give these an entry in benchmarks/growth/entries.py: {', '.join(missing)}"
    chosen = [(job, line) for job, line in ENTRIES if not words or any(w in line for w in words)]
    if not chosen:
        return f"No entry holds {' or '.join(words)}."
    with both_projects() as projects:
        print(_row("job", Cost._fields, "entry"))
        counts = Counter(verdict_on(job, line, projects) for job, line in chosen)
    print(
        f"{counts[KEPT]} of {len(chosen)} grew no faster than their job. "
        f"Known excesses: {counts[KNOWN]}. Failed: {counts[FAILED]}."
    )
    return counts[FAILED] > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
