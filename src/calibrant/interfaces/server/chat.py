"""OpenAI's chat protocol, answered by the workspace's active release."""

import json
import time
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from anyio import to_thread
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field, ValidationError
from starlette.requests import ClientDisconnect

from calibrant.domain.access import Scope
from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, Message, Question
from calibrant.domain.record import new_id
from calibrant.features.arena.chatting import answer_chat
from calibrant.features.arena.serving import served_models, served_release_id
from calibrant.features.workspaces.admission import check_plain
from calibrant.features.workspaces.caller import Caller
from calibrant.files.validation import explain
from calibrant.interfaces.server.api import Api, failure
from calibrant.interfaces.server.replies import problem, reply
from calibrant.interfaces.server.requests import parse_body, read_body
from calibrant.interfaces.server.routes import PREFIXES

_BASES = ("/v1", *PREFIXES)
_ENDINGS = ("/chat/completions", "/models", "/models/{model:path}")
PATHS = tuple(base + ending for base in _BASES for ending in _ENDINGS)

Data = dict[str, Any]


class _StreamOptions(BaseModel):
    include_usage: bool | None = False


class _ChatRequest(BaseModel):
    """Anything else, such as `temperature` or `tools`, is the release's to decide."""

    model: str | None = None
    messages: list[Message] = Field(min_length=1)
    stream: bool | None = False
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = 1


class Chat:
    def __init__(self, api: Api) -> None:
        self._api = api

    def add_to(self, app: FastAPI) -> None:
        completions, models, model = _ENDINGS
        for base in _BASES:
            app.add_route(base + completions, self._guarded(self._complete, "qa:write"), ["POST"])
            app.add_route(base + models, self._guarded(_list_models, "qa:read"), ["GET"])
            app.add_route(base + model, self._guarded(_get_model, "qa:read"), ["GET"])

    def _guarded(
        self, handler: Callable[[Caller, Request], Awaitable[Response]], scope: Scope
    ) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            try:
                grant = await self._api.grant(request)
                request.state.operation = f"chat{handler.__name__}"
                request.state.workspace, request.state.user = grant.workspace.name, grant.key.user
                grant.require(scope)
                return await handler(self._api.caller_for(grant), request)
            except ClientDisconnect:
                return problem(400, "invalid_input", "The body was cut short.", "body")
            except Exception as error:
                return failure(error)

        return answer

    async def _complete(self, caller: Caller, request: Request) -> Response:
        body = await read_body(request)
        asked, case, release_id = await to_thread.run_sync(_read, caller, body)
        answer = await answer_chat(caller, release_id, case)
        return _completion(asked, release_id, answer)


def _completion(asked: _ChatRequest, release_id: str, answer: Answer) -> Response:
    head = {"id": new_id("chatcmpl"), "created": int(time.time()), "model": release_id}
    message, reason = _message_of(answer), _finish_reason(answer)
    sources = answer.model_dump(mode="json", include={"contexts", "route", "cost_usd"})
    if not asked.stream:
        choice = {"index": 0, "message": message, "finish_reason": reason, "logprobs": None}
        whole = {"object": "chat.completion", "choices": [choice], "usage": _usage_of(answer)}
        return reply(head | whole | {"calibrant": sources})
    chunks: list[Data] = [
        {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "calibrant": sources},
    ]
    if asked.stream_options and asked.stream_options.include_usage and answer.tokens:
        chunks.append({"choices": [], "usage": _usage_of(answer)})
    lines = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    events = "".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"])
    return Response(events, media_type="text/event-stream", headers={"Cache-Control": "no-store"})


async def _list_models(caller: Caller, request: Request) -> Response:
    served = await to_thread.run_sync(served_models, caller.workspace)
    return reply({"object": "list", "data": [_model(*each) for each in served.items()]})


async def _get_model(caller: Caller, request: Request) -> Response:
    name = request.path_params["model"]
    return reply(_model(name, await to_thread.run_sync(served_release_id, caller.workspace, name)))


def _model(name: str, release_id: str) -> Data:
    described = {"id": name, "object": "model", "created": 0, "owned_by": "calibrant"}
    return described | {"release": release_id}


def _read(caller: Caller, body: bytes) -> tuple[_ChatRequest, Case, str]:
    fields = parse_body(body)
    check_plain(fields)
    try:
        asked = _ChatRequest.model_validate(fields)
        case = Case(question=_question_of(asked.messages))
    except ValidationError as error:
        explained = explain(error, "chat completion")
        explained.field = explained.field and explained.field.replace("question", "messages")
        raise explained from None
    return asked, case, served_release_id(caller.workspace, asked.model)


def _question_of(messages: list[Message]) -> Question:
    """A lone question is passed as text, as it is in a test."""
    messages = [_with_plain_content(message) for message in messages]
    first = messages[0]
    if len(messages) == 1 and first.get("role") == "user" and isinstance(first.get("content"), str):
        return str(first["content"])
    return messages


def _with_plain_content(message: Message) -> Message:
    parts = message.get("content")
    if isinstance(parts, list) and all(isinstance(p, dict) and "text" in p for p in parts):
        return message | {"content": "\n".join(str(part["text"]) for part in parts)}
    return message


def _message_of(answer: Answer) -> Data:
    calls = [
        {
            "index": number,
            "id": new_id("call"),
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments or {})},
        }
        for number, call in enumerate(answer.tool_calls)
    ]
    message = {"role": "assistant", "content": answer.text}
    return message | {"content": answer.text or None, "tool_calls": calls} if calls else message


def _finish_reason(answer: Answer) -> str:
    if answer.tool_calls:
        return "tool_calls"
    if answer.truncated:
        return "length"
    return "content_filter" if answer.declined and not answer.text else "stop"


def _usage_of(answer: Answer) -> Data | None:
    if answer.tokens is None:
        return None
    counts = (*answer.tokens, sum(answer.tokens))
    return dict(zip(("prompt_tokens", "completion_tokens", "total_tokens"), counts, strict=True))
