"""How decisions about variants are put into words, in the terminal and the web app alike."""

from calibrant.domain.graduation import Graduation, LiveRecord, PresetChange, SuiteEvidence
from calibrant.domain.leaderboard import PositionBias
from calibrant.domain.phrases import counted
from calibrant.domain.prefilter import Savings
from calibrant.features.reports.formats import wording


def position_bias(bias: PositionBias) -> str:
    low, high = bias.interval
    return (
        f"{'Position bias' if bias.is_detected else 'No clear position bias'}: between equals, the "
        f"first answer wins {bias.first_win_rate:.0%} ({low:.0%} to {high:.0%})."
    )


def savings(saved: Savings) -> str:
    total = counted(saved.generations_made + saved.generations_saved, "generation")
    money = f", worth about {wording.cost(saved.saved_usd)}" if saved.saved_usd else ""
    spared = f"{saved.generations_saved:,} of {total} ({saved.share:.0%})"
    return f"The prefilter has saved {spared}{money}."


def verdict(graduation: Graduation) -> str:
    release, incumbent = graduation.release, graduation.incumbent
    if graduation.applied:
        return f"{release} has graduated: it is live in place of {incumbent}."
    return f"{release} {'can' if graduation.eligible else 'cannot'} take the place of {incumbent}."


def suite_evidence(evidence: SuiteEvidence) -> str:
    if (gap := evidence.comparison) is None:
        return f"Its run on {evidence.suite} does not compare with the incumbent's."
    count = evidence.corrected_for
    return (
        f"On {evidence.suite} v{evidence.suite_version}, the difference is {wording.gap(gap)} over "
        f"{counted(gap.pair_count, 'paired test')}, {wording.p_value(gap.p_value)}"
        f"{f', corrected for {count} candidates' if count > 1 else ''}."
    )


def live_record(live: LiveRecord) -> str:
    return f"In live picks against {live.rival}, it won {live.wins:,} and lost {live.losses:,}."


def grounds(change: PresetChange) -> list[str]:
    """Why it was made, and what else it changed."""
    evidence, routing = change.evidence, change.routing
    sentences = [
        evidence and suite_evidence(evidence),
        evidence and evidence.calibration == "uncalibrated" and "The suite was not calibrated.",
        change.live and live_record(change.live),
        change.undoes and f"It undoes {change.undoes}.",
        change.incumbent_after != change.incumbent_before
        and f"The incumbent became {change.incumbent_after}.",
        routing and f"The active release went from {routing.before} to {routing.after}.",
    ]
    return [sentence for sentence in sentences if isinstance(sentence, str)]
