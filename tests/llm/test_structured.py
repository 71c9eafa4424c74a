import asyncio

import pytest

from calibrant.errors import RunStoppedError
from calibrant.llm.json_reply import read_object
from calibrant.llm.structured import ask_for_json
from tests.support.calls import MemoryCache
from tests.support.model_server import Reply, error, verdict

SCHEMA = {"type": "object"}


async def ask(model, text="Grade.", repeat=0):
    messages = [{"role": "user", "content": text}]
    return await ask_for_json(
        model, messages, SCHEMA, lambda reply: read_object(reply, "score")["score"], repeat=repeat
    )


def schemas_sent(rig):
    return ["response_format" in request.body for request in rig.requests]


def needs_schema(request):
    return verdict(1) if "response_format" in request.body else "Looks good."


async def test_a_schema_that_helps_is_remembered_and_changes_no_cache_key(rig):
    rig.serve(needs_schema)
    cache = MemoryCache()
    model = rig.model(cache)
    assert [(await ask(model, text)).value for text in "ab"] == [1, 1]
    assert schemas_sent(rig) == [False, True, True]
    assert rig.requests[1].body["response_format"]["json_schema"]["schema"] == SCHEMA
    assert (await ask(rig.model(cache), "b")).value == 1
    assert len(rig.requests) == 3


async def test_a_schema_that_is_refused_is_dropped(rig):
    replies = iter(["Prose", verdict(1), "Prose", verdict(0)])
    rig.serve(lambda request: error(400) if "response_format" in request.body else next(replies))
    model = rig.model()
    assert [(await ask(model)).value for _ in range(2)] == [1, 0]
    assert schemas_sent(rig) == [False, True, False, False, False]


@pytest.mark.parametrize(("setting", "sent"), [(True, [True]), (False, [False, False])])
async def test_the_spec_decides_on_the_schema(rig, setting, sent):
    rig.serve(needs_schema)
    await ask(rig.model(structured_output=setting))
    assert schemas_sent(rig) == sent


async def test_a_hit_is_free_and_keeps_the_real_models_name(rig):
    rig.serve(Reply(verdict(0), model="m-2026"))
    model = rig.model(MemoryCache())
    paid = await ask(model)
    assert paid.cost_usd == pytest.approx(0.02)
    assert await ask(model) == paid._replace(cost_usd=0)
    assert paid.model == "m-2026"
    assert len(rig.ledger.reserved) == 1


async def test_the_key_covers_endpoint_request_and_repeat(rig):
    cache = MemoryCache()
    rig.serve(verdict(1))
    await ask(rig.model(cache))
    await ask(rig.model(cache), "Other.")
    await ask(rig.model(cache), repeat=1)
    for change in ({"model": "n"}, {"temperature": 1}, {"max_output_tokens": 99}):
        await ask(rig.model(cache, **change))
    rig.serve(verdict(1))
    await ask(rig.model(cache))
    assert len([key for key in cache if not key.startswith("real-name:")]) == 7


async def test_failures_are_not_cached_and_a_damaged_entry_is_a_miss(rig):
    rig.serve("Prose", "Prose", verdict(1))
    cache = MemoryCache()
    model = rig.model(cache)
    failed = await ask(model)
    assert (failed.value, failed.cost_usd, cache) == (None, pytest.approx(0.04), {})
    await ask(model)
    cache.update(dict.fromkeys(cache, "[]"))
    assert (await ask(model)).value == 1
    assert len(rig.requests) == 4


@pytest.mark.parametrize(("cache", "calls"), [(MemoryCache(), 1), (None, 5)])
async def test_identical_requests_share_a_call_only_with_a_cache(rig, cache, calls):
    rig.serve(verdict(1))
    outcomes = await asyncio.gather(*(ask(rig.model(cache)) for _ in range(5)))
    assert [outcome.value for outcome in outcomes] == [1] * 5
    assert len(rig.requests) == calls
    assert sum(outcome.cost_usd for outcome in outcomes) == pytest.approx(0.02 * calls)


async def test_cancelling_some_who_share_a_call_spares_the_rest(rig):
    rig.serve(Reply(hang=True), verdict(1))
    model = rig.model(MemoryCache())
    sender, waiter, *others = [asyncio.create_task(ask(model)) for _ in range(4)]
    while not rig.requests:
        await asyncio.sleep(0.005)
    waiter.cancel()
    sender.cancel()
    assert [outcome.value for outcome in await asyncio.gather(*others)] == [1, 1]
    assert len(rig.requests) == 2


async def test_a_stop_passes_through_to_all_who_share_a_call(rig):
    rig.serve(error(401))
    model = rig.model(MemoryCache())
    outcomes = await asyncio.gather(ask(model), ask(model), return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [RunStoppedError] * 2
