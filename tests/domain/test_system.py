import pytest
from pydantic import ValidationError

from calibrant.domain.system import DEFAULT_EMBEDDING, HttpSpec, RagSpec
from calibrant.files.validation import explain


def http(**settings):
    return HttpSpec(**{"type": "http", "url": "https://app.test/ask"} | settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"headers": {"Authorization": "Bearer hunter2"}},
        {"headers": {"X-API-Key": "hunter2"}},
        {"headers": {"x-auth-token": "hunter2"}},
        {"headers": {"Cookie": "session=hunter2"}},
        {"url": "https://me:hunter2@app.test/"},
        {"url": "https://app.test/?apiKey=hunter2"},
    ],
)
def test_a_literal_secret_is_refused_and_not_repeated(settings):
    with pytest.raises(ValidationError, match="environment variable") as raised:
        http(**settings)
    assert "hunter2" not in explain(raised.value, "suite.yaml").message


@pytest.mark.parametrize(
    "settings",
    [
        {"headers": {"Authorization": "Bearer ${TOKEN}", "X-Author": "me", "X-Max-Tokens": "9"}},
        {"url": "https://me:${PASSWORD}@app.test/?key=${KEY}&keyword=a"},
        {"url": "${APP_URL}/ask"},
    ],
)
def test_variables_and_plain_values_are_kept_as_written(settings):
    assert http(**settings).model_dump(include=set(settings)) == settings


@pytest.mark.parametrize(
    "settings",
    [
        {"url": "localhost:8000/ask"},
        {"url": "https://app.test/?q={{question}}"},
        {"headers": {"X-Note": "a\r\nb"}},
    ],
)
def test_a_request_that_cannot_be_sent_is_refused(settings):
    with pytest.raises(ValidationError):
        http(**settings)


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"embedding": "small"}, "add `retrieval: hybrid`"),
        ({"embedding": DEFAULT_EMBEDDING}, "add `retrieval: hybrid`"),
        ({"prompt": "Be brief."}, "add `model`"),
    ],
)
def test_a_rag_setting_that_would_do_nothing_is_refused(settings, fix):
    with pytest.raises(ValidationError, match=fix):
        RagSpec(type="rag", documents="docs", **settings)


@pytest.mark.parametrize("exclude_defaults", [True, False])
@pytest.mark.parametrize("retrieval", ["bm25", "dense"])
def test_a_stored_rag_spec_loads(retrieval, exclude_defaults):
    spec = RagSpec(type="rag", documents="docs", retrieval=retrieval)
    assert RagSpec.model_validate(spec.model_dump(exclude_defaults=exclude_defaults)) == spec
