"""Evaluating from a program or a notebook."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

from pydantic import Field, ValidationError

from calibrant.domain.case import Case
from calibrant.domain.findings import RunSummary
from calibrant.domain.suite import ScorerSpec, SuiteSpec
from calibrant.errors import InputError, RunStoppedError
from calibrant.features.calibration.nominating import refresh_default_judges
from calibrant.features.reports.outcome import summary_of
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.job import InProcess
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.lookup import read_rows
from calibrant.features.runs.options import CallOptions, Choices
from calibrant.features.runs.result_view import ResultView
from calibrant.features.runs.resuming import choices_for_drafting, resume, runs_to_resume
from calibrant.features.runs.starting import draft_runs, start_runs
from calibrant.features.suites.loading import LoadedSuite, load_file, spool_tests
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.files.cases import cases_from_records
from calibrant.files.validation import explain
from calibrant.interfaces.cli.progress import TerminalListener
from calibrant.scorers.base import Scorer
from calibrant.scorers.custom import as_scorer

SystemLike = Callable[..., Any] | str
TestsLike = str | os.PathLike[str] | Iterable[Case | Mapping[str, Any]]
ScorerLike = str | Mapping[str, Any] | Scorer | Callable[..., Any]


class Options(TypedDict, total=False):
    """Each is as its namesake on the command line."""

    name: str
    """What to call the system; by default, the function's name."""
    workspace: str
    columns: Mapping[str, str]
    resume: bool
    judge: str
    threshold: float
    repeats: int
    limit: int
    tags: Sequence[str]
    exclude_tags: Sequence[str]
    allow_unscorable: bool
    concurrency: int
    cache: bool
    max_cost_usd: float
    timeout: float
    tries: int
    rpm: float


class Evaluation(RunSummary):
    """A run's summary, with its results."""

    results: list[ResultView] = Field(repr=False)


class _Settings(Choices, CallOptions):
    resume: bool = False
    name: str | None = None
    workspace: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)


def evaluate(
    system: SystemLike,
    tests: TestsLike,
    scorers: Sequence[ScorerLike] = (),
    **options: Unpack[Options],
) -> Evaluation:
    """Ask `system` each question and grade its answers. The run is stored like any other.

    `system` is a function of the question, sync or async; or the name of a system or a model.
    `tests` is a list, a table's path or a suite file's. A run that stops early, at a cap or for
    want of a key, raises an error, and `resume=True` continues it.
    """
    return wait_for(evaluate_async(system, tests, scorers, **options))


async def evaluate_async(
    system: SystemLike,
    tests: TestsLike,
    scorers: Sequence[ScorerLike] = (),
    **options: Unpack[Options],
) -> Evaluation:
    """`evaluate`, on the caller's event loop."""
    if not (callable(system) or isinstance(system, str)):
        raise InputError(
            f"The system must be a function or a name, not a {type(system).__name__}. "
            "The arguments are (system, tests, scorers).",
            field="system",
        )
    name = system if isinstance(system, str) else options.get("name") or _name_of(system)
    specs, own_scorers = _split(scorers)
    try:
        settings = _Settings.model_validate({**options, "systems": [name], "scorers": specs})
    except ValidationError as error:
        raise explain(error, "evaluate") from None
    in_process = InProcess(None if isinstance(system, str) else system, scorers=own_scorers)

    with open_workspace(settings.workspace) as workspace:
        caller = Caller(workspace, TerminalListener())
        refresh_default_judges(workspace)
        suite, launch = _load(caller, tests, settings.columns), Launch(caller, settings)
        choices = choices_for_drafting(caller, suite.spec, settings, resume=settings.resume)
        drafts = draft_runs(launch, suite, choices, in_process)
        if runs := settings.resume and runs_to_resume(
            caller, suite.spec.name, [name], suite, drafts
        ):
            resume(launch, runs, suite, in_process)
        else:
            start_runs(launch, suite, drafts)
        await launch.execute()
        [stored] = launch.runs()
        if stored.run.status != "completed":
            raise RunStoppedError(
                f"Run {stored.run.id} was {stored.run.status}. {stored.run.stop_reason or ''} "
                "What it finished is kept: call again with resume=True."
            )
        results = list(map(ResultView.of, read_rows(workspace, stored)))
        return Evaluation(**dict(summary_of(workspace, stored)), results=results)


def _load(caller: Caller, tests: TestsLike, columns: Mapping[str, str]) -> LoadedSuite:
    if isinstance(tests, str | os.PathLike):
        return load_file(caller, Path(tests), columns)
    cases = cases_from_records(tests, source="tests", columns=columns)
    spool = spool_tests(cases, caller.listener)
    # Named after its tests, so that `resume` finds the run of these very tests.
    return LoadedSuite(SuiteSpec(name=f"tests-{spool.digest[:8]}"), spool, caller.folder, "tests")


def _split(scorers: Sequence[ScorerLike]) -> tuple[list[Any], dict[str, Scorer]]:
    """Specs for them all, and beside these the ones that were given as objects."""
    specs: list[Any] = []
    objects: dict[str, Scorer] = {}
    for scorer in [scorers] if isinstance(scorers, str) or callable(scorers) else scorers:
        if isinstance(scorer, str | Mapping):
            specs.append(scorer)
            continue
        key = _name_of(scorer)
        if key in objects:
            key = f"{key}-{len(specs) + 1}"
        objects[key] = as_scorer(scorer)
        specs.append(ScorerSpec(type=f"{scorer.__module__}:{key}"))
    return specs, objects


def _name_of(code: object) -> str:
    name: str = getattr(code, "__name__", type(code).__name__)
    return name.strip("<>")
