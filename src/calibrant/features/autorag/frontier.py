"""Score against cost."""

from collections.abc import Sequence

from calibrant.features.autorag.records import CostMeasure, Snapshot


def cost_measure(snapshots: Sequence[Snapshot]) -> CostMeasure:
    """The first that the system reports. Context is what a `rag` system pays its model for."""
    if not snapshots or any(each.context_chars is not None for each in snapshots):
        return "contextChars"
    return "costUSD" if any(each.cost_usd for each in snapshots) else "latencyMs"


def cost_of(snapshot: Snapshot, measure: CostMeasure) -> float:
    costs = {
        "contextChars": snapshot.context_chars,
        "costUSD": snapshot.cost_usd,
        "latencyMs": snapshot.latency_ms,
    }
    return costs[measure] or 0.0


def frontier(snapshots: Sequence[Snapshot]) -> list[int]:
    """The numbers of the completed trials that nothing as cheap beats, cheapest first."""
    measure = cost_measure(snapshots)
    completed = [each for each in snapshots if each.status == "completed" and each.score]
    numbers, best = [], 0.0
    for each in sorted(completed, key=lambda e: (cost_of(e, measure), -(e.score or 0))):
        if (score := each.score or 0) > best:
            numbers.append(each.number)
            best = score
    return numbers
