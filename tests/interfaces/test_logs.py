import json
import logging
import sys

import pytest
from pydantic import BaseModel

from calibrant.interfaces.logs import JsonFormatter
from calibrant.settings import Settings

SECRET = "0123456789abcdef0123"


def logged(message, exc_info=None, **extra):
    record = logging.makeLogRecord(
        {"msg": message, "levelname": "INFO", "name": "calibrant", "exc_info": exc_info, **extra}
    )
    line = JsonFormatter(Settings.from_environment()).format(record)
    assert SECRET not in line and line.isprintable()
    return json.loads(line)


def test_a_line_is_one_object_whatever_its_text():
    line = logged("two\nlines \x1b[2J \ud800 100%", runId="run_1", interval=(0.1, 0.2))
    assert line.pop("time").endswith("+00:00")
    assert line == {
        "level": "info",
        "logger": "calibrant",
        "message": "two\nlines \x1b[2J \ud800 100%",
        "runId": "run_1",
        "interval": [0.1, 0.2],
    }


def test_a_traceback_inside_a_librarys_message_is_cut_to_its_error():
    frames = 'Traceback (most recent call last):\n  File "a.py", line 1\n    connect()\n'
    said = f"Polling: {frames}OSError: refused\n\nThen:\n\n{frames}StoreAway: no server\n"
    assert logged(said)["message"] == "Polling: StoreAway: no server"


@pytest.mark.parametrize(
    "shape",
    [
        "cal_{}",
        "whsec_{}",
        "sk-{}",
        "Authorization: Bearer {}",
        "postgresql://ann:{}@db/qa",
        "https://example.com/chat?a=1&code={}",
    ],
)
def test_what_looks_like_a_secret_is_masked(shape):
    assert "[redacted]" in logged(f"It said {shape.format(SECRET)} to us")["message"]


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("OPENAI_API_KEY", SECRET),
        ("CALIBRANT_MASTER_KEY", SECRET),
        ("PGPASSWORD", SECRET),
        ("CALIBRANT_DATABASE_URL", f"postgres://ann:{SECRET}@db/qa"),
    ],
)
def test_the_environments_secrets_are_masked(variable, value, monkeypatch):
    monkeypatch.setenv(variable, value)
    line = logged(f"refused {SECRET}", sent=[{"text": SECRET}])
    assert line["message"] == "refused [redacted]"


def test_fields_named_as_secrets_and_rejected_input_are_left_out():
    class Target(BaseModel):
        port: int

    try:
        try:
            Target(port=SECRET)
        except ValueError as error:
            raise RuntimeError("could not start") from error
    except RuntimeError:
        line = logged("failed", sys.exc_info(), apiKey=SECRET)
    assert "RuntimeError: could not start" in line["exception"]
    assert "int_parsing" in line["exception"]
