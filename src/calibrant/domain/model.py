"""How to reach a model, and what it costs."""

from typing import Any, Literal

from pydantic import Field

from calibrant.domain.record import Spec


class CallLimits(Spec):
    """Patience and pace for whatever is called."""

    timeout: float = Field(120, gt=0)
    """Seconds to wait for one reply."""
    tries: int = Field(5, ge=1, le=20)
    """How often a passing fault (5xx, a dropped connection) is tried."""
    rpm: float | None = Field(None, gt=0)
    """At most this many requests a minute."""


class Price(Spec):
    """USD per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ModelSpec(CallLimits):
    model: str = Field(min_length=1)
    """The model's name at its endpoint, or a preset such as `openai:gpt-5-mini`."""
    api: Literal["openai", "anthropic"] = "openai"
    """The wire format."""
    base_url: str | None = None
    api_key_env: str | None = None
    """The environment variable that holds the key. Leave out for a server that needs none."""
    price: Price | None = None
    """Overrides the price list. Give 0 for a local model."""
    max_output_tokens: int = Field(4096, ge=1)
    temperature: float | None = Field(None, ge=0)
    extra_body: dict[str, Any] = Field(default_factory=dict)
    """Further fields for every request."""
