import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from benchmarks.growth import building
from benchmarks.growth.entries import ENTRIES, unaccounted_for
from benchmarks.growth.jobs import JOBS, Cost, excesses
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
    projects[0].cost_of(line)  # Imports and templates are start-up.
    if line.startswith(("GET", "POST")) and bounds.memory_kb:
        projects[1].cost_of(line)  # So is what a server reads once and keeps.
    costs = [project.cost_of(line) for project in projects]
    for _ in range(READINGS - 1):
        if "cpu_ms" in excesses(bounds._replace(memory_kb=None), *costs):
            costs = [
                min(cost, each.cost_of(line)) for cost, each in zip(costs, projects, strict=True)
            ]
    # Tracing memory takes time, so it has a turn of its own.
    peaks = [
        bounds.memory_kb and each.cost_of(line, with_memory=True).memory_kb for each in projects
    ]
    return [cost._replace(memory_kb=peak) for cost, peak in zip(costs, peaks, strict=True)]


def is_within_bounds(job, line, projects):
    try:
        usual, large = costs_of(line, JOBS[job], projects)
    except RefusedError as refusal:
        print(f"FAILED {line}\n  {refusal}", flush=True)
        return False
    cells = ("" if a is None else f"{a:.0f} > {b:.0f}" for a, b in zip(usual, large, strict=True))
    too_much = excesses(JOBS[job], usual, large)
    verdict = f"  TOO MUCH: {', '.join(too_much)}" if too_much else ""
    print(_row(job, cells, line + verdict), flush=True)
    return not too_much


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
        kept = [is_within_bounds(job, line, projects) for job, line in chosen]
    print(f"{sum(kept)} of {len(kept)} grew no faster than their job.")
    return not all(kept)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
