"""The `context-hit` scorer."""

from calibrant.scorers.retrieval import RetrievalScorer, Retrieved


class ContextHit(RetrievalScorer):
    """The share of the test's sources that the retrieved contexts hold in full."""

    name = "context-hit"

    def _measure(self, retrieved: Retrieved) -> float:
        return sum(share == 1 for share in retrieved.shares.values()) / len(retrieved.shares)
