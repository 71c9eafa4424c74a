"""Between an `Answer` and the dict in which `QAService` passes a system's output around."""

from collections.abc import Mapping
from typing import Any

from calibrant.domain.answer import Answer
from calibrant.errors import CallError
from calibrant.systems.replies import to_answer, to_contexts

# `retrieved_context` holds only texts, so the rest of each context travels in the metadata.
_CONTEXT_LISTS = {"context_ids": "id", "context_docs": "doc", "context_spans": "span"}


def to_output(answer: Answer) -> dict[str, Any]:
    contexts = answer.contexts
    metadata = dict(answer.metadata)
    for key, field in _CONTEXT_LISTS.items():
        if any(values := [getattr(context, field) for context in contexts or ()]):
            metadata[key] = values
    if answer.latency_ms is not None:
        metadata["latency_ms"] = answer.latency_ms
    if answer.declined:
        metadata["declined"] = True
    return {
        "content": answer.text,
        "retrieved_context": None if contexts is None else [context.text for context in contexts],
        "execution_metadata": metadata,
    }


def read_output(value: Any) -> Answer:
    """The answer in an output dict, or in anything else that a Python system may return."""
    metadata = _field(value, "execution_metadata") or {}
    retrieved = _field(value, "retrieved_context")
    answer = to_answer(value)
    if retrieved is None and not metadata:
        return answer
    contexts = answer.contexts if retrieved is None else to_contexts(retrieved)
    lists = {field: metadata[key] for key, field in _CONTEXT_LISTS.items() if metadata.get(key)}
    if lists:
        count = len(contexts or next(iter(lists.values())))
        if any(len(values) != count for values in lists.values()):
            raise CallError(
                "In `execution_metadata`, `context_ids`, `context_docs` and `context_spans` "
                f"must each have one entry for each of the {count} contexts."
            )
        known = [dict(context) for context in contexts] if contexts else [{"text": ""}] * count
        contexts = to_contexts(
            context | {field: values[index] for field, values in lists.items()}
            for index, context in enumerate(known)
        )
    plain = to_answer({"answer": "", "metadata": metadata}).metadata
    return answer.model_copy(
        update={
            "contexts": contexts,
            "metadata": answer.metadata | plain,
            "declined": answer.declined or metadata.get("declined") is True,
        }
    )


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
