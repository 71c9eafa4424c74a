"""A chat model with a prompt, as a system."""

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, Message, Question, question_text
from calibrant.domain.system import ChatSpec
from calibrant.errors import CallError
from calibrant.llm.chat import ChatModel
from calibrant.llm.usage import Forecast
from calibrant.llm.wire import Completion, Prompt
from calibrant.net.problems import RejectedError

_TYPICAL_ANSWER_TOKENS = 250


def as_messages(question: Question) -> list[Message]:
    if isinstance(question, list):
        return question
    return [{"role": "user", "content": question_text(question)}]


class ChatSystem:
    def __init__(self, spec: ChatSpec, model: ChatModel) -> None:
        self.model = model
        self._opening = [{"role": "system", "content": spec.prompt}] if spec.prompt else []
        self._tools = [tool.get("function", tool) for tool in spec.tools]

    async def answer(self, case: Case) -> Answer:
        bill = self.model.new_bill()
        try:
            completion = await self.model.complete(self._prompt(case), bill)
        except RejectedError as error:
            if not error.problem.is_moderated:
                raise
            return Answer(text="", declined=True, cost_usd=bill.cost_usd)
        if not (completion.text or completion.tool_calls or completion.declined):
            self._explain_silence(completion)
        return Answer(
            text=completion.text or "",
            tool_calls=completion.tool_calls,
            declined=completion.declined,
            truncated=completion.truncated,
            latency_ms=completion.latency_ms,
            cost_usd=bill.cost_usd,
            tokens=completion.usage[:2] if completion.usage else None,
        )

    def forecast(self, case: Case) -> Forecast:
        return self.model.forecast(self._prompt(case), _TYPICAL_ANSWER_TOKENS)

    def _prompt(self, case: Case) -> Prompt:
        return Prompt(self._opening + as_messages(case.question), self._tools)

    def _explain_silence(self, completion: Completion) -> None:
        """Raises unless the model really answered with an empty text."""
        spec = self.model.spec
        if completion.truncated:
            raise CallError(
                f"The model {spec.model} used all its {spec.max_output_tokens} output tokens "
                "before it began to answer. Raise its `max_output_tokens`."
            )
        if completion.text is None:
            raise CallError(
                f"The model {spec.model} replied with no content, refusal or tool call "
                f"(finish reason: {completion.finish_reason or 'none'})."
            )
