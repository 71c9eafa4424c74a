"""A disk with no room left, which any write can meet."""

import errno

from calibrant.errors import StorageError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_TEMPORARY_FOLDER = "No usable temporary directory"
"""What `tempfile` says once it has failed to write to each of them."""


def no_room(error: BaseException, place: object = None) -> StorageError | None:
    """None if the error is of another kind. A write names no file: `place` does, if it is known."""
    if not isinstance(error, OSError):
        return None
    if error.errno not in _NO_ROOM and _NO_TEMPORARY_FOLDER not in str(error):
        return None
    if place:
        what, advice = place, "Free some space on its disk"
    else:
        what = error.filename or "a temporary file"
        advice = "Free some space, or point TMPDIR at another disk"
    return StorageError(
        f"There is no room for {what} ({error.strerror}). {advice}. What was finished is kept."
    )
