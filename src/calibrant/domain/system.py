"""The configuration of each kind of system."""

from typing import Annotated, Any, Literal

from pydantic import Field

from calibrant.domain.model import CallLimits
from calibrant.domain.record import Spec


class ChatSpec(Spec):
    type: Literal["chat"]
    model: str
    """An alias under `models`, or a preset such as `ollama:llama3.2`."""
    prompt: str | None = None
    """The system message."""
    tools: list[dict[str, Any]] = Field(default_factory=list)
    """Tools that the model may call: `{name, description, parameters}`."""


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


class RecordedSpec(Spec):
    type: Literal["recorded"]
    answers: str
    """A table with the columns `id` and `answer`."""


SystemSpec = Annotated[ChatSpec | PythonSpec | HttpSpec | RecordedSpec, Field(discriminator="type")]
