"""A Python function, as a system."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from copy import deepcopy
from time import perf_counter
from typing import Any

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, Question
from calibrant.domain.secrets import secrets_in_environment
from calibrant.errors import CallError, RunStoppedError
from calibrant.files.user_calls import call_user_code
from calibrant.files.user_code import describe_exception
from calibrant.net.limiter import LocalLimiter
from calibrant.net.secrets import Redactor
from calibrant.systems.replies import joined, to_answer


class FunctionSystem:
    """Wraps any callable, sync or async, that takes the question."""

    def __init__(
        self, function: Callable[..., Any], timeout: float = 120, rpm: float | None = None
    ) -> None:
        self._function = function
        self._timeout = timeout
        self._rpm = rpm
        self._limiter = LocalLimiter()
        self._redactor = Redactor(secrets_in_environment())

    async def answer(self, case: Case) -> Answer:
        if self._rpm is None:
            return await self._call(case.question)
        await self._limiter.acquire("function", self._rpm)
        # Timed here, so that the wait for its turn does not count as the function's latency.
        started = perf_counter()
        answer = await self._call(case.question)
        if answer.latency_ms is not None:
            return answer
        return answer.model_copy(update={"latency_ms": (perf_counter() - started) * 1000})

    async def _call(self, question: Question) -> Answer:
        deadline = asyncio.timeout(self._timeout)
        try:
            async with deadline:
                # A chatbot that appends to the conversation must not change the test.
                value = await call_user_code(self._function, deepcopy(question))
                if not isinstance(value, str):
                    value = await _gather_stream(value)
            return self._without_secrets(to_answer(value))
        except (CallError, RunStoppedError):
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise
            if deadline.expired():
                raise CallError(
                    f"The function timed out: no answer in {self._timeout:g} s. "
                    "If it needs longer, raise its `timeout`."
                ) from None
            raise CallError(f"The function raised {describe_exception(error)}") from error

    def _without_secrets(self, answer: Answer) -> Answer:
        """The function can read the environment, and may be talked into repeating it."""
        spelled = answer.model_dump_json(exclude_defaults=True, fallback=str).encode()
        masked = self._redactor.body(spelled)
        return answer if masked == spelled else Answer.model_validate_json(masked)


async def _gather_stream(value: Any) -> Any:
    """A stream's pieces as one answer; any other value as it is."""
    if isinstance(value, AsyncIterator):
        return joined([piece async for piece in value])
    if isinstance(value, Iterator):
        return joined(await call_user_code(list, value))
    # LlamaIndex keeps the stream in a response, beside the sources.
    if getattr(value, "achat_stream", None) is not None:
        stream = value.async_response_gen()
    elif getattr(value, "chat_stream", None) or "response_gen" in getattr(value, "__dict__", ()):
        stream = value.response_gen  # Of a chat response that is not streamed, asking this raises.
    else:
        return value
    return await _gather_stream(stream), getattr(value, "source_nodes", None)
