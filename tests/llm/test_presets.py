import pytest

from calibrant.domain.model import ModelSpec, Price
from calibrant.errors import InputError
from calibrant.llm.openai_wire import OpenAIWire
from calibrant.llm.presets import PRESETS, resolve_model


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for preset in PRESETS.values():
        monkeypatch.delenv(preset.url_env, raising=False)
        monkeypatch.delenv(preset.key_env, raising=False)


def resolve(**settings):
    return resolve_model("alias", {"alias": ModelSpec(**settings)})


@pytest.mark.parametrize("provider", PRESETS)
def test_a_resolved_spec_resolves_to_itself(provider, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://mine.test/")
    reference = f"{provider}:mistral:7b"
    spec = resolve_model(reference, {})
    assert spec.model == "mistral:7b"
    monkeypatch.setenv(PRESETS[provider].url_env, "https://changed.test")
    assert resolve_model(reference, {reference: spec}) == spec


@pytest.mark.parametrize(
    ("reference", "variable", "value", "base_url"),
    [
        ("openai:m", "OPENAI_BASE_URL", "http://gateway.test/v2", "http://gateway.test/v2"),
        ("ollama:m", "OLLAMA_HOST", "gpu.test", "http://gpu.test:11434/v1"),
        ("ollama:m", "OLLAMA_HOST", "0.0.0.0:9", "http://0.0.0.0:9/v1"),
        ("azure:m", "AZURE_OPENAI_ENDPOINT", "https://a.test/", "https://a.test/openai/v1"),
    ],
)
def test_address_variables(reference, variable, value, base_url, monkeypatch):
    monkeypatch.setenv(variable, value)
    assert resolve_model(reference, {}).base_url == base_url


def test_a_providers_key_does_not_follow_a_base_url_elsewhere():
    assert resolve(model="openai:m").api_key_env == "OPENAI_API_KEY"
    assert resolve(model="openai:m", base_url="https://other.test/v1").api_key_env is None


def test_only_a_model_on_this_machine_is_free():
    local = resolve(model="ollama:m")
    assert (local.price, local.api_key_env) == (Price(input=0, output=0), None)
    assert resolve(model="ollama:m:120b-cloud").price is None
    assert resolve(model="vllm:m", base_url="https://gpu.test/v1").price is None


@pytest.mark.parametrize(
    ("model", "name"), [("openai:m", "max_completion_tokens"), ("ollama:m", "max_tokens")]
)
def test_the_caps_name_is_chosen_by_host(model, name):
    assert OpenAIWire(resolve(model=model)).cap_names[0] == name


def test_mistakes_come_with_the_fix():
    with pytest.raises(InputError, match="Did you mean 'small'"):
        resolve_model("smal", {"small": ModelSpec(model="openai:m")})
    with pytest.raises(InputError, match="PROVIDER:MODEL"):
        resolve_model("opnai:m", {})
    with pytest.raises(InputError, match="base_url"):
        resolve(model="gpt-5-mini")
    with pytest.raises(InputError, match="AZURE_OPENAI_ENDPOINT"):
        resolve(model="azure:m")
