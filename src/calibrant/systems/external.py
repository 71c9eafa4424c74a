"""An endpoint that a third party runs, as a system. It is sent the question and nothing else."""

from collections.abc import Callable

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.external import Target, unsendable_because
from calibrant.domain.model import ModelSpec
from calibrant.errors import CallError, RunStoppedError
from calibrant.llm.openai_wire import OpenAIWire
from calibrant.llm.wire import MALFORMED
from calibrant.net.bodies import decode, encode
from calibrant.net.client import Reply
from calibrant.net.endpoint import Endpoint
from calibrant.net.guard import guarded_client
from calibrant.net.limiter import Limiter
from calibrant.net.problems import RejectedError
from calibrant.net.secrets import Redactor


class _Turnstile:
    """A limiter that checks for permission after the wait, when the request is about to go.

    A question can wait minutes for its turn or for a retry, and consent can go meanwhile.
    It paces by target, so that one workspace's 429 holds up nobody else at that address.
    """

    def __init__(
        self, limiter: Limiter, target: Target, check_permission: Callable[[], object]
    ) -> None:
        self._limiter = limiter
        self._target_id = target.id
        self._check_permission = check_permission

    async def acquire(self, endpoint: str, rpm: float | None) -> None:
        await self._limiter.acquire(self._target_id, rpm)
        self._check_permission()

    def pause(self, endpoint: str, seconds: float) -> None:
        self._limiter.pause(self._target_id, seconds)


class ExternalSystem:
    def __init__(
        self, target: Target, key: str, limiter: Limiter, check_permission: Callable[[], object]
    ) -> None:
        """`check_permission` runs before every request, and raises `RunStoppedError` to stop it."""
        spec = ModelSpec(
            model=target.model,
            base_url=target.url,
            timeout=target.timeout_ms / 1000,
            rpm=target.rpm_cap,
        )
        self._model = target.model
        self._wire = OpenAIWire(spec)
        self._endpoint = Endpoint(
            target.url,
            name=f"target {target.name!r}",
            limits=spec,
            headers=self._wire.headers(key),
            secrets=[key],
            key_hint="Remove the target, and register it again with a valid key.",
        )
        # The client masks the bytes of a reply; this masks what they spell once decoded.
        self._mask = Redactor([key]).message
        self._http = guarded_client(_Turnstile(limiter, target, check_permission))
        self._in_flight = 0

    async def answer(self, case: Case) -> Answer:
        if reason := unsendable_because(case):
            raise CallError(f"The test was not sent: {reason}.")
        message = {"role": "user", "content": case.question}
        body = encode({"model": self._model, "messages": [message], "stream": False})
        try:
            return self._read(await self._send(body))
        except (CallError, RunStoppedError) as error:
            if isinstance(error, RejectedError) and error.problem.is_moderated:
                return Answer(text="", declined=True)
            error.message = self._mask(error.message)
            error.args = (error.message,)
            raise

    async def _send(self, body: bytes) -> Reply:
        """Nobody closes a system, so the last request in flight closes the connections."""
        self._in_flight += 1
        try:
            return await self._http.send(self._endpoint, body)
        finally:
            self._in_flight -= 1
            if not self._in_flight:
                await self._http.close()

    def _read(self, reply: Reply) -> Answer:
        try:
            completion = self._wire.read(decode(reply.body))
        except MALFORMED:
            raise CallError(
                f"The reply of the {self._endpoint.label} is not a chat completion in OpenAI's "
                "format. Check that the URL is the whole endpoint, as in /v1/chat/completions."
            ) from None
        if completion.text is None and not completion.declined:
            raise CallError(f"The reply of the {self._endpoint.label} holds no text.")
        return Answer(
            text=self._mask(completion.text or ""),
            declined=completion.declined,
            truncated=completion.truncated,
            latency_ms=round(reply.latency_ms, 1),
            metadata={"model": self._mask(completion.model)[:200]},
        )
