"""Whether a run may ship. Every gate in the product is this one.

So that crashing on hard questions cannot help, the candidate gets 0 for an error, for a result
still pending, and for the whole of a result on which any scorer failed.
"""

from collections.abc import Iterator

from calibrant.domain.case import has_critical_tag
from calibrant.domain.findings import Comparison, Difference, Gate, GateVerdict
from calibrant.domain.phrases import counted
from calibrant.domain.run import Evidence
from calibrant.domain.score import reaches
from calibrant.errors import InputError
from calibrant.features.reports.comparison import NotComparableError, compare_sheets
from calibrant.features.reports.formats.wording import p_value
from calibrant.features.reports.rows import shorten
from calibrant.features.reports.score_sheet import ScoreSheet

_IDS_NAMED = 10


def check_gate(
    gate: Gate,
    candidate: Evidence,
    baseline: Evidence | None,
    *,
    among: int = 1,
    is_same_pipeline: bool = False,
) -> GateVerdict:
    """A baseline that cannot be compared fails the gate, with the reason.

    `among` is the number of candidates that this one was picked from. With `is_same_pipeline`, it
    must report its contexts if the baseline did.
    """
    if gate.margin is not None and baseline is None:
        raise InputError(
            "A margin is a loss allowed against a baseline. Give a baseline too.", field="margin"
        )
    sheet = ScoreSheet(candidate, strict=True)
    reasons = [*_nothing_scored(sheet), *_below_floor(sheet, gate), *_critical_failures(sheet)]
    comparison = None
    if baseline is not None:
        before = ScoreSheet(baseline)
        try:
            comparison = compare_sheets(sheet, before, among=among)
        except NotComparableError as refusal:
            reasons.append(refusal.message)
        else:
            reasons += _losses(comparison, gate, _zeros(sheet))
            if is_same_pipeline and before.reports_contexts and not sheet.reports_contexts:
                reasons += _left_unchecked(comparison)
    reasons += _left_open(sheet, gate, comparison, baseline)
    return GateVerdict(
        run_id=sheet.run.id,
        system=sheet.run.system,
        passed=not reasons,
        score=sheet.score,
        reasons=reasons,
        comparison=comparison,
    )


def _left_open(
    sheet: ScoreSheet, gate: Gate, comparison: Comparison | None, baseline: Evidence | None
) -> Iterator[str]:
    """Part of a suite can show a gain or a loss. It can neither hold a floor nor excuse a doubt."""
    samples = [run for run in (sheet.run, baseline and baseline.run) if run and run.is_sample]
    is_settled = comparison is not None and comparison.verdict != "inconclusive"
    if (samples and not is_settled) or (sheet.run.is_sample and gate.fail_under is not None):
        yield (
            "The tests taken under --until-decided do not settle this gate. Take the rest with "
            f"`calibrant retry {' '.join(run.id for run in samples)}`."
        )


def _left_unchecked(comparison: Comparison) -> Iterator[str]:
    """Or a change that lost the contexts would switch off the scorers that read them, and pass."""
    if keys := comparison.disclosure.one_sided_scorers:
        yield (
            f"The baseline reported its contexts and this run reports none, so {', '.join(keys)} "
            "checked nothing. Report them again or, if that is meant, drop what reads them."
        )


def _nothing_scored(sheet: ScoreSheet) -> Iterator[str]:
    if not sheet.statuses["scored"]:
        yield f"Nothing was scored, out of {counted(sheet.statuses.total(), 'result')}."


def _below_floor(sheet: ScoreSheet, gate: Gate) -> Iterator[str]:
    score, floor = sheet.score, gate.fail_under
    if score is not None and floor is not None and not reaches(score, floor):
        digits = next(n for n in range(3, 12) if round(score, n) < floor)
        yield f"The score of {score:.{digits}f} is below the required {floor:g}.{_zeros(sheet)}"


def _critical_failures(sheet: ScoreSheet) -> Iterator[str]:
    failed = [
        test_id
        for test_id, position in sheet.positions.items()
        if position in sheet.not_passing and has_critical_tag(sheet.tags[position])
    ]
    if failed:
        named = shorten(", ".join(failed[:_IDS_NAMED]))
        rest = f" and {len(failed) - _IDS_NAMED:,} more" if len(failed) > _IDS_NAMED else ""
        yield f"{counted(len(failed), 'critical test')} did not pass: {named}{rest}."


def _losses(comparison: Comparison, gate: Gate, zeros: str) -> Iterator[str]:
    if comparison.interval is None:
        yield "No test was scored in both this run and the baseline, so a loss cannot be ruled out."
        return
    if comparison.verdict == "worse":
        yield f"The run is worse than the baseline {_by(comparison)}.{zeros}"
    for tag in comparison.by_tag:
        if tag.verdict == "worse":
            yield f"The tests tagged {tag.name!r} are worse than in the baseline {_by(tag)}."
    low = comparison.interval[0]
    if gate.margin is not None and not reaches(low, -gate.margin):
        yield (
            f"A loss greater than the margin of {gate.margin:g} is not ruled out: over "
            f"{counted(comparison.pair_count, 'paired test')}, the interval of the difference "
            f"reaches down to {low:+.3f}."
        )


def _by(loss: Difference) -> str:
    assert loss.difference is not None and loss.interval is not None
    low, high = loss.interval
    return (
        f"by {-loss.difference:.3f} (interval {low:+.3f} to {high:+.3f}, "
        f"{p_value(loss.p_value)}, {counted(loss.pair_count, 'paired test')})"
    )


def _zeros(sheet: ScoreSheet) -> str:
    if not sheet.zeroed_count:
        return ""
    return (
        f" That counts 0 for {sheet.zeroed_count:,} of "
        f"{counted(sheet.statuses.total(), 'result')}: errors, failed scores and pending work."
    )
