"""A retrieval-augmented system, as one that `QAService` can assess."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, Protocol, runtime_checkable

from calibrant.errors import InputError
from calibrant.files.user_calls import call_user_code
from calibrant.harness.output import read_output, to_output
from calibrant.harness.protocols import SystemUnderAssessmentProtocol


@runtime_checkable
class RAGServiceProtocol(Protocol):
    def query(self, question: str, /) -> Any:
        """Sync or async. Gives a dict or an object with `answer` and `contexts`, or that pair.

        A context is text, or has `text` and any of `id`, `doc` and `span`.
        """


class RAGAdapter(SystemUnderAssessmentProtocol):
    def __init__(self, rag_service: RAGServiceProtocol | Callable[..., Any]) -> None:
        query = getattr(rag_service, "query", rag_service)
        if not callable(query):
            raise InputError(
                f"A {type(rag_service).__name__} has no `query(question)` method. "
                "Give `rag_service` the method or function that answers a question.",
                field="rag_service",
            )
        self.rag_service = rag_service
        self._query: Callable[..., Any] = query

    async def run(self, input_data: Any, **kwargs: Any) -> dict[str, Any]:
        """Ask the service, passing on any keyword arguments. Raises ValueError if not text."""
        if not isinstance(input_data, str):
            raise ValueError(f"A RAG system is asked in text, not a {type(input_data).__name__}.")
        started = perf_counter()
        reply = await call_user_code(partial(self._query, **kwargs), input_data)
        latency_ms = round((perf_counter() - started) * 1000, 1)
        return to_output(read_output(reply).model_copy(update={"latency_ms": latency_ms}))
