"""Whether a run's judge calls go by batch."""

from calibrant.errors import InputError
from calibrant.features.runs.job import Job
from calibrant.llm.batch.offers import has_batch_api, why_no_batch
from calibrant.scorers.judged.base import JudgedScorer
from calibrant.scorers.judged.jury import calls_of
from calibrant.store.runs import StoredRun

BATCH_FROM = 500
"""A background run with this many judge calls sends them by batch, unless told otherwise."""


def judged_scorers(job: Job) -> dict[str, JudgedScorer]:
    """One for each call that an answer takes: a jury's members stand here in its place."""
    return {
        place: scorer
        for weighted in job.harness.scorers
        for place, scorer in calls_of(weighted.info.key, weighted.scorer).items()
    }


def batchable_scorers(job: Job, *, is_asked_for: bool) -> dict[str, JudgedScorer]:
    """An address that is not known to have a batch API is tried only if the user asks."""
    return {
        key: scorer
        for key, scorer in judged_scorers(job).items()
        if has_batch_api(scorer.judge.spec)
        or (is_asked_for and why_no_batch(scorer.judge.spec) is None)
    }


def may_be_large_enough(stored: StoredRun) -> bool:
    """By an upper bound, which needs no job. The calls are counted once the answers are there."""
    results = stored.run.test_count * stored.run.repeats - stored.tally.done
    seats = max((len(model.jury or ()) for model in stored.plan.models.values()), default=0)
    calls = sum(bool(info.judge) for info in stored.run.scorers) * max(seats, 1)
    return results * calls >= BATCH_FROM


def require_batch_api(job: Job) -> None:
    for scorer in judged_scorers(job).values():
        if reason := why_no_batch(scorer.judge.spec):
            raise InputError(
                f"The judge {scorer.judge.spec.model} cannot be called by batch: {reason}. "
                "Change that, or leave out --batch.",
                field="batch",
            )
