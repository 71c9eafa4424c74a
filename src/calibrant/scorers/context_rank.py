"""The `context-mrr` and `context-ndcg` scorers."""

from collections.abc import Iterator
from math import fsum, log2

from calibrant.scorers.retrieval import RetrievalScorer, Retrieved


class ContextMrr(RetrievalScorer):
    """One over the rank of the first source among the retrieved contexts."""

    name = "context-mrr"

    def _measure(self, retrieved: Retrieved) -> float:
        each = (fsum(share / rank for rank, share in parts) for parts in _ranked_shares(retrieved))
        return max(each, default=0)


class ContextNdcg(RetrievalScorer):
    """How near the top all of the test's sources are: normalised discounted cumulative gain."""

    name = "context-ndcg"

    def _measure(self, retrieved: Retrieved) -> float:
        found = (part for parts in _ranked_shares(retrieved) for part in parts)
        ideal = ((rank, 1.0) for rank in range(1, len(retrieved.shares) + 1))
        return self._discounted(found) / self._discounted(ideal)

    def _discounted(self, parts: Iterator[tuple[int, float]]) -> float:
        return fsum(share / log2(rank + 1) for rank, share in parts if rank <= (self._k or rank))


def _ranked_shares(retrieved: Retrieved) -> Iterator[list[tuple[int, float]]]:
    """For each source that was found, the rank and the share of each of its parts.

    A source takes one rank, however it was chunked: the n-th to appear has rank n, and each
    context that holds no source pushes what follows it down by one.
    """
    found = [(source, gains) for source, gains in retrieved.gains.items() if gains]
    # Of the sources that one context brings, the most complete goes first.
    found.sort(key=lambda entry: (min(entry[1]), -retrieved.shares[entry[0]]))
    holding = sorted({position for _, gains in found for position in gains})
    strays_ahead = {position: position - index for index, position in enumerate(holding)}
    for place, (source, gains) in enumerate(found, 1):
        yield [(place + strays_ahead[at], gain / source.length) for at, gain in gains.items()]
