"""Score against cost."""

from collections.abc import Sequence

from calibrant.features.autorag.records import CostMeasure, TrialSummary


def cost_measure(trials: Sequence[TrialSummary]) -> CostMeasure:
    """The first that the system reports. Context is what a `rag` system pays its model for."""
    if not trials or any(each.context_chars is not None for each in trials):
        return "contextChars"
    return "costUSD" if any(each.cost_usd for each in trials) else "latencyMs"


def cost_of(trial: TrialSummary, measure: CostMeasure) -> float:
    costs = {
        "contextChars": trial.context_chars,
        "costUSD": trial.cost_usd,
        "latencyMs": trial.latency_ms,
    }
    return costs[measure] or 0.0


def frontier(trials: Sequence[TrialSummary]) -> list[int]:
    """The numbers of the completed trials that nothing as cheap beats, cheapest first."""
    measure = cost_measure(trials)
    completed = [each for each in trials if each.status == "completed" and each.score]
    numbers, best = [], 0.0
    for each in sorted(completed, key=lambda e: (cost_of(e, measure), -(e.score or 0))):
        if (score := each.score or 0) > best:
            numbers.append(each.number)
            best = score
    return numbers
