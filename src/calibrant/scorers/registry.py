"""Finding the scorer that a suite names, and building it with its options."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from calibrant.domain.record import Record
from calibrant.domain.suite import ScorerSpec
from calibrant.errors import InputError, choices_hint
from calibrant.scorers.base import Scorer
from calibrant.scorers.options import checked_options, option_parameters

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from calibrant.llm.chat import ChatModel
    from calibrant.llm.pool import Panel
    from calibrant.scorers.judged.base import JudgedScorer

ENTRY_POINT_GROUP = "calibrant.scorers"

# Named, not imported, so that a run loads only the scorers that it uses.
_MODEL_FREE = {
    "answer-match": ("answer_match", "AnswerMatch"),
    "context-hit": ("context_hit", "ContextHit"),
    "context-mrr": ("context_rank", "ContextMrr"),
    "context-ndcg": ("context_rank", "ContextNdcg"),
    "context-precision": ("context_coverage", "ContextPrecision"),
    "context-recall": ("context_coverage", "ContextRecall"),
    "exact-match": ("exact_match", "ExactMatch"),
    "grounded": ("grounded", "Grounded"),
    "json-schema": ("json_schema", "JsonSchema"),
    "keyword-inclusion": ("keyword_inclusion", "KeywordInclusion"),
    "numeric": ("numeric", "Numeric"),
    "regex": ("regex_match", "RegexMatch"),
    "semantic-match": ("semantic_match", "SemanticMatch"),
    "tool-calls": ("tool_calls", "ToolCalls"),
}
_ALIASES = {"mrr": "context-mrr", "ndcg": "context-ndcg"}
_NOT_OPTIONS = ("judge", "folder")


class ScorerDescription(Record):
    type: str
    summary: str
    needs_judge: bool
    options: list[str]


def default_scorers(has_judge: bool) -> list[ScorerSpec]:
    judged = ["llm-correctness", "llm-relevance", "llm-completeness-coverage"]
    return [ScorerSpec(type=name) for name in (judged if has_judge else ["answer-match"])]


def build_scorer(
    spec: ScorerSpec, *, judge_for: Callable[[str | None], "ChatModel | Panel"], folder: Path | None
) -> Scorer:
    """Check a scorer's options and build it. `judge_for` is called only if it needs a judge."""
    name = _ALIASES.get(spec.type, spec.type)
    built_in = _built_in(name)
    is_judged = built_in is not None and name not in _MODEL_FREE
    judge = judge_for(spec.judge) if is_judged else None
    users_own = None if built_in else _load_users_own(spec.type, folder)
    try:
        if spec.judge is not None and not is_judged:
            raise InputError("it asks no model. Remove its `judge`.", field="judge")
        if built_in is None:
            from calibrant.scorers.custom import build_custom

            return build_custom(users_own, spec.options)
        options = checked_options(spec.options, option_parameters(built_in, without=_NOT_OPTIONS))
        if judge is not None:
            from calibrant.scorers.judged.jury import judged_by

            return judged_by(judge, partial(_judged()[name], **options))
        supplied = {"folder": folder} if "folder" in option_parameters(built_in) else {}
        return built_in(**supplied, **options)
    except InputError as error:
        message = f"Scorer {spec.reported_key!r}: {error.message}"
        raise InputError(message, field=error.field or "scorers") from error.__cause__


def scorer_to_read(spec: ScorerSpec, folder: Path | None = None) -> Scorer | None:
    """For its version and rubric: it has no judge. None for a user's own, or a faulty one."""
    if is_built_in(spec.type):
        with suppress(InputError):
            return build_scorer(
                spec, judge_for=lambda _: cast("ChatModel", object()), folder=folder
            )
    return None


def describe_scorers() -> list[ScorerDescription]:
    """Every scorer that a suite can name by type. Installed ones are listed, not imported."""
    classes: dict[str, type[Scorer]] = {name: _model_free(name) for name in _MODEL_FREE} | _judged()
    built_in = [
        ScorerDescription(
            type=name,
            summary=" ".join((inspect.getdoc(scorer) or "").partition("\n\n")[0].split()),
            needs_judge=name not in _MODEL_FREE,
            options=list(option_parameters(scorer, without=_NOT_OPTIONS)),
        )
        for name, scorer in classes.items()
    ]
    return built_in + [
        ScorerDescription(
            type=name, summary=f"Installed: {entry.value}", needs_judge=False, options=[]
        )
        for name, entry in sorted(_installed().items())
        if name not in classes
    ]


def is_built_in(name: str) -> bool:
    return _built_in(_ALIASES.get(name, name)) is not None


def _built_in(name: str) -> Callable[..., Scorer] | None:
    if name in _MODEL_FREE:
        return _model_free(name)
    return None if ":" in name else _judged().get(name)


def _model_free(name: str) -> type[Scorer]:
    module, class_name = _MODEL_FREE[name]
    scorer: type[Scorer] = getattr(import_module(f"calibrant.scorers.{module}"), class_name)
    return scorer


def _judged() -> "dict[str, type[JudgedScorer]]":
    from calibrant.scorers.judged.catalogue import JUDGED_SCORERS

    return dict(JUDGED_SCORERS)


def _installed() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}


def _load_users_own(name: str, folder: Path | None) -> Any:
    if ":" in name:
        from calibrant.files.user_code import load_object

        return load_object(name, folder)
    installed = _installed()
    if name not in installed:
        hint = choices_hint(name, {*_MODEL_FREE, *_judged(), *installed})
        raise InputError(
            f"Unknown scorer {name!r}. {hint} For your own, write `module:name`.", field="scorers"
        )
    try:
        return installed[name].load()
    except Exception as error:
        raise InputError(
            f"The installed scorer {name!r} ({installed[name].value}) cannot be imported: "
            f"{type(error).__name__}: {error}. Reinstall the package that provides it.",
            field="scorers",
        ) from error
