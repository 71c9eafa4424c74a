import asyncio

import pytest

from calibrant.errors import CallError, InputError, RunStoppedError
from calibrant.llm.wire import Prompt
from tests.support.calls import closed_port
from tests.support.model_server import Reply, error

HELLO = Prompt([{"role": "user", "content": "Hello"}])
USUAL_COST = 0.02
NO_MAX_TOKENS = error(
    400,
    "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
    code="unsupported_parameter",
    param="max_tokens",
)


async def complete(model, prompt=HELLO):
    return await model.complete(prompt, model.new_bill())


async def test_nothing_optional_is_sent_by_default(rig):
    rig.serve("Hi")
    assert (await complete(rig.model())).text == "Hi"
    [request] = rig.requests
    assert request.path == "/v1/chat/completions"
    assert request.body == {"model": "m", "messages": HELLO.messages, "max_tokens": 100}
    assert "Authorization" not in request.headers


async def test_settings_and_the_key_are_sent(rig, monkeypatch):
    monkeypatch.setenv("MY_KEY", " sk-0123456789\n")
    rig.serve("Hi")
    await complete(rig.model(temperature=0, extra_body={"seed": 1}, api_key_env="MY_KEY"))
    [request] = rig.requests
    assert (request.body["temperature"], request.body["seed"]) == (0, 1)
    assert request.headers["Authorization"] == "Bearer sk-0123456789"


async def test_azures_classic_address_keeps_its_query(rig, monkeypatch):
    monkeypatch.setenv("MY_KEY", "0123456789")
    url = f"{rig.serve('Hi').url}/openai/deployments/d?api-version=2024-10-21"
    await complete(rig.model(base_url=url, api_key_env="MY_KEY"))
    [request] = rig.requests
    assert request.url.endswith("/deployments/d/chat/completions?api-version=2024-10-21")
    assert request.headers["api-key"] == "0123456789"
    assert "max_completion_tokens" in request.body


async def test_a_missing_key_is_found_before_any_call(rig, monkeypatch):
    monkeypatch.delenv("MY_KEY", raising=False)
    rig.serve("Hi")
    pool = rig.pool(api_key_env="MY_KEY")
    pool.check_keys()
    assert pool.get("m") is pool.get("m")
    with pytest.raises(InputError, match="export MY_KEY"):
        pool.check_keys()


async def test_the_cap_moves_to_the_name_that_the_endpoint_takes(rig):
    rig.serve(lambda request: NO_MAX_TOKENS if "max_tokens" in request.body else "Hi")
    model = rig.model()
    replies = await asyncio.gather(*(complete(model) for _ in range(8)))
    assert {reply.text for reply in replies} == {"Hi"}
    assert sum(rig.ledger.settled) == pytest.approx(8 * USUAL_COST)
    rig.requests.clear()
    await complete(model)
    assert [request.body["max_completion_tokens"] for request in rig.requests] == [100]


@pytest.mark.parametrize(
    "reply",
    [error(400, "max_tokens is too large: 100"), error(400, "Bad role", input={"max_tokens": 100})],
)
async def test_the_cap_keeps_its_name_when_something_else_is_refused(rig, reply):
    rig.serve(reply)
    with pytest.raises(CallError):
        await complete(rig.model())
    assert len(rig.requests) == 1


async def test_no_call_goes_without_a_cap(rig):
    rig.serve(NO_MAX_TOKENS)
    with pytest.raises(RunStoppedError, match="no output cap"):
        await complete(rig.model())
    assert len(rig.requests) == 2


async def test_a_refused_setting_stops_the_run(rig):
    rig.serve(error(400, code="unsupported_value", param="temperature"))
    with pytest.raises(RunStoppedError, match="Remove `temperature`"):
        await complete(rig.model(temperature=0))


async def test_the_reservation_covers_every_byte_and_the_cap(rig):
    rig.serve("Hi")
    model = rig.model()
    prompt = Prompt([{"role": "user", "content": "商" * 1000}])
    await complete(model, prompt)
    forecast = model.forecast(prompt, 50)
    assert 3.2 < rig.ledger.reserved[0] <= forecast.max_cost_usd < 3.5
    assert forecast.cost_usd < forecast.max_cost_usd
    assert rig.ledger.settled == [pytest.approx(USUAL_COST)]


def with_usage(usage):
    return Reply(json={"choices": [{"message": {"content": "Hi"}}], "usage": usage})


async def test_thinking_counted_only_in_the_total_is_paid_for(rig):
    rig.serve(with_usage({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 60}))
    await complete(rig.model())
    assert rig.ledger.settled == [pytest.approx(0.11)]


@pytest.mark.parametrize(
    "usage",
    [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}, {"prompt_tokens": 9}, "many"],
)
async def test_missing_usage_settles_at_the_reservation(rig, usage):
    rig.serve(with_usage(usage))
    await complete(rig.model())
    assert rig.ledger.settled == rig.ledger.reserved != []


@pytest.mark.parametrize(
    "reply", [Reply(hang=True), Reply(raw=b"<html>"), Reply(json={"choices": []}), Reply(json=[1])]
)
async def test_a_lost_reply_settles_at_the_reservation(rig, reply):
    rig.serve(reply)
    with pytest.raises(CallError):
        await complete(rig.model(timeout=0.3))
    assert rig.ledger.settled == rig.ledger.reserved != []


async def test_each_try_is_reserved_and_only_a_cut_one_is_charged(rig):
    rig.serve(error(500), error(429), Reply(drop=True), "Hi")
    model = rig.model()
    bill = model.new_bill()
    await model.complete(HELLO, bill)
    worst = rig.ledger.reserved[0]
    assert rig.ledger.settled == pytest.approx([0, 0, worst, USUAL_COST])
    assert bill.cost_usd == pytest.approx(worst + USUAL_COST)


async def test_a_refused_connection_costs_nothing(rig):
    rig.serve("Hi")
    with closed_port() as url, pytest.raises(RunStoppedError):
        await complete(rig.model(base_url=url))
    assert rig.ledger.settled == [0] * 5


async def test_cancelling_charges_the_call_in_flight_but_not_one_that_waits(rig):
    rig.serve(Reply(hang=True))
    model = rig.model(rpm=1)
    calls = [asyncio.create_task(complete(model)) for _ in range(2)]
    while not rig.requests:
        await asyncio.sleep(0.005)
    for call in calls:
        call.cancel()
    await asyncio.wait(calls)
    assert sorted(rig.ledger.settled) == [0, rig.ledger.reserved[0]]


async def test_an_unknown_price_is_not_free(rig):
    rig.serve("Hi")
    model = rig.model(price=None)
    bill = model.new_bill()
    await model.complete(HELLO, bill)
    assert (rig.ledger.reserved, rig.ledger.settled, bill.cost_usd) == ([None], [None], None)
    assert model.forecast(HELLO, 50).max_cost_usd is None
