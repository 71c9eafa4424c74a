"""What every scorer with a judge shares: the prompt's frame, the call, and the record of it."""

from abc import abstractmethod
from typing import Any, ClassVar

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, Message
from calibrant.domain.record import text_digest
from calibrant.domain.score import Score
from calibrant.errors import InputError
from calibrant.llm.chat import ChatModel
from calibrant.llm.json_reply import read_object
from calibrant.llm.structured import ask_for_json, forecast_json
from calibrant.llm.usage import Forecast
from calibrant.scorers.base import Scorer
from calibrant.scorers.judged.fence import FENCE_RULE, Block, fence

Verdict = dict[str, Any]
"""The fields of a `Score` that come from the judge's reply."""

_CLOSING = "That is all the material. Now reply with the JSON object alone."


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
        shown = [text for _, text in blocks]
        outcome = await ask_for_json(
            self.judge,
            self._messages(blocks),
            self.reply_schema,
            lambda reply: self._read(read_object(reply, self.verdict_key, shown)),
            repeat=answer.repeat,
        )
        verdict = outcome.value or {
            "status": "failed",
            "reasoning": outcome.failure,
            "raw_reply": outcome.reply,
        }
        return Score(
            **verdict, judge=outcome.model, rubric_version=self._version, cost_usd=outcome.cost_usd
        )

    def forecast(self, case: Case, answer: Answer) -> Forecast:
        """The worst case includes the one retry."""
        messages = self._messages(self._blocks(case, answer))
        return forecast_json(self.judge, messages, self.reply_schema, self.typical_reply_tokens)

    def _messages(self, blocks: list[Block]) -> list[Message]:
        return [
            {"role": "system", "content": self._instructions},
            {"role": "user", "content": f"{fence(blocks)}\n\n{_CLOSING}"},
        ]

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
