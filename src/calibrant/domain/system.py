"""The configuration of each kind of system."""

import re
from itertools import pairwise
from os.path import normpath
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from calibrant.domain.address import (
    VARIABLE,
    field_with_secret,
    is_http_url,
    is_literal_secret,
    url_holds_secret,
)
from calibrant.domain.index import Exclusion, Patch
from calibrant.domain.model import CallLimits
from calibrant.domain.parameter import Parameter
from calibrant.domain.record import Share, Spec

_USE_A_VARIABLE = (
    "holds a key, which would be stored and exported with the suite; "
    "put the key in an environment variable, and write ${NAME} in its place"
)

DEFAULT_EMBEDDING = "local:sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


class _System(Spec):
    @property
    def model_references(self) -> list[str]:
        """The chat and embedding models that Calibrant calls for this system."""
        return []


class ChatSpec(_System):
    type: Literal["chat"]
    model: str
    """An alias under `models`, or a preset such as `ollama:llama3.2`."""
    prompt: str | None = None
    """The system message."""
    tools: list[dict[str, Any]] = Field(default_factory=list)
    """Tools that the model may call: `{name, description, parameters}`."""

    @field_validator("tools")
    @classmethod
    def _are_named(cls, tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
        for tool in tools:
            function = tool.get("function", tool)
            if not (isinstance(function, dict) and function.get("name")):
                raise ValueError("each tool needs a name: {name, description, parameters}")
        return tools

    @property
    def model_references(self) -> list[str]:
        return [self.model]


class RagSpec(_System):
    type: Literal["rag"]
    documents: str | list[str]
    """A folder, a file or `collection:NAME`. Several make one index each, searched as a group."""
    k: int = Field(4, ge=1, le=1000)
    """How many chunks become the contexts."""
    chunk_size: int = Field(1000, ge=10, le=1_000_000)
    """The most characters in a chunk."""
    chunk_overlap: int | None = Field(None, ge=0)
    """The most characters that neighbouring chunks share. By default, a fifth of `chunk_size`."""
    retrieval: Literal["bm25", "dense", "hybrid"] = "bm25"
    """By words, by embeddings, or by both."""
    embedding: str | None = None
    """For dense and hybrid retrieval: an alias under `models`, a preset, or `local:NAME`.
    By default, a small English model that runs locally."""
    reranker: str | None = None
    """A cross-encoder's hub name or folder, or `true` for a small English one."""
    rerank_threshold: Share | None = None
    """A chunk that the reranker scores below this is dropped."""
    candidates: int = Field(20, ge=1, le=1000)
    """How many chunks the reranker reads, and `contexts` and `discarded` list together."""
    model: str | None = None
    """The chat model that answers. With none, the best sentences are quoted."""
    prompt: str | None = None
    """The system message."""
    exclusions: list[Exclusion] = Field(default_factory=list)
    """Text that is never retrieved."""
    patches: list[Patch] = Field(default_factory=list)
    """Text that is indexed in place of a document's own."""

    @field_validator("documents", mode="before")
    @classmethod
    def _name_some(cls, documents: Any) -> Any:
        sources = documents if isinstance(documents, list) else [documents]
        if not (sources and all(isinstance(each, str) and each.strip() for each in sources)):
            raise ValueError("name a folder or a file, such as docs/, or give a list of them")
        return documents

    @field_validator("reranker", mode="before", json_schema_input_type=str | bool | None)
    @classmethod
    def _switch_or_name(cls, reranker: Any) -> Any:
        if isinstance(reranker, bool):
            return DEFAULT_RERANKER if reranker else None
        return reranker

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.overlap >= self.chunk_size:
            raise ValueError(
                f"`chunk_overlap` ({self.overlap}) must be less than `chunk_size` "
                f"({self.chunk_size}); leave it out for a fifth"
            )
        if self.rerank_threshold and not self.reranker:
            raise ValueError("`rerank_threshold` needs a reranker: add `reranker: true`")
        if self.embedding and self.retrieval == "bm25":
            raise ValueError(
                "`embedding` is not used by BM25 retrieval: add `retrieval: hybrid` or "
                "`retrieval: dense`, or remove it"
            )
        if self.prompt and not self.model:
            raise ValueError(
                "`prompt` is not used without a model, as the answer is then a quote: "
                "add `model`, or remove it"
            )
        patched = sorted((patch.doc, patch.span) for patch in self.patches)
        for (doc, span), (next_doc, next_span) in pairwise(patched):
            if doc == next_doc and next_span[0] < span[1]:
                raise ValueError(
                    f"the patches of {doc} at {list(span)} and {list(next_span)} overlap; join them"
                )
        for doc, span in patched:
            if any(each.doc == doc and each.touches(span) for each in self.exclusions):
                raise ValueError(
                    f"{doc} at {list(span)} is both patched and excluded; remove one of the two"
                )
        return self

    @property
    def sources(self) -> list[str]:
        return [self.documents] if isinstance(self.documents, str) else self.documents

    @property
    def overlap(self) -> int:
        return self.chunk_size // 5 if self.chunk_overlap is None else self.chunk_overlap

    @property
    def embedding_model(self) -> str | None:
        return None if self.retrieval == "bm25" else self.embedding or DEFAULT_EMBEDDING

    @property
    def model_references(self) -> list[str]:
        return [reference for reference in (self.model, self.embedding_model) if reference]

    def spelled_out(self, folder: str) -> Self:
        """The same system in the one spelling that all its equivalents share."""
        sources = list(dict.fromkeys(plain_source(each, folder) for each in self.sources))
        return self.model_copy(
            update={
                "documents": sources if len(sources) > 1 else sources[0],
                "chunk_overlap": self.overlap,
                "embedding": self.embedding_model,
                "rerank_threshold": self.rerank_threshold or None,
                "prompt": self.prompt or None,
                "exclusions": sorted(set(self.exclusions), key=lambda e: (e.doc, e.span or ())),
                "patches": sorted(self.patches, key=lambda patch: (patch.doc, patch.span)),
            }
        )


def plain_source(source: str, folder: str) -> str:
    """An entry of `documents` in one spelling: from `folder` if it lies there."""
    path = PurePath(normpath(source))
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


class _OwnSystem(_System):
    parameters: dict[str, Parameter] = Field(default_factory=dict)
    """Values that the system receives. Auto-Fix rewrites the one called `prompt`, and AutoRAG
    searches those with `choices`, or with `min` and `max`."""

    @field_validator("parameters")
    @classmethod
    def _have_plain_names(cls, parameters: dict[str, Parameter]) -> dict[str, Parameter]:
        for name, parameter in parameters.items():
            if not (name.isascii() and name.isidentifier()):
                raise ValueError(f"{name!r} is no name for a parameter; write one such as top_k")
            if field_with_secret([parameter.value, *parameter.choices], name):
                raise ValueError(
                    f"{name} holds a key, which would be stored and exported with the suite; "
                    "put the key in an environment variable, and let the system read it there"
                )
        return parameters

    @property
    def values(self) -> dict[str, Any]:
        return {name: parameter.value for name, parameter in self.parameters.items()}


class PythonSpec(_OwnSystem):
    type: Literal["python"]
    target: str
    """`module:function`, sync or async. The module may lie beside the suite file."""
    timeout: float = Field(120, gt=0)
    """Seconds to wait for one answer."""
    rpm: float | None = Field(None, gt=0)
    """At most this many calls a minute."""


class HttpSpec(CallLimits, _OwnSystem):
    type: Literal["http"]
    url: str
    """Where the question is sent."""
    method: Literal["POST", "PUT", "GET"] = "POST"
    """`GET` sends the body's fields as the query."""
    headers: dict[str, str] = Field(default_factory=dict)
    """`${NAME}` in a value stands for that environment variable."""
    body: Any = Field(default_factory=lambda: {"question": "{{question}}"})
    """The JSON to send, with `{{question}}` or `{{messages}}` where the test goes."""
    answer_path: str = "answer"
    """Where the reply holds the answer, such as `choices.0.message.content`."""
    contexts_path: str | None = None
    """Where it holds the retrieved contexts."""
    candidates_path: str | None = None
    """Where it holds all that the first search found, best first, to tell why a test failed."""
    discarded_path: str | None = None
    """Or where it holds only those that did not become contexts."""
    index_id_path: str | None = None
    """Where it names the index that answered, for route performance."""
    index_group_id_path: str | None = None
    """Where it names the group of indexes that was searched."""
    tool_calls_path: str | None = None
    """Where it holds the tool calls that were made."""

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if not (VARIABLE.search(url) or is_http_url(url)):
            raise ValueError("write a full URL, such as http://localhost:8000/ask")
        if "{{" in url:
            raise ValueError("the test goes in `body`; with `method: GET` that becomes the query")
        if url_holds_secret(url):
            raise ValueError(f"the URL {_USE_A_VARIABLE}")
        return url

    @field_validator("headers")
    @classmethod
    def _hold_no_key(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_.-]+", name) or not value.isprintable():
                raise ValueError("a header is a name without spaces or colons, and a line of text")
            if is_literal_secret(name, value):
                raise ValueError(f"the header {name} {_USE_A_VARIABLE}")
        return headers

    @field_validator("body")
    @classmethod
    def _holds_no_key(cls, body: Any) -> Any:
        if (field := field_with_secret(body, "the body")) is not None:
            raise ValueError(f"{field} {_USE_A_VARIABLE}")
        return body

    @model_validator(mode="after")
    def _has_contexts_for_its_candidates(self) -> "HttpSpec":
        if self.contexts_path is None and (self.candidates_path or self.discarded_path):
            raise ValueError("`candidates_path` and `discarded_path` need `contexts_path` too")
        return self


class RecordedSpec(_System):
    type: Literal["recorded"]
    answers: str
    """A table with the columns `id` and `answer`."""


SystemSpec = Annotated[
    ChatSpec | RagSpec | PythonSpec | HttpSpec | RecordedSpec, Field(discriminator="type")
]
