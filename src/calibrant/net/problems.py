"""Reading what a server means by an error reply."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from calibrant.errors import CallError
from calibrant.net.bodies import decode, excerpt

_NO_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|_(?:usage|spend)_limit_(?:exceeded|reached)"
    r'|billing_hard_limit|credit balance is too low|"quotaId"\s*:\s*"[^"]{0,200}PerDay'
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|pass a valid API key|invalid_api_key")
_NO_MODEL = re.compile(r"model_not_found|DeploymentNotFound|not a valid model")
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|prompt is too long|maximum number of tokens",
    re.IGNORECASE,
)
_TOO_LARGE = re.compile(r"request too large", re.IGNORECASE)
_FILTERED = re.compile(r'"code"\s*:\s*"content_filter"')
_FLAGGED = re.compile(r"moderation|flagged")
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"([0-9.]{1,20})s"')
_LONGEST_READ = 20_000


@dataclass(frozen=True)
class Problem:
    """An error reply, with keys already masked."""

    status: int
    message: str
    text: str
    """The body. Providers nest their codes differently, so they are looked for in all of it."""
    wait: float | None
    """The seconds that the server asks for before the next request."""
    may_retry: bool

    def __str__(self) -> str:
        return f"HTTP {self.status}: {self.message}" if self.message else f"HTTP {self.status}"

    @property
    def is_passing(self) -> bool:
        return (self.status in (408, 409) or self.status >= 500) and self.may_retry

    @property
    def is_out_of_quota(self) -> bool:
        return self.status == 402 or (self.status in (400, 429) and self._says(_NO_QUOTA))

    @property
    def is_bad_key(self) -> bool:
        return self.status == 401 or (self.status == 400 and self._says(_BAD_KEY))

    @property
    def is_wrong_address(self) -> bool:
        return self.status in (404, 405) or (self.status == 400 and self._says(_NO_MODEL))

    @property
    def is_too_long(self) -> bool:
        if self.status == 429:  # OpenAI's answer to a request over a whole minute's allowance
            return self._says(_TOO_LARGE)
        return self.status == 413 or (self.status in (400, 422) and self._says(_TOO_LONG))

    @property
    def is_moderated(self) -> bool:
        return self.status in (400, 403) and self._says(
            _FLAGGED if self.status == 403 else _FILTERED
        )

    def _says(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(self.text) is not None


class RejectedError(CallError):
    """The server turned down this one request, and would again."""

    def __init__(self, message: str, problem: Problem) -> None:
        super().__init__(message)
        self.problem = problem


def read_problem(status: int, headers: Mapping[str, str], body: str) -> Problem:
    text = body[:_LONGEST_READ]
    return Problem(
        status=status,
        message=error_message(text),
        text=text,
        wait=_wait(headers, text),
        may_retry=headers.get("x-should-retry") != "false",
    )


def error_message(text: str) -> str:
    try:
        error: Any = decode(text)
    except ValueError:
        return excerpt(text)
    if isinstance(error, list) and error:
        error = error[0]
    for name in ("error", "message", "detail"):
        if isinstance(error, dict):
            error = error.get(name) or error
    return excerpt(error if isinstance(error, str) else text)


def _wait(headers: Mapping[str, str], text: str) -> float | None:
    after = headers.get("retry-after", "")
    delay = _RETRY_DELAY.search(text)
    spellings = [(headers.get("retry-after-ms", ""), 1000), (after, 1), (delay and delay[1], 1)]
    for spelled, per_second in spellings:
        with suppress(ValueError):
            if spelled and math.isfinite(number := float(spelled)):
                return max(number / per_second, 0)
    from email.utils import mktime_tz, parsedate_tz

    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(after):
            return max(mktime_tz(date) - time.time(), 0)
    return None
