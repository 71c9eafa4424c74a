"""The trust boundary: what a remote caller may configure.

Everything here is an allow-list, so a kind of system, a scorer or an option that is added later
is refused until someone has decided that it names no code, path, address or variable.
"""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NoReturn

from pydantic import BaseModel

from calibrant.domain.collection import COLLECTION_PREFIX
from calibrant.domain.suite import ScorerSpec, SuiteSpec
from calibrant.domain.system import ChatSpec, RagSpec, SystemSpec
from calibrant.errors import InputError, choices_hint
from calibrant.features.workspaces.caller import Caller
from calibrant.scorers.patterns import is_cheap_to_compile
from calibrant.scorers.registry import is_built_in

MOST_SCORERS = 50
MOST_SYSTEMS = 20
LONGEST_SCHEMA = 100_000
SMALLEST_CHUNK = 50
MOST_CONTEXTS = 100

_SUITE_FIELDS = {
    *("name", "description", "judge", "fallback_judge", "systems", "scorers", "threshold"),
    "suggestion_generation",
}
_SYSTEM_FIELDS = {
    "chat": {"type", "model", "prompt", "tools"},
    "rag": {
        *("type", "documents", "k", "chunk_size", "chunk_overlap", "retrieval", "embedding"),
        *("candidates", "model", "prompt", "exclusions", "patches"),
    },
}
_GUIDANCE = ("guidance", "extra_guidance")
_SCORER_OPTIONS: dict[str, tuple[str, ...]] = {
    "answer-match": (),
    "context-hit": ("k",),
    "context-mrr": ("k",),
    "context-ndcg": ("k",),
    "context-precision": ("k",),
    "context-recall": ("k",),
    "exact-match": ("case_sensitive",),
    "grounded": (),
    "json-schema": ("schema", "allow_fence"),
    "keyword-inclusion": ("keywords",),
    "llm-completeness-coverage": _GUIDANCE,
    "llm-context-recall": _GUIDANCE,
    "llm-correctness": _GUIDANCE,
    "llm-faithfulness": _GUIDANCE,
    "llm-relevance": _GUIDANCE,
    "llm-rubric": ("rubric", "show_contexts", *_GUIDANCE),
    "llm-tone-alignment": ("guidelines", *_GUIDANCE),
    "mrr": ("k",),
    "ndcg": ("k",),
    "numeric": ("tolerance", "relative_tolerance"),
    "regex": ("pattern", "negate", "case_sensitive"),
    "semantic-match": (),
    "tool-calls": ("ordered", "allow_extra_calls", "allow_extra_arguments"),
}
_ASK_THE_OPERATOR = "The server's operator can set it up in calibrant.toml, under an alias."


def check_suite(caller: Caller, spec: SuiteSpec, own_models: Collection[str] = ()) -> None:
    """`own_models` are those that the operator gave the stored suite which this one changes."""
    if not caller.is_remote:
        return
    _check_fields(spec, _SUITE_FIELDS, "")
    if len(spec.systems) > MOST_SYSTEMS or len(spec.scorers) > MOST_SCORERS:
        field = "systems" if len(spec.systems) > MOST_SYSTEMS else "scorers"
        refuse(field, f"The limits are {MOST_SYSTEMS} systems and {MOST_SCORERS} scorers.")
    models = {
        "judge": spec.judge,
        "fallback_judge": spec.fallback_judge,
        "suggestionGeneration.merger.id": spec.merger,
    }
    for number, scorer in enumerate(spec.scorers):
        check_scorer(caller, scorer, f"scorers[{number}]")
        models[f"scorers[{number}].judge"] = scorer.judge
    for name, system in spec.systems.items():
        check_system(caller, system, f"systems.{name}", own_models)
    for field, reference in models.items():
        check_alias(caller, reference, field, own_models)


def check_alias(
    caller: Caller, reference: str | None, field: str, own_models: Collection[str] = ()
) -> None:
    """A remote caller names a model only by an alias that the operator gave it."""
    if caller.is_remote and reference is not None:
        aliases = {*caller.project.models, *own_models}
        if reference not in aliases:
            refuse(
                field,
                f"The server has no model alias {reference[:100]!r}. "
                f"{choices_hint(reference, aliases)} Its operator adds them in calibrant.toml.",
            )


def check_no_preset(caller: Caller, reference: str | None, field: str) -> None:
    """For where the suite is not at hand: a name without a colon can only ever be an alias."""
    if reference and ":" in reference:
        check_alias(caller, reference, field)


def check_system(
    caller: Caller, spec: SystemSpec, field: str, own_models: Collection[str] = ()
) -> None:
    if not caller.is_remote:
        return
    if not isinstance(spec, ChatSpec | RagSpec):
        refuse(f"{field}.type", f"A {spec.type} system cannot be sent. {_ASK_THE_OPERATOR}")
    _check_fields(spec, _SYSTEM_FIELDS[spec.type], f"{field}.")
    check_alias(caller, spec.model, f"{field}.model", own_models)
    if isinstance(spec, RagSpec):
        check_alias(caller, spec.embedding_model, f"{field}.embedding", own_models)
        _check_retrieval(spec, field)


def check_scorer(caller: Caller, spec: ScorerSpec, field: str) -> None:
    """A name that is not built in is one that the operator installed, or a suite's own key."""
    if ":" in spec.type or (spec.type not in _SCORER_OPTIONS and is_built_in(spec.type)):
        refuse(f"{field}.type", "This scorer loads code or a model, so it cannot be sent.")
    allowed = _SCORER_OPTIONS.get(spec.type, ())
    for option in spec.options:
        if option not in allowed:
            hint = choices_hint(option, [*allowed, "key", "weight", "threshold", "judge"])
            refuse(f"{field}.{option[:60]}", f"This option is unknown, or cannot be sent. {hint}")
    check_no_preset(caller, spec.judge, f"{field}.judge")
    if isinstance(pattern := spec.options.get("pattern"), str):
        _check_pattern(pattern, f"{field}.pattern")
    if (schema := spec.options.get("schema")) is not None:
        _check_schema(schema, f"{field}.schema")


def refuse(field: str, problem: str) -> NoReturn:
    raise InputError(f"{field}: {problem}", field=field)


def _check_fields(spec: BaseModel, allowed: Collection[str], prefix: str) -> None:
    for name in type(spec).model_fields:
        if name not in allowed and _is_set(spec, name):
            refuse(prefix + name, f"This cannot be sent to a server. {_ASK_THE_OPERATOR}")


def _is_set(spec: BaseModel, name: str) -> bool:
    default = type(spec).model_fields[name].get_default(call_default_factory=True)
    return bool(getattr(spec, name) != default)


def _check_retrieval(spec: RagSpec, field: str) -> None:
    if not all(source.startswith(COLLECTION_PREFIX) for source in spec.sources):
        refuse(
            f"{field}.documents",
            f"A path cannot be sent. Upload the documents, and write {COLLECTION_PREFIX}NAME.",
        )
    check_chunking(spec, field)


def check_chunking(spec: RagSpec, field: str) -> None:
    if spec.chunk_size < SMALLEST_CHUNK:
        refuse(f"{field}.chunk_size", f"On a server this is at least {SMALLEST_CHUNK}.")
    if spec.overlap > spec.chunk_size * 0.8:
        refuse(f"{field}.chunk_overlap", "On a server this is at most 80% of `chunk_size`.")
    if spec.k > MOST_CONTEXTS:
        refuse(f"{field}.k", f"On a server this is at most {MOST_CONTEXTS}.")


def _check_pattern(pattern: str, field: str) -> None:
    if not is_cheap_to_compile(pattern):
        refuse(
            field,
            "This pattern could exhaust the server. Shorten it, use fewer or smaller repeats, and "
            "leave out recursion, conditions, comments and the verbose flag.",
        )


def _check_schema(schema: Any, field: str) -> None:
    if isinstance(schema, str):
        if not schema.lstrip().startswith("{"):
            refuse(field, "A file cannot be named. Give the schema itself.")
        try:
            schema = json.loads(schema)
        except (ValueError, RecursionError):
            refuse(field, "This is not JSON.")
    text = json.dumps(schema)
    if len(text) > LONGEST_SCHEMA:
        refuse(field, f"On a server a schema has at most {LONGEST_SCHEMA:,} characters.")
    # Each of these would have a pattern matched by the library itself, which has no time limit.
    inner = list(_objects(schema))[1:]
    if any("$schema" in each for each in inner):
        refuse(field, "On a server, `$schema` may stand only at the top.")
    if all(re.search(f'"{name}Properties"', text) for name in ("pattern", "unevaluated")):
        refuse(field, "Use `additionalProperties` beside `patternProperties`.")
    for each in _objects(schema):
        by_name = each.get("patternProperties")
        for pattern in (each.get("pattern"), *(by_name if isinstance(by_name, dict) else ())):
            if isinstance(pattern, str):
                _check_pattern(pattern, field)


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield item
            pending += item.values()
        elif isinstance(item, list):
            pending += item
