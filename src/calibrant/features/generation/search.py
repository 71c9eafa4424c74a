"""Finding the passages that are likeliest to answer a question."""

from collections.abc import Sequence

import numpy as np

from calibrant.features.generation.passages import Passage
from calibrant.rag.bm25 import Bm25
from calibrant.rag.terms import Analyser


class PassageSearch:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        analyser = Analyser()
        terms = [analyser.chunks([f"{each.subject()}\n{each.text}"]) for each in passages]
        self._bm25 = Bm25(terms, analyser)

    def best(self, question: str, count: int) -> list[Passage]:
        scores = self._bm25.scores(question)
        numbers = np.argsort(-scores, kind="stable")[:count]
        return [self._passages[number] for number in numbers if scores[number] > 0]
