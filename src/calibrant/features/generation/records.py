"""What a caller asks of a generation, and what it gives."""

from typing import Literal

from pydantic import Field

from calibrant.domain.case import Case
from calibrant.domain.record import Record, Share, Text
from calibrant.features.runs.options import DEFAULT_CONCURRENCY, Concurrency, Dollars

GENERATED_TAG = "generated"

DropReason = Literal[
    "noReply",
    "nothingToAsk",
    "quoteNotFound",
    "quoteTooLong",
    "answerNotInQuote",
    "answerInQuestion",
    "notSelfContained",
    "answerable",
    "duplicate",
]

DROP_WORDING: dict[DropReason, str] = {
    "noReply": "the model gave no usable reply",
    "nothingToAsk": "the passage held nothing to ask about",
    "quoteNotFound": "the quote is not in the passage",
    "quoteTooLong": "the quote is too long to pin down the answer",
    "answerNotInQuote": "the quote does not hold the answer",
    "answerInQuestion": "the question gives its answer away",
    "notSelfContained": "the question refers to a passage that nobody will see",
    "answerable": "meant to be unanswerable, but the documents answer it",
    "duplicate": "it repeats another test",
}


class GenerationOptions(Record):
    count: int = Field(50, ge=1, le=10_000)
    model: str | None = Field(None, min_length=1)
    """An alias or a preset. By default the project's judge; with no judge, no model."""
    extractive: bool = False
    """Use no model, even if the project has a judge."""
    unanswerable: Share = 0.1
    """The share of `count` that the documents should not answer. It needs a model."""
    seed: int = 0
    max_cost_usd: Dollars | None = None
    concurrency: Concurrency = DEFAULT_CONCURRENCY


class Generation(Record):
    status: Literal["completed", "stopped", "interrupted"] = "completed"
    stop_reason: Text | None = None
    method: Literal["model", "extractive"]
    model: Text | None = None
    requested_count: int
    test_count: int
    unanswerable_count: int
    dropped: dict[DropReason, int]
    document_count: int
    covered_document_count: int
    """The documents that at least one test comes from."""
    cost_usd: float | None = 0
    tests: list[Case]
