import time
from email.utils import formatdate

import pytest

from calibrant.net.problems import read_problem


@pytest.mark.parametrize(
    ("headers", "body", "wait"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, "", 0.25),
        ({"retry-after": "1.5"}, "", 1.5),
        ({"retry-after": "-3"}, "", 0),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, "", 0),
        ({"retry-after": "soon"}, "", None),
        ({"retry-after": "nan"}, "", None),
        ({}, '[{"error": {"details": [{"retryDelay": "25s"}]}}]', 25),
    ],
)
def test_the_wait_asked_for(headers, body, wait):
    assert read_problem(429, headers, body).wait == wait


def test_a_wait_given_as_a_date():
    headers = {"retry-after": formatdate(time.time() + 60, usegmt=True)}
    assert read_problem(429, headers, "").wait == pytest.approx(60, abs=3)


def test_words_that_only_resemble_a_cause():
    assert not read_problem(429, {}, "Over the maximum number of tokens a minute").is_too_long
    assert not read_problem(400, {}, "Bad input: 'Why was my post flagged?'").is_moderated


def test_a_quota_for_the_minute_is_only_a_rate_limit():
    body = '{"message": "You exceeded your current quota", "quotaId": "RequestsPerMinute"}'
    assert not read_problem(429, {}, body).is_out_of_quota


@pytest.mark.parametrize(
    "body",
    [
        '{"error": {"message": "No luck"}}',
        '[{"error": {"message": "No luck"}}]',
        '{"error": "No luck"}',
        '{"detail": "No luck"}',
        "No\n luck",
    ],
)
def test_the_message_is_found_in_each_shape(body):
    assert str(read_problem(400, {}, body)) == "HTTP 400: No luck"
