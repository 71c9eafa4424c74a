import pytest
from pydantic import ValidationError

from calibrant.domain.model import ModelSpec


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"base_url": "localhost:8080"}, "full URL"),
        ({"base_url": "http://localhost:port"}, "full URL"),
        ({"base_url": "https://me:hunter2@model.test"}, "api_key_env"),
        ({"api_key_env": "sk-hunter2"}, "not its value"),
        ({"api_key_env": "gsk_" + "aB3" * 16}, "not its value"),
        ({"extra_body": {"max_tokens": 10**6}}, "max_output_tokens"),
        ({"extra_body": {"n": 8}}, "one whole reply"),
    ],
)
def test_settings_that_would_leak_a_key_or_pass_the_cap_are_refused(settings, says):
    with pytest.raises(ValidationError, match=says):
        ModelSpec(model="m", **settings)
