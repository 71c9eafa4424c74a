"""Anthropic's Messages format."""

from typing import Any

from calibrant.domain.case import Message, ToolCall
from calibrant.domain.model import ModelSpec
from calibrant.errors import CallError
from calibrant.llm.usage import Usage
from calibrant.llm.wire import (
    MALFORMED,
    SYSTEM_ROLES,
    Completion,
    Prompt,
    join_url,
    text_of,
    token_count,
    tool_arguments,
)


class AnthropicWire:
    cap_names: tuple[str, ...] = ("max_tokens",)

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        base_url = (spec.base_url or "").rstrip("/").removesuffix("/v1")
        self.url = join_url(base_url, "/v1/messages")
        self.enforces_schema: bool | None = spec.structured_output
        self._fixed: dict[str, Any] = {"model": spec.model, **spec.extra_body}
        if spec.temperature is not None:
            self._fixed["temperature"] = spec.temperature

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({} if key is None else {"x-api-key": key})

    def request(self, prompt: Prompt, cap_name: str) -> dict[str, Any]:
        try:
            system = [_text(each) for each in prompt.messages if each["role"] in SYSTEM_ROLES]
            turns = [_turn(each) for each in prompt.messages if each["role"] not in SYSTEM_ROLES]
        except MALFORMED as error:
            raise CallError(
                f"The conversation cannot be put in Anthropic's format ({error!r}). "
                "Write its messages as for OpenAI's Chat Completions."
            ) from error
        body = {**self._fixed, "messages": turns, cap_name: self._spec.max_output_tokens}
        if system:
            body["system"] = "\n\n".join(system)
        if prompt.tools:
            body["tools"] = [_tool(tool) for tool in prompt.tools]
        if prompt.schema is not None:
            output_format = {"type": "json_schema", "schema": _without_bounds(prompt.schema)}
            body["output_config"] = {**body.get("output_config", {}), "format": output_format}
        return body

    def read(self, reply: Any, latency_ms: float | None = None) -> Completion:
        blocks = reply["content"]
        stop_reason = str(reply.get("stop_reason") or "")
        return Completion(
            raw_text=text_of(blocks),
            model=str(reply.get("model") or self._spec.model),
            usage=_usage(reply.get("usage")),
            finish_reason=stop_reason,
            tool_calls=[
                ToolCall(name=block["name"], arguments=tool_arguments(block.get("input")))
                for block in blocks
                if block.get("type") == "tool_use"
            ],
            declined=stop_reason == "refusal",
            truncated=stop_reason in ("max_tokens", "model_context_window_exceeded"),
            latency_ms=latency_ms,
        )


def _text(message: Message) -> str:
    return text_of(message.get("content")) or ""


def _turn(message: Message) -> Message:
    content = message.get("content") or ""
    if message["role"] == "tool":
        result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}
        return {"role": "user", "content": [result]}
    if isinstance(content, list):
        content = [_image(part) if part.get("type") == "image_url" else part for part in content]
    if calls := message.get("tool_calls"):
        if isinstance(content, str):
            content = [{"type": "text", "text": content}] if content else []
        content = content + [
            {
                "type": "tool_use",
                "id": call["id"],
                "name": call["function"]["name"],
                "input": tool_arguments(call["function"].get("arguments")),
            }
            for call in calls
        ]
    return {"role": message["role"], "content": content}


def _image(part: dict[str, Any]) -> dict[str, Any]:
    url = part["image_url"]["url"]
    if not url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": url}}
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    rest = {name: value for name, value in tool.items() if name != "parameters"}
    return {"input_schema": tool.get("parameters") or {"type": "object"}, **rest}


def _without_bounds(schema: Any) -> Any:
    """Anthropic refuses a schema that bounds the length of a text or a list."""
    if not isinstance(schema, dict):
        return schema
    return {
        name: _without_bounds(value)
        for name, value in schema.items()
        if name not in ("maxLength", "minLength", "maxItems")
    }


def _usage(usage: Any) -> Usage | None:
    if not isinstance(usage, dict):
        return None
    fresh = token_count(usage.get("input_tokens"))
    output = token_count(usage.get("output_tokens"))
    read = token_count(usage.get("cache_read_input_tokens")) or 0
    written = token_count(usage.get("cache_creation_input_tokens")) or 0
    if fresh is None or output is None or not fresh + read + written:
        return None
    return Usage(fresh + read + written, output, read, written)
