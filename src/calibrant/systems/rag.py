"""Retrieval from indexes, then an answer by a model or by quotation, as a system."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from calibrant.domain.answer import Answer, Context, Discarded, Route
from calibrant.domain.case import Case, Question
from calibrant.domain.progress import Listener
from calibrant.domain.system import ChatSpec, RagSpec
from calibrant.llm.fencing import fence
from calibrant.llm.pool import ModelPool
from calibrant.llm.usage import Forecast
from calibrant.rag.index import group_id
from calibrant.rag.library import Library
from calibrant.rag.prompting import DEFAULT_PROMPT, nothing_found, with_contexts
from calibrant.rag.query import Query, query_of
from calibrant.rag.terms import Analyser
from calibrant.systems.chat import ChatSystem, as_messages

if TYPE_CHECKING:
    from calibrant.rag.retriever import Retriever

_WIDEST_CHARACTER = "\U00020000"


class RagSystem:
    def __init__(
        self,
        spec: RagSpec,
        index_ids: Sequence[str],
        library: Library,
        pool: ModelPool,
        *,
        folder: Path | None = None,
    ) -> None:
        """`folder` is what a reranker's own folder is relative to."""
        self._spec = spec
        self._index_ids = list(index_ids)
        self._group_id = group_id(index_ids)
        self._library = library
        self._embedder = pool.embedder(spec.embedding_model) if spec.embedding_model else None
        self._reranker = None
        if spec.reranker:
            from calibrant.llm.local import Reranker

            self._reranker = Reranker(spec.reranker, folder)
        self.model = None
        self._chat = None
        if spec.model:
            self.model = pool.get(spec.model)
            chat = ChatSpec(type="chat", model=spec.model, prompt=spec.prompt or DEFAULT_PROMPT)
            self._chat = ChatSystem(chat, self.model)

    async def prepare(self, listener: Listener) -> None:
        """Opens the indexes, and embeds what is missing. Call it before the first `answer`."""
        await self._retriever.prepare(listener)

    async def answer(self, case: Case) -> Answer:
        started = perf_counter()
        query = query_of(case.question)
        # Only a test that quotes its source needs the text of what was discarded.
        needs_text = bool(case.passages) and not (case.doc and case.span)
        kept, cuts, search_cost = await self._retriever.retrieve(query, discarded_text=needs_text)
        search_ms = (perf_counter() - started) * 1000
        answer = await self._answer_from([chunk.text for chunk in kept], query, case)
        contexts = [
            Context(text=each.text, id=each.id, doc=each.doc, span=each.span) for each in kept
        ]
        discarded = [
            Discarded(
                text=each.text if needs_text else "",
                id=each.id,
                doc=each.doc,
                span=each.span,
                cut_by=by,
            )
            for each, by in cuts
        ]
        only_index = self._index_ids[0] if len(self._index_ids) == 1 else None
        route = Route(
            rag_vector_group_id=self._group_id,
            rag_vector_index_id=kept[0].index_id if kept else only_index,
        )
        update = {"contexts": contexts, "discarded": discarded, "route": route}
        cost = (
            None
            if answer.cost_usd is None or search_cost is None
            else answer.cost_usd + search_cost
        )
        latency = None if answer.latency_ms is None else round(answer.latency_ms + search_ms, 1)
        return answer.model_copy(update=update | {"cost_usd": cost, "latency_ms": latency})

    def forecast(self, case: Case) -> Forecast | None:
        """Of the chat call, with k full chunks."""
        if self._chat is None:
            return None
        typical, worst = (
            self._chat.forecast(_asked(case, [filler * self._spec.chunk_size] * self._spec.k))
            for filler in ("x", _WIDEST_CHARACTER)
        )
        return typical._replace(max_cost_usd=worst.max_cost_usd)

    def forecast_retrieval(self, cases: Iterable[Case]) -> Forecast | None:
        """Of embedding the chunks and the questions that are not yet embedded."""
        if self._embedder is None:
            return None
        questions = [part for case in cases for part in query_of(case.question).parts]
        return self._embedder.forecast([*self._retriever.texts(), *questions])

    @cached_property
    def _retriever(self) -> "Retriever":
        from calibrant.rag.retriever import Retriever

        return Retriever(self._spec, self._index_ids, self._library, self._embedder, self._reranker)

    @cached_property
    def _analyser(self) -> Analyser:
        return Analyser()

    async def _answer_from(self, contexts: list[str], query: Query, case: Case) -> Answer:
        if not contexts:
            return Answer(text=nothing_found(query.text), cost_usd=0.0)
        if self._chat is not None:
            return await self._chat.answer(_asked(case, contexts))
        from calibrant.rag.quoting import quote

        return Answer(text=quote(query, contexts, self._analyser), cost_usd=0.0)


def _asked(case: Case, contexts: list[str]) -> Case:
    fenced = fence([("context", text) for text in contexts])
    question: Question = with_contexts(as_messages(case.question), fenced)
    return case.model_copy(update={"question": question})
