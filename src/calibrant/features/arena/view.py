"""Presets and impressions as callers see them. Until the pick, nothing tells the variants apart."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from pydantic import Field

from calibrant.domain.answer import Context, Route
from calibrant.domain.arena import Feedback, Impression, Pick, Preset, Source, VariantAnswer
from calibrant.domain.case import Question, ToolCall
from calibrant.domain.record import Record
from calibrant.domain.score import Score
from calibrant.store.arena.budgets import spent_today_usd
from calibrant.store.arena.judging import backlogs_of
from calibrant.store.workspaces import Workspace


class JudgingStatus(Record):
    waiting_count: int
    """Impressions that have yet to be scored."""
    failed_count: int
    """Impressions on which the judge gave no usable verdict."""
    spent_today_usd: float
    stop_reason: str | None


class PresetView(Preset):
    suite_name: str | None
    impression_count: int
    pick_count: int
    answers_spent_today_usd: float
    judging: JudgingStatus | None
    """Null where the preset names no suite, scorers or judge."""

    @classmethod
    def of(cls, workspace: Workspace, preset: Preset) -> Self:
        return cls.of_each(workspace, [preset])[0]

    @classmethod
    def of_each(cls, workspace: Workspace, presets: Sequence[Preset]) -> list[Self]:
        database, ids = workspace.database, [preset.id for preset in presets]
        counts, spent = workspace.impressions.counts(ids), spent_today_usd(database, ids, "answers")
        suite_names = workspace.suites.names([preset.suite for preset in presets if preset.suite])
        backlogs = backlogs_of(database, [preset.id for preset in presets if preset.is_judged])
        judging = {each: JudgingStatus(**backlog._asdict()) for each, backlog in backlogs.items()}
        return [
            cls(
                **dict(preset),
                suite_name=suite_names.get(preset.suite or ""),
                impression_count=counts[preset.id][0],
                pick_count=counts[preset.id][1],
                answers_spent_today_usd=spent[preset.id],
                judging=judging.get(preset.id),
            )
            for preset in presets
        ]


class ShownAnswer(Record):
    label: str
    """A, B and so on, in the order shown."""
    text: str
    contexts: list[Context] | None
    tool_calls: list[ToolCall]
    variant: str | None = None
    """This and all that follows is null while the impression is blind."""
    route: Route | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None
    score: float | None = None
    """The judge's weighted mean."""
    scores: dict[str, Score] | None = None


class FailedVariant(Record):
    variant: str
    error: str


class ImpressionView(Record):
    id: str
    preset_id: str | None
    source: Source
    question: Question
    is_blind: bool
    answers: list[ShownAnswer]
    failures: list[FailedVariant]
    left_out: list[str] = Field(default_factory=list)
    """The preset's variants that were not asked."""
    saved_usd: float | None
    pick: Pick | None
    feedback: Feedback | None
    end_user: str | None
    metadata: dict[str, Any]
    created_at: datetime
    erased_at: datetime | None

    @classmethod
    def of(cls, impression: Impression) -> Self:
        is_blind = impression.is_blind
        failures = (
            FailedVariant(variant=each.variant, error=each.result.error)
            for each in sorted(impression.answers, key=lambda each: each.variant)
            if each.result.error
        )
        return cls(
            **{k: v for k, v in impression if k in cls.model_fields and k != "answers"},
            is_blind=is_blind,
            answers=[_shown(label, each, is_blind) for label, each in impression.shown.items()],
            failures=list(failures),
        )


def _shown(label: str, given: VariantAnswer, is_blind: bool) -> ShownAnswer:
    result, answer = given.result, given.result.answer
    assert answer is not None
    contexts = answer.contexts
    if is_blind and contexts:  # A chunk's id names its index.
        contexts = [context.model_copy(update={"id": None}) for context in contexts]
    seen = ShownAnswer(
        label=label, text=answer.text, contexts=contexts, tool_calls=answer.tool_calls
    )
    hidden = {
        "variant": given.variant,
        "route": answer.route,
        "latency_ms": answer.latency_ms,
        "cost_usd": answer.cost_usd,
        "score": result.score,
        "scores": result.scores,
    }
    return seen if is_blind else seen.model_copy(update=hidden)
