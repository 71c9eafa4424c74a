"""How to reach a model, and what it costs."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from calibrant.domain.address import field_with_secret, is_http_url, url_holds_secret
from calibrant.domain.record import Spec
from calibrant.domain.secrets import holds_issued_key

_USE_API_KEY_ENV = (
    "holds a key, which would be stored and exported with the suite; "
    "put the key in an environment variable, and name that in `api_key_env`"
)


class CallLimits(Spec):
    """Patience and pace for whatever is called."""

    timeout: float = Field(120, gt=0)
    """Seconds to wait for one reply."""
    tries: int = Field(5, ge=1, le=20)
    """How often a passing fault (5xx, a dropped connection) is tried."""
    rpm: float | None = Field(None, gt=0)
    """At most this many requests a minute."""


class Rates(Spec):
    """USD per million tokens."""

    input: float = Field(ge=0)
    """USD per million input tokens."""
    output: float = Field(ge=0)
    """USD per million output tokens."""
    cache_read: float | None = Field(None, ge=0)
    """For input that the provider reads from its prompt cache; by default, as `input`."""
    cache_write: float | None = Field(None, ge=0)
    """For input that the provider writes to its prompt cache; by default, as `input`."""


class Tier(Rates):
    above: int = Field(ge=0)
    """These rates hold for the whole of a call with more input tokens than this."""


class Price(Rates):
    """USD per million tokens."""

    tiers: list[Tier] = Field(default_factory=list)
    """Other rates for long prompts."""


class VertexSpec(Spec):
    """Where in Google Cloud a model of Vertex AI is called."""

    project: str = Field(pattern=r"^[a-z0-9][a-z0-9.:-]*$")
    """The project's id."""
    location: str = Field("global", pattern=r"^[a-z][a-z0-9-]*$")
    """Its region, such as `europe-west4`."""
    bucket: str | None = Field(None, pattern=r"^(gs://)?[a-z0-9][a-z0-9._-]+(/[\w./-]*)?$")
    """The Cloud Storage bucket, or a folder in it, that holds batches' files."""
    token_command: str | None = Field(None, pattern=r"\S")
    """Prints an access token, as `gcloud auth print-access-token` does. Run with no shell."""
    storage_url: str = Field("https://storage.googleapis.com", pattern=r"^https?://[^\s@?#]+$")
    """The address of Cloud Storage."""


_RESERVED_FIELDS = ("model", "messages", "max_tokens", "max_completion_tokens", "n", "stream")

JURY = "jury"
"""Stands as the `model` of a jury, which has none of its own."""
Combine = Literal["mean", "median"]


class ModelSpec(CallLimits):
    model: str = Field(min_length=1)
    """The model's name at its endpoint, or a preset such as `openai:gpt-5-mini`."""
    api: Literal["openai", "anthropic", "vertex"] = "openai"
    """The wire format."""
    vertex: VertexSpec | None = None
    """Makes it a Gemini model on Vertex AI."""
    base_url: str | None = None
    """The address, usually ending in `/v1`. By default, the preset's."""
    api_key_env: str | None = None
    """The environment variable that holds the key. Leave out for a server that needs none."""
    price: Price | None = None
    """Overrides the price list. Give 0 for a local model."""
    max_output_tokens: int = Field(4096, ge=1)
    """The output cap. A model's thinking counts toward it."""
    temperature: float | None = Field(None, ge=0)
    """Not sent unless it is set, since reasoning models refuse it."""
    structured_output: bool | None = None
    """Whether a judge is sent the JSON Schema of its verdict. By default, once it needs it."""
    extra_body: dict[str, Any] = Field(default_factory=dict)
    """Further fields for every request."""
    batch: bool | None = None
    """Whether its address has a batch API, at half price. By default, only known hosts do."""
    jury: list[str] | None = Field(None, min_length=2, max_length=9)
    """In place of `model`: aliases or presets of judges, whose verdicts make one score."""
    combine: Combine = "mean"
    """How a jury's verdicts make one score."""

    @model_validator(mode="before")
    @classmethod
    def _jury_needs_no_model(cls, value: Any) -> Any:
        return {"model": JURY} | value if isinstance(value, dict) and "jury" in value else value

    @model_validator(mode="after")
    def _is_a_model_or_a_jury(self) -> Self:
        if self.jury is None:
            if self.combine != "mean":
                raise ValueError("`combine` is for a jury; list its members under `jury`")
            return self
        bare = ModelSpec(model=JURY)
        for name, value in self:
            if name not in ("jury", "combine") and value != getattr(bare, name):
                raise ValueError(f"a jury has no `{name}` of its own; give it to its members")
        if len(set(self.jury)) < len(self.jury):
            raise ValueError("a member is listed twice in `jury`; list each once")
        return self

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        if url is not None and not is_http_url(url):
            raise ValueError("write a full URL, such as http://localhost:8080/v1")
        if url is not None and url_holds_secret(url):
            raise ValueError(f"the URL {_USE_API_KEY_ENV}")
        return url

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        # Some keys are valid identifiers, but none is both short and in one letter case.
        if name is not None and not (
            re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)
            and (len(name) < 30 or name.isupper())
            and not holds_issued_key(name)
        ):
            raise ValueError(
                "give the name of an environment variable, such as OPENAI_API_KEY, not its value"
            )
        return name

    @field_validator("model", "extra_body")
    @classmethod
    def _holds_no_key(cls, value: Any) -> Any:
        if field_with_secret(value) is not None:
            raise ValueError(f"this {_USE_API_KEY_ENV}")
        return value

    @field_validator("extra_body")
    @classmethod
    def _keeps_the_cap(cls, fields: dict[str, Any]) -> dict[str, Any]:
        for name in _RESERVED_FIELDS:
            if name in fields:
                raise ValueError(
                    f"{name!r} cannot be set here; the output cap is `max_output_tokens`, "
                    "and each call asks for one whole reply"
                )
        return fields
