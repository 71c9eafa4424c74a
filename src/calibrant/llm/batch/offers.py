"""Which models can be called by batch, and at what price."""

from calibrant.domain.model import ModelSpec
from calibrant.llm.presets import host_of

PRICE_SHARE = 0.5
"""What a call costs in a batch, as a share of its ordinary price."""

_KNOWN_HOSTS = {"openai": ".api.openai.com", "anthropic": ".api.anthropic.com"}
# They speak OpenAI's format for chat, but have no batch API or one of another form.
_HOSTS_WITHOUT = (
    ".openrouter.ai",
    ".generativelanguage.googleapis.com",
    ".api.together.ai",
    ".api.together.xyz",
    ".azure.com",
)


def has_batch_api(spec: ModelSpec) -> bool:
    """Whether a resolved model is known to have one."""
    if why_no_batch(spec):
        return False
    if spec.batch or spec.vertex:
        return True
    return f".{host_of(spec.base_url)}".endswith(_KNOWN_HOSTS[spec.api])


def why_no_batch(spec: ModelSpec) -> str | None:
    """None if its batch API is at least worth trying."""
    if spec.batch is False:
        return "its settings say `batch: false`"
    if spec.vertex and spec.vertex.bucket is None:
        return "Vertex AI needs a `bucket` under `vertex` for a batch's files"
    host = host_of(spec.base_url)
    if spec.batch is None and f".{host}".endswith(_HOSTS_WITHOUT):
        return f"{host} has no batch API that Calibrant can use"
    return None
