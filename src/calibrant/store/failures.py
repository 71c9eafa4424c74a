"""What a database's error means for a user, and whether trying again may work."""

import sqlite3

from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from calibrant.errors import CalibrantError, InputError, StoreError

FAULTS = (DBAPIError, PoolTimeoutError, sqlite3.Error)
NUMBER_TOO_LARGE = "A number is too large for the store. Give one below 2,147,483,648."

_OUT_OF_RANGE, _DISK_FULL, _TOO_LONG_FOR_AN_INDEX = "22003", "53100", "54000"
# A quota, or a limit on a file's size, shows as a write that failed.
_SQLITE_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
_SQLITE_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_full(cause: BaseException | None) -> bool:
    """`cause` is the driver's own error."""
    return (
        getattr(cause, "sqlite_errorcode", None) in _SQLITE_NO_ROOM
        or getattr(cause, "sqlstate", None) == _DISK_FULL
    )


def explain(error: Exception, location: str, *, is_postgresql: bool) -> CalibrantError:
    cause = error.orig if isinstance(error, DBAPIError) else error
    state, code = getattr(cause, "sqlstate", None), getattr(cause, "sqlite_errorcode", None)
    if state == _OUT_OF_RANGE:
        return InputError(NUMBER_TOO_LARGE)
    if state == _TOO_LONG_FOR_AN_INDEX:
        return InputError("A name or id is too long for the store. Give a shorter one.")
    is_passing = code == sqlite3.SQLITE_BUSY or isinstance(error, PoolTimeoutError)
    if is_full(cause):
        advice = "Its disk has no room left: free some space there. What was finished is kept."
    elif is_postgresql:
        advice = "Check that PostgreSQL is running, and CALIBRANT_DATABASE_URL."
        is_passing |= isinstance(error, OperationalError) or (
            isinstance(error, DBAPIError) and error.connection_invalidated
        )
    elif code in _SQLITE_DAMAGED:
        advice = (
            "The file is damaged. Restore it from a backup, or move it aside, with its -wal and "
            "-shm files, to begin a new one."
        )
    elif is_passing:
        advice = "Another process is keeping it busy. Try again."
    else:
        advice = (
            "Check that you may write to it and to its folder, "
            "or point CALIBRANT_HOME at another folder."
        )
    # PostgreSQL's further lines quote the row.
    reason = str(cause).partition("\n")[0].rstrip(".")
    failure = StoreError(f"The store at {location} cannot be used: {reason}. {advice}")
    failure.is_passing, failure.is_full = is_passing, is_full(cause)
    return failure
