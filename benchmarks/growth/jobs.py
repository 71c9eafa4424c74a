"""How much more each kind of job may cost on ten times the data."""

from typing import NamedTuple


class Cost(NamedTuple):
    cpu_ms: float
    statements: float
    steps: float
    output_kb: float
    memory_kb: float | None


FLAT = 2
LINEAR = 15
"""Room for sorting, and for caches that the larger one no longer fits."""
_NEGLIGIBLE = Cost(cpu_ms=10, statements=3, steps=20_000, output_kb=8, memory_kb=1000)

CONSTANT = Cost(FLAT, FLAT, FLAT, FLAT, FLAT)
"""One record, one page of a list, one more item."""
TALLY = Cost(FLAT, FLAT, LINEAR, FLAT, FLAT)
"""The same, but the database counts, sorts or deletes rows for it."""
LISTING = Cost(LINEAR, FLAT, LINEAR, LINEAR, None)
"""A line for each of a team's suites, releases or keys, but no query for each."""
STREAM = Cost(LINEAR, LINEAR, LINEAR, LINEAR, FLAT)
"""Goes through all the data, and holds little of it."""
DIGEST = Cost(LINEAR, LINEAR, LINEAR, FLAT, None)
"""Reads all the data, and says what it found in as many words."""
IN_STEP = Cost(LINEAR, LINEAR, LINEAR, LINEAR, None)
"""Reads or writes all the data."""

JOBS = {
    "constant": CONSTANT,
    "tally": TALLY,
    "listing": LISTING,
    "stream": STREAM,
    "digest": DIGEST,
    "in step": IN_STEP,
}


def excesses(bounds, usual, large):
    """The measures that grew past their bounds."""
    return [
        name
        for name, bound, before, after, negligible in zip(
            Cost._fields, bounds, usual, large, _NEGLIGIBLE, strict=True
        )
        if bound and after > max(before * bound, before + negligible)
    ]
