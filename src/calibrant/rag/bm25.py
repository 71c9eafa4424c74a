"""BM25 over the terms of all the chunks in a group, so that their scores compare."""

from collections.abc import Iterator, Sequence
from math import log

import numpy as np
from numpy.typing import NDArray

from calibrant.errors import InputError
from calibrant.rag.terms import KIND_MASK, TERM_BITS, Analyser, Kind, Language, read_query

Scores = NDArray[np.float32]
_Terms = NDArray[np.uint64]

K1 = 1.2
B = 0.75
# Fragments and pairs are evidence beside their words, and count for less than a word.
KIND_WEIGHTS: dict[int, float] = {Kind.WORD: 1.0, Kind.FRAGMENT: 0.2, Kind.PAIR: 0.3}

_CHUNK_BITS = 64 - TERM_BITS
_MOST_CHUNKS = 1 << _CHUNK_BITS
_ODD_MIXER = np.uint64(0x9E3779B97F4A7C15)
# The arrays that building takes are several times the size of its terms.
_BYTES_PER_STEP = 8_000_000


class Bm25:
    """Lucene's variant, whose weights are never negative."""

    def __init__(self, documents: Sequence[bytes], analyser: Analyser) -> None:
        """Each document is what `Analyser.chunks` made of it."""
        self._analyser = analyser
        postings, lengths, self._languages = _postings(documents)
        self._present = [each for each in Language if (self._languages == each).any()]
        postings.sort()
        is_first = _begins_run(postings)
        counts = _run_lengths(is_first)
        postings = postings[is_first]
        self._chunks = (postings & np.uint64(_MOST_CHUNKS - 1)).astype(np.int32)
        postings >>= np.uint64(_CHUNK_BITS)
        is_first = _begins_run(postings)
        self._terms = postings[is_first]
        del postings
        self._starts = np.append(np.flatnonzero(is_first), len(is_first))
        norms = K1 * (1 - B + B * lengths / (lengths.mean() if lengths.any() else 1))
        self._saturations = counts / (counts + norms.astype(np.float32)[self._chunks])

    def scores(self, query: str) -> Scores:
        """For every chunk, against the query as analysed in that chunk's language."""
        tokens, own_language = read_query(query)
        scores = np.zeros(len(self._languages), np.float32)
        for language in self._present:
            terms = np.frombuffer(self._analyser.terms(tokens, language), "<u8")
            if own_language not in (None, language) and len(self._present) > 1:
                # Across languages, fragments agree only by chance.
                terms = terms[_are(terms, Kind.WORD)]
            found = self._scores(np.unique(np.append(terms, _pairs(terms[_are(terms, Kind.WORD)]))))
            if len(self._present) == 1:
                return found
            np.copyto(scores, found, where=self._languages == language)
        return scores

    def _scores(self, terms: _Terms) -> Scores:
        count = len(self._languages)
        scores = np.zeros(count, np.float32)
        for term, at in zip(terms.tolist(), self._terms.searchsorted(terms).tolist(), strict=True):
            if at < len(self._terms) and self._terms[at] == term:
                start, end = self._starts[at : at + 2].tolist()
                rarity = log(1 + (count - (end - start) + 0.5) / (end - start + 0.5))
                weight = np.float32(KIND_WEIGHTS[term & KIND_MASK] * rarity)
                np.add.at(scores, self._chunks[start:end], weight * self._saturations[start:end])
        return scores


def _postings(documents: Sequence[bytes]) -> tuple[_Terms, NDArray[np.intp], NDArray[np.uint8]]:
    """Each term beside its chunk's number; each chunk's count of words; each chunk's language."""
    # There are fewer pairs than terms, and pages that are never written take no memory.
    postings = np.empty(2 * sum(map(len, documents)) // 8, np.uint64)
    lengths, languages = [np.empty(0, np.intp)], [np.empty(0, np.uint8)]
    filled = chunk_count = 0
    for step in _steps(documents):
        terms = np.frombuffer(step, "<u8")
        is_end, is_word = _are(terms, Kind.END), _are(terms, Kind.WORD)
        chunks = np.cumsum(is_end)
        languages.append((terms[is_end] >> np.uint64(2)).astype(np.uint8))
        word_chunks = chunks[is_word]
        lengths.append(np.bincount(word_chunks, minlength=len(languages[-1])))
        are_neighbours = word_chunks[1:] == word_chunks[:-1]
        for some, their_chunks in (
            (terms[~is_end], chunks[~is_end]),
            (_pairs(terms[is_word])[are_neighbours], word_chunks[1:][are_neighbours]),
        ):
            numbers = (their_chunks + chunk_count).astype(np.uint64)
            postings[filled : filled + len(some)] = some << np.uint64(_CHUNK_BITS) | numbers
            filled += len(some)
        chunk_count += len(languages[-1])
        if chunk_count > _MOST_CHUNKS:
            raise InputError(
                f"The documents make over {_MOST_CHUNKS:,} chunks, the most that can be searched "
                "together. Raise `chunk_size`."
            )
    return postings[:filled], np.concatenate(lengths), np.concatenate(languages)


def _steps(documents: Sequence[bytes]) -> Iterator[bytearray]:
    step = bytearray()
    for document in documents:
        step += document
        if len(step) >= _BYTES_PER_STEP:
            yield step
            step = bytearray()
    yield step


def _are(terms: _Terms, kind: Kind) -> NDArray[np.bool_]:
    matches: NDArray[np.bool_] = terms.astype(np.uint8) & KIND_MASK == kind.value
    return matches


def _pairs(words: _Terms) -> _Terms:
    mixed = (words[:-1] * _ODD_MIXER + words[1:]) * _ODD_MIXER
    return mixed >> np.uint64(_CHUNK_BITS) | np.uint64(Kind.PAIR)


def _begins_run(ordered: _Terms) -> NDArray[np.bool_]:
    is_first = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return is_first


def _run_lengths(is_first: NDArray[np.bool_]) -> Scores:
    starts = np.flatnonzero(is_first)
    lengths = np.empty(len(starts), np.float32)
    np.subtract(starts[1:], starts[:-1], out=lengths[:-1], casting="unsafe")
    lengths[-1:] = len(is_first) - starts[-1:]
    return lengths
