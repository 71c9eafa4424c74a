"""OpenAI's Chat Completions format, which most other servers speak too."""

from typing import Any

from calibrant.domain.case import ToolCall
from calibrant.domain.model import ModelSpec
from calibrant.llm.presets import host_of
from calibrant.llm.usage import Usage
from calibrant.llm.wire import (
    Completion,
    Prompt,
    join_url,
    text_of,
    token_count,
    tool_arguments,
)

_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")


class OpenAIWire:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self.url = join_url(spec.base_url or "", "/chat/completions")
        host = host_of(self.url)
        self._is_azure = host.endswith(_AZURE_HOSTS) or "api-version=" in self.url
        is_openai = self._is_azure or f".{host}".endswith(".api.openai.com")
        # An unknown server gets the old name first. One that wants the new name says so,
        # whereas Ollama would drop the new name silently, and with it the cap.
        names = ("max_tokens", "max_completion_tokens")
        self.cap_names: tuple[str, ...] = names[::-1] if is_openai else names
        self.enforces_schema: bool | None = spec.structured_output
        if spec.structured_output is None and is_openai:
            self.enforces_schema = True
        self._fixed: dict[str, Any] = {"model": spec.model, **spec.extra_body}
        if spec.temperature is not None:
            self._fixed["temperature"] = spec.temperature

    def headers(self, key: str | None) -> dict[str, str]:
        if key is None:
            return {}
        return {"api-key": key} if self._is_azure else {"Authorization": f"Bearer {key}"}

    def request(self, prompt: Prompt, cap_name: str) -> dict[str, Any]:
        body = {**self._fixed, "messages": prompt.messages, cap_name: self._spec.max_output_tokens}
        if prompt.tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in prompt.tools]
        if prompt.schema is not None:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": prompt.schema, "strict": True},
            }
        return body

    def read(self, reply: Any, latency_ms: float | None = None) -> Completion:
        choice = reply["choices"][0]
        message = choice.get("message") or {}
        finish_reason = str(choice.get("finish_reason") or "")
        refusal = text_of(message.get("refusal"))
        text = text_of(message.get("content"))
        return Completion(
            raw_text=text or refusal or text,
            model=str(reply.get("model") or self._spec.model),
            usage=_usage(reply.get("usage")),
            finish_reason=finish_reason,
            tool_calls=[_tool_call(call["function"]) for call in message.get("tool_calls") or ()],
            declined=bool(refusal) or finish_reason.startswith("content_filter"),
            truncated=finish_reason.startswith("length"),
            latency_ms=latency_ms,
        )


def _tool_call(function: dict[str, Any]) -> ToolCall:
    return ToolCall(name=function["name"], arguments=tool_arguments(function.get("arguments")))


def _usage(usage: Any) -> Usage | None:
    if not isinstance(usage, dict):
        return None
    prompt = token_count(usage.get("prompt_tokens"))
    completion = token_count(usage.get("completion_tokens"))
    total = token_count(usage.get("total_tokens"))
    # No prompt is empty: a server that reports 0 has not counted.
    if not prompt or (completion is None and total is None):
        return None
    # Some servers count thinking in the total alone.
    output = max(completion or 0, (total or 0) - prompt)
    details = usage.get("prompt_tokens_details")
    if not isinstance(details, dict):
        return Usage(prompt, output)
    read = min(token_count(details.get("cached_tokens")) or 0, prompt)
    written = min(token_count(details.get("cache_write_tokens")) or 0, prompt - read)
    return Usage(prompt, output, read, written)
