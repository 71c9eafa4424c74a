"""The one report of a gain, on tests that took no part in finding it."""

from collections.abc import Sequence
from statistics import fmean

from calibrant.domain.case import Case
from calibrant.domain.release import Setup
from calibrant.domain.tuning import HeldOut, Verdict
from calibrant.features.tuning.splitting import cluster_count, never_held_out
from calibrant.features.tuning.subject import cases_of
from calibrant.features.tuning.trials import Trial, Trials
from calibrant.stats.clusters import ALPHA
from calibrant.stats.paired import Gaps

_BASELINE, _TUNED = "held-out baseline", "held-out"
_PROMISING = 0.2
"""The p-value, test by test, below which a rise is worth more tests. It claims nothing."""
_OPENINGS = {
    "gain": "A real gain",
    "unproven": "Promising, but no real gain is proven yet",
    "no-real-gain": "No real gain",
    "worse": "No real gain, but a loss",
}


def report_held_out(trials: Trials, tuned: Setup, tests: Sequence[Case]) -> HeldOut:
    """Call it when the choice is final. Asked again for the same setup, it costs nothing.

    Each further setup that one task reports on is held to half the error rate of the one before.
    However many there are, the chance of claiming a gain that is not there stays within 5%.
    """
    baseline = trials.run(trials.subject.baseline, tests, key=_BASELINE)
    if tuned.digest == baseline.setup.digest or not tests:
        return _unchanged(baseline)
    after = trials.run(tuned, tests, key=_TUNED)
    earlier_looks = trials.setups_tried(_TUNED).index(tuned.digest)
    report = compare_held_out(baseline, after, ALPHA / 2**earlier_looks)
    return report.model_copy(update={"summary": report.summary + _left_out(trials, tests)})


def _left_out(trials: Trials, tests: Sequence[Case]) -> str:
    outsize = never_held_out(cases_of(trials.task.caller.workspace, trials.subject))
    # A split by question holds out some tests of every large group.
    if {case.group for case in outsize} <= {case.group for case in tests}:
        return ""
    return f" This does not cover {len(outsize):,} tests in groups too large to hold out."


def compare_held_out(baseline: Trial, tuned: Trial, alpha: float = ALPHA) -> HeldOut:
    pairs, gaps = tuned.pairs_with(baseline), tuned.gain_over(baseline)
    if gaps is None:
        return _unchanged(Trial(baseline.setup, baseline.scorers, []))
    after, before = fmean(pair.ours for pair in pairs), fmean(pair.theirs for pair in pairs)
    low, high = gaps.interval(alpha)
    groups = cluster_count(pair.case for pair in pairs)
    in_groups = f" in {groups:,} groups" if groups < len(pairs) else ""
    figures = (
        f"on {len(pairs):,} held-out tests{in_groups} the score went from {before:.3f} to "
        f"{after:.3f} ({gaps.mean:+.3f}, between {low:+.3f} and {high:+.3f})."
    )
    verdict: Verdict = "gain" if low > 0 else "worse" if high < 0 else "no-real-gain"
    one_by_one = Gaps([pair.gain for pair in pairs], [None] * len(pairs))
    if verdict == "no-real-gain" and gaps.mean > 0 and one_by_one.p_value < _PROMISING:
        verdict = "unproven"
    summary = f"{_OPENINGS[verdict]}: {figures}"
    if verdict == "unproven":
        new_groups = ", in new groups," if in_groups else ""
        summary += f" About {gaps.more_needed(alpha):,} more held-out tests{new_groups} would tell."
    summary += _counted_as_zero(baseline.error_count + tuned.error_count)
    return HeldOut(
        baseline=before,
        tuned=after,
        gain=gaps.mean,
        interval=(low, high),
        p_value=gaps.p_value,
        test_count=len(pairs),
        verdict=verdict,
        summary=summary,
    )


def _counted_as_zero(errors: int) -> str:
    said = f" Results with an error or a failed score count as 0: there were {errors:,}."
    return said if errors else ""


def _unchanged(baseline: Trial) -> HeldOut:
    score, count = baseline.score, len(baseline.scores)
    summary = "No real gain: no held-out test could be scored."
    if score is not None:
        summary = (
            f"No real gain: the system is unchanged. It scores {score:.3f} on {count:,} held-out "
            f"tests.{_counted_as_zero(baseline.error_count)}"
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
