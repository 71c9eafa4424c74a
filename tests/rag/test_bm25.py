import random

import bm25s
import numpy as np
import pytest

from calibrant.rag import bm25
from calibrant.rag.bm25 import Bm25
from calibrant.rag.terms import Analyser, Kind

MIXED = [
    "The server is restarted by the team when it has been running for a week.",
    "We serve lunch, and the WHO says that it is healthy.",
    "Die Rückgabefrist für Schuhe ist ein Monat, und der Versand ist kostenlos.",
    "Die Häuser werden von der Stadt gebaut und sind aus Holz.",
    "商店九点开门。周日休息！",
    "退货需要收据，iPhone15除外。",
    "Доставка занимает три дня.",
    "The virus is transmitted by a bat, and some of them die in the war.",
]


def search(texts, query):
    analyser = Analyser()
    return Bm25([analyser.chunks([text]) for text in texts], analyser).scores(query)


@pytest.mark.parametrize("bytes_per_step", [100, 10**6])
def test_words_score_as_in_the_reference_library(monkeypatch, bytes_per_step):
    monkeypatch.setattr(bm25, "_BYTES_PER_STEP", bytes_per_step)
    monkeypatch.setitem(bm25.KIND_WEIGHTS, Kind.PAIR, 0)
    draw, words = random.Random(0), [f"w{number}" for number in range(40)]
    corpus = [draw.choices(words, range(40, 0, -1), k=draw.randint(1, 50)) for _ in range(200)]
    reference = bm25s.BM25(k1=bm25.K1, b=bm25.B, method="lucene")
    reference.index(corpus, show_progress=False)
    for query in (draw.sample(words, 4) for _ in range(5)):
        scores = search(map(" ".join, corpus), " ".join(query))
        np.testing.assert_allclose(scores, reference.get_scores(query), rtol=1e-5)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Who restarts it?", [0]),
        ("What does the WHO think?", [1]),
        ("Wie lang ist die Frist?", [2]),
        ("RUECKGABEFRIST", [2]),
        ("Was ist ein Haus?", [3]),
        ("周日开门吗", [4]),
        ("ｉＰｈｏｎｅ15", [5]),
        ("доставки", [6]),
        ("transmission", [7]),
        ("Who was in the war?", [7]),
        ("Wer war die?", []),
        ("What is it?", []),
        ("?! 😀", []),
    ],
)
def test_a_mixed_corpus_needs_no_setting(query, expected):
    assert np.flatnonzero(search(MIXED, query)).tolist() == expected


@pytest.mark.parametrize(
    ("texts", "query"),
    [
        (["York has a new mall.", "New York has a mall."], "new york"),
        (["海上很大", "上海很大"], "上海"),
    ],
)
def test_words_in_the_query_s_order_count_for_more(texts, query):
    apart, together = search(texts, query)
    assert together > apart > 0


def test_a_pair_does_not_span_two_chunks():
    scores = search(["red blue", "green pink", "blue red"], "blue green")
    assert scores.tolist() == search(["red blue", "green pink", "blue red"], "green blue").tolist()


@pytest.mark.parametrize("texts", [[], ["..."], ["the", "of"]])
def test_a_corpus_without_terms_matches_nothing(texts):
    assert search(texts, "anything").tolist() == [0] * len(texts)
