"""Telling a secret from other text, and masking it.

Code does not put secrets in messages. Masking is for what a server, a library or a user's own
code says back, and for a key that was typed in the wrong place.
"""

import json
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, unquote

MASK = "[redacted]"

_SECRET_NAME = re.compile(
    r"authorization|authentication|secret|password|passwd|credential|cookie"
    r"|(?:^|[-_]|api|access|auth)(?:key|token|auth|sig|signature|jwt)$",
    re.IGNORECASE,
)
# PASSWORD_RESET_URL and SECRET_NAME speak of a secret, and SORT_KEY of another kind of key.
_HARMLESS_NAME = re.compile(
    r"(?:(?:password|cookie|authorization|authentication).*[-_](?:ur[li]|link|page)"
    r"|[-_](?:name|type|method|mode|file|path|dir|domain|policy|message|prompt|hint)"
    r"|(?:^|[-_])(?:sort|partition|cache|idempotency|input|output|memory|text|metadata"
    r"|public|publishable)[-_]?key)$",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[A-Za-z][a-z]*(?:[-_ ][A-Za-z][a-z]*)*|[A-Z]+(?:[-_ ][A-Z]+)*")
# Calibrant's own keys, those of the larger providers, and JSON Web Tokens.
_ISSUED_KEY = re.compile(
    r"""(?<![\w-]) (?:
        cal_[0-9a-f]{16,} | whsec_[\w+/=]{16,} | AIza[\w-]{30,} | ya29\.[\w.-]{30,}
      | (?:sk-|sk_|xai-|pplx-|nvapi-|gsk_|hf_|gh[opsu]_|github_pat_)
        [\w-]{0,200}? [A-Za-z0-9]{16} [\w-]*+
      | eyJ[\w-]{8,}+\.eyJ[\w.-]{16,}
    )""",
    re.VERBOSE,
)
_PASSWORD_IN_URL = re.compile(r"(?P<before>://[^\s/:@]*+:)(?P<password>[^\s/]+)(?=@)")
_PARAMETER = re.compile(r"(?P<before>[?&](?P<name>[\w.-]{1,64})=)(?P<value>[^\s&#\"'`]+)")
_BEARER = re.compile(r"(?P<before>\b[Bb]earer )[\w.~+/=-]{16,}")
_PLACEHOLDER = re.compile(r"\$\{\w+\}|PASSWORD")

_noted: set[str] = set()


def names_a_secret(name: str) -> bool:
    """Whether a header, parameter or variable of this name usually holds a key."""
    return bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name)


def holds_issued_key(text: str) -> bool:
    return _ISSUED_KEY.search(text) is not None


def may_be_a_key(value: str) -> bool:
    """As against `postgres` or `created_at`, which are also ordinary text."""
    return len(value) >= 20 or (len(value) >= 12 and any(map(str.isdigit, value)))


def is_ordinary_text(key: str) -> bool:
    """Local servers are given stand-in keys, such as `anything` or `lm-studio`."""
    return len(key) < 8 or (not may_be_a_key(key) and _WORDS.fullmatch(key) is not None)


def note_secret(value: str) -> None:
    """From now on this is masked in messages, whatever its variable is called."""
    if may_be_a_key(value):
        _noted.add(value)


def secrets_in_environment() -> tuple[str, ...]:
    """In all their spellings, the longest first."""
    return _secrets_among(tuple(os.environ.items()), frozenset())


def spellings_of(secrets: Iterable[str]) -> list[str]:
    """As they are, and as JSON or a URL would hold them. The longest come first."""
    spellings = set()
    for secret in secrets:
        in_json = json.dumps(secret)[1:-1]
        spellings |= {secret, in_json, in_json.replace("/", "\\/")}
        # .NET and Java escape these marks of base64, though JSON does not ask it.
        spellings |= {in_json.replace("+", "\\u002B"), in_json.replace("=", "\\u003d")}
        spellings |= {quote(secret, safe, errors="replace") for safe in ("/", "")}
    return sorted(spellings, key=len, reverse=True)


def masked(message: str) -> str:
    """Without this process's secrets, or anything that has the shape of one."""
    for secret in _secrets_among(tuple(os.environ.items()), frozenset(_noted)):
        message = message.replace(secret, MASK)
    message = _ISSUED_KEY.sub(MASK, _BEARER.sub(rf"\g<before>{MASK}", message))
    return _PARAMETER.sub(_masked_parameter, _PASSWORD_IN_URL.sub(_masked_password, message))


@lru_cache(maxsize=4)
def _secrets_among(
    variables: tuple[tuple[str, str], ...], noted: frozenset[str]
) -> tuple[str, ...]:
    values = []
    for name, value in variables:
        # GOOGLE_APPLICATION_CREDENTIALS names a file. `Path` would raise on a long value.
        if names_a_secret(name) and not os.path.exists(value):  # noqa: PTH110
            values.append(value.strip())
        values += [unquote(found["password"]) for found in _PASSWORD_IN_URL.finditer(value)]
    return tuple(spellings_of([*filter(may_be_a_key, values), *noted]))


def _masked_password(found: re.Match[str]) -> str:
    return found[0] if _PLACEHOLDER.fullmatch(found["password"]) else found["before"] + MASK


def _masked_parameter(found: re.Match[str]) -> str:
    is_secret = names_a_secret(found["name"]) and not _PLACEHOLDER.match(found["value"])
    return found["before"] + MASK if is_secret else found[0]
