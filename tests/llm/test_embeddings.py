import asyncio
import base64
import zlib

import numpy as np
import pytest

from calibrant.domain.model import ModelSpec
from calibrant.domain.progress import Progress
from calibrant.errors import BudgetError, CallError, InputError, RunStoppedError
from calibrant.llm.pool import ModelPool
from calibrant.llm.shelf import MemoryShelf
from tests.support.model_server import Reply, error

TEXTS = [f"text {number}" for number in range(1000)]


def vector(text):
    return [float(zlib.crc32(text.encode()) % 97), float(len(text)), 3.0]


def expected(texts):
    rows = np.array([*map(vector, texts)])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def embeddings(request, delay=0, **fields):
    """In reverse order, which the format allows."""
    texts = request.body["input"]
    data = [{"index": at, "embedding": vector(text)} for at, text in enumerate(texts)]
    return Reply(json={"data": data[::-1], "usage": {"prompt_tokens": 7}} | fields, delay=delay)


def embedder(rig, shelf=None, **settings):
    """At $1 a thousand tokens."""
    usual = {"model": "e", "base_url": rig.server.base_url, "price": {"input": 1000, "output": 0}}
    pool = ModelPool({"e": ModelSpec(**usual | settings)}, rig.http, rig.ledger, shelf=shelf)
    return pool.embedder("e")


def sent(rig):
    return [text for request in rig.requests for text in request.body["input"]]


async def test_rows_follow_the_texts_and_each_text_is_sent_once(rig):
    rig.serve(lambda request: embeddings(request, delay=0.03))
    texts, progress = TEXTS + TEXTS[:50], Progress("embedding", 1050)
    rows = await embedder(rig).embed(texts, progress=progress)
    assert rows.dtype == np.float32
    np.testing.assert_allclose(rows, expected(texts), atol=1e-6)
    assert sorted(sent(rig)) == sorted(TEXTS)
    assert max(len(request.body["input"]) for request in rig.requests) <= 100
    assert 2 <= rig.server.peak_concurrency <= 4
    assert rig.requests[0].path == "/v1/embeddings"
    assert set(rig.requests[0].body) == {"model", "input"}
    assert progress.done == 1050
    assert progress.cost_usd == pytest.approx(0.007 * len(rig.requests))


async def test_long_texts_make_smaller_batches(rig):
    rig.serve(embeddings)
    await embedder(rig).embed([f"{number} {'字' * 10_000}" for number in range(20)])
    assert all(len("".join(each.body["input"]).encode()) < 300_000 for each in rig.requests)


async def test_the_shelf_is_keyed_by_endpoint_model_and_options(rig):
    shelf = MemoryShelf()
    rig.serve(embeddings)
    await embedder(rig, shelf).embed(["a", "b"])
    progress = Progress("embedding", 3)
    rows = await embedder(rig, shelf, timeout=5).embed(["b", "c", "a"], progress=progress)
    np.testing.assert_allclose(rows, expected("bca"), atol=1e-6)
    assert (sent(rig), progress.done) == (["a", "b", "c"], 3)
    await embedder(rig, shelf, model="other").embed(["a"])
    await embedder(rig, shelf, extra_body={"dimensions": 3}).embed(["a"])
    assert sent(rig)[3:] == ["a", "a"]
    assert rig.requests[-1].body["dimensions"] == 3
    rig.serve(embeddings)
    await embedder(rig, shelf).embed(["a"])
    assert sent(rig) == ["a"]


async def test_a_question_asked_thrice_at_once_is_paid_for_once(rig):
    rig.serve(embeddings)
    model = embedder(rig)
    await asyncio.gather(*(model.embed(["why?"]) for _ in range(3)))
    assert sent(rig) == ["why?"]


async def test_a_stop_keeps_the_batches_in_flight(rig):
    def script(request):
        if request.number == 1:
            return error(429, "No credit.", code="insufficient_quota")
        return embeddings(request, delay=0.1)

    shelf = MemoryShelf()
    rig.serve(script)
    with pytest.raises(RunStoppedError, match="quota"):
        await embedder(rig, shelf).embed(TEXTS)
    assert len(rig.requests) == 4
    rig.server.script = embeddings
    await embedder(rig, shelf).embed(TEXTS)
    assert len(sent(rig)) == len(TEXTS) + len(rig.requests[1].body["input"])


async def test_cancelling_keeps_what_has_arrived(rig):
    shelf = MemoryShelf()
    rig.serve(lambda request: embeddings(request) if request.number < 2 else Reply(hang=True))
    task = asyncio.create_task(embedder(rig, shelf).embed(TEXTS))
    while len(rig.requests) < 6:
        await asyncio.sleep(0.005)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert len(shelf.entries) == sum(len(each.body["input"]) for each in rig.requests[:2])


@pytest.mark.parametrize(
    ("usage", "cost"), [({"prompt_tokens": 7}, 0.007), ({"total_tokens": 5}, 0.005), (None, 0.016)]
)
async def test_it_reserves_by_bytes_and_settles_on_usage(rig, usage, cost):
    rig.serve(lambda request: embeddings(request, usage=usage))
    model = embedder(rig)
    forecast = model.forecast(["商店开门"])
    await model.embed(["商店开门"])
    assert rig.ledger.reserved == [pytest.approx(0.016)] == [forecast.max_cost_usd]
    assert rig.ledger.settled == [pytest.approx(cost)]
    assert 0 < forecast.cost_usd < forecast.max_cost_usd
    assert model.forecast(["商店开门"]) == (0, 0, 0, 0)


async def test_nothing_is_sent_past_the_cap(rig):
    async def refuse(worst_case_usd):
        raise BudgetError("The cap is reached.")

    rig.serve(embeddings)
    rig.ledger.reserve = refuse
    with pytest.raises(BudgetError):
        await embedder(rig).embed(TEXTS)
    assert not rig.requests


async def test_a_passing_fault_is_tried_again(rig):
    rig.serve(lambda request: error(503) if request.number < 2 else embeddings(request))
    await embedder(rig).embed(["a"])
    assert rig.ledger.settled == [0, 0, pytest.approx(0.007)]


async def test_a_server_with_a_smaller_batch_limit_gets_smaller_batches(rig):
    def script(request):
        count = len(request.body["input"])
        too_many = error(413, f"batch size {count} > maximum allowed batch size 32")
        return too_many if count > 32 else embeddings(request)

    rig.serve(script)
    np.testing.assert_allclose(await embedder(rig).embed(TEXTS), expected(TEXTS), atol=1e-6)
    assert sum(len(request.body["input"]) > 32 for request in rig.requests) <= 12


async def test_a_text_that_is_too_long_is_not_trimmed(rig):
    too_long = error(400, "This model's maximum context length is 8192 tokens.")
    rig.serve(
        lambda request: too_long if "x" * 99 in request.body["input"] else embeddings(request)
    )
    shelf = MemoryShelf()
    with pytest.raises(CallError, match="too long"):
        await embedder(rig, shelf).embed(["a", "x" * 99, "b", "c"])
    assert len(shelf.entries) == 3


def entries(*vectors, indexes=(0, 1)):
    pairs = zip(indexes, vectors, strict=False)
    return {"data": [{"index": at, "embedding": each} for at, each in pairs]}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (entries([1, 2]), "1 vectors for 2 texts"),
        (entries([1, 2], [3, 4], indexes=(1, 1)), "`index`"),
        (entries([1, 2], [3]), "unequal lengths"),
        (entries([1, 2], [0, 0]), "all zeros"),
        (entries([], []), "empty"),
        (entries([1, 2], [None, 1]), "not all numbers"),
        (entries([1, 2], [1e300, 1]), "not all numbers"),
        (entries([[1, 2]], [[3, 4]]), "pooling"),
        (entries([1, 2], ["a", "b"]), "did not send embeddings"),
        ({"error": "Still loading."}, "did not send embeddings, but: Still loading."),
        ([1], "did not send embeddings"),
    ],
)
async def test_an_unusable_reply_is_named_and_not_kept(rig, body, message):
    rig.serve(Reply(json=body))
    shelf = MemoryShelf()
    with pytest.raises(CallError, match=message):
        await embedder(rig, shelf).embed(["a", "b"])
    assert not shelf.entries
    assert rig.ledger.settled == rig.ledger.reserved


@pytest.mark.parametrize(
    "data",
    [
        [{"embedding": [2, 0]}, {"embedding": [0, 2]}],
        [{"embedding": [0, 2], "index": 1}, {"embedding": [2, 0]}],
        [{"embedding": base64.b64encode(row).decode()} for row in np.eye(2, dtype="<f4")],
    ],
)
async def test_dialects(rig, data):
    rig.serve(Reply(json={"data": data}))
    assert (await embedder(rig).embed(["a", "b"])).tolist() == [[1, 0], [0, 1]]


async def test_a_model_swapped_under_its_name_is_noticed(rig):
    rig.serve(Reply(json=entries([1, 2])), Reply(json=entries([1, 2, 3])))
    model = embedder(rig)
    await model.embed(["a"])
    with pytest.raises(RunStoppedError, match="both 2 and 3"):
        await model.embed(["a", "b"])


async def test_no_texts_and_blank_ones(rig):
    rig.serve(embeddings)
    assert len(await embedder(rig).embed([])) == 0
    assert len(await embedder(rig).embed(["", "a"])) == 2
    assert all(sent(rig))


async def test_keys_and_prices_are_known_before_any_call(rig, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    rig.serve(embeddings)
    own = ModelSpec(model="own", base_url=rig.server.base_url, api_key_env="OPENAI_API_KEY")
    pool = ModelPool({"own": own}, rig.http)
    listed = pool.embedder("openai:text-embedding-3-small").price
    assert (listed.input, listed.output) == (0.02, 0)
    assert pool.embedder("own").forecast(["a"]).cost_usd is None
    assert pool.unpriced() == [own]
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        pool.check_keys()
    with pytest.raises(InputError, match="no embeddings"):
        pool.embedder("anthropic:claude-haiku-4-5")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    await pool.embedder("own").embed(["a"])
    assert rig.requests[0].headers["Authorization"] == "Bearer sk-test"
