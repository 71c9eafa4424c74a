"""Whether a judge has earned the place of default, and if none has, what to do about it."""

from collections.abc import Sequence
from math import floor

from calibrant.domain.calibration import (
    FEWEST_TO_CONFIRM,
    FEWEST_TO_NOMINATE,
    RHO_TO_NOMINATE,
    InterRater,
    JudgeAgreement,
    NominationCause,
    NominationVerdict,
)
from calibrant.domain.score import reaches

_CORRECTED_STEP = (
    "Quote the corrected score: it removes the judge's bias, and holds however weak the judge is."
)


def nomination_verdict(
    judges: Sequence[JudgeAgreement], people: InterRater, *, rated_count: int, random_count: int
) -> NominationVerdict:
    """`judges` are best first."""
    measured = [judge for judge in judges if judge.n >= FEWEST_TO_NOMINATE]
    best = next((judge for judge in measured if judge.rho is not None), None)
    if best and _clears(best.rho):
        return _nominated(best, people)

    def none(cause: NominationCause, reason: str, *steps: str) -> NominationVerdict:
        return NominationVerdict(
            status="none",
            judge=None,
            cause=cause,
            reason=reason,
            people=_how_people_agree(people),
            next_steps=list(steps),
        )

    if not rated_count:
        step = f"Rate at least {FEWEST_TO_NOMINATE} answers, and better {FEWEST_TO_CONFIRM}."
        return none("no-ratings", "Nobody has rated an answer under this rubric yet.", step)
    most = max((judge.n for judge in judges), default=0)
    if not most:
        step = "Have a judge score the answers that people rated."
        return none("no-judge", "No judge has scored a rated answer.", step)
    if not measured:
        reason = f"A nomination takes {FEWEST_TO_NOMINATE} rated answers, and no judge has "
        step = f"Rate {FEWEST_TO_NOMINATE - most} more."
        return none("too-few", f"{reason}more than {most}.", step)
    if best is None:
        who = "Each judge" if all(judge.is_constant for judge in measured) else "People"
        return none(
            "no-spread",
            f"{who} gave every rated answer the same score, so there is no order to agree on.",
            "Rate answers of mixed quality, such as those of a weaker system.",
            *(["Try another judge, or a rubric that says what loses points."] * (who != "People")),
        )
    reason = f"No judge reaches rho {RHO_TO_NOMINATE}. The best is {_standing(best)}"
    return none("below-bar", reason, *_steps_below_the_bar(best, judges, people, random_count))


def _clears(rho: float | None) -> bool:
    return rho is not None and reaches(rho, RHO_TO_NOMINATE)


def _nominated(best: JudgeAgreement, people: InterRater) -> NominationVerdict:
    steps = []
    if provisional := best.n < FEWEST_TO_CONFIRM:
        steps.append(f"Rate {FEWEST_TO_CONFIRM - best.n} more to confirm it.")
    if best.random_rho.value is not None and not _clears(best.random_rho.value):
        steps.append("It misses the bar on the random share alone. Rate more before relying on it.")
    if best.bias and best.bias_interval and not best.bias_interval[0] <= 0 <= best.bias_interval[1]:
        side = "above" if best.bias > 0 else "below"
        steps.append(
            f"It orders answers as people do, but scores {abs(best.bias):.2f} {side} them. "
            "Quote the corrected score."
        )
    return NominationVerdict(
        status="provisional" if provisional else "nominated",
        judge=best.judge,
        reason=f"The bar of rho {RHO_TO_NOMINATE} is met by {_standing(best)}",
        people=_how_people_agree(people),
        next_steps=steps,
    )


def _steps_below_the_bar(
    best: JudgeAgreement, judges: Sequence[JudgeAgreement], people: InterRater, random_count: int
) -> list[str]:
    steps = [
        _CORRECTED_STEP
        if random_count
        else "Rate a random sample, for a corrected score that holds however weak the judge is."
    ]
    for judge in judges:
        if _clears(judge.rho):
            steps.append(
                f"{judge.judge} is above the bar, but on only {judge.n} rated answers. "
                "Have it score the others."
            )
    if best.interval and best.interval[1] >= RHO_TO_NOMINATE:
        steps.append("Rate more: the best judge's interval still reaches the bar.")
    if people.rho is None:
        steps.append("Have a second person rate some of the same answers, to see what is in reach.")
    elif not _clears(people.rho):
        steps.append("Settle the raters' own disagreements, and write the rulings into the rubric.")
    steps.append("Improve the rubric from the worst disagreements, or try another judge or a jury.")
    return steps


def _standing(judge: JudgeAgreement) -> str:
    assert judge.rho is not None
    text = f"{judge.judge}, with {_shown(judge.rho)} on {judge.n:,} rated answers"
    random = judge.random_rho
    if random.value is not None and random.n < judge.n:
        text += f" ({_shown(random.value)} on the {random.n:,} chosen at random)"
    return f"{text}."


def _shown(rho: float) -> str:
    """Never rounded up to a bar that it misses."""
    if not _clears(rho) and _clears(round(rho, 2)):
        return f"{floor(rho * 1000) / 1000:.3f}"
    return f"{rho:.2f}"


def _how_people_agree(people: InterRater) -> str:
    if not people.n:
        return "No answer has two ratings, so it is not known how well people agree."
    if people.rho is None or people.alpha is None:
        return "The answers with two ratings are too few or too alike to show how people agree."
    text = (
        f"On {people.n:,} answers, one person agrees with the others at rho {_shown(people.rho)} "
        f"(Krippendorff's alpha {people.alpha:.2f})."
    )
    return text if _clears(people.rho) else f"{text} That is below the bar for a judge."
