"""What the proposer is asked. All that is taken from its reply is one text, and its reasoning."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from calibrant.domain.autofix import ProposedPatch
from calibrant.domain.case import Message
from calibrant.domain.model import ModelSpec
from calibrant.domain.record import well_formed
from calibrant.features.suggestions.briefing import (
    clipped,
    failure_blocks,
)
from calibrant.features.suggestions.causes import FailureGroup
from calibrant.features.tasks.active import ActiveTask
from calibrant.llm.fencing import Block, fence_rule, fenced_messages
from calibrant.llm.json_reply import UnusableReplyError, read_object
from calibrant.llm.pool import ModelPool
from calibrant.llm.structured import Outcome, ask_for_json
from calibrant.scorers.judged.base import strict_object

FAILURE_BYTES = 10_000
MOST_GROWTH = 4_000
"""How many characters a patch may add to the original text."""
ATTEMPTS_SHOWN = 6
LONGEST_ATTEMPT = 800
_LONGEST_REASONING = 1_000

_EDIT_PROMPT = f"""\
You improve the system prompt of an AI assistant. You are shown its current prompt, the causes of \
its failures on some tests, examples with the graders' reasoning, and what earlier attempts did.

Work out what the failures have in common, and write a complete new prompt that would prevent them.
- State general rules. The prompt will be measured on other questions, and is refused if it holds \
any test's question or answer.
- Keep whatever works, and any placeholder, as it is. A prompt that breaks other tests is refused.
- Do not repeat an earlier attempt. Keep it short.

{fence_rule("failure")}

Reply with one JSON object: {{"reasoning": "one or two sentences", "prompt": "the new prompt"}}"""

_REWRITE_CHUNK = f"""\
A passage of a knowledge base has led to wrong answers, but cannot simply be removed. You are \
shown it as <flagged>, and passages that led to right answers as <trusted>.

Rewrite the flagged passage. Correct or remove what the trusted ones contradict, keep the rest \
word for word, and add nothing of your own.

{fence_rule("flagged")}

Reply with one JSON object: {{"reasoning": "one or two sentences", "text": "the new passage"}}"""


class Proposal(NamedTuple):
    reasoning: str
    text: str


class Question(NamedTuple):
    instructions: str
    blocks: list[Block]
    key: str

    @property
    def messages(self) -> list[Message]:
        return fenced_messages(self.instructions, self.blocks)

    @property
    def schema(self) -> dict[str, object]:
        return strict_object(**{name: {"type": "string"} for name in ("reasoning", self.key)})

    def read(self, reply: str) -> Proposal:
        found = read_object(reply, self.key, [text for _, text in self.blocks])
        text, reasoning = found[self.key], found.get("reasoning")
        if not (isinstance(text, str) and text.strip()) or "\0" in text:
            raise UnusableReplyError(f"does not give {self.key!r} as text")
        reasoning = clipped(reasoning, _LONGEST_REASONING) if isinstance(reasoning, str) else ""
        return Proposal(well_formed(reasoning), well_formed(text.strip()))


def prompt_question(
    prompt: str,
    groups: Sequence[FailureGroup],
    attempts: Sequence[ProposedPatch],
    guidelines: Sequence[str],
) -> Question:
    """Guidelines come from people, and so are the only text that stands among the instructions."""
    instructions = _EDIT_PROMPT
    if guidelines:
        listed = "\n".join(f"- {each}" for each in guidelines)
        instructions += f"\n\nThe assistant's owners ask this of the new prompt:\n{listed}"
    blocks = [("current-prompt", prompt), *failure_blocks(groups, FAILURE_BYTES)]
    blocks += [("earlier-attempt", _account_of(each)) for each in attempts[-ATTEMPTS_SHOWN:]]
    return Question(instructions, blocks, "prompt")


def rewrite_question(flagged: str, trusted: Sequence[str]) -> Question:
    """It holds no test, so there is no answer to copy."""
    blocks = [("flagged", flagged), *(("trusted", text) for text in trusted)]
    return Question(_REWRITE_CHUNK, blocks, "text")


def ask(
    task: ActiveTask,
    proposer: ModelSpec,
    question: Question,
    save: Callable[[Outcome[Proposal]], None],
) -> None:
    async def call(pool: ModelPool) -> None:
        model = pool.get("proposer")
        save(await ask_for_json(model, question.messages, question.schema, question.read))

    task.call_models({"proposer": proposer}, call)


def _account_of(patch: ProposedPatch) -> str:
    changes = "\n".join(line for line in patch.diff if not line.startswith(" "))
    return clipped(f"{patch.status.capitalize()}. {patch.verdict}\n{changes}", LONGEST_ATTEMPT)
