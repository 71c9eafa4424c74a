"""What to do after a request fails: wait and send it again, fail its test, or stop the run."""

import logging
import random
from dataclasses import dataclass
from time import monotonic
from typing import NoReturn

from calibrant.errors import CallError, RunStoppedError
from calibrant.net.endpoint import Endpoint
from calibrant.net.failures import NotSentError, OversizeError, SentError, TimedOutError
from calibrant.net.problems import Problem, RejectedError

FIRST_BACKOFF = 0.5
LONGEST_BACKOFF = 16.0
PATIENCE = 120.0
"""The most seconds that a server may ask for at once, or go on saying nothing but 429."""
LONGEST_STREAK = 50
"""This many calls failing in a row is an outage, and no longer a matter of their tests."""

_NOTABLE_WAIT = 5.0
_QUIET_AFTER_WARNING = 30.0

logger = logging.getLogger("calibrant")


@dataclass
class Health:
    """What the calls to one endpoint have seen so far."""

    has_answered: bool = False
    successes: int = 0
    streak: int = 0
    quiet_until: float = 0

    def note_success(self) -> None:
        self.has_answered = True
        self.successes += 1
        self.streak = 0


class Retries:
    """The failures of one call. Each method returns the seconds to wait, or raises."""

    def __init__(self, endpoint: Endpoint, health: Health, successes_at_start: int) -> None:
        self._endpoint = endpoint
        self._health = health
        self._successes_at_start = successes_at_start
        self._tries = 0
        self._throttles = 0
        self._throttled_since = 0.0
        self._successes_when_throttled = -1

    def after_silence(self, failure: NotSentError | SentError) -> float:
        label, limits = self._endpoint.label, self._endpoint.limits
        if isinstance(failure, TimedOutError):
            self._give_up(
                f"The {label} timed out: no reply in {limits.timeout:g} s. "
                "If it needs longer, raise its `timeout`."
            )
        if isinstance(failure, OversizeError):
            self._give_up(f"The {label} failed: {failure}.")
        if isinstance(failure, SentError):
            self._health.has_answered = True
        elif self._tries + 1 >= limits.tries and not self._health.has_answered:
            raise RunStoppedError(
                f"Cannot reach the {label}: {failure}. "
                "Check the address, and that the server is running."
            )
        return self._after_passing_fault(str(failure))

    def after_problem(self, problem: Problem) -> float:
        self._health.has_answered = True
        label = self._endpoint.label
        if problem.is_out_of_quota:
            raise RunStoppedError(
                f"The quota or credit for the {label} is used up ({problem}). "
                "Add credit or raise the limit."
            )
        if problem.is_bad_key:
            raise RunStoppedError(
                f"The {label} did not accept the key ({problem}). {self._endpoint.key_hint}"
            )
        if problem.is_too_long:
            raise RejectedError(f"The request is too long for the {label} ({problem}).", problem)
        if problem.status == 429:
            return self._after_rate_limit(problem)
        if problem.is_passing:
            asked = min(problem.wait or 0, PATIENCE)
            return max(self._after_passing_fault(str(problem)), self._announce(asked, problem))
        if fix := self._fix_for_setup(problem):
            message = f"The {label} answered {problem}. {fix}"
            if self._endpoint.is_model or not self._health.successes:
                raise RunStoppedError(message)
            self._give_up(message)
        raise RejectedError(f"The {label} refused the request ({problem}).", problem)

    def _fix_for_setup(self, problem: Problem) -> str | None:
        if problem.status < 400:
            return "Redirects are not followed, since the key would go too: give the new URL."
        if problem.status == 403 and not problem.is_moderated:
            return f"Access is denied. {self._endpoint.key_hint}"
        if problem.status == 407:
            return "Put the proxy's user and password in its URL, or list the host in no_proxy."
        if not problem.is_wrong_address:
            return None
        if self._endpoint.is_model:
            return "Check the model's name and its `base_url`, which usually ends in /v1."
        return "Check its `url` and `method`."

    def _after_passing_fault(self, cause: str) -> float:
        self._tries += 1
        if self._tries >= self._endpoint.limits.tries:
            tries = "1 try" if self._tries == 1 else f"{self._tries} tries"
            self._give_up(f"The {self._endpoint.label} failed after {tries} ({cause}).")
        return _backoff(self._tries)

    def _after_rate_limit(self, problem: Problem) -> float:
        now = monotonic()
        if self._successes_when_throttled != self._health.successes:
            self._successes_when_throttled = self._health.successes
            self._throttled_since = now
            self._throttles = 0
        self._throttles += 1
        label = self._endpoint.label
        if problem.wait is not None and problem.wait > PATIENCE:
            raise RunStoppedError(
                f"The {label} asks for a wait of {problem.wait:.0f} s ({problem}). "
                "Continue after that time."
            )
        if now - self._throttled_since > PATIENCE:
            raise RunStoppedError(
                f"The {label} has turned every request away for {PATIENCE:g} s ({problem}). "
                "Check the account's limits, or set a lower `rpm`."
            )
        # The floor keeps "Retry-After: 0" from becoming a busy loop.
        floor = min(0.02 * self._throttles, 1)
        wait = _backoff(self._throttles) if problem.wait is None else max(problem.wait, floor)
        self._announce(wait, problem, so_far=now - self._throttled_since)
        return wait

    def _announce(self, wait: float, problem: Problem, so_far: float = 0) -> float:
        if so_far + wait >= _NOTABLE_WAIT and monotonic() >= self._health.quiet_until:
            self._health.quiet_until = monotonic() + max(wait, _QUIET_AFTER_WARNING)
            logger.warning(
                "Waiting %.0f s for the %s, which answered HTTP %d.",
                wait,
                self._endpoint.label,
                problem.status,
            )
        return wait

    def _give_up(self, message: str) -> NoReturn:
        # Calls that fail end later than their neighbours, and so bunch up even on a sound
        # server. Only one that saw no success in all its time speaks for an outage.
        if self._health.successes == self._successes_at_start:
            self._health.streak += 1
            if self._health.streak >= LONGEST_STREAK:
                raise RunStoppedError(
                    f"{self._health.streak} calls in a row have failed. {message} "
                    "Continue when the server is well again."
                )
        raise CallError(message)


def _backoff(failures: int) -> float:
    return min(FIRST_BACKOFF * 2.0 ** min(failures - 1, 20), LONGEST_BACKOFF) * random.uniform(
        0.5, 1
    )
