"""The `context-recall` and `context-precision` scorers."""

from math import fsum

from calibrant.scorers.retrieval import RetrievalScorer, Retrieved


class ContextRecall(RetrievalScorer):
    """How much of the test's sources the retrieved contexts hold, with credit for a part."""

    name = "context-recall"

    def _measure(self, retrieved: Retrieved) -> float:
        return fsum(retrieved.shares.values()) / len(retrieved.shares)


class ContextPrecision(RetrievalScorer):
    """The share of the retrieved contexts that add something of the test's sources."""

    name = "context-precision"

    def _measure(self, retrieved: Retrieved) -> float:
        return _useful_count(retrieved) / (len(retrieved.contexts) or 1)

    def _explain(self, retrieved: Retrieved) -> str:
        useful = f"Useful contexts: {_useful_count(retrieved)} of {len(retrieved.contexts)}."
        return f"{useful} {retrieved.account()}"


def _useful_count(retrieved: Retrieved) -> int:
    """Text that an earlier context held adds nothing. Another chunk of a wanted document does."""
    useful = {
        retrieved.contexts[position]
        for source, gains in retrieved.gains.items()
        for position, gain in gains.items()
        if gain or not source.is_divisible
    }
    return len(useful)
