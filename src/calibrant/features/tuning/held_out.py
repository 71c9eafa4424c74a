"""The one report of a gain, on tests that took no part in finding it."""

from collections.abc import Sequence
from statistics import fmean

from calibrant.domain.case import Case
from calibrant.domain.release import Setup
from calibrant.domain.tuning import HeldOut
from calibrant.features.tuning.trials import Trial, Trials
from calibrant.stats.clusters import ALPHA

_BASELINE, _TUNED = "held-out baseline", "held-out"


def report_held_out(trials: Trials, tuned: Setup, tests: Sequence[Case]) -> HeldOut:
    """Call it when the choice is final. Asked again for the same setup, it costs nothing.

    Each further setup that one task reports on is held to half the error rate of the one before.
    However many there are, the chance of claiming a gain that is not there stays within 5%.
    """
    baseline = trials.run(trials.subject.baseline, tests, key=_BASELINE)
    if tuned.digest == baseline.setup.digest:
        return _unchanged(baseline)
    after = trials.run(tuned, tests, key=_TUNED)
    earlier_looks = trials.setups_tried(_TUNED).index(tuned.digest)
    return compare_held_out(baseline, after, ALPHA / 2**earlier_looks)


def compare_held_out(baseline: Trial, tuned: Trial, alpha: float = ALPHA) -> HeldOut:
    pairs, gaps = tuned.pairs_with(baseline), tuned.gain_over(baseline)
    if gaps is None:
        return _unchanged(Trial(baseline.setup, baseline.scorers, []))
    after, before = fmean(pair[1] for pair in pairs), fmean(pair[2] for pair in pairs)
    low, high = gaps.interval(alpha)
    groups = len({case.cluster or case.id for case, _, _ in pairs})
    in_groups = f" in {groups:,} groups" if groups < len(pairs) else ""
    figures = (
        f"on {len(pairs):,} held-out tests{in_groups} the score went from {before:.3f} to "
        f"{after:.3f} ({gaps.mean:+.3f}, between {low:+.3f} and {high:+.3f})."
    )
    summary = f"No real gain: {figures}"
    if low > 0 or high < 0:
        summary = f"{'A real gain' if low > 0 else 'No real gain, but a loss'}: {figures}"
    elif gaps.mean > 0 and (more := gaps.more_needed(alpha)):
        summary = (
            f"No real gain is proven: {figures} That may be chance; about {more:,} more held-out "
            "tests would tell."
        )
    if errors := baseline.error_count + tuned.error_count:
        summary += f" Results with an error or a failed score count as 0: there were {errors:,}."
    return HeldOut(
        baseline=before,
        tuned=after,
        gain=gaps.mean,
        interval=(low, high),
        p_value=gaps.p_value,
        test_count=len(pairs),
        verdict="gain" if low > 0 else "worse" if high < 0 else "no-real-gain",
        summary=summary,
    )


def _unchanged(baseline: Trial) -> HeldOut:
    score, count = baseline.score, len(baseline.scores)
    summary = "No real gain: no held-out test could be scored."
    if score is not None:
        summary = (
            f"No real gain: the system is unchanged. It scores {score:.3f} on {count:,} held-out "
            "tests."
        )
    return HeldOut(
        baseline=score,
        tuned=score,
        gain=None if score is None else 0.0,
        interval=None if score is None else (0.0, 0.0),
        p_value=None if score is None else 1.0,
        test_count=count,
        verdict="no-real-gain",
        summary=summary,
    )
