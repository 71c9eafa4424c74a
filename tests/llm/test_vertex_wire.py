import shlex
import sys

import pytest

from calibrant.domain.model import ModelSpec
from calibrant.errors import InputError
from calibrant.llm import access
from calibrant.llm.pool import ModelPool
from calibrant.llm.presets import resolve_model
from calibrant.llm.prices import price_of
from calibrant.llm.usage import Usage
from calibrant.llm.vertex_wire import VertexWire
from calibrant.llm.wire import Prompt
from tests.support.batch_server import KEY, BatchServer

HELLO = Prompt([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}])


def resolved(location="global", **fields):
    spec = {"model": "gemini-2.5-flash", "api_key_env": "TOKEN"} | fields
    return resolve_model(
        "m", {"m": ModelSpec(**spec, vertex={"project": "demo", "location": location})}
    )


@pytest.mark.parametrize(
    ("location", "host"),
    [
        ("global", "aiplatform.googleapis.com"),
        ("eu", "aiplatform.eu.rep.googleapis.com"),
        ("us-central1", "us-central1-aiplatform.googleapis.com"),
    ],
)
def test_the_location_gives_the_address_and_the_model_has_a_list_price(location, host):
    spec = resolved(location)
    assert VertexWire(spec).url == (
        f"https://{host}/v1/projects/demo/locations/{location}"
        "/publishers/google/models/gemini-2.5-flash:generateContent"
    )
    assert price_of(spec).output > 0
    assert resolve_model("m", {"m": spec}) == spec


def test_a_model_needs_a_source_of_tokens():
    with pytest.raises(InputError, match="token_command"):
        resolved(api_key_env=None)


def test_extra_settings_cannot_lift_the_cap():
    config = {"maxOutputTokens": 10**6, "candidateCount": 8, "topK": 1}
    wire = VertexWire(resolved(max_output_tokens=50, extra_body={"generationConfig": config}))
    assert wire.request(HELLO, "maxOutputTokens") == {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
        "generationConfig": {"maxOutputTokens": 50, "topK": 1},
    }


def test_tool_calls_and_their_results_are_translated():
    call = {"id": "c1", "function": {"name": "stock", "arguments": '{"sku": 7}'}}
    messages = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "3 left"},
    ]
    wire = VertexWire(resolved())
    asked, told = wire.request(Prompt(messages), "maxOutputTokens")["contents"]
    assert told["parts"] == [
        {"functionResponse": {"name": "stock", "response": {"output": "3 left"}}}
    ]
    [read] = wire.read({"candidates": [{"content": asked}]}).tool_calls
    assert (asked["role"], read.name, read.arguments) == ("model", "stock", {"sku": 7})


def test_thinking_is_billed_and_a_blocked_prompt_is_declined():
    wire = VertexWire(resolved())
    usage = {"promptTokenCount": 10, "thoughtsTokenCount": 40, "candidatesTokenCount": 2}
    cut = wire.read({"candidates": [{"finishReason": "MAX_TOKENS"}], "usageMetadata": usage})
    assert (cut.text, cut.truncated, cut.usage) == (None, True, Usage(10, 42))
    assert wire.read({"promptFeedback": {"blockReason": "OTHER"}}).declined


async def test_a_token_is_fetched_again_once_it_is_old(rig, tmp_path, monkeypatch):
    token = tmp_path / "token"
    printer = "import sys; print(open(sys.argv[1]).read())"
    command = shlex.join([sys.executable, "-S", "-c", printer, str(token)])
    with BatchServer(lambda request: "Hello") as server:
        spec = server.spec("vertex", api_key_env=None)
        spec["vertex"]["token_command"] = command
        pool = ModelPool({"m": ModelSpec(**spec)}, rig.http)
        model = pool.get("m")
        with pytest.raises(InputError, match="gave no access token"):
            pool.check_keys()
        token.write_text("a-lapsed-token")
        pool.check_keys()
        token.write_text(KEY)
        assert access.read_key(model.spec) == "a-lapsed-token"
        monkeypatch.setattr(access, "TOKEN_SECONDS", 0)
        assert (await model.complete(HELLO, model.new_bill())).text == "Hello"
