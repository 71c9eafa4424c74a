"""Names that are kept in an index, and so must come back as they were given."""

from calibrant.errors import InputError
from calibrant.store.tables import UNSTORABLE

LONGEST_NAME = 200
"""In characters. PostgreSQL's index entries end at about 2,700 bytes."""


def check_name(name: str, kind: str) -> None:
    if not name.strip():
        raise InputError(f"The {kind} name is blank. Give it one.", field="name")
    if len(name) > LONGEST_NAME:
        raise InputError(
            f"The {kind} name {name[:40]!r}… has {len(name):,} characters. "
            f"Shorten it to {LONGEST_NAME}.",
            field="name",
        )
    if found := UNSTORABLE.search(name):
        raise InputError(
            f"The {kind} name {name!r} holds {found[0]!r}, which cannot be stored. Remove it.",
            field="name",
        )
