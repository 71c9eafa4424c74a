"""Systems that someone else runs: their targets, the consent to ask them, and their answers."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, field_validator

from calibrant.domain.case import Case
from calibrant.domain.record import Record, Text

MAX_QUESTION_CHARACTERS = 20_000
MAX_ANSWER_CHARACTERS = 20_000


def _one_line(text: str) -> str:
    text = text.strip()
    if not (text and text.isprintable()):
        raise ValueError("give one line of printable text")
    return text


Label = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_one_line)]


class Consent(Record):
    """One decision on whether a suite's questions may be sent to a third party."""

    allowed: bool
    set_by: str
    set_at: datetime
    note: Text | None = None
    suite_version: int
    """The suite's version at the time. It holds for later ones too, except for the
    questions of end users that they add."""


class TargetSettings(Record):
    name: Label
    url: str
    """The whole URL of an endpoint in OpenAI's chat-completions format: public HTTPS, port 443."""
    model: Label
    rpm_cap: int = Field(20, ge=1, le=600)
    timeout_ms: int = Field(60_000, ge=1_000, le=300_000)


class NewTarget(TargetSettings):
    model_config = ConfigDict(hide_input_in_errors=True)

    api_key: str = Field(
        min_length=1, max_length=8192, repr=False, json_schema_extra={"writeOnly": True}
    )
    """Sealed, and never given back."""
    acknowledge_terms: bool = Field(strict=True)
    terms_version: str
    """As the list of targets gives it."""

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: str) -> str:
        key = key.strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ValueError("give the key alone, as one line of ASCII")
        return key


class Target(TargetSettings):
    """A registered endpoint. Its key is kept apart."""

    id: str
    terms_version: str
    created_by: str
    """Who acknowledged the terms."""
    created_at: datetime


class ImportedAnswer(Record):
    test_id: Text
    text: Text = Field(max_length=MAX_ANSWER_CHARACTERS)
    latency_ms: float | None = Field(None, ge=0, le=1e12)


class Unsent(Record):
    test_id: str
    reason: str


class Provenance(Record):
    """Where an external run's answers came from. It outlasts the target and the consent."""

    mode: Literal["import", "live"]
    started_by: str
    source_note: Text | None = None
    target: Target | None = None
    consent: Consent | None = None
    """The one in force when the run was started."""
    judge_model: str | None = None
    """The judge that was asked for in place of the suite's."""
    judge_calls: int
    """At most: a scorer that will be skipped is counted too."""
    target_calls: int = 0
    suite_test_count: int
    skipped_scorers: list[str]
    """Those that read retrieved contexts, of which an external answer has none."""
    not_sent_count: int = 0
    not_sent: list[Unsent] = Field(default_factory=list)
    """The first 100. Each has an error as its result."""


def unsendable_because(case: Case) -> str | None:
    """Only a plain question may leave: a conversation can hold a system prompt, or answers."""
    if isinstance(case.question, list):
        return "it is a conversation, and only a plain question may be sent"
    if isinstance(case.question, dict):
        return "it is a dict, and only a plain question may be sent"
    if len(case.question) > MAX_QUESTION_CHARACTERS:
        return f"its question is longer than {MAX_QUESTION_CHARACTERS:,} characters"
    return None
