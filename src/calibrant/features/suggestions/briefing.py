"""Failures as a model reads them: fenced as data, and within a known size."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from calibrant.domain.case import question_text
from calibrant.domain.result import Row
from calibrant.domain.text import shortened
from calibrant.features.suggestions.causes import FailureGroup
from calibrant.llm.fencing import Block
from calibrant.net.bodies import encode

TAG_BYTES = 100
"""The most that fencing adds to a block."""

_LONGEST_TEXT = 500
_CONTEXTS_SHOWN = 2
_REASONS_SHOWN = 3


def failure_blocks(groups: Sequence[FailureGroup], most_bytes: int) -> list[Block]:
    """The totals, then an example of each group in turn, for as long as they fit."""
    blocks = []
    for block in _all_blocks(groups):
        if (size := len(encode(block[1])) + TAG_BYTES) <= most_bytes:
            most_bytes -= size
            blocks.append(block)
    return blocks


def clipped(text: str, limit: int = _LONGEST_TEXT) -> str:
    return shortened(text, limit)


def _all_blocks(groups: Sequence[FailureGroup]) -> Iterator[Block]:
    lines = (
        f"{number}. {clipped(group.cause)} ({group.count:,} failed). {clipped(group.reasoning)}"
        for number, group in enumerate(groups, 1)
    )
    yield "causes", "\n".join(line.rstrip() for line in lines)
    for turn in zip_longest(*(group.examples for group in groups)):
        for number, row in enumerate(turn, 1):
            if row:
                yield "failure", "\n".join([f"Cause: {number}", *_lines_of(row)])


def _lines_of(row: Row) -> Iterator[str]:
    case, result = row.case, row.result
    yield f"Question: {clipped(question_text(case.question))}"
    if case.expect_refusal:
        yield "Expected: a refusal"
    elif case.references:
        yield f"Expected: {clipped(case.references[0])}"
    if result.answer is None:
        return  # An error's text may hold a path or an address.
    yield f"Answer: {clipped(result.answer.text)}"
    for context in (result.answer.contexts or [])[:_CONTEXTS_SHOWN]:
        yield f"Context: {clipped(context.text)}"
    lost = [(s.score, key, s.reasoning) for key, s in result.scores.items() if s.score is not None]
    for score, key, reasoning in sorted(lost)[:_REASONS_SHOWN]:
        if score < 1:
            yield f"{key} gave {score:.2f}: {clipped(reasoning)}"
