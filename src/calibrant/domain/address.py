"""Rules for the URLs and headers in a spec. Specs are stored and exported, so they hold no key."""

import re
from urllib.parse import parse_qsl, urlsplit

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
"""`${NAME}`, which stands for an environment variable."""

_SECRET_NAME = re.compile(
    r"authorization|authentication|secret|password|passwd|credential|cookie"
    r"|(?:^|[-_]|api|access|auth)(?:key|token|auth|sig|signature|jwt)$",
    re.IGNORECASE,
)


def names_a_secret(name: str) -> bool:
    """Whether a header, parameter or variable of this name usually holds a key."""
    return _SECRET_NAME.search(name) is not None


def is_literal_secret(name: str, value: object) -> bool:
    return (
        names_a_secret(name)
        and isinstance(value, str)
        and bool(value)
        and not VARIABLE.search(value)
    )


def url_holds_secret(url: str) -> bool:
    parts = urlsplit(url)
    return is_literal_secret("password", parts.password or parts.username) or any(
        is_literal_secret(name, value) for name, value in parse_qsl(parts.query)
    )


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
