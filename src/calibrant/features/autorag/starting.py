"""A new search. All that can be found wrong is found before anything is spent."""

from collections.abc import Sequence

from calibrant.domain.case import Case
from calibrant.domain.suite import ScorerSpec
from calibrant.domain.system import DEFAULT_EMBEDDING, HttpSpec, PythonSpec, RagSpec
from calibrant.errors import InputError
from calibrant.features.autorag.costs import affordable_context, bounds_of
from calibrant.features.autorag.records import KIND, SearchOptions, SearchRequest, Settings
from calibrant.features.autorag.screening import REFERENCE_IN_CONTEXT
from calibrant.features.autorag.space import Space, values_of
from calibrant.features.releases.setups import resolve_models
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.tuning.funding import create_funded_task
from calibrant.features.tuning.splitting import split_tests
from calibrant.features.tuning.subject import Subject, choose_subject
from calibrant.features.workspaces import boundary
from calibrant.features.workspaces.caller import Caller
from calibrant.scorers.sources import has_source
from calibrant.store.tasks import StoredTask

_MOST_CHUNKS_PRICED = 12


def create_search(caller: Caller, suite: LoadedSuite, options: SearchOptions) -> StoredTask:
    subject = choose_subject(caller, suite, options.system)
    split = split_tests(suite.tests, options.seed)
    limit = _context_limit(caller, subject, options, split.search)
    space = space_of(subject, limit, options)
    space.check_values()
    candidates = [each for each in map(space.settings_at, space.points(options.seed)) if each]
    if not candidates:
        raise InputError(_nothing_to_try(subject, space, limit), field="system")
    if caller.is_remote:
        _check_remote(caller, subject, options, candidates)
    embeddings = map(str, options.vary.get("embedding", ()))
    request = SearchRequest(
        subject=subject,
        options=SearchOptions.taken_from(options),
        max_context_chars=limit,
        screening=_screening(caller, subject, split.search),
        models=resolve_models(
            embeddings, suite.spec.with_shared(caller.project).models, suite.folder
        ),
    )
    bounds = bounds_of(caller, request, split, candidates)
    return create_funded_task(caller, KIND, request, subject, bounds, options.max_cost_usd)


def space_of(subject: Subject, limit: int | None, options: SearchOptions) -> Space:
    spec = subject.baseline.spec
    if not isinstance(spec, RagSpec | PythonSpec | HttpSpec):
        raise InputError(
            f"{subject.system!r} is a {spec.type} system, which has no settings to search. "
            "`calibrant autofix` tunes its prompt.",
            field="system",
        )
    return Space(spec, limit, options.vary)


def _context_limit(
    caller: Caller, subject: Subject, options: SearchOptions, tests: Sequence[Case]
) -> int | None:
    spec, limit, usd = subject.baseline.spec, options.max_context_chars, options.max_answer_cost_usd
    if not isinstance(spec, RagSpec):
        return limit
    if usd is None:
        return limit or spec.k * spec.chunk_size
    affordable = affordable_context(caller, subject, usd, tests, _MOST_CHUNKS_PRICED)
    return min(affordable, limit or affordable)


def _screening(caller: Caller, subject: Subject, tests: Sequence[Case]) -> list[ScorerSpec]:
    """Where a `rag` system's trials would cost money or much time, what can rank them for free."""
    spec = subject.baseline.spec
    if not isinstance(spec, RagSpec):
        return []
    job = Launch(caller, CallOptions()).build(subject.system, subject.grading, subject.threshold)
    if not (spec.model or any(each.scorer.is_costly for each in job.harness.scorers)):
        return []
    if 2 * sum(map(has_source, tests)) >= len(tests):
        return [ScorerSpec(type="context-hit")]
    if 2 * sum(bool(case.references) for case in tests) >= len(tests):
        return [REFERENCE_IN_CONTEXT]
    caller.listener.notice(
        "Most tests have neither a source nor a reference, so no free score can screen the "
        "trials: each is graded by the suite's scorers."
    )
    return []


def _nothing_to_try(subject: Subject, space: Space, limit: int | None) -> str:
    if not space.dimensions:
        return (
            f"{subject.system!r} declares nothing to search. Under its `parameters`, give one "
            "`choices`, or `min` and `max`, as in k: {value: 4, min: 1, max: 10}."
        )
    within = f" within {limit:,} characters of context" if limit else ""
    return (
        f"There are no other settings of {subject.system!r} to try{within}. Raise the limit, or "
        "give --vary more values; `chunk_overlap` must be less than `chunk_size`."
    )


def _check_remote(
    caller: Caller, subject: Subject, options: SearchOptions, candidates: Sequence[Settings]
) -> None:
    """The operator's own settings pass. A value for their code might be a path or an address."""
    spec = subject.baseline.spec
    if isinstance(spec, PythonSpec | HttpSpec):
        for name, values in options.vary.items():
            if not set(values) <= set(values_of(spec.parameters[name])):
                boundary.refuse(f"vary.{name}", "A server tries only the values that are declared.")
    elif isinstance(spec, RagSpec):
        for each in candidates:
            embedding = each.get("embedding") or DEFAULT_EMBEDDING
            if each["retrieval"] != "bm25" and embedding != spec.embedding_model:
                boundary.check_alias(caller, embedding, "vary.embedding")
            boundary.check_chunking(spec.model_copy(update=each), "vary")
