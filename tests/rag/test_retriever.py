import pytest

from calibrant.domain.case import Case
from calibrant.llm import local
from calibrant.llm.pool import ModelPool
from tests.support.documents import Corpus, write
from tests.support.model_server import Reply

SHOP = {
    "cars.md": "Parking for your automobile is behind the building.",
    "hours.md": "The shop opens at nine and closes at six.",
    "sofas.md": "Sofas are delivered within ten days.",
    "spain.md": "In Spain, sofas are delivered by a partner.",
    "spain-hours.md": "In Spain the shop opens at ten.",
}
# Each has one more word than the last, so BM25 ranks them in order.
RANKED = {f"{rank:02}.md": f"Apple {rank:02}" + " filler" * rank for rank in range(30)}


def embeddings(request):
    topics = [("car", "automobile"), ("sofa", "couch"), ("open",)]
    rows = [
        [sum(word in text.lower() for word in topic) for topic in topics] + [0.1]
        for text in request.body["input"]
    ]
    data = [{"index": at, "embedding": row} for at, row in enumerate(rows)]
    return Reply(json={"data": data, "usage": {"prompt_tokens": 1}})


@pytest.fixture
def reranked(monkeypatch):
    """The texts that a scripted reranker has read. It likes 05, 01 and 03, in that order."""
    read = []

    async def score(self, query, texts):
        read.extend(texts)
        return [{"05": 0.9, "01": 0.8, "03": 0.6}.get(text[6:8], 0.1) for text in texts]

    monkeypatch.setattr(local, "find_spec", lambda name: True)
    monkeypatch.setattr(local.Reranker, "score", score)
    return read


def cuts(answer):
    return [(each.doc[:2], each.cut_by) for each in answer.discarded]


async def test_k_is_clamped_and_zero_scores_are_dropped(tmp_path):
    assert await Corpus(tmp_path, SHOP).found("sofa", k=100) == ["spain.md", "sofas.md"]


async def test_ties_go_to_the_earlier_document_however_many_there_are(tmp_path):
    corpus = Corpus(tmp_path, {"a.md": "Same words.\n\n" * 3000, "b.md": "Same words."})
    answer = await corpus.ask("words", chunk_size=12, k=2)
    assert [each.id for each in answer.contexts] == ["a.md#0-11", "a.md#13-24"]
    assert len(answer.discarded) == 18


async def test_a_chunk_is_found_by_its_headings(tmp_path):
    text = "# {}\n\nThis page is about one product.\n\nThe warranty lasts {} years."
    corpus = Corpus(tmp_path, {"a.md": text.format("Kettle", 2), "b.md": text.format("Oven", 5)})
    answer = await corpus.ask("How many years does the oven warranty last?", chunk_size=45, k=1)
    assert answer.text == "The warranty lasts 5 years."


async def test_a_group_ranks_as_one_index_would(tmp_path):
    corpus = Corpus(tmp_path, SHOP)
    names = sorted(SHOP)
    write(tmp_path / "one", {name: SHOP[name] for name in names[:1]})
    write(tmp_path / "rest", {name: SHOP[name] for name in names[1:]})
    question = "Parking near the shop in Spain that opens at ten"
    group = await corpus.ask(question, documents=["one", "rest"], k=5)
    assert group.contexts == (await corpus.ask(question, k=5)).contexts
    assert group.route.rag_vector_index_id == corpus.build(documents="rest")[0].id


async def test_a_follow_up_leans_on_earlier_questions_but_a_new_topic_wins(tmp_path):
    async def found(earlier, last):
        turns = [("user", earlier), ("assistant", "Parking."), ("user", last)]
        messages = [{"role": role, "content": content} for role, content in turns]
        return (await Corpus(tmp_path, SHOP).found(messages))[0]

    assert await found("When are sofas delivered?", "And in Spain?") == "spain.md"
    assert await found("When does the shop open?", "And in Spain?") == "spain-hours.md"
    parts = [{"type": "text", "text": "Where is parking?"}]
    assert await found("Are sofas delivered within ten days?", parts) == "cars.md"


async def test_discarded_chunks_have_text_only_for_a_test_that_quotes_its_source(tmp_path):
    corpus = Corpus(tmp_path, RANKED)
    answer = await corpus.ask("apple", k=2)
    assert cuts(answer) == [(f"{rank:02}", "k") for rank in range(2, 20)]
    assert all(each.span and not each.text for each in answer.discarded)
    answer = await corpus.ask(Case(question="apple", passages=["Apple 05"]), k=25)
    assert [each.text for each in answer.discarded] == list(RANKED.values())[25:]


async def test_the_reranker_is_blamed_only_for_what_it_cut(tmp_path, reranked):
    corpus = Corpus(tmp_path, RANKED)
    answer = await corpus.ask("apple", reranker=True, k=2, candidates=6)
    assert [each.doc for each in answer.contexts] == ["05.md", "01.md"]
    assert cuts(answer) == [("03", "k"), ("00", "reranker"), ("02", "k"), ("04", "k")]
    answer = await corpus.ask("apple", reranker=True, k=2, candidates=6, rerank_threshold=0.85)
    assert [each.doc for each in answer.contexts] == ["05.md"]
    assert {by for _, by in cuts(answer)} == {"reranker"}
    assert len(reranked) == 6


async def test_dense_finds_a_synonym_and_hybrid_keeps_a_rare_word_too(tmp_path, rig):
    rig.serve(embeddings)
    corpus, pool = Corpus(tmp_path, SHOP), rig.pool()
    dense = {"pool": pool, "embedding": "m", "k": 1}
    assert await corpus.found("couch") == []
    assert await corpus.found("couch", **dense, retrieval="dense") == ["sofas.md"]
    assert await corpus.found("couch", **dense, retrieval="hybrid") == ["sofas.md"]
    assert await corpus.found("couch partner", **dense, retrieval="dense") == ["sofas.md"]
    assert await corpus.found("couch partner", **dense, retrieval="hybrid") == ["spain.md"]


@pytest.mark.parametrize("retrieval", ["dense", "hybrid"])
async def test_a_cosine_of_zero_or_less_still_ranks(tmp_path, rig, retrieval):
    rows = {"Asked": [1, 0], "Across": [0, 1], "Against": [-1, 0]}

    def opposed(request):
        texts = enumerate(request.body["input"])
        return Reply(json={"data": [{"index": at, "embedding": rows[text]} for at, text in texts]})

    rig.serve(opposed)
    corpus = Corpus(tmp_path, {"a.md": "Against", "b.md": "Across"})
    found = await corpus.found("Asked", pool=rig.pool(), embedding="m", retrieval=retrieval)
    assert found == ["b.md", "a.md"]


async def test_embedding_is_forecast_billed_and_done_once(tmp_path, rig):
    rig.serve(embeddings)
    corpus, case = Corpus(tmp_path, SHOP), Case(question="couch")
    settings = {"pool": rig.pool(), "embedding": "m", "retrieval": "hybrid"}
    system = corpus.unprepared(**settings)
    assert system.forecast_retrieval([case]).cost_usd > 0 and not rig.requests
    assert (await corpus.ask(case, **settings)).cost_usd == pytest.approx(0.001)
    assert system.forecast_retrieval([case]).cost_usd == 0
    write(tmp_path / "docs", {"cars.md": "No parking."})
    await corpus.ask(case, **settings)
    assert [request.body["input"] for request in rig.requests[2:]] == [["No parking."]]


@pytest.mark.local_models
@pytest.mark.usefixtures("local_extra")
async def test_real_local_models_find_a_paraphrase_and_reject_the_irrelevant(tmp_path):
    corpus, pool = Corpus(tmp_path, SHOP), ModelPool({}, None)
    question = "Where can I leave my car?"
    assert await corpus.found(question) == []
    assert await corpus.found(question, pool, retrieval="dense", k=1) == ["cars.md"]
    strict = {"retrieval": "hybrid", "reranker": True, "rerank_threshold": 0.5}
    best, *others = await corpus.found("What time does the shop close?", pool, **strict)
    assert best == "hours.md" and set(others) <= {"spain-hours.md"}
    assert await corpus.found("Who painted the Mona Lisa?", pool, **strict) == []
