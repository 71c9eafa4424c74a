"""Reading keys from the environment, and keeping them out of all that is shown or stored."""

import os
from collections.abc import Iterable
from itertools import filterfalse
from urllib.parse import urlsplit

from calibrant.domain.secrets import MASK, is_ordinary_text, spellings_of
from calibrant.errors import InputError

_SHORTEST_IN_MESSAGES = 4


def read_variable(name: str, needed_by: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise InputError(
            f"The environment variable {name} is not set, and {needed_by} needs it. "
            f"Set it with: export {name}=..."
        )
    if not value.isprintable():
        raise InputError(
            f"The environment variable {name} holds a line break or a control character. "
            "Set it again, to the value alone."
        )
    return value


def public_url(url: str) -> str:
    """The URL without the parts in which keys travel."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


class Redactor:
    """Masks secrets, also in the spellings that a server may echo them in."""

    def __init__(self, secrets: Iterable[str]) -> None:
        secrets = list(secrets)
        ordered = spellings_of(secrets)
        self._in_messages = [each for each in ordered if len(each) >= _SHORTEST_IN_MESSAGES]
        unmistakable = filterfalse(is_ordinary_text, secrets)
        self._in_answers = [each.encode() for each in spellings_of(unmistakable)]

    def message(self, text: str) -> str:
        for secret in self._in_messages:
            text = text.replace(secret, MASK)
        return text

    def body(self, body: bytes) -> bytes:
        for secret in self._in_answers:
            body = body.replace(secret, MASK.encode())
        return body
