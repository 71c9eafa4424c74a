"""The logs of `serve` and `worker`: one JSON object a line, on standard error.

Nobody is waiting to read a log, so it is masked more widely than a message is.
"""

import json
import logging
import os
import re
import sys
import threading
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from calibrant.domain.secrets import MASK, masked
from calibrant.errors import InputError
from calibrant.net.secrets import Redactor
from calibrant.settings import Settings
from calibrant.store.address import database_url

_LEVELS = ("debug", "info", "warning", "error")
_SECRET_NAME = re.compile(r"key$|token$|secret|passw|authorization|credential", re.IGNORECASE)
_SHORTEST_SECRET = 8
# What comes before the secret is kept.
_SECRET_SHAPES = re.compile(
    r"(\bcal_)[0-9a-f]{16,}|(\bwhsec_)[\w+/=]+|(\bsk-)[\w-]{16,}|(\b[Bb]earer )[^\s\"']+"
    r"|(://)[^\s/]+(?=@)|([?&][\w.-]{1,64}=)[^\s&\"']+"
)
_TRACEBACK = "Traceback (most recent call last):\n"
_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
# These attach handlers of their own, which would print plain text.
_LIBRARIES = ("dbos", "uvicorn", "uvicorn.access", "uvicorn.error")


def configure_logging() -> None:
    settings = Settings.from_environment()
    level = settings.log_level.strip().lower()
    if level not in _LEVELS:
        raise InputError(f"CALIBRANT_LOG_LEVEL must be one of: {', '.join(_LEVELS)}.")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter(settings))
    handler.setLevel(level.upper())
    # Libraries stay at warnings whatever the level: their debugging lines hold requests and rows.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("calibrant").setLevel(level.upper())
    logging.captureWarnings(True)
    for name in _LIBRARIES:
        library = logging.getLogger(name)
        library.handlers = [logging.NullHandler()]
        library.propagate = True
    threading.excepthook = _log_uncaught


class JsonFormatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        secrets = [
            value.strip()
            for name, value in os.environ.items()
            if _SECRET_NAME.search(name) and len(value.strip()) >= _SHORTEST_SECRET
        ]
        if settings.database_url:
            with suppress(InputError):
                secrets.append(
                    database_url(settings.database_url.get_secret_value()).password or ""
                )
        self._redactor = Redactor(secrets)

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _without_frames(record.getMessage()),
        }
        line |= {k: v for k, v in vars(record).items() if k not in _NOT_EXTRA and k not in line}
        if record.exc_info and record.exc_info[1]:
            line["exception"] = _described(record.exc_info[1])
        return json.dumps(self._masked(line))

    def _masked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                str(name): MASK if _SECRET_NAME.search(str(name)) else self._masked(member)
                for name, member in value.items()
            }
        if isinstance(value, list | tuple):
            return list(map(self._masked, value))
        if value is None or isinstance(value, int | float):
            return value
        text = self._redactor.message(str(value))
        return masked(_SECRET_SHAPES.sub(lambda found: found[found.lastindex or 0] + MASK, text))


def _without_frames(message: str) -> str:
    """DBOS puts a whole traceback in its message at each poll of a database that is away."""
    opening, found, _ = message.partition(_TRACEBACK)
    if not found:
        return message
    last = message.rpartition(_TRACEBACK)[2].splitlines()
    return opening + next((line for line in last if not line.startswith(" ")), "")


def _described(error: BaseException) -> str:
    """Its traceback and those of its causes, without the input that pydantic would quote."""
    parts: list[str] = []
    seen: set[int] = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        text = str(cause)
        if isinstance(cause, ValidationError):
            text = "; ".join(f"{each['loc']}: {each['type']}" for each in cause.errors())
        frames = "".join(traceback.format_tb(cause.__traceback__))
        parts.append(f"{frames}{type(cause).__name__}: {text}")
        cause = cause.__cause__ if cause.__suppress_context__ else cause.__context__
    return "\nCaused by:\n".join(parts)


def _log_uncaught(failure: threading.ExceptHookArgs) -> None:
    logging.getLogger("calibrant").error("A thread failed.", exc_info=failure.exc_value)
