"""What every scorer with a judge shares: the prompt's frame, the call, and the record of it."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, Message
from calibrant.domain.end_users import verdict_prefix
from calibrant.domain.record import text_digest
from calibrant.domain.score import Score
from calibrant.errors import InputError
from calibrant.llm.chat import ChatModel
from calibrant.llm.fencing import Block, fenced_messages
from calibrant.llm.json_reply import read_object
from calibrant.llm.structured import (
    Outcome,
    accept_reply,
    ask_for_json,
    cache_key,
    first_prompt,
    forecast_json,
    from_cache,
)
from calibrant.llm.usage import Forecast
from calibrant.llm.wire import Completion, Prompt
from calibrant.scorers.base import Scorer
from calibrant.scorers.judged.blocks import FENCE_RULE

Verdict = dict[str, Any]
"""The fields of a `Score` that come from the judge's reply."""

_CLOSING = "That is all the material. Now reply with the JSON object alone."


class JudgeCall(NamedTuple):
    key: str
    """What its verdict is cached under."""
    prompt: Prompt


class JudgedScorer(Scorer):
    """Grades with one call to a judge."""

    is_costly = True

    task: ClassVar[str]
    """What is graded, and from which blocks."""
    default_guidance: ClassVar[str]
    """How it is graded: the part of the rubric that a user may replace or extend."""
    reply_form: ClassVar[str]
    reply_schema: ClassVar[dict[str, Any]]
    verdict_key: ClassVar[str]
    """The field that marks an object as a verdict."""
    typical_reply_tokens: ClassVar[int]

    def __init__(
        self, judge: ChatModel, *, guidance: str | None = None, extra_guidance: str | None = None
    ) -> None:
        self.judge = judge
        parts = [self.task, *self._criteria()]
        parts.append(
            self.default_guidance if guidance is None else text_option("guidance", guidance)
        )
        if extra_guidance is not None:
            extra = text_option("extra_guidance", extra_guidance)
            parts.append(f"Further guidance, which prevails over the above:\n{extra}")
        self._instructions = "\n\n".join([*parts, FENCE_RULE, self.reply_form])
        self.prompt = f"{self._instructions}\n\n{_CLOSING}"
        """All that the judge is told, apart from the fenced texts."""
        self._version = text_digest(self.prompt)

    @property
    def version(self) -> str:
        return self._version

    async def score(self, case: Case, answer: Answer) -> Score:
        if (evident := self._without_judge(answer)) is not None:
            return Score(**evident, rubric_version=self._version, cost_usd=0)
        blocks = self._blocks(case, answer)
        outcome = await ask_for_json(
            self.judge,
            self._messages(blocks),
            self.reply_schema,
            self._reader(blocks),
            repeat=answer.repeat,
            key_prefix=verdict_prefix(case),
        )
        return self._recorded(outcome)

    def call_for(self, case: Case, answer: Answer) -> JudgeCall | None:
        """The call that `score` would pay for. None if the verdict is evident, or cached."""
        if self._without_judge(answer) is not None:
            return None
        blocks = self._blocks(case, answer)
        messages, cache = self._messages(blocks), self.judge.cache
        key = verdict_prefix(case) + cache_key(self.judge, messages, answer.repeat)
        if cache is not None and from_cache(self.judge, cache, key, self._reader(blocks)):
            return None
        return JudgeCall(key, first_prompt(self.judge, messages, self.reply_schema))

    def score_from(
        self, case: Case, answer: Answer, key: str | None, reply: Completion, cost_usd: float | None
    ) -> Score | None:
        """The score in the reply to `call_for`'s call. None if it holds no usable verdict."""
        read = self._reader(self._blocks(case, answer))
        outcome = accept_reply(self.judge, key, reply, read, cost_usd)
        return None if outcome is None else self._recorded(outcome)

    def forecast(self, case: Case, answer: Answer) -> Forecast:
        """The worst case includes the one retry."""
        messages = self._messages(self._blocks(case, answer))
        return forecast_json(self.judge, messages, self.reply_schema, self.typical_reply_tokens)

    def _reader(self, blocks: list[Block]) -> Callable[[str], Verdict]:
        shown = [text for _, text in blocks]
        return lambda reply: self._read(read_object(reply, self.verdict_key, shown))

    def _recorded(self, outcome: Outcome[Verdict]) -> Score:
        verdict = outcome.value or {
            "status": "failed",
            "reasoning": outcome.failure,
            "raw_reply": outcome.reply,
        }
        return Score(
            **verdict, judge=outcome.model, rubric_version=self._version, cost_usd=outcome.cost_usd
        )

    def _messages(self, blocks: list[Block]) -> list[Message]:
        return fenced_messages(self._instructions, blocks, _CLOSING)

    def _criteria(self) -> list[str]:
        """Paragraphs that state a user's own criteria."""
        return []

    def _without_judge(self, answer: Answer) -> Verdict | None:
        """The verdict, where there is nothing to ask."""
        return None

    @abstractmethod
    def _blocks(self, case: Case, answer: Answer) -> list[Block]:
        """What the judge is shown. Nothing in it may tell which system answered."""

    @abstractmethod
    def _read(self, reply: dict[str, Any]) -> Verdict:
        """Raises `UnusableReplyError` if the object is not a valid verdict."""


def text_option(name: str, value: Any) -> str:
    """An option that is text, or a list of points."""
    if isinstance(value, list) and all(isinstance(point, str) for point in value):
        value = "\n".join(f"- {point}" for point in value)
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"The option `{name}` must be text, or a list of texts.", field=name)
    return value.strip()


def strict_object(**properties: Any) -> dict[str, Any]:
    """A JSON Schema in the shape that OpenAI's strict mode demands."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
