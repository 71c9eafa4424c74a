from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest

from calibrant.domain.model import ModelSpec
from calibrant.errors import RunStoppedError
from calibrant.llm.batch.offers import has_batch_api, why_no_batch
from calibrant.llm.batch.provider import Intent, Sighting
from calibrant.llm.batch.providers import provider_of
from calibrant.llm.pool import ModelPool
from calibrant.llm.presets import resolve_model
from calibrant.llm.wire import Prompt
from calibrant.net.bodies import encode
from calibrant.net.problems import RejectedError
from calibrant.net.transfer import GoneError, Transfers, UnconfirmedError
from tests.support.batch_server import KEY, KEY_VARIABLE, PROVIDERS, BatchServer
from tests.support.model_server import error

only_anthropic = pytest.mark.parametrize("provider", ["anthropic"], indirect=True)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)

    def script(request):
        return error(400, "Too rude.") if "rude" in request.text else f"Re: {request.text}"

    with BatchServer(script) as server:
        yield server


@pytest.fixture(params=PROVIDERS)
async def provider(request, server, rig):
    model = ModelPool({"m": ModelSpec(**server.spec(request.param))}, rig.http).get("m")
    async with Transfers() as transfers:
        yield provider_of(model, transfers)


async def prepare(provider, texts, tag="tag"):
    lines = BytesIO()
    for number, text in enumerate(texts):
        request, _ = provider.model.request(Prompt([{"role": "user", "content": text}]))
        lines.write(encode(provider.line(f"{tag}-{number}", request)) + b"\n")
    return Intent(tag, len(texts), datetime.now(UTC), await provider.upload(tag, lines)), lines


async def submit(provider, texts, tag="tag"):
    return await provider.submit(*await prepare(provider, texts, tag))


async def read(provider, batch_id):
    status = await provider.poll(batch_id)
    assert status.is_final
    lines = [line async for line in provider.results("tag", status)]
    wire = provider.model.wire
    texts = {line.id: wire.read(line.reply).text for line in lines if line.reply is not None}
    assert status.succeeded_count == len(texts)
    return texts, {line.id: line.problem for line in lines if line.reply is None}


async def test_replies_are_joined_by_id_and_refused_lines_say_why(provider):
    texts, problems = await read(provider, await submit(provider, ["a\nb", "rude", "商店\u2028"]))
    assert texts == {"tag-0": "Re: a\nb", "tag-2": "Re: 商店\u2028"}
    assert list(problems) == ["tag-1"]
    assert "Too rude." in problems["tag-1"]


@pytest.mark.parametrize(("ending", "kept"), [("expired", 2), ("failed", 0)])
async def test_a_batch_that_ends_early_gives_what_was_finished(provider, server, ending, kept):
    server.ending, server.finished_early = ending, 2
    texts, _ = await read(provider, await submit(provider, list("abcd")))
    assert sorted(texts) == ["tag-0", "tag-1"][:kept]


async def test_a_cancelled_batch_is_not_final_until_the_provider_says_so(provider, server):
    server.is_held, server.finished_early = True, 1
    batch_id = await submit(provider, list("abc"))
    await provider.cancel(batch_id)
    assert not (await provider.poll(batch_id)).is_final
    server.is_held = False
    assert (await read(provider, batch_id))[0] == {"tag-0": "Re: a"}


@pytest.mark.parametrize("fault", ["drop", 500])
async def test_an_unconfirmed_batch_is_sent_once_and_found_again(provider, server, fault):
    server.faults = [fault]
    intent, lines = await prepare(provider, list("ab"))
    with pytest.raises(UnconfirmedError):
        await provider.submit(intent, lines)
    assert len(server.batches) == 1
    for other in ("one", "two", "three"):
        await submit(provider, list("ab"), other)
    assert await provider.find(intent, ()) == Sighting(server.batches[0].id)


async def test_a_batch_that_never_arrived_is_not_found(provider):
    await submit(provider, list("ab"), "other")
    intent, _ = await prepare(provider, list("ab"))
    assert await provider.find(intent, ()) == Sighting()


@only_anthropic
async def test_a_running_batch_of_the_same_size_and_age_leaves_the_search_open(provider, server):
    server.is_held = True
    await submit(provider, list("ab"), "old")
    server.batches[0].created_at -= timedelta(days=1)
    await submit(provider, list("abc"), "longer")
    lookalike = await submit(provider, list("ab"), "other")
    intent, _ = await prepare(provider, list("ab"))
    assert await provider.find(intent, ()) == Sighting(is_undecided=True)
    assert await provider.find(intent, [lookalike]) == Sighting()
    server.is_held = False
    assert await provider.find(intent, ()) == Sighting()


async def test_a_rate_limit_is_waited_out_and_a_refusal_is_final(provider, server):
    server.faults = [429, None, 400]
    await submit(provider, ["a"])
    with pytest.raises(RejectedError, match="Scripted failure"):
        await submit(provider, ["a"], "other")
    assert len(server.batches) == 1


async def test_an_unknown_batch_is_gone_and_a_refused_key_is_not_shown(provider, monkeypatch):
    with pytest.raises(GoneError):
        await provider.poll("1")
    monkeypatch.setenv(KEY_VARIABLE, "a-wrong-secret")
    with pytest.raises(RunStoppedError, match=KEY_VARIABLE) as raised:
        await provider.poll("1")
    assert "a-wrong-secret" not in raised.value.message


ON_VERTEX = {"model": "gemini-2.5-flash", "api_key_env": "TOKEN"}


@pytest.mark.parametrize(
    ("spec", "is_known", "is_worth_trying"),
    [
        ({"model": "m", "base_url": "https://api.openai.com/v1"}, True, True),
        ({"model": "m", "base_url": "https://eu.api.openai.com/v1"}, True, True),
        ({"model": "m", "base_url": "https://api.openai.com/v1", "batch": False}, False, False),
        ({"model": "m", "base_url": "https://api.anthropic.com", "api": "anthropic"}, True, True),
        ({"model": "m", "base_url": "https://api.anthropic.com/v1"}, False, True),
        ({"model": "m", "base_url": "https://notapi.openai.com.example/v1"}, False, True),
        ({"model": "m", "base_url": "https://llm.example/v1", "batch": True}, True, True),
        ({"model": "m", "base_url": "https://openrouter.ai/api/v1"}, False, False),
        (ON_VERTEX | {"vertex": {"project": "p", "bucket": "evals"}}, True, True),
        (ON_VERTEX | {"vertex": {"project": "p"}}, False, False),
    ],
)
def test_which_models_have_a_batch_api(spec, is_known, is_worth_trying):
    model = resolve_model("m", {"m": ModelSpec(**spec)})
    assert (has_batch_api(model), why_no_batch(model) is None) == (is_known, is_worth_trying)
