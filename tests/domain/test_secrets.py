import pytest

from calibrant.domain.address import field_with_secret
from calibrant.domain.secrets import masked, spellings_of


@pytest.mark.parametrize(
    "text",
    [
        "The model hf_mistral_7b_instruct_v2 is unknown, as is sk-hynix-quarterly-report-2024.",
        "Write postgresql://USER:PASSWORD@HOST, or https://ada:${PASS}@host/?key=${KEY}&page=2.",
        "Run `calibrant retry` with Authorization: Bearer KEY on https://host:8400/bot@2.",
    ],
)
def test_ordinary_text_is_not_masked(text, monkeypatch, tmp_path):
    monkeypatch.setenv("POSTGRES_PASSWORD", "calibrant")
    monkeypatch.setenv("APP_CREDENTIALS", str(tmp_path))
    assert masked(f"{text} {tmp_path}") == f"{text} {tmp_path}"
    assert field_with_secret({"key": "faq", "model": "hf_mistral_7b_instruct_v2"}) is None


def test_a_key_is_known_by_its_shape_or_its_place():
    key = "0123456789abcdefXYZ"
    said = masked(f"sk-ant-api03-{key}, Bearer {key} redis://:p%40ss@db?a=1&api_key=x")
    assert said == "[redacted], Bearer [redacted] redis://:[redacted]@db?a=1&api_key=[redacted]"


def test_a_key_is_known_as_json_and_urls_spell_it():
    assert {"a\\/+=", "a/\\u002B=", "a/+\\u003d", "a%2F%2B%3D"} <= set(spellings_of(["a/+="]))
