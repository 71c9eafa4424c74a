"""Embeddings from an endpoint that speaks OpenAI's format, within a budget."""

import base64
from functools import cached_property
from typing import TYPE_CHECKING, Any

from calibrant.domain.model import ModelSpec
from calibrant.domain.progress import Progress
from calibrant.errors import CalibrantError, CallError, InputError
from calibrant.llm.access import open_endpoint
from calibrant.llm.embeddings import Embedder
from calibrant.llm.openai_wire import OpenAIWire
from calibrant.llm.protocols import Ledger
from calibrant.llm.shelf import Shelf
from calibrant.llm.usage import (
    TYPICAL_BYTES_PER_TOKEN,
    Bill,
    Forecast,
    Usage,
    cost_of,
    worst_cost_of,
)
from calibrant.llm.wire import MALFORMED, join_url, token_count
from calibrant.net.bodies import decode, encode
from calibrant.net.client import HttpClient
from calibrant.net.endpoint import Endpoint
from calibrant.net.problems import RejectedError, error_message

if TYPE_CHECKING:
    from calibrant.llm.embeddings import Vectors

# OpenAI takes 2,048 in a request, but Gemini only 100.
_MOST_TEXTS = 96
# A token is at least a byte, but a model marks the start and end of each text.
_MARK_TOKENS = 4
_TYPICAL_SECONDS_TO_START = 0.3
_TYPICAL_TOKENS_PER_SECOND = 20_000


class HostedEmbedder(Embedder):
    batches_in_flight = 4

    def __init__(
        self,
        spec: ModelSpec,
        http: HttpClient,
        ledger: Ledger | None = None,
        shelf: Shelf | None = None,
    ) -> None:
        """`spec` is complete, as `resolve_model` gives it."""
        if spec.api != "openai":
            why = "Anthropic's API has no embeddings"
            if spec.api == "vertex":
                why = "only the chat models of Vertex AI are supported"
            raise InputError(
                f"The model {spec.model} cannot embed: {why}. Name "
                "one such as openai:text-embedding-3-small, or one that runs here, as local:NAME.",
                field="embedding",
            )
        super().__init__(spec, shelf, _MOST_TEXTS)
        self._url = join_url(spec.base_url or "", "/embeddings")
        self._http = http
        self._ledger = ledger

    @cached_property
    def _endpoint(self) -> Endpoint:
        return open_endpoint(self.spec, self._url, OpenAIWire(self.spec).headers)

    def _identity(self) -> Any:
        return [self._url, self._request([])]

    def _request(self, texts: list[str]) -> dict[str, Any]:
        return {**self.spec.extra_body, "model": self.spec.model, "input": texts}

    async def _compute(self, texts: list[str], progress: Progress) -> "Vectors":
        bill = Bill(self.price, self._ledger)
        try:
            return await self._send(texts, bill)
        finally:
            if progress.cost_usd is None or bill.cost_usd is None:
                progress.cost_usd = None
            else:
                progress.cost_usd += bill.cost_usd

    async def _send(self, texts: list[str], bill: Bill) -> "Vectors":
        bill.expect_at_most(_most_tokens(texts), 0)
        body, _ = await self._http.send(self._endpoint, encode(self._request(texts)), meter=bill)
        usage = None
        try:
            reply = decode(body)
            usage = _usage(reply.get("usage"))
            return _vectors(reply["data"], len(texts))
        except _UnusableError as flaw:
            raise CallError(f"The {self._endpoint.label} sent {flaw}.") from None
        except MALFORMED:
            said = error_message(body[:2000].decode(errors="replace")) or "nothing"
            raise CallError(
                f"The {self._endpoint.label} did not send embeddings, but: {said}"
            ) from None
        finally:
            bill.charge(usage)

    def _is_mended_by_halving(self, error: CalibrantError, count: int) -> bool:
        if not isinstance(error, RejectedError):
            return False
        if "batch" in error.problem.message.lower():
            self._most_texts = min(self._most_texts, (count + 1) // 2)
            return True
        return error.problem.is_too_long or "token" in error.problem.message

    def _forecast(self, texts: list[str]) -> Forecast:
        most = _most_tokens(texts)
        likely = most // TYPICAL_BYTES_PER_TOKEN
        seconds = _TYPICAL_SECONDS_TO_START + likely / _TYPICAL_TOKENS_PER_SECOND
        if self.price is None:
            return Forecast(None, None, seconds, 0)
        cost = cost_of(self.price, Usage(likely, 0))
        return Forecast(cost, worst_cost_of(self.price, most, 0), seconds, 0)


class _UnusableError(Exception):
    """A reply of the right form that cannot be right. Its text completes "The model sent"."""


def _most_tokens(texts: list[str]) -> int:
    return sum(len(text.encode(errors="replace")) + _MARK_TOKENS for text in texts)


def _usage(usage: Any) -> Usage | None:
    if not isinstance(usage, dict):
        return None
    tokens = token_count(usage.get("prompt_tokens")) or token_count(usage.get("total_tokens"))
    return Usage(tokens, 0) if tokens else None


def _vectors(entries: Any, count: int) -> "Vectors":
    import numpy as np

    if len(entries) != count:
        raise _UnusableError(f"{len(entries)} vectors for {count} texts")
    # Gemini leaves out an index of 0, and some servers leave out all.
    is_indexed = any(entry.get("index") is not None for entry in entries)
    by_index = {
        (entry.get("index") or 0) if is_indexed else position: entry["embedding"]
        for position, entry in enumerate(entries)
    }
    if by_index.keys() != set(range(count)):
        raise _UnusableError(f"vectors whose `index` does not run from 0 to {count - 1}")
    listed = [
        np.frombuffer(base64.b64decode(vector, validate=True), "<f4")
        if isinstance(vector, str)
        else vector
        for _, vector in sorted(by_index.items())
    ]
    if len(set(map(len, listed))) > 1:
        raise _UnusableError("vectors of unequal lengths")
    with np.errstate(over="ignore"):
        rows = np.array(listed, np.float32)
    if rows.ndim != 2:
        raise _UnusableError("a vector for each token. Turn on the server's pooling")
    if not (np.isfinite(rows).all() and rows.any(axis=1).all()):
        raise _UnusableError("a vector that is empty, all zeros or not all numbers")
    return rows
