"""Every error that Calibrant raises on purpose.

CalibrantError
├── InputError          a file, suite or argument is wrong; nothing was paid for
│   ├── NotFoundError
│   ├── ConflictError
│   ├── UnauthenticatedError
│   ├── ForbiddenError
│   └── UnconfirmedCostError
├── SecretStorageError  a secret could not be sealed or opened
│   └── UnreadableSecretError
├── StorageError        the folder or bucket for large files cannot be used
├── UnreachableError    a Calibrant server gave no reply
├── CallError           one call failed for good; the other tests go on
└── RunStoppedError     no further call can succeed; the run stops and can be resumed
    ├── BudgetError
    ├── StoreError
    └── LeaseLostError
"""

from collections.abc import Iterable
from difflib import get_close_matches

from calibrant.domain.secrets import masked

__all__ = [
    "BudgetError",
    "CalibrantError",
    "CallError",
    "ConflictError",
    "ForbiddenError",
    "InputError",
    "LeaseLostError",
    "NotFoundError",
    "RunStoppedError",
    "SecretStorageError",
    "StorageError",
    "StoreError",
    "UnauthenticatedError",
    "UnconfirmedCostError",
    "UnreachableError",
    "UnreadableSecretError",
]


class CalibrantError(Exception):
    """The message says what is wrong, where, and how to fix it. Secrets in it are masked."""

    code = "error"
    status = 500
    """Over HTTP."""

    def __init__(self, message: str, *, field: str | None = None) -> None:
        self.message = masked(message)
        super().__init__(self.message)
        self.field = field


class InputError(CalibrantError):
    code = "invalid_input"
    status = 400


class NotFoundError(InputError):
    code = "not_found"
    status = 404


class ConflictError(InputError):
    code = "conflict"
    status = 409


class UnauthenticatedError(InputError):
    code = "unauthenticated"
    status = 401


class ForbiddenError(InputError):
    code = "forbidden"
    status = 403


class UnconfirmedCostError(InputError):
    code = "cost_unconfirmed"
    status = 402


class SecretStorageError(CalibrantError):
    code = "secret_storage_unavailable"
    status = 503


class UnreadableSecretError(SecretStorageError):
    code = "secret_unreadable"
    status = 500


class StorageError(CalibrantError):
    code = "storage_unavailable"
    status = 503


class UnreachableError(CalibrantError):
    code = "server_unreachable"
    status = 503


class CallError(CalibrantError):
    code = "call_failed"
    status = 424


class RunStoppedError(CalibrantError):
    code = "run_stopped"
    status = 424


class BudgetError(RunStoppedError):
    code = "budget_exhausted"


class StoreError(RunStoppedError):
    code = "store_unavailable"
    status = 503
    is_passing = False
    """A lost connection or a busy database: trying again may work."""
    is_full = False


class LeaseLostError(RunStoppedError):
    code = "lease_lost"


def choices_hint(given: str, choices: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest valid name, and all of them."""
    names = sorted(choices)
    if not names:
        return "None is defined."
    nearest = get_close_matches(given, names, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Choose from: {', '.join(names)}."
