"""Rules for the URLs and headers in a spec. Specs are stored and exported, so they hold no key."""

import re
from urllib.parse import parse_qsl, urlsplit

from calibrant.domain.secrets import holds_issued_key, may_be_a_key, names_a_secret

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
"""`${NAME}`, which stands for an environment variable."""


def is_literal_secret(name: str, value: object) -> bool:
    if not isinstance(value, str) or not value:
        return False
    return holds_issued_key(value) or (names_a_secret(name) and not VARIABLE.search(value))


def field_with_secret(data: object, name: str = "") -> str | None:
    """The name of a field whose whole value is a key. A prompt may quote one, to test for leaks."""
    if isinstance(data, dict | list):
        fields = data.items() if isinstance(data, dict) else ((name, item) for item in data)
        found = (field_with_secret(value, str(field)) for field, value in fields)
        return next((field for field in found if field is not None), None)
    word = data.removeprefix("Bearer ") if isinstance(data, str) else ""
    is_lone = may_be_a_key(word) and not any(mark in word for mark in " \n{")
    return name if is_lone and is_literal_secret(name, word) else None


def url_holds_secret(url: str) -> bool:
    parts = urlsplit(url)
    fields = [("password", parts.password or parts.username), ("path", parts.path)]
    for name, value in parse_qsl(parts.query):
        is_function_key = name == "code" and may_be_a_key(value)  # As Azure Functions take one.
        fields.append(("key" if is_function_key else name, value))
    return any(is_literal_secret(name, value) for name, value in fields)


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            parts.scheme in ("http", "https")
            and bool(parts.hostname)
            and parts.port != 0
            and " " not in parts.netloc
        )
    except ValueError:
        return False
