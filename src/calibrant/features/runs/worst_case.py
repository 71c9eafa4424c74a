"""The most that finishing stored runs should cost: what their escrow freezes."""

from collections.abc import Sequence

from calibrant.domain.case import Case
from calibrant.domain.result import Result
from calibrant.features.runs.estimate import estimate
from calibrant.features.runs.job import Job
from calibrant.features.runs.launch import Draft
from calibrant.store.runs import Runs, StoredRun
from calibrant.store.spool import Spool


def worst_case_usd(runs: Runs, work: Sequence[tuple[Job, StoredRun]]) -> float | None:
    """None if a price is unknown."""
    if any(job.unpriced_models() for job, _ in work):
        return None
    drafts = [
        _what_is_missing(runs, job, stored)
        for job, stored in work
        if any(pool.in_use or pool.embedders for pool in job.pools)
    ]
    return estimate(drafts, concurrency=1).max_cost_usd if drafts else 0.0


def _what_is_missing(runs: Runs, job: Job, stored: StoredRun) -> Draft:
    tests = Spool(Case)
    results: list[Result] = []
    for slot in runs.missing(stored, range(stored.run.test_count), stored.attempt + 1):
        tests.add(slot.case)
        if job.harness.system is None:
            results.append(slot.result)
    return Draft(job, tests, repeats=1, results=list(enumerate(results)))
