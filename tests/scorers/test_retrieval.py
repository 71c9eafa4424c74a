"""The five retrieval scorers, which share their reading of sources and their invariants."""

import asyncio
from math import log2

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from calibrant.domain.answer import Answer, Context
from calibrant.errors import InputError
from tests.support.fuzzing import examples
from tests.support.scoring import build, grade

MEASURES = ("hit", "recall", "precision", "mrr", "ndcg")
DOCUMENT = " ".join(f"w{number:03}" for number in range(200))
STRAY = Context(text="Nothing of interest.", doc="other.md", span=(0, 1000))
SPAN = {"doc": "a.md", "span": (100, 200)}
seeded = examples(60)


async def verdict(measure, contexts, k=None, **source):
    scorer = build(f"context-{measure}", **({} if k is None else {"k": k}))
    return await grade(scorer, Answer(text="", contexts=contexts), **source)


async def scores(contexts, k=None, **source):
    return {name: (await verdict(name, contexts, k, **source)).score for name in MEASURES}


def expected(*values):
    return pytest.approx(dict(zip(MEASURES, values, strict=True)))


def chunk(start, end, doc="a.md"):
    return Context(text=DOCUMENT[start:end], doc=doc, span=(start, end))


def ids(names):
    return [Context(text="", id=name) for name in names]


async def test_ids_by_hand():
    ndcg = (1 / log2(3) + 1 / log2(5)) / (1 + 1 / log2(3) + 1 / 2)
    found = await scores(ids("xaybz"), context_ids=["a", "b", "c"])
    assert found == expected(2 / 3, 2 / 3, 2 / 5, 1 / 2, ndcg)


@seeded
@given(st.permutations("abcdefghij"), st.sets(st.sampled_from("abcdefghij"), min_size=1), st.data())
def test_ids_agree_with_scikit_learn_and_the_textbook(ranking, wanted, data):
    k = data.draw(st.integers(1, 10))
    relevance = [int(name in wanted) for name in ranking]
    hits = sum(relevance[:k])
    assert asyncio.run(scores(ids(ranking), k, context_ids=sorted(wanted))) == expected(
        hits / len(wanted),
        hits / len(wanted),
        hits / k,
        1 / (relevance.index(1) + 1) if hits else 0,
        ndcg_score([relevance], [range(10, 0, -1)], k=k),
    )


async def test_a_span_by_hand():
    assert await scores([STRAY, STRAY, chunk(0, 300)], **SPAN) == expected(1, 1, 1 / 3, 1 / 3, 0.5)
    assert await scores([chunk(0, 160), STRAY], **SPAN) == expected(0, 0.6, 0.5, 0.6, 0.6)
    split = [chunk(0, 160), STRAY, chunk(160, 300)]
    assert await scores(split, **SPAN) == expected(1, 1, 2 / 3, 0.6 + 0.4 / 2, 0.6 + 0.4 / log2(3))
    assert await scores([], **SPAN) == expected(0, 0, 0, 0, 0)


async def test_overlapping_chunks_count_once():
    overlapping = [chunk(0, 250), chunk(50, 300), chunk(90, 340), STRAY]
    assert await scores(overlapping, **SPAN) == expected(1, 1, 1 / 4, 1, 1)
    assert await scores(ids("aab"), context_ids=["a", "b"]) == expected(1, 1, 2 / 3, 1, 1)


async def test_each_chunk_of_a_wanted_document_is_useful_but_takes_no_rank_of_its_own():
    contexts = [chunk(0, 50), chunk(50, 100), chunk(0, 50, "b.md"), STRAY]
    assert await scores(contexts, context_ids=["a.md", "b.md"]) == expected(1, 1, 3 / 4, 1, 1)
    assert await scores(contexts, doc="b.md") == expected(1, 1, 1 / 4, 1 / 3, 1 / 2)


async def test_two_sources_score_the_same_in_one_chunk_as_in_two():
    passages = [DOCUMENT[100:149], DOCUMENT[300:349]]
    one = await scores([STRAY, chunk(0, 400)], passages=passages)
    two = await scores([STRAY, chunk(0, 200), chunk(200, 400)], passages=passages)
    assert one["ndcg"] == two["ndcg"] == pytest.approx((1 / log2(3) + 1 / 2) / (1 + 1 / log2(3)))
    assert one["mrr"] == two["mrr"] == 0.5


@seeded
@given(st.integers(30, 600), st.floats(0, 0.8), st.integers(0, 3), st.booleans(), st.data())
def test_the_same_retrieval_scores_the_same_however_it_is_chunked(size, overlap, ahead, cite, data):
    first = data.draw(st.integers(0, 150))
    start, end = first * 5, (first + data.draw(st.integers(1, 45))) * 5 - 1
    starts = range(0, len(DOCUMENT), max(int(size * (1 - overlap)), 1))
    needed = [chunk(at, at + size) for at in starts if at < end and start < at + size]
    contexts = [STRAY] * ahead + needed
    source = {"passages": [DOCUMENT[start:end]]} if cite else {"doc": "a.md", "span": (start, end)}
    found = asyncio.run(scores(contexts, **source))
    assert found["hit"] == found["recall"] == 1
    # In bare text, a word or two that the next chunk repeats cannot be told from chance.
    if not (cite and overlap):
        assert found == expected(1, 1, found["precision"], 1 / (ahead + 1), 1 / log2(ahead + 2))


@seeded
@given(st.lists(st.tuples(st.integers(0, 300), st.integers(1, 150)), max_size=8))
def test_recall_is_the_covered_share_and_bounds_the_ranked_measures(pieces):
    contexts = [chunk(start * 5, (start + length) * 5) for start, length in pieces]
    found = asyncio.run(scores(contexts, **SPAN))
    covered = {at for each in contexts for at in range(*each.span)} & set(range(100, 200))
    assert found["recall"] == pytest.approx(len(covered) / 100)
    assert found["mrr"] <= found["ndcg"] <= found["recall"]
    assert found["hit"] == (len(covered) == 100)


async def test_a_patched_chunk_keeps_its_span():
    patched = Context(text="Rewritten.", doc="a.md", span=(50, 400))
    assert await scores([patched], **SPAN) == expected(1, 1, 1, 1, 1)


@pytest.mark.parametrize(
    ("wanted", "reported", "score"),
    [
        ("./faq/a.md", "faq/a.md", 1),
        ("faq/a.md", "faq\\a.md", 1),
        ("faq/a.md", "/srv/kb/faq/a.md", 1),
        ("faq/a.md", "C:\\kb\\faq\\a.md", 1),
        ("faq/a.md", "../kb/faq/a.md", 1),
        ("faq/a.md", "s3://kb/faq/a.md", 1),
        ("/srv/kb/faq/a.md", "faq/a.md", 1),
        ("caf\u00e9.md", "cafe\u0301.md", 1),
        ("a.md", "old/a.md", 0),
        ("a.md", "/srv/kb/data.md", 0),
        ("faq/a.md", "/srv/kb/old/a.md", 0),
    ],
)
async def test_spellings_of_a_document(wanted, reported, score):
    contexts = [chunk(0, 300, reported)]
    for source in {"doc": wanted, "span": (5, 9)}, {"doc": wanted}, {"context_ids": [wanted]}:
        assert (await verdict("recall", contexts, **source)).score == score


@pytest.mark.parametrize(("wanted", "reported"), [("a.md", "docs/a.md"), ("faq/a.md", "a.md")])
async def test_a_path_that_may_be_the_document_is_settled_by_the_quoted_words(wanted, reported):
    source = SPAN | {"doc": wanted}
    quoting = source | {"passages": [DOCUMENT[100:199]]}
    assert (await verdict("hit", [chunk(0, 300, reported)], **quoting)).score == 1
    outdated = Context(text="Other words.", doc=reported, span=(0, 300))
    assert (await verdict("hit", [outdated], **quoting)).score == 0
    unsettled = await verdict("hit", [chunk(0, 300, reported)], **source)
    assert unsettled.score == 0
    assert unsettled.reasoning.startswith(
        f"If {reported} is the test's {wanted}, spell both alike."
    )


async def test_of_two_absolute_paths_with_one_name_the_nearer_is_meant():
    contexts = [chunk(0, 300, "/kb/old/a.md"), chunk(0, 300, "/kb/a.md")]
    assert (await verdict("mrr", contexts, **SPAN)).score == 0.5


@pytest.mark.parametrize(
    ("passage", "texts"),
    [
        ("The shop opens at nine.", ["## Hours\n\nTHE  shop\nopens at **nine**!"]),
        ("The shop opens at nine.", ["nine. Welcome.", "Hours: the shop opens at"]),
        ("The shop opens at nine.", ["Hours: the shop op", "ens at nine. Welcome."]),
        ("商店九点开门。周日休息！", ["欢迎。商店九点开门。\n周日休息"]),
        ("商店九点开门。周日休息！", ["欢迎。商店九点", "开门。周日休息！再见"]),
    ],
)
async def test_a_passage_in_bare_text(passage, texts):
    found = await scores([Context(text=text) for text in texts], passages=[passage])
    assert found == expected(1, 1, 1, 1, 1)


@pytest.mark.parametrize(
    ("passage", "text"),
    [
        ("The shop opens at nine on weekdays.", "Something else about the"),
        ("nine", "A canine of nineteen."),
        ("商店九点开门，周日休息。", "这里有一家商店"),
    ],
)
async def test_words_shared_by_chance_are_no_part_of_a_passage(passage, text):
    assert await scores([Context(text=text)], passages=[passage]) == expected(0, 0, 0, 0, 0)


async def test_a_chance_word_ahead_of_the_passage_does_not_lift_its_rank():
    contexts = [Context(text="Something about the"), Context(text="The shop opens at nine.")]
    assert (await verdict("mrr", contexts, passages=["The shop opens at nine."])).score == 0.5


@pytest.mark.parametrize("measure", MEASURES)
async def test_what_cannot_be_checked_is_skipped_with_what_to_add(measure):
    bare = await verdict(measure, [Context(text=DOCUMENT)], **SPAN)
    assert bare.status == "skipped"
    assert "`doc` and `span`" in bare.reasoning
    assert "`passages`" in bare.reasoning
    assert "`text`" in (await verdict(measure, ids("a"), passages=["Some words."])).reasoning


async def test_the_reasoning_says_where_the_source_was_or_how_much_of_it():
    whole = await verdict("mrr", [STRAY, chunk(0, 150), chunk(150, 300)], **SPAN)
    assert whole.reasoning == "Retrieved a.md [100, 200) in contexts 2 + 3, of 3."
    part = await verdict("recall", [chunk(0, 160)], **SPAN)
    assert part.reasoning.startswith("Not in the context: a.md [100, 200) (only 60% of it).")


def test_aliases_and_the_cut_off():
    assert build("mrr").version == build("context-mrr").version != build("mrr", k=3).version
    assert build("ndcg").version == build("context-ndcg").version != build("mrr").version
    with pytest.raises(InputError, match="1 or more"):
        build("context-hit", k=0)
