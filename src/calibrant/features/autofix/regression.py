"""Telling whether a patch breaks tests by more than noise does.

Some tests that passed fail on any second try. So those that a patch seems to break are put to
both systems afresh: if it is noise, each is as likely as the other to pass this time.
"""

from collections import defaultdict
from math import comb

from calibrant.domain.case import CRITICAL_TAG, Case
from calibrant.features.autofix.patches import passing
from calibrant.features.reports.formats.wording import some_of
from calibrant.features.tuning.trials import Trial, Trials

MOST_RECHECKED = 12
_LEAST_BROKEN = 3
_TOLERATED_SHARE = 0.1
_TOLERATED_SHARE_OF_A_TAG = 0.5
_CHANCE = 1 / 8
"""Three out of three. Refusing a sound patch costs far less than keeping a harmful one."""


def regression_of(trials: Trials, before: Trial, after: Trial) -> str | None:
    """In words, if there is one. Both trials are of the same tests."""
    if not (suspects := _suspects(before, after)):
        return None
    then, now = (passing(trials.run(t.setup, suspects, key="again")) for t in (before, after))
    confirmed = [case for case in suspects if case.id in then - now]
    if critical := [case.id for case in confirmed if _is_critical(case)]:
        return f"It breaks critical tests, also when they are asked again: {some_of(critical)}."
    if _chance_of(len(confirmed), len(now - then)) > _CHANCE:
        return None
    ids = some_of([case.id for case in confirmed])
    return f"It breaks tests that passed without it, also when they are asked again: {ids}."


def _suspects(before: Trial, after: Trial) -> list[Case]:
    """The broken tests, where they are too many overall or for a tag, or are critical."""
    passed, still = [row.case for row in before.rows if row.result.passed], passing(after)
    by_tag = defaultdict(list)
    for case in passed:
        for tag in case.tags:
            by_tag[tag].append(case)
    suspects = [case for case in passed if _is_critical(case) and case.id not in still]
    parts = [(cases, _TOLERATED_SHARE_OF_A_TAG) for cases in by_tag.values()]
    for cases, tolerated in (*parts, (passed, _TOLERATED_SHARE)):
        broken = [case for case in cases if case.id not in still]
        if len(broken) >= max(_LEAST_BROKEN, tolerated * len(cases)):
            suspects += broken
    return list({case.id: case for case in suspects}.values())[:MOST_RECHECKED]


def _is_critical(case: Case) -> bool:
    return CRITICAL_TAG in map(str.casefold, case.tags)


def _chance_of(losses: int, wins: int) -> float:
    """Of at least so many losses from a fair coin."""
    tosses = losses + wins
    return sum(comb(tosses, count) for count in range(losses, tosses + 1)) * 0.5**tosses
