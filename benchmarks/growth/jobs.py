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

JOBS = {
    # One record, one page of a list, one more item.
    "constant": Cost(FLAT, FLAT, FLAT, FLAT, FLAT),
    # The same, but the database counts ratings or picks for it.
    "tally": Cost(FLAT, FLAT, LINEAR, FLAT, FLAT),
    # The database removes all that a record holds.
    "deletion": Cost(LINEAR, FLAT, LINEAR, FLAT, FLAT),
    # A line for each record, but no query for each.
    "listing": Cost(LINEAR, FLAT, LINEAR, LINEAR, None),
    # Goes through all the data, and holds little of it.
    "stream": Cost(LINEAR, LINEAR, LINEAR, LINEAR, FLAT),
    # Reads all the data, and says what it found in as many words.
    "digest": Cost(LINEAR, LINEAR, LINEAR, FLAT, None),
    # Reads or writes all the data.
    "in step": Cost(LINEAR, LINEAR, LINEAR, LINEAR, None),
}
KEPT, KNOWN, FAILED = "kept", "KNOWN EXCESS", "TOO MUCH"


def judged(job, held_to, usual, large):
    """A verdict, and the measures behind it. Only a known excess is `held_to` another job."""
    too_much = excesses(JOBS[job], usual, large)
    if not too_much:
        return KEPT, []
    worse = excesses(JOBS[held_to or job], usual, large)
    return (FAILED, worse) if worse else (KNOWN, too_much)


def excesses(bounds, usual, large):
    """The measures that grew past their bounds."""
    return [
        name
        for name, bound, before, after, negligible in zip(
            Cost._fields, bounds, usual, large, _NEGLIGIBLE, strict=True
        )
        if bound and after > max(before * bound, before + negligible)
    ]
