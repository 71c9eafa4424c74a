"""What every wire format shares. A format builds requests and reads replies; it sends nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

from calibrant.domain.case import Message, ToolCall
from calibrant.llm.usage import Usage
from calibrant.net.bodies import decode


class Prompt(NamedTuple):
    messages: list[Message]
    """In OpenAI's shape, whatever the format."""
    tools: Sequence[dict[str, Any]] = ()
    """Each `{name, description, parameters}`."""
    schema: dict[str, Any] | None = None
    """A JSON Schema for the server to enforce."""


class Completion(NamedTuple):
    raw_text: str | None
    model: str
    """The name that the server reported."""
    usage: Usage | None
    finish_reason: str
    tool_calls: list[ToolCall]
    declined: bool
    truncated: bool
    latency_ms: float | None

    @property
    def text(self) -> str | None:
        """None if there is no text but the model's thinking."""
        return without_thinking(self.raw_text)


class Wire(Protocol):
    url: str
    cap_names: tuple[str, ...]
    """The names under which the output cap can be sent, the likeliest first."""
    enforces_schema: bool | None
    """Whether the server is known to honour `Prompt.schema`; None if only a trial can tell."""

    def headers(self, key: str | None) -> dict[str, str]: ...

    def request(self, prompt: Prompt, cap_name: str) -> dict[str, Any]: ...

    def read(self, reply: Any, latency_ms: float | None = None) -> Completion:
        """Raises one of `MALFORMED` if it is not a reply of this format."""


MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError)
SYSTEM_ROLES = ("system", "developer")
_MOST_TOKENS = 20_000_000


def join_url(base_url: str, path: str) -> str:
    """Keeps the query, and accepts a base that already ends in the path."""
    parts = urlsplit(base_url)
    return parts._replace(path=parts.path.rstrip("/").removesuffix(path) + path).geturl()


def without_thinking(text: str | None) -> str | None:
    if text is None or not text.lstrip().startswith("<think>"):
        return text
    return text.partition("</think>")[2].lstrip() or None


def text_of(content: Any) -> str | None:
    """The text of a message's content, which is a text, a list of parts, or null."""
    if content is None or isinstance(content, str):
        return content
    texts = [part["text"] for part in content if part.get("type") == "text"]
    return "".join(texts) if texts else None


def tool_arguments(arguments: Any) -> dict[str, Any]:
    """Arguments that are no JSON object are kept under `_raw`: they are the model's answer."""
    if isinstance(arguments, dict):
        return arguments
    if not arguments:
        return {}
    try:
        parsed = decode(arguments) if isinstance(arguments, str) else None
    except ValueError:
        parsed = None
    return parsed if isinstance(parsed, dict) else {"_raw": arguments}


def token_count(value: Any) -> int | None:
    """None for what no call can have used, which would otherwise spend any cap at a stroke."""
    return int(value) if type(value) in (int, float) and 0 <= value <= _MOST_TOKENS else None
