"""What to know before quoting a comparison."""

from collections.abc import Iterator, Sequence
from math import fsum

from calibrant.domain.findings import Difference, Disclosure, Side
from calibrant.domain.phrases import counted
from calibrant.domain.run import Run
from calibrant.features.reports.pairing import Pairing
from calibrant.features.reports.score_sheet import ScoreSheet

_FEW = 30
"""Below this many independent tests, a comparison is called small."""


def run_name(run: Run) -> str:
    return f"{run.system} ({run.id})"


def disclose(pairing: Pairing, conclusions: Sequence[str]) -> Disclosure:
    a, b = pairing.a, pairing.b
    judges = {
        name
        for info in a.run.scorers
        for name in a.judges[info.key] | b.judges[info.key] or [info.judge]
        if name
    }
    return Disclosure(
        a=_side(a, pairing.scores_a),
        b=_side(b, pairing.scores_b),
        judges=sorted(judges),
        scorer_versions={info.key: info.version for info in a.run.scorers},
        one_sided_scorers=sorted(pairing.one_sided),
        notes=[
            *_notes_on_run(a),
            *_notes_on_run(b),
            *_notes_on_tests(pairing),
            *_notes_on_grading(pairing),
            *conclusions,
        ],
    )


def sample_size_notes(
    overall: Difference, effective_count: float, *, has_no_gap: bool
) -> Iterator[str]:
    if overall.interval is None:
        yield "No test was scored in both runs, so nothing can be concluded."
        return
    low, high = overall.interval
    sample = counted(overall.pair_count, "paired test")
    if round(effective_count) < overall.pair_count:
        sample += f", worth as few as {effective_count:,.0f} because they share groups"
    size = " That is few: treat it as a first look." if round(effective_count) < _FEW else ""
    yield (
        f"This rests on {sample}, which can measure a difference to within about "
        f"{(high - low) / 2:.3f}.{size}"
    )
    if has_no_gap:
        yield (
            "The runs score the same on average, so there is no gap for more tests to decide; "
            "more tests would only narrow the interval."
        )


def stopping_note(*, is_sample: bool) -> str:
    if is_sample:
        return (
            "This is a random sample that could stop at any time. The verdict and the intervals "
            "allow for that, but a difference that stopped a run tends to overstate the gap, and a "
            "loss on one tag may not have shown yet."
        )
    return (
        "These runs could have stopped early, which was a second chance of a verdict. The p-value "
        "is doubled for that, and the interval is a little wider than a plain run's."
    )


def _side(sheet: ScoreSheet, paired_scores: Sequence[float]) -> Side:
    return Side(
        run_id=sheet.run.id,
        system=sheet.run.system,
        score=fsum(paired_scores) / len(paired_scores) if paired_scores else None,
        unpaired_count=len(sheet.positions) - len(paired_scores),
        error_count=sheet.statuses["error"],
        unscored_count=sheet.statuses["unscored"],
        refusal_count=sheet.refusal_count,
    )


def _notes_on_run(sheet: ScoreSheet) -> Iterator[str]:
    name, statuses = run_name(sheet.run), sheet.statuses
    if sheet.run.status == "decided":
        spared = counted(statuses["pending"], "result")
        yield f"{name} stopped at a verdict, with {spared} not needed."
    elif statuses["pending"] or sheet.run.status != "completed":
        yield (
            f"{name} is unfinished ({sheet.run.status}), with "
            f"{counted(statuses['pending'], 'result')} pending."
        )
    if sheet.strict:
        if sheet.zeroed_count:
            yield (
                f"For {name}, 0 is counted for {counted(sheet.zeroed_count, 'result')} "
                "in error, with a failed score or still pending."
            )
    elif statuses["error"] or statuses["unscored"]:
        yield (
            f"Left out for {name}: {counted(statuses['error'], 'error')} and "
            f"{counted(statuses['unscored'], 'unscored result')}. If those were the hard "
            "questions, the comparison flatters it."
        )


def _notes_on_tests(pairing: Pairing) -> Iterator[str]:
    for sheet in (pairing.a, pairing.b):
        if alone := len(sheet.positions) - pairing.common_count - pairing.changed_questions:
            yield f"Left out: {counted(alone, 'test')} that only {run_name(sheet.run)} has."
    if changed := pairing.changed_questions:
        yield f"Left out: {counted(changed, 'test')} whose question changed between the runs."
    if changed := pairing.changed_references:
        yield (
            f"Kept: {counted(changed, 'test')} whose references changed between the runs, "
            "which can move a score though the answer is the same."
        )


def _notes_on_grading(pairing: Pairing) -> Iterator[str]:
    for key, count in sorted(pairing.one_sided.items()):
        yield f"{key} scored only one side of {counted(count, 'test')}, and is left out there."
    for key, judges in pairing.a.judges.items():
        if len(judges) > 1:
            yield (
                f"{key} was judged by {', '.join(sorted(judges))} within one run. "
                "Part of the difference may be the judges'."
            )
