"""Finding a query's chunks in a group of indexes."""

import struct
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from calibrant.domain.progress import Listener, Progress
from calibrant.domain.record import digest
from calibrant.domain.system import RagSpec
from calibrant.rag.bm25 import Bm25, Scores
from calibrant.rag.index import Chunk
from calibrant.rag.library import Library
from calibrant.rag.query import Query
from calibrant.rag.terms import Analyser

if TYPE_CHECKING:
    from calibrant.llm.embeddings import Embedder, Vectors
    from calibrant.llm.local import Reranker

_EARLIER_WEIGHT = 0.3
_DENSE_SHARE = 0.3


class Cut(NamedTuple):
    chunk: Chunk
    by: Literal["k", "reranker"]


class Retrieval(NamedTuple):
    """Both lists are best first."""

    kept: list[Chunk]
    discarded: list[Cut]
    cost_usd: float | None


class Retriever:
    def __init__(
        self,
        spec: RagSpec,
        index_ids: Sequence[str],
        library: Library,
        embedder: "Embedder | None" = None,
        reranker: "Reranker | None" = None,
    ) -> None:
        self._spec = spec
        self._library = library
        self._embedder = embedder
        self._reranker = reranker
        self._indexes = [library.open(index_id) for index_id in dict.fromkeys(index_ids)]
        self._firsts = [0, *accumulate(map(len, self._indexes))]
        self._bm25: Bm25 | None = None
        self._vectors: Vectors | None = None
        self._is_prepared = False

    async def prepare(self, listener: Listener) -> None:
        if self._spec.retrieval != "dense":
            terms = [each for index in self._indexes for each in self._library.terms(index)]
            self._bm25 = Bm25(terms, Analyser())
        if self._embedder is not None and (texts := self.texts()):
            progress = Progress("Embedding chunks", len(texts))
            with listener.watch([progress]):
                self._vectors = await self._embedder.embed(texts, progress=progress)
        self._is_prepared = True

    def texts(self) -> list[str]:
        """Every chunk, as it is embedded."""
        return [chunk.text for index in self._indexes for chunk in index]

    async def retrieve(self, query: Query, *, discarded_text: bool = False) -> Retrieval:
        """Without `discarded_text`, a discarded chunk may come without its text."""
        if not self._is_prepared:
            raise RuntimeError("Await `prepare` before the first search.")
        spec = self._spec
        scores, cost_usd = await self._first_stage(query)
        # However large k is, there is something to tell "cut by k" from "never retrieved" with.
        count = max(spec.candidates, spec.k + spec.candidates // 4)
        # To BM25, 0 means no word in common. A cosine has no such point.
        found = _best(scores, count, above=0 if self._vectors is None else -np.inf)
        if self._reranker is None:
            kept = [self._chunk(number) for number in found[: spec.k]]
            rest = [Cut(self._chunk(number, discarded_text), "k") for number in found[spec.k :]]
            return Retrieval(kept, rest, cost_usd)
        chunks = [self._chunk(number) for number in found]
        verdicts = await self._rerank(self._reranker, query, chunks)
        kept, rest = [], []
        for at in sorted(range(len(chunks)), key=lambda at: -verdicts[at]):
            passes = verdicts[at] >= (spec.rerank_threshold or 0)
            if passes and len(kept) < spec.k:
                kept.append(chunks[at])
            else:
                had_a_place = at < spec.k or len(kept) + len(rest) < spec.k
                rest.append(Cut(chunks[at], "reranker" if had_a_place or not passes else "k"))
        return Retrieval(kept, rest, cost_usd)

    async def _first_stage(self, query: Query) -> tuple[Scores, float | None]:
        lexical = np.zeros(self._firsts[-1], np.float32)
        if self._bm25 is not None:
            lexical = self._bm25.scores(query.text)
            if query.earlier:
                # Held to a share of the question's best, or a long history would drown it.
                lexical = _of_best(lexical) + _EARLIER_WEIGHT * _of_best(
                    self._bm25.scores(query.earlier)
                )
        if self._embedder is None or self._vectors is None:
            return lexical, 0.0
        bill = Progress("Embedding the question", 1)
        rows = await self._embedder.embed(query.parts, progress=bill)
        dense: Scores = self._vectors @ (rows[0] + _EARLIER_WEIGHT * rows[1:].sum(axis=0))
        if self._bm25 is None:
            return dense, bill.cost_usd
        return fuse(lexical, dense), bill.cost_usd

    async def _rerank(self, reranker: "Reranker", query: Query, chunks: list[Chunk]) -> list[float]:
        """Scores are cached, so that trying another k or threshold runs no model."""
        asked = digest([reranker.model.identity, query.whole])
        texts = {f"rerank:{asked}:{digest(chunk.text)}": chunk.text for chunk in chunks}
        kept = self._library.cache.get_many(texts.keys())
        if missing := [key for key in texts if key not in kept]:
            scores = await reranker.score(query.whole, [texts[key] for key in missing])
            made = {key: struct.pack("<d", each) for key, each in zip(missing, scores, strict=True)}
            self._library.cache.put_many(made)
            kept |= made
        by_text = {text: struct.unpack("<d", kept[key])[0] for key, text in texts.items()}
        return [by_text[chunk.text] for chunk in chunks]

    def _chunk(self, number: int, with_text: bool = True) -> Chunk:
        at = bisect_right(self._firsts, number) - 1
        index, own_number = self._indexes[at], number - self._firsts[at]
        return index[own_number] if with_text else index.outline(own_number)


def fuse(lexical: Scores, dense: Scores) -> Scores:
    """A weighted sum, each side scaled so that its best is 1.

    Fusing ranks would forget that one side was sure and the other was guessing.
    """
    fused: Scores = (1 - _DENSE_SHARE) * _of_best(lexical) + _DENSE_SHARE * _of_best(
        dense - dense.min()
    )
    return fused


def _of_best(scores: Scores) -> Scores:
    best = scores.max(initial=0)
    return scores / best if best > 0 else scores


def _best(scores: Scores, count: int, above: float) -> list[int]:
    """The numbers of the best chunks that score `above`. Of equals, the earlier comes first."""
    # The best of a sample bounds the best of all from below, and leaves few to sort.
    sample = scores[:: max(1, len(scores) // (count * 64))]
    floor = np.partition(sample, -count)[-count] if len(sample) > count else above
    numbers = np.flatnonzero(scores >= floor if floor > above else scores > above)
    best: list[int] = numbers[np.argsort(-scores[numbers], kind="stable")[:count]].tolist()
    return best
