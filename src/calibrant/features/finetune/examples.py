"""The chat format of training files, and telling that two questions are the same."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from calibrant.domain.answer import Answer, Context
from calibrant.domain.case import Case, Message, Question
from calibrant.domain.record import digest
from calibrant.files.formats.json_reader import decode_json
from calibrant.files.remarks import Remarks
from calibrant.files.row import Row
from calibrant.files.table import read_table
from calibrant.llm.fencing import fence
from calibrant.rag.prompting import with_contexts
from calibrant.systems.chat import as_messages

Example = dict[str, Any]

_CLOSING_MARKS = " .?!。…"
_INSTRUCTING = ("system", "developer")
_BEFORE_CONTEXTS, _, _AFTER_CONTEXTS = with_contexts([], "\0")[0]["content"].partition("\0")


def question_digest(question: Question) -> str:
    """Whatever its letter case, spacing, closing mark, system message or retrieved contexts."""
    turns = (each for each in as_messages(question) if each["role"] not in _INSTRUCTING)
    return digest([_plain(each.get("content")) for each in turns])


def prompt_digest(question: Question, contexts: Sequence[Context]) -> str:
    """Of all that an example shows. A question is no duplicate if it is about another text."""
    messages = as_messages(question)
    instructions = [_plain(m.get("content")) for m in messages if m["role"] in _INSTRUCTING]
    return digest([question_digest(question), instructions, [each.text for each in contexts]])


def _plain(content: Any) -> str:
    parts = content if isinstance(content, list) else [content or ""]
    text = "".join(str(p.get("text", p) if isinstance(p, dict) else p) for p in parts)
    if text.startswith(_BEFORE_CONTEXTS):
        text = text.rpartition(_AFTER_CONTEXTS)[2]
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(_CLOSING_MARKS)


def sft_example(
    case: Case, answer: Answer, *, prompt: str, tools: list[dict[str, Any]], has_contexts: bool
) -> Example:
    """The prompt is the one that a `chat` or `rag` system sends, so the gate asks the same way."""
    messages = as_messages(case.question)
    if has_contexts and answer.contexts:
        messages = with_contexts(messages, fence([("context", c.text) for c in answer.contexts]))
    opening = [{"role": "system", "content": prompt}] if prompt else []
    example: Example = {"messages": [*opening, *messages, _reply(answer)]}
    if tools:
        example["tools"] = [{"type": "function", "function": t.get("function", t)} for t in tools]
    return example


def _reply(answer: Answer) -> Message:
    reply: Message = {"role": "assistant", "content": answer.text}
    if answer.tool_calls:
        reply["tool_calls"] = [
            {
                "id": f"call_{number}",
                "type": "function",
                "function": {
                    "name": call.name,
                    "arguments": json.dumps(call.arguments or {}, ensure_ascii=False),
                },
            }
            for number, call in enumerate(answer.tool_calls)
        ]
    return reply


def preference_example(question: Question, chosen: str, rejected: str) -> Example:
    return {
        "prompt": as_messages(question),
        "chosen": [{"role": "assistant", "content": chosen}],
        "rejected": [{"role": "assistant", "content": rejected}],
    }


def digests_in_file(path: Path) -> set[str]:
    """Of every question that a training file, made here or elsewhere, has an answer to."""
    remarks = Remarks(str(path))
    digests: set[str] = set()
    for row in read_table(path, remarks, lambda name: _key(name) in _ASKING, _asks):
        column, asked = _asked(row)
        if isinstance(asked, str) and asked.lstrip().startswith("[{"):  # In a table's cell.
            with suppress(ValueError):
                asked = decode_json(asked)
        if _is_conversation(asked) or (isinstance(asked, str) and column != "messages"):
            digests.update(map(question_digest, _questions(asked)))
        else:
            remarks.problem(
                row.place, "This has no `messages`, each with a role, nor a `prompt` or `question`."
            )
    if not digests:
        raise remarks.fatal("", "It holds no example.")
    return digests


_ASKING = ("messages", "prompt", "question")


def _asks(row: Row) -> bool:
    column, _ = _asked(row)
    return bool(column)


def _asked(row: Row) -> tuple[str, Any]:
    """The first of these columns that is filled, and what it holds."""
    values = {_key(name): value for name, value in row.values.items()}
    return next(((name, values[name]) for name in _ASKING if values.get(name)), ("", None))


def _key(name: object) -> str:
    return str(name).strip().casefold()


def _is_conversation(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(m, dict) and "role" in m for m in value)


def _questions(asked: Any) -> Iterator[Question]:
    if isinstance(asked, str):
        yield asked
    else:
        ends = (at for at, m in enumerate(asked) if m["role"] not in ("assistant", *_INSTRUCTING))
        yield from (asked[: at + 1] for at in ends)
