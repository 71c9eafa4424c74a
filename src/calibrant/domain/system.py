"""The configuration of each kind of system."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from calibrant.domain.address import VARIABLE, is_http_url, is_literal_secret, url_holds_secret
from calibrant.domain.model import CallLimits
from calibrant.domain.record import Spec

_USE_A_VARIABLE = (
    "holds a key, which would be stored and exported with the suite; "
    "put the key in an environment variable, and write ${NAME} in its place"
)


class ChatSpec(Spec):
    type: Literal["chat"]
    model: str
    """An alias under `models`, or a preset such as `ollama:llama3.2`."""
    prompt: str | None = None
    """The system message."""
    tools: list[dict[str, Any]] = Field(default_factory=list)
    """Tools that the model may call: `{name, description, parameters}`."""

    @field_validator("tools")
    @classmethod
    def _are_named(cls, tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
        for tool in tools:
            function = tool.get("function", tool)
            if not (isinstance(function, dict) and function.get("name")):
                raise ValueError("each tool needs a name: {name, description, parameters}")
        return tools


class PythonSpec(Spec):
    type: Literal["python"]
    target: str
    """`module:function`, sync or async. The module may lie beside the suite file."""
    timeout: float = Field(120, gt=0)
    """Seconds to wait for one answer."""
    rpm: float | None = Field(None, gt=0)
    """At most this many calls a minute."""


class HttpSpec(CallLimits):
    type: Literal["http"]
    url: str
    method: Literal["POST", "PUT", "GET"] = "POST"
    headers: dict[str, str] = Field(default_factory=dict)
    """`${NAME}` in a value stands for that environment variable."""
    body: Any = Field(default_factory=lambda: {"question": "{{question}}"})
    """The JSON to send, with `{{question}}` or `{{messages}}` where the test goes."""
    answer_path: str = "answer"
    """Where the reply holds the answer, such as `choices.0.message.content`."""
    contexts_path: str | None = None
    tool_calls_path: str | None = None

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if not (VARIABLE.search(url) or is_http_url(url)):
            raise ValueError("write a full URL, such as http://localhost:8000/ask")
        if "{{" in url:
            raise ValueError("the test goes in `body`; with `method: GET` that becomes the query")
        if url_holds_secret(url):
            raise ValueError(f"the URL {_USE_A_VARIABLE}")
        return url

    @field_validator("headers")
    @classmethod
    def _hold_no_key(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_.-]+", name) or not value.isprintable():
                raise ValueError("a header is a name without spaces or colons, and a line of text")
            if is_literal_secret(name, value):
                raise ValueError(f"the header {name} {_USE_A_VARIABLE}")
        return headers


class RecordedSpec(Spec):
    type: Literal["recorded"]
    answers: str
    """A table with the columns `id` and `answer`."""


SystemSpec = Annotated[ChatSpec | PythonSpec | HttpSpec | RecordedSpec, Field(discriminator="type")]
