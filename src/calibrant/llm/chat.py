"""Calling a chat model within a budget."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from calibrant.domain.model import ModelSpec, Price
from calibrant.errors import CallError, RunStoppedError
from calibrant.llm.access import open_endpoint, token_command
from calibrant.llm.anthropic_wire import AnthropicWire
from calibrant.llm.openai_wire import OpenAIWire
from calibrant.llm.prices import price_of
from calibrant.llm.protocols import Cache, Ledger
from calibrant.llm.usage import (
    TYPICAL_BYTES_PER_TOKEN,
    Bill,
    Forecast,
    Usage,
    cost_of,
    worst_cost_of,
)
from calibrant.llm.vertex_wire import VertexWire
from calibrant.llm.wire import MALFORMED, Completion, Prompt, Wire
from calibrant.net.bodies import decode, encode
from calibrant.net.client import HttpClient
from calibrant.net.endpoint import Endpoint
from calibrant.net.problems import Problem, RejectedError, error_message

_WIRES: dict[str, Callable[[ModelSpec], Wire]] = {
    "openai": OpenAIWire,
    "anthropic": AnthropicWire,
    "vertex": VertexWire,
}

# A token is at least a byte, but servers add words of their own around messages and tools.
_TEMPLATE_TOKENS = 64
_TOOL_TEMPLATE_TOKENS = 1000

_TYPICAL_SECONDS_TO_START = 0.6
_TYPICAL_TOKENS_PER_SECOND = 70

_ABOUT_A_VALUE = re.compile(
    r"too (?:large|small|high)|exceed|at (?:most|least)|(?:less|greater) than|maximum|range|[<>]",
    re.IGNORECASE,
)


class ChatModel:
    """One model at one endpoint. It remembers what that endpoint turns out to accept."""

    def __init__(
        self,
        spec: ModelSpec,
        http: HttpClient,
        ledger: Ledger | None = None,
        cache: Cache | None = None,
    ) -> None:
        """`spec` is complete, as `resolve_model` gives it."""
        self.spec = spec
        self.cache = cache
        self.real_name: str | None = None
        """What its server called it in the last reply that was cached."""
        self.wire = _WIRES[spec.api](spec)
        self.wants_schema = self.wire.enforces_schema
        """Whether to send a JSON Schema with a request for JSON; None until that is known."""
        self._http = http
        self._ledger = ledger
        self._cap_name = self.wire.cap_names[0]
        self._endpoint: Endpoint | None = None
        self._has_lapsing_key = token_command(spec) is not None

    @cached_property
    def price(self) -> Price | None:
        return price_of(self.spec)

    def new_bill(self) -> Bill:
        return Bill(self.price, self._ledger)

    async def complete(self, prompt: Prompt, bill: Bill) -> Completion:
        """One reply. Whatever it costs, even if it fails, is added to `bill`."""
        endpoint = self._current_endpoint()
        while True:
            cap_name = self._cap_name
            body = encode(self.wire.request(prompt, cap_name))
            bill.expect_at_most(_most_input_tokens(prompt, body), self.spec.max_output_tokens)
            try:
                reply, latency_ms = await self._http.send(endpoint, body, meter=bill)
                break
            except RejectedError as error:
                if not _refuses_field(error.problem, cap_name):
                    self._stop_if_misconfigured(error)
                    raise
                # Calls in flight are all refused the same name, and all move to the same next.
                if cap_name == self.wire.cap_names[-1]:
                    raise RunStoppedError(
                        f"{error.message} It takes no output cap, and none is called without one."
                    ) from None
                self._cap_name = self.wire.cap_names[-1]
        usage = None
        try:
            completion = self.wire.read(decode(reply), latency_ms)
            usage = completion.usage
            return completion
        except MALFORMED:
            said = error_message(reply.decode(errors="replace")) or "nothing"
            raise CallError(
                f"The {endpoint.label} did not send a chat reply, but: {said}"
            ) from None
        finally:
            bill.charge(usage)

    def request(self, prompt: Prompt) -> tuple[dict[str, Any], float | None]:
        """What `complete` would send, and the most that it could cost."""
        body = self.wire.request(prompt, self._cap_name)
        if self.price is None:
            return body, None
        most_input = _most_input_tokens(prompt, encode(body))
        return body, worst_cost_of(self.price, most_input, self.spec.max_output_tokens)

    def forecast(self, prompt: Prompt, typical_output_tokens: int) -> Forecast:
        cap = self.spec.max_output_tokens
        output_tokens = min(typical_output_tokens, cap)
        seconds = _TYPICAL_SECONDS_TO_START + output_tokens / _TYPICAL_TOKENS_PER_SECOND
        if self.price is None:
            return Forecast(None, None, seconds, output_tokens)
        body = encode(self.wire.request(prompt, max(self.wire.cap_names, key=len)))
        return Forecast(
            cost_of(self.price, Usage(len(body) // TYPICAL_BYTES_PER_TOKEN, output_tokens)),
            worst_cost_of(self.price, _most_input_tokens(prompt, body), cap),
            seconds,
            output_tokens,
        )

    def _current_endpoint(self) -> Endpoint:
        if self._endpoint is None or self._has_lapsing_key:
            opened = open_endpoint(self.spec, self.wire.url, self.wire.headers)
            if self._endpoint is None or opened.secrets != self._endpoint.secrets:
                self._endpoint = opened
        return self._endpoint

    def _stop_if_misconfigured(self, error: RejectedError) -> None:
        """A refused setting would fail every test in the same way."""
        if not re.search(r"unsupported_(?:parameter|value)", error.problem.text):
            return
        settings = [*self.spec.extra_body, *["temperature"] * (self.spec.temperature is not None)]
        for name in settings:
            if re.search(rf"['\"`]{re.escape(name)}['\"`]", error.problem.text):
                raise RunStoppedError(f"{error.message} Remove `{name}` from its settings.")


def _most_input_tokens(prompt: Prompt, body: bytes) -> int:
    return len(body) + (_TOOL_TEMPLATE_TOKENS if prompt.tools else _TEMPLATE_TOKENS)


def _refuses_field(problem: Problem, name: str) -> bool:
    """Whether the field itself is refused, as opposed to its value."""
    return (
        problem.status in (400, 422)
        # Not anywhere in the body, where some servers echo the whole request.
        and (name in problem.message or bool(re.search(rf'"param"\s*:\s*"{name}"', problem.text)))
        and not problem.is_too_long
        and ("unsupported_parameter" in problem.text or not _ABOUT_A_VALUE.search(problem.message))
    )
