"""Reading an answer out of whatever a user's code or API gave back.

Frameworks' objects are recognised by the names of their fields, so none of them is imported.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from numbers import Number
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from calibrant.domain.answer import Answer, Context, Discarded, Route
from calibrant.domain.case import Span, ToolCall
from calibrant.domain.record import well_formed
from calibrant.errors import CallError
from calibrant.llm.wire import tool_arguments
from calibrant.systems.candidates import left_behind

_ANSWER = (
    *("answer", "response", "output", "output_text", "actual_output", "final_output", "result"),
    *("reply", "completion", "generated_text", "prediction", "label", "content", "text"),
)
_CONTEXTS = (
    *("contexts", "retrieved_contexts", "retrieval_context", "source_documents", "source_nodes"),
    *("context", "documents", "sources", "chunks"),
)
_INDEX_ID = ("index_id", "rag_vector_index_id", "ragVectorIndexId")
_INDEX_GROUP_ID = ("index_group_id", "rag_vector_group_id", "ragVectorGroupId")
_TOOL_CALLS = ("tool_calls", "toolCalls", "tools_called")
_CONTEXT_TEXT = ("text", "page_content", "pageContent", "content", "chunk", "passage", "snippet")
_CONTEXT_ID = ("id", "node_id", "chunk_id")
_CONTEXT_DOC = ("doc", "source", "file_path", "file_name", "path", "url", "doc_id")
_DEEPEST = 32


def to_answer(value: Any) -> Answer:
    """Raises `CallError` if no answer can be read from it."""
    if isinstance(value, str) and not isinstance(value, Enum):
        return Answer(text=value)
    if isinstance(value, Answer):
        return value.model_copy(update={"metadata": _plain(value.metadata)})
    if isinstance(value, tuple) and not hasattr(value, "_fields") and len(value) == 2:
        return to_answer(value[0]).model_copy(update={"contexts": to_contexts(value[1])})
    if _are_documents(value):  # A retriever by itself
        found = to_contexts(value) or []
        return Answer(text="\n\n".join(context.text for context in found), contexts=found)
    whole, value = value, _message_of(value)
    said = _field(value, _ANSWER)
    tool_calls = to_tool_calls(_field(value, _TOOL_CALLS))
    refusal = _field(value, ("refusal",))
    if said is None and isinstance(refusal, str) and refusal:
        return Answer(text=refusal, declined=True)
    if said is None and not tool_calls:
        if _answer_is_none(value):
            raise CallError("The system returned None in place of an answer.")
        return Answer(text=to_text(value))
    metadata = _field(value, ("metadata",))
    contexts, discarded = to_contexts(_field(value, _CONTEXTS)), None
    # Without contexts, `candidates` is something else: some SDKs call their replies that.
    if contexts is not None:
        discarded = to_discarded(
            contexts, _field(whole, ("discarded",)), _field(whole, ("candidates",))
        )
    return Answer(
        text="" if said is None else to_text(said),
        contexts=contexts,
        discarded=discarded,
        route=to_route(_field(whole, _INDEX_ID), _field(whole, _INDEX_GROUP_ID)),
        tool_calls=tool_calls,
        metadata=_plain(metadata) if isinstance(metadata, Mapping) else {},
    )


def joined(pieces: Sequence[Any]) -> Answer:
    """A stream's pieces as one answer. A chain streams its contexts, and its question, too."""
    said = [text for piece in pieces if (text := _piece_text(piece)) is not None]
    found = (_field(piece, _CONTEXTS) for piece in pieces if isinstance(piece, Mapping))
    return Answer(
        text="".join(said or (to_answer(piece).text for piece in pieces if piece is not None)),
        contexts=to_contexts(next((each for each in found if each is not None), None)),
    )


def to_text(value: Any) -> str:
    """A label or number as it prints, and structured output as JSON."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if hasattr(value, "tolist"):  # NumPy's and PyTorch's values
        return to_text(value.tolist())
    if isinstance(value, Number):
        return str(value)
    if isinstance(value, list) and (parts := _text_parts(value)):
        return "".join(parts)
    if not isinstance(value, Mapping) or "role" in value:
        content = _field(value, ("content",))  # A message
        if isinstance(content, str | list):
            return to_text(content)
    if isinstance(value, Mapping | list | tuple | set | BaseModel) or dataclasses.is_dataclass(
        value
    ):
        return to_json(_plain(value)).decode()
    raise CallError(
        f"The system returned a {type(value).__name__}, which holds no answer under a known name. "
        "Return the text, or a dict with `answer` and `contexts`."
    )


def to_contexts(value: Any) -> list[Context] | None:
    return None if value is None else [_context(item) for item in _as_list(value)]


def to_discarded(
    contexts: Sequence[Context], discarded: Any, candidates: Any
) -> list[Discarded] | None:
    """What the system says that it discarded, or else its candidates less its contexts."""
    if discarded is not None:
        return [_discarded(item) for item in _as_list(discarded)]
    found = to_contexts(candidates)
    return None if found is None else left_behind(found, contexts)


def to_route(index_id: Any, index_group_id: Any) -> Route | None:
    if index_id is None and index_group_id is None:
        return None
    return Route(
        rag_vector_index_id=None if index_id is None else str(index_id),
        rag_vector_group_id=None if index_group_id is None else str(index_group_id),
    )


def to_tool_calls(value: Any) -> list[ToolCall]:
    return [] if value is None else [_tool_call(item) for item in _as_list(value)]


def _context(item: Any) -> Context:
    if isinstance(item, Context):
        return item
    if isinstance(item, str):
        return Context(text=item)
    if isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], Number):
        return _context(item[0])  # With its similarity
    item = _field(item, ("node",)) or item
    metadata = _field(item, ("metadata", "meta"))
    text = _field(item, _CONTEXT_TEXT)
    identity = _first(_field(item, _CONTEXT_ID), _field(metadata, _CONTEXT_ID))
    doc = _first(_field(item, _CONTEXT_DOC), _field(metadata, _CONTEXT_DOC))
    if text is None and identity is None and doc is None:
        raise CallError(
            f"A context ({type(item).__name__}) holds no text under a known name. "
            "Give each context as text, or as a dict with `text`."
        )
    text = "" if text is None else to_text(text)
    try:
        return Context(
            text=text,
            id=None if identity is None else str(identity),
            doc=None if doc is None else str(doc),
            span=_span(item, metadata, text),
        )
    except ValidationError:
        raise CallError("A context's `span` is not [start, end] in whole numbers.") from None


def _discarded(item: Any) -> Discarded:
    cut_by = _field(item, ("cut_by", "cutBy")) or "k"
    if cut_by not in ("k", "reranker"):
        raise CallError(f'A discarded context has `cut_by` {cut_by!r}. Give "k" or "reranker".')
    return Discarded(**dict(_context(item)) | {"cut_by": cut_by})


def _span(item: Any, metadata: Any, text: str) -> Span | None:
    span: Span | None = _first(_field(item, ("span",)), _field(metadata, ("span",)))
    start = _first(_field(item, ("start_char_idx",)), _field(metadata, ("start_index",)))
    if span is None and isinstance(start, int) and start >= 0 and text:
        return start, start + len(text)
    return span


def _tool_call(item: Any) -> ToolCall:
    if isinstance(item, str):
        return ToolCall(name=item, arguments={})
    function = _field(item, ("function",))
    call = item if function is None or isinstance(function, str) else function
    name = _field(call, ("name", "tool_name", "tool", "function"))
    if not isinstance(name, str):
        raise CallError("A tool call has no name. Give each as a dict with `name` and `arguments`.")
    arguments = _field(call, ("arguments", "args", "input", "tool_kwargs", "parameters"))
    return ToolCall(name=name, arguments=tool_arguments(_plain(arguments)))


def _message_of(value: Any) -> Any:
    """The message inside a chat completion, an agent's state or a pipeline's outputs."""
    if _field(value, _ANSWER) is not None:
        return value
    choices, messages = _field(value, ("choices",)), _field(value, ("messages",))
    if isinstance(choices, list) and choices:
        return _field(choices[0], ("message",)) or value
    if isinstance(messages, list) and messages and _field(messages[-1], ("content",)) is not None:
        calls = [call for each in messages for call in _as_list(_field(each, _TOOL_CALLS) or ())]
        artifacts = [_field(each, ("artifact",)) for each in messages]
        retrieved = [document for each in artifacts if _are_documents(each) for document in each]
        contexts = _first(_field(value, _CONTEXTS), retrieved or None)
        return {"answer": messages[-1], "tool_calls": calls, "contexts": contexts}
    if (generated := _generated_in(value)) is not None:
        return generated
    message = _field(value, ("message",))
    return value if _field(message, ("content",)) is None else message


def _generated_in(value: Any) -> dict[str, Any] | None:
    """Haystack's answer: by itself, in a component's outputs, or in a whole pipeline's."""
    if not isinstance(value, Mapping):
        is_answer = all(hasattr(value, name) for name in ("data", "query", "meta"))
        documents = _field(value, ("documents", "document"))
        return {"answer": value.data, "contexts": documents} if is_answer else None
    latest_first = [
        value,
        *(each for each in reversed([*value.values()]) if isinstance(each, Mapping)),
    ]

    def latest(name: str) -> Any:
        lists = (outputs.get(name) for outputs in latest_first)
        return next((each for each in lists if isinstance(each, list)), None)

    if (answers := latest("answers")) and not isinstance(answers[0], Mapping):
        return _generated_in(answers[0])
    if (replies := latest("replies")) and not isinstance(replies[0], Mapping):
        calls = _field(replies[0], _TOOL_CALLS)
        said = replies[0] if isinstance(replies[0], str) else _field(replies[0], ("text",))
        return {"answer": said, "tool_calls": calls, "contexts": latest("documents")}
    return None


def _are_documents(value: Any) -> bool:
    """A library's own objects only: a list of plain dicts may well be the answer itself."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(
            hasattr(each, "page_content")
            or hasattr(each, "node")
            or (hasattr(each, "content") and hasattr(each, "meta"))
            for each in value
        )
    )


def _piece_text(piece: Any) -> str | None:
    """Where a piece has a `delta`, its other fields may repeat all that came before."""
    if isinstance(piece, str):
        return piece
    if isinstance(choices := _field(piece, ("choices",)), list):
        piece = _field(choices[0], ("delta", "message")) if choices else None
        return to_text(_field(piece, ("content",)) or "")
    said = _field(piece, ("delta", *_ANSWER))
    return None if said is None else to_text(said)


def _field(value: Any, names: Iterable[str]) -> Any:
    is_mapping = isinstance(value, Mapping)
    for name in names:
        found = value.get(name) if is_mapping else getattr(value, name, None)
        if found is not None and not callable(found):
            return found
    return None


def _answer_is_none(value: Any) -> bool:
    """Whether it is None, or has a place for the answer and leaves that empty."""
    if isinstance(value, Mapping):
        return any(name in value for name in _ANSWER)
    return value is None or any(getattr(value, name, "") is None for name in _ANSWER)


def _first(preferred: Any, other: Any) -> Any:
    return other if preferred is None else preferred


def _as_list(value: Any) -> list[Any]:
    is_one = isinstance(value, str | Mapping | BaseModel) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)


def _text_parts(parts: list[Any]) -> list[str]:
    return [
        str(_field(part, ("text",)) or "") for part in parts if _field(part, ("type",)) == "text"
    ]


def _plain(value: Any, depth: int = 0) -> Any:
    """The value as data that JSON can hold; what it cannot becomes text."""
    if isinstance(value, str) and not isinstance(value, Enum):
        return well_formed(value)
    if depth > _DEEPEST:
        raise CallError(f"The system returned data that is nested over {_DEEPEST} deep, or cyclic.")
    if isinstance(value, Mapping):
        return {well_formed(str(key)): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    try:
        return from_json(to_json(value, inf_nan_mode="null", fallback=_as_builtin))
    except ValueError:
        return well_formed(str(value))


def _as_builtin(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
