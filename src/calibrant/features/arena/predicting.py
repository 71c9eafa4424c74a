"""Predicting each variant's score on a question from its earlier scores, with no model call."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import log, sqrt

from calibrant.domain.prefilter import Prediction, Prefilter
from calibrant.domain.text import words

WARM_FROM = 30
"""A variant with fewer scores than this is cold."""
SIMILAR_FROM = 0.3
"""The cosine between two questions' words, each weighted by its rarity."""
OVERALL_WEIGHT = 5
"""A variant's overall mean counts for as much as this many scores on the very same question."""
_READ_CHARACTERS = 2000


class History:
    def __init__(self) -> None:
        self._entries: list[tuple[frozenset[str], Mapping[str, float]]] = []
        self._holding: defaultdict[str, list[int]] = defaultdict(list)
        self._counts: Counter[str] = Counter()
        self._sums: defaultdict[str, float] = defaultdict(float)

    def add(self, question: str, scores: Mapping[str, float]) -> None:
        """`scores` is by variant."""
        terms = _terms(question)
        for term in terms:
            self._holding[term].append(len(self._entries))
        self._entries.append((terms, scores))
        self._counts.update(scores.keys())
        for variant, score in scores.items():
            self._sums[variant] += score

    def prefilter(self, variants: Sequence[str], question: str | None, top_k: int) -> Prefilter:
        similar = self._similar_to(question) if question else []
        predictions = [self._predict(variant, similar) for variant in variants]
        predictions.sort(
            key=lambda each: (each.predicted_score is None, -(each.predicted_score or 0))
        )
        dropped = [each.variant for each in predictions if each.is_warm][top_k:]
        return Prefilter(
            recommended_keep=[each.variant for each in predictions if each.variant not in dropped],
            dropped=dropped,
            predictions=predictions,
            top_k=top_k,
        )

    def _predict(
        self, variant: str, similar: Sequence[tuple[float, Mapping[str, float]]]
    ) -> Prediction:
        near = [(weight, scores[variant]) for weight, scores in similar if variant in scores]
        predicted = None
        if count := self._counts[variant]:
            total = OVERALL_WEIGHT * self._sums[variant] / count + sum(w * s for w, s in near)
            predicted = total / (OVERALL_WEIGHT + sum(weight for weight, _ in near))
        return Prediction(
            variant=variant,
            predicted_score=predicted,
            history_count=count,
            similar_count=len(near),
            is_warm=count >= WARM_FROM,
        )

    def _similar_to(self, question: str) -> list[tuple[float, Mapping[str, float]]]:
        size, terms = len(self._entries) + 1, _terms(question)
        weights = {term: log(size / len(held)) for term, held in self._holding.items()}
        own = sum(weights.get(term, log(size)) for term in terms)
        shared: defaultdict[int, float] = defaultdict(float)
        for term in terms & weights.keys():
            for entry in self._holding[term]:
                shared[entry] += weights[term]
        similar = []
        for entry, overlap in shared.items():
            # With less in common, no cosine can reach the bar.
            if overlap and overlap >= SIMILAR_FROM**2 * own:
                theirs, scores = self._entries[entry]
                cosine = overlap / sqrt(own * sum(map(weights.__getitem__, theirs)))
                if cosine >= SIMILAR_FROM:
                    similar.append((cosine, scores))
        return similar


def _terms(question: str) -> frozenset[str]:
    """Of its end, which in a conversation is what is being asked now."""
    return frozenset(words(question[-_READ_CHARACTERS:]))
