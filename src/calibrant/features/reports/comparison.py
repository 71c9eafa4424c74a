"""Whether one run is better than another, paired by test."""

from collections.abc import Iterator, Mapping

from calibrant.domain.findings import Comparison, Difference, PartDifference, Verdict
from calibrant.domain.phrases import counted
from calibrant.domain.run import Evidence, Run
from calibrant.errors import InputError
from calibrant.features.reports.changes import find_changes
from calibrant.features.reports.disclosure import (
    disclose,
    run_name,
    sample_size_notes,
    stopping_note,
)
from calibrant.features.reports.pairing import AnyGaps, Differences, Pairing
from calibrant.features.reports.score_sheet import ScoreSheet
from calibrant.stats.clusters import ALPHA
from calibrant.stats.multiple import Corrected, bonferroni, holm

CHANGES_LISTED = 50
STOPPING_ROUTES = 2
"""Under `--until-decided` a verdict can come early or at the end. Each way gets half the 5%."""


class NotComparableError(InputError):
    """The runs were graded differently, or have no test in common."""


def compare(a: Evidence, b: Evidence, *, limit: int = CHANGES_LISTED) -> Comparison:
    """A minus B. Lists at most `limit` regressions, and as many improvements."""
    return compare_sheets(ScoreSheet(a), ScoreSheet(b), limit=limit)


def are_graded_alike(a: ScoreSheet, b: ScoreSheet) -> bool:
    return not (any(_scorer_differences(a.run, b.run)) or _judge_differences(a, b))


def compare_sheets(
    a: ScoreSheet,
    b: ScoreSheet,
    *,
    limit: int = CHANGES_LISTED,
    among: int = 1,
    replicate_sd: float = 0,
) -> Comparison:
    """`among` is the number of comparisons that this one was picked from.

    `replicate_sd` is how far one answer's weighted score moves when it is judged again.
    """
    pairing = _pair(a, b)
    noise = replicate_sd**2 * (1 / a.run.repeats + 1 / b.run.repeats)
    gaps = pairing.overall.gaps(noise)
    corrected = correct(gaps.p_value if gaps else 1, a.run, b.run, among)
    overall = _difference(gaps, corrected)
    is_open = overall.verdict == "inconclusive"
    more_needed = gaps.more_needed(corrected.alpha) if gaps and is_open else None
    effective_count = gaps.effective_count if gaps else 0
    has_no_gap = is_open and more_needed is None and not pairing.is_sample
    notes = list(sample_size_notes(overall, effective_count, has_no_gap=has_no_gap))
    if _could_stop_early(a.run, b.run):
        notes.append(stopping_note(is_sample=pairing.is_sample))
    if among > 1:
        notes.append(
            f"Verdicts and intervals are corrected for the {among:,} pairs of runs "
            "that could have been compared."
        )
    return Comparison(
        **dict(overall),
        **find_changes(pairing, limit)._asdict(),
        corrected_for=among,
        anytime_valid=pairing.is_sample,
        more_tests_needed=more_needed,
        by_scorer=_parts(pairing.by_scorer),
        by_tag=_parts(dict(sorted(pairing.by_tag.items())), noise),
        disclosure=disclose(pairing, notes),
    )


def correct(p_value: float, a: Run, b: Run, among: int) -> Corrected:
    return bonferroni(p_value, among * (STOPPING_ROUTES if _could_stop_early(a, b) else 1))


def _could_stop_early(a: Run, b: Run) -> bool:
    were_rivals = a.order_seed is not None and a.order_seed == b.order_seed
    return were_rivals or a.is_sample or b.is_sample


def _pair(a: ScoreSheet, b: ScoreSheet) -> Pairing:
    differences = list(_scorer_differences(a.run, b.run)) or _judge_differences(a, b)
    if reason := _refusal(a.run, b.run, differences):
        raise NotComparableError(reason)
    pairing = Pairing(a, b)
    if not pairing.common_count:
        changed = pairing.changed_questions
        detail = f" The question differs under {counted(changed, 'shared id')}." if changed else ""
        raise NotComparableError(
            f"{run_name(a.run)} and {run_name(b.run)} have no test in common.{detail} "
            "Tests pair up by id and question: run both systems on the same suite."
        )
    return pairing


def _difference(gaps: "AnyGaps | None", corrected: Corrected) -> Difference:
    if gaps is None:
        return Difference(
            difference=None, interval=None, p_value=None, pair_count=0, verdict="inconclusive"
        )
    return Difference(
        difference=gaps.mean,
        interval=gaps.interval(corrected.alpha),
        p_value=corrected.p_value,
        pair_count=gaps.count,
        verdict=verdict_on(gaps, corrected),
    )


def verdict_on(gaps: AnyGaps, corrected: Corrected) -> Verdict:
    if corrected.p_value >= ALPHA:
        return "inconclusive"
    return "better" if gaps.mean > 0 else "worse"


def _parts(parts: Mapping[str, Differences], noise: float = 0) -> list[PartDifference]:
    tested = {name: gaps for name, part in parts.items() if (gaps := part.gaps(noise))}
    corrected = dict(zip(tested, holm([gaps.p_value for gaps in tested.values()]), strict=True))
    untested = Corrected(1, ALPHA)
    return [
        PartDifference(
            name=name, **dict(_difference(tested.get(name), corrected.get(name, untested)))
        )
        for name in parts
    ]


def _refusal(a: Run, b: Run, differences: list[str]) -> str | None:
    if not differences:
        return None
    return (
        f"{run_name(a)} and {run_name(b)} were graded differently, so their scores do not "
        f"compare: {'; '.join(differences)}. `calibrant rescore {b.id} --like {a.id}` grades "
        "one run's stored answers as the other was graded."
    )


def _scorer_differences(a: Run, b: Run) -> Iterator[str]:
    in_a, in_b = ({info.key: info for info in run.scorers} for run in (a, b))
    for key in in_a | in_b:
        if key not in in_a or key not in in_b:
            yield f"only {(a if key in in_a else b).id} has the scorer {key}"
            continue
        for field in ("type", "judge", "version", "weight"):
            ours, theirs = getattr(in_a[key], field), getattr(in_b[key], field)
            if ours != theirs:
                yield f"the {field} of {key} is {ours} in {a.id} and {theirs} in {b.id}"


def _judge_differences(a: ScoreSheet, b: ScoreSheet) -> list[str]:
    """By the names that the judges' servers reported: an alias can move to another model."""
    return [
        f"{key} was judged by {', '.join(sorted(ours))} in {a.run.id} "
        f"and by {', '.join(sorted(theirs))} in {b.run.id}"
        for key, ours in a.judges.items()
        if ours and (theirs := b.judges[key]) and ours != theirs
    ]
