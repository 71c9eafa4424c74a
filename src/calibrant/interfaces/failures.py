"""What a server's caller is told of a failure. What only the operator should know is logged."""

import logging

from calibrant.domain.disk import no_room
from calibrant.errors import CalibrantError, StorageError, StoreError

logger = logging.getLogger(__name__)


def for_the_caller(error: Exception) -> CalibrantError:
    if isinstance(error, StoreError):
        logger.error("The store is unavailable: %s", error.message)
        state = "has no room left" if error.is_full else "is unavailable"
        return StoreError(f"The server's store {state}. Try again later.")
    if isinstance(error, CalibrantError):
        return error
    if full := no_room(error):
        logger.error("%s", full.message)
        return StorageError("The server's disk has no room left. Try again later.")
    logger.error("A request failed", exc_info=error)
    return CalibrantError("The server failed. Its log says why.")
