"""Telling whether a patch breaks tests by more than noise does.

Some tests that passed fail on any second try. So those that a patch seems to break are put to
both systems afresh: if it is noise, each is as likely as the other to pass this time.
"""

from collections import Counter
from math import exp, lgamma, log

from calibrant.domain.case import Case
from calibrant.features.reports.formats.wording import some_of
from calibrant.features.tuning.trials import Trial, Trials
from calibrant.stats.clusters import ALPHA

MOST_RECHECKED = 12
_LEAST_BROKEN = 3
_MOST_CHURN = 0.1
_CHANCE = 0.13
"""Three out of three will do. Refusing a sound patch costs less than keeping a harmful one."""


def regression_of(trials: Trials, before: Trial, after: Trial) -> str | None:
    """In words, if there is one. Both trials are of the same tests."""
    if not (suspects := _suspects(before, after)):
        return None
    then, now = (trials.run(t.setup, suspects, key="again").passing for t in (before, after))
    confirmed = [case for case in suspects if case.id in then - now]
    if critical := [case.id for case in confirmed if case.is_critical]:
        return f"It breaks critical tests, also when they are asked again: {some_of(critical)}."
    if _chance_of_at_least(len(confirmed), len(then ^ now), 0.5) > _CHANCE:
        return None
    ids = some_of([case.id for case in confirmed])
    return f"It breaks tests that passed without it, also when they are asked again: {ids}."


def _suspects(before: Trial, after: Trial) -> list[Case]:
    """The broken tests, where they are critical, or are too many for a tag or overall."""
    passed, still = [row.case for row in before.rows if row.result.passed], after.passing
    broken = [case for case in passed if case.id not in still]
    suspects = [case for case in broken if case.is_critical]
    passed_by_tag = Counter(tag for case in passed for tag in case.tags)
    for tag, count in Counter(tag for case in broken for tag in case.tags).items():
        if count >= max(_LEAST_BROKEN, passed_by_tag[tag] / 2):
            suspects += [case for case in broken if tag in case.tags]
    chance = _chance_of_at_least(len(broken), len(passed), _churn(before, after))
    if len(broken) >= _LEAST_BROKEN and chance < ALPHA:
        suspects += broken
    return list({case.id: case for case in suspects}.values())[:MOST_RECHECKED]


def _churn(before: Trial, after: Trial) -> float:
    """The share of passing tests that any change may break, even at temperature 0.

    It is no more than the patched system misses of the other tests.
    """
    failed = {row.case.id for row in before.rows} - before.passing
    return min(_MOST_CHURN, (len(failed - after.passing) + 1) / (len(failed) + 2))


def _chance_of_at_least(hits: int, tries: int, rate: float) -> float:
    def chance_of(count: int) -> float:
        ways = lgamma(tries + 1) - lgamma(count + 1) - lgamma(tries - count + 1)
        return exp(ways + count * log(rate) + (tries - count) * log(1 - rate))

    return sum(map(chance_of, range(hits, tries + 1)))
