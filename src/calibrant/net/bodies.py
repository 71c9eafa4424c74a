"""JSON on the wire.

pydantic's codec is several times faster than the standard one, but refuses lone surrogates,
which JSON can spell and which a reply cut inside an emoji does hold.
"""

import json
from typing import Any

from pydantic_core import from_json, to_json

from calibrant.domain.record import well_formed
from calibrant.domain.secrets import masked


def encode(value: Any) -> bytes:
    try:
        return to_json(value, inf_nan_mode="null")
    except ValueError:
        return json.dumps(value, default=str).encode()


def decode(body: bytes | str) -> Any:
    """Raises `ValueError` if it is not JSON."""
    try:
        return from_json(body)
    except (ValueError, TypeError):
        try:
            # Written out and read again, so that no lone surrogate gets as far as the store.
            return json.loads(well_formed(json.dumps(json.loads(body), ensure_ascii=False)))
        except RecursionError:
            raise ValueError("nested too deeply") from None


def excerpt(body: bytes | str, length: int = 300) -> str:
    """The start of a reply, on one line, for a message."""
    start = body[: length * 8]
    text = start if isinstance(start, str) else start.decode(errors="replace")
    text = " ".join(masked(text).split())  # Once it is cut, a key can no longer be recognised.
    return text if len(text) <= length else f"{text[:length]}…"
