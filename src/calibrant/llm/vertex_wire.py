"""The `generateContent` format of Gemini models on Vertex AI."""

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
    text_of,
    token_count,
    tool_arguments,
)

_FILTERED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR")


def location_url(spec: ModelSpec) -> str:
    assert spec.vertex is not None
    root = (spec.base_url or "").rstrip("/").removesuffix("/v1")
    return f"{root}/v1/projects/{spec.vertex.project}/locations/{spec.vertex.location}"


def model_path(spec: ModelSpec) -> str:
    return f"publishers/google/models/{spec.model}"


class VertexWire:
    cap_names: tuple[str, ...] = ("maxOutputTokens",)

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self.url = f"{location_url(spec)}/{model_path(spec)}:generateContent"
        self.enforces_schema: bool | None = spec.structured_output
        self._fixed = dict(spec.extra_body)
        self._config = {
            **self._fixed.pop("generation_config", {}),
            **self._fixed.pop("generationConfig", {}),
            "maxOutputTokens": spec.max_output_tokens,
        }
        # The cap is on each candidate, so a second one would double the worst case.
        for name in ("candidateCount", "candidate_count", "max_output_tokens"):
            self._config.pop(name, None)
        if spec.temperature is not None:
            self._config["temperature"] = spec.temperature

    def headers(self, key: str | None) -> dict[str, str]:
        return {} if key is None else {"Authorization": f"Bearer {key}"}

    def request(self, prompt: Prompt, cap_name: str) -> dict[str, Any]:
        try:
            system = [each for each in prompt.messages if each["role"] in SYSTEM_ROLES]
            instructions = [part for each in system for part in _parts(each.get("content"))]
            contents = _contents(prompt.messages)
        except MALFORMED as error:
            raise CallError(
                f"The conversation cannot be put in Vertex AI's format ({error!r}). "
                "Write its messages as for OpenAI's Chat Completions."
            ) from error
        config = dict(self._config)
        if prompt.schema is not None:
            config |= {"responseMimeType": "application/json", "responseJsonSchema": prompt.schema}
        body = {**self._fixed, "contents": contents, "generationConfig": config}
        if instructions:
            body["systemInstruction"] = {"parts": instructions}
        if prompt.tools:
            body["tools"] = [{"functionDeclarations": [_tool(tool) for tool in prompt.tools]}]
        return body

    def read(self, reply: Any, latency_ms: float | None = None) -> Completion:
        blocked = (reply.get("promptFeedback") or {}).get("blockReason")
        candidate = {} if blocked else reply["candidates"][0]
        parts = (candidate.get("content") or {}).get("parts") or []
        texts = [part["text"] for part in parts if part.get("text") and not part.get("thought")]
        calls = [part["functionCall"] for part in parts if part.get("functionCall")]
        finish_reason = str(blocked or candidate.get("finishReason") or "")
        return Completion(
            raw_text="".join(texts) if texts else None,
            model=str(reply.get("modelVersion") or self._spec.model),
            usage=_usage(reply.get("usageMetadata")),
            finish_reason=finish_reason,
            tool_calls=[
                ToolCall(name=call["name"], arguments=tool_arguments(call.get("args")))
                for call in calls
            ],
            declined=bool(blocked) or finish_reason in _FILTERED,
            truncated=finish_reason == "MAX_TOKENS",
            latency_ms=latency_ms,
        )


def _contents(messages: list[Message]) -> list[dict[str, Any]]:
    contents: list[dict[str, Any]] = []
    tool_names: dict[str, str] = {}
    for message in messages:
        if message["role"] in SYSTEM_ROLES:
            continue
        if message["role"] == "tool":
            output = {"output": text_of(message.get("content"))}
            response = {"name": tool_names[message["tool_call_id"]], "response": output}
            parts = [{"functionResponse": response}]
        else:
            parts = _parts(message.get("content"))
        for call in message.get("tool_calls") or ():
            name = tool_names[call["id"]] = call["function"]["name"]
            arguments = tool_arguments(call["function"].get("arguments"))
            parts.append({"functionCall": {"name": name, "args": arguments}})
        role = "model" if message["role"] == "assistant" else "user"
        # The results of parallel calls must come back in one turn.
        if contents and contents[-1]["role"] == role:
            contents[-1]["parts"] += parts
        else:
            contents.append({"role": role, "parts": parts})
    return contents


def _parts(content: Any) -> list[dict[str, Any]]:
    if not isinstance(content, list):
        return [{"text": content}] if content else []
    return [
        _image(part) if part["type"] == "image_url" else {"text": part["text"]} for part in content
    ]


def _image(part: dict[str, Any]) -> dict[str, Any]:
    url = part["image_url"]["url"]
    if not url.startswith("data:"):
        import mimetypes

        return {"fileData": {"fileUri": url, "mimeType": mimetypes.guess_type(url)[0] or "image/*"}}
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"inlineData": {"mimeType": media_type, "data": data}}


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    names = {"name": "name", "description": "description", "parameters": "parametersJsonSchema"}
    return {theirs: tool[ours] for ours, theirs in names.items() if tool.get(ours)}


def _usage(usage: Any) -> Usage | None:
    if not isinstance(usage, dict) or not (prompt := token_count(usage.get("promptTokenCount"))):
        return None
    # A count of 0 is left out.
    answer, thoughts, total, cached = (
        token_count(usage.get(f"{name}TokenCount", 0))
        for name in ("candidates", "thoughts", "total", "cachedContent")
    )
    if answer is None or thoughts is None or total is None or cached is None:
        return None
    return Usage(prompt, max(answer + thoughts, total - prompt), min(cached, prompt))
