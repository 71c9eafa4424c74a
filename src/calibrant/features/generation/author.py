"""One test from one passage, written by a model and then verified."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from calibrant.domain.case import Case
from calibrant.features.generation import prompts
from calibrant.features.generation.checks import (
    DroppedError,
    check_answer,
    check_question,
    locate_quote,
)
from calibrant.features.generation.passages import Passage
from calibrant.features.generation.records import GENERATED_TAG
from calibrant.llm.chat import ChatModel
from calibrant.llm.structured import ask_for_json

if TYPE_CHECKING:
    from calibrant.features.generation.search import PassageSearch

_PASSAGES_CHECKED = 5


@dataclass
class Topic:
    """A passage, and what has been tried on it."""

    passage: Passage
    tries: int = 0
    asked: list[str] = field(default_factory=list)


class Author:
    """Each method gives a test, or raises `DroppedError`."""

    def __init__(
        self, model: ChatModel, passages: Sequence[Passage], seed: int, commit: Callable[[], None]
    ) -> None:
        """`commit` makes the replies in the model's cache durable."""
        self.last_failure: str | None = None
        self._model = model
        self._passages = passages
        self._seed = seed
        self._commit = commit

    async def answerable(self, topic: Topic) -> Case:
        passage, kind = topic.passage, self._kind_for(topic)
        request = prompts.question_request(passage, kind, topic.asked)
        reply, metadata = await self._draft(request, topic)
        start, end = locate_quote(reply["quote"], passage.text)
        check_answer(reply["question"], reply["answer"], passage.text[start:end])
        return Case(
            question=reply["question"],
            references=[reply["answer"]],
            doc=passage.doc,
            span=passage.place((start, end)),
            passages=[passage.text[start:end]],
            group=passage.group,
            tags=[GENERATED_TAG],
            metadata=metadata,
        )

    async def unanswerable(self, topic: Topic) -> Case:
        passage = topic.passage
        request = prompts.unanswerable_request(passage, topic.asked)
        reply, metadata = await self._draft(request, topic)
        question = reply["question"]
        likeliest = dict.fromkeys([*self._search.best(question, _PASSAGES_CHECKED), passage])
        verdict, _ = await self._ask(prompts.check_request(question, list(likeliest)))
        if verdict["answerable"]:
            raise DroppedError("answerable")
        return Case(
            question=question,
            expect_refusal=True,
            group=passage.group,
            tags=[GENERATED_TAG, "unanswerable"],
            metadata=metadata,
        )

    @cached_property
    def _search(self) -> "PassageSearch":
        from calibrant.features.generation.search import PassageSearch

        return PassageSearch(self._passages)

    def _kind_for(self, topic: Topic) -> str:
        """From the passage alone, so that a rerun sends the same request whatever else changed."""
        first = zlib.crc32(f"{self._seed}/{topic.passage.text}".encode())
        return list(prompts.KINDS)[(first + topic.tries) % len(prompts.KINDS)]

    async def _draft(
        self, request: prompts.Request, topic: Topic
    ) -> tuple[dict[str, Any], dict[str, str]]:
        reply, name = await self._ask(request, repeat=topic.tries)
        if reply["question"]:
            topic.asked.append(reply["question"])
        check_question(reply["question"])
        return reply, {"method": "model", "model": name}

    async def _ask(self, request: prompts.Request, repeat: int = 0) -> tuple[dict[str, Any], str]:
        """The reply, and the model's name as its server gave it."""
        outcome = await ask_for_json(  # It quotes documents, and no end user.
            self._model,
            request.messages,
            request.schema,
            request.read,
            repeat=repeat,
            key_prefix="",
        )
        if outcome.value is None:
            self.last_failure = outcome.failure
            raise DroppedError("noReply")
        self._commit()
        return outcome.value, outcome.model or self._model.spec.model
