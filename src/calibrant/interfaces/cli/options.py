"""Options that several commands take. Each group gives the fields of an operation's input."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from calibrant.errors import InputError

if TYPE_CHECKING:
    from calibrant.domain.suite import ScorerSpec
    from calibrant.features.workspaces.caller import Caller

RUN_HELP = "A run's id, `last`, a system's name for its latest run, or a JSON report."

RunArgument = Annotated[str, Argument(metavar="RUN", help=RUN_HELP)]
RunsArgument = Annotated[list[str], Argument(metavar="RUN...", help=RUN_HELP)]
SuiteArgument = Annotated[
    str, Argument(metavar="SUITE", help="A suite file, a table of tests, or a stored suite's name.")
]
ColumnsOption = Annotated[
    list[str] | None,
    Option("--column", metavar="FIELD=NAME", help="Read a field from the column NAME. Repeatable."),
]
ScorersOption = Annotated[
    list[str] | None,
    Option(
        "--scorer",
        metavar="KEY",
        help="A scorer, by type or as '{type: regex, pattern: ...}'. Repeatable.",
    ),
]
JudgeOption = Annotated[
    str | None, Option(metavar="MODEL", help="The judge: an alias, or such as openai:gpt-5-mini.")
]
ThresholdOption = Annotated[
    float | None, Option(min=0, max=1, metavar="X", help="The score at which a test passes.")
]
RepeatsOption = Annotated[int, Option(min=1, max=1000, metavar="N", help="Take each test N times.")]
LimitOption = Annotated[int | None, Option(min=1, metavar="N", help="Only the first N tests.")]
ConcurrencyOption = Annotated[
    int | None, Option(min=1, max=1000, metavar="N", help="Tests in flight at once (default 16).")
]
RpmOption = Annotated[
    float | None,
    Option(min=0.001, metavar="N", help="At most N requests a minute to each endpoint."),
]
BatchOption = Annotated[
    bool | None,
    Option(
        "--batch/--no-batch",
        help="Judge by the provider's batch API: half the price, but up to a day's wait.",
        show_default=False,
    ),
]
BackgroundOption = Annotated[
    bool, Option("--background", help="Queue it for a worker, and return at once.")
]
ResumeOption = Annotated[
    bool, Option("--resume", help="Continue the last unfinished run, doing only what it lacks.")
]
PushOption = Annotated[
    str | None, Option(metavar="URL", help="Also push metrics to this Prometheus Pushgateway.")
]
ReportsOption = Annotated[
    list[Path] | None,
    Option(
        "--report",
        metavar="FILE",
        help="Also write a report: .html, .md, .csv, .json or .xml (JUnit). Repeatable.",
    ),
]


@dataclass(frozen=True)
class Selection:
    system: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only this system; or a model to ask directly. Repeatable."),
    ] = None
    release: Annotated[
        list[str] | None,
        Option(metavar="NAME[@N]", help="A stored release; with no @N the active one. Repeatable."),
    ] = None
    tag: Annotated[
        list[str] | None, Option("--tag", metavar="TAG", help="Only tests so tagged. Repeatable.")
    ] = None
    exclude_tag: Annotated[
        list[str] | None, Option(metavar="TAG", help="Leave out tests so tagged. Repeatable.")
    ] = None
    limit: LimitOption = None
    repeats: RepeatsOption = 1

    def fields(self) -> dict[str, Any]:
        return given(
            systems=self.system,
            releases=self.release,
            tags=self.tag,
            exclude_tags=self.exclude_tag,
            limit=self.limit,
            repeats=self.repeats,
        )


@dataclass(frozen=True)
class Stopping:
    until_decided: Annotated[
        bool, Option("--until-decided", help="Stop once it is certain which of two is better.")
    ] = False
    seed: Annotated[
        int | None, Option(min=0, metavar="N", help="For the random order of --until-decided.")
    ] = None

    def fields(self) -> dict[str, Any]:
        if self.seed is not None and not self.until_decided:
            raise InputError("--seed orders the tests for --until-decided. Add that.", field="seed")
        return {"until_decided": True, "seed": self.seed or 0} if self.until_decided else {}


@dataclass(frozen=True)
class Grading:
    scorer: ScorersOption = None
    judge: JudgeOption = None
    threshold: ThresholdOption = None
    allow_unscorable: Annotated[
        bool, Option("--allow-unscorable", help="Go ahead though no scorer fits some tests.")
    ] = False

    def fields(self) -> dict[str, Any]:
        return given(
            scorers=scorer_specs(self.scorer),
            judge=self.judge,
            threshold=self.threshold,
            allow_unscorable=self.allow_unscorable,
        )


@dataclass(frozen=True)
class Calls:
    concurrency: ConcurrencyOption = None
    max_cost: Annotated[
        float | None,
        Option(min=0, max=1e9, metavar="USD", help="Never spend more than this on models."),
    ] = None
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")] = (
        False
    )
    cache_answers: Annotated[
        bool, Option("--cache-answers", help="Cache systems' answers too, not just verdicts.")
    ] = False
    timeout: Annotated[
        float | None,
        Option(
            min=0.001,
            max=86_400,
            metavar="SECONDS",
            help="How long to wait for a reply (default 120).",
        ),
    ] = None
    tries: Annotated[
        int | None, Option(min=1, max=20, metavar="N", help="Tries at a passing fault (default 5).")
    ] = None
    rpm: RpmOption = None
    batch: BatchOption = None

    def fields(self) -> dict[str, Any]:
        return given(
            concurrency=self.concurrency,
            max_cost_usd=self.max_cost,
            cache=not self.no_cache,
            cache_answers=self.cache_answers,
            timeout=self.timeout,
            tries=self.tries,
            rpm=self.rpm,
            batch=self.batch,
        )


@dataclass(frozen=True)
class Gates:
    fail_under: Annotated[
        float | None, Option(min=0, max=1, metavar="X", help="Exit 1 if the mean is below X.")
    ] = None
    baseline: Annotated[
        list[str] | None,
        Option(metavar="RUN", help="Exit 1 if worse than this run, or than this JSON report."),
    ] = None
    margin: Annotated[
        float | None,
        Option(min=0, max=1, metavar="M", help="Also exit 1 unless a loss over M is ruled out."),
    ] = None

    def fields(self, caller: "Caller") -> dict[str, Any]:
        baselines = run_references(caller, self.baseline or [])
        return given(fail_under=self.fail_under, baselines=baselines, margin=self.margin)


def given(**fields: Any) -> dict[str, Any]:
    """Options left out keep the operation's defaults."""
    return {name: value for name, value in fields.items() if value is not None}


def column_map(pairs: list[str] | None) -> dict[str, str]:
    columns = {}
    for pair in pairs or []:
        field, _, name = pair.partition("=")
        if not (field and name):
            raise InputError(f"--column takes FIELD=NAME, such as question=Query, not {pair!r}.")
        columns[field] = name
    return columns


def scorer_specs(texts: list[str] | None) -> "list[ScorerSpec] | None":
    from calibrant.files.suite_file import parse_suite

    if not texts:
        return None
    entries = (text if text.lstrip().startswith("{") else json.dumps(text) for text in texts)
    content = f"scorers: [{', '.join(entries)}]"
    return parse_suite(content, "yaml", source="--scorer", folder=None).spec.scorers


def run_references(caller: "Caller", references: list[str]) -> list[str]:
    """A JSON report among them is imported, and stands for its runs."""
    from calibrant.operations.runs import import_report_file

    resolved = []
    for reference in references:
        if reference.lower().endswith(".json"):
            resolved += [run.id for run in import_report_file(caller, path=reference).runs]
        else:
            resolved.append(reference)
    return resolved


def run_reference(caller: "Caller", reference: str) -> str:
    runs = run_references(caller, [reference])
    if len(runs) != 1:
        raise InputError(
            f"{reference} holds {len(runs)} runs, now imported. Name one: {', '.join(runs)}."
        )
    return runs[0]


def suite_path(reference: str) -> Path | None:
    """The file that a SUITE argument names; None if it names a stored suite."""
    path = Path(reference)
    suffixes = (".yaml", ".yml", ".json", ".jsonl", ".csv", ".tsv", ".xlsx")
    return path if path.is_file() or path.suffix.lower() in suffixes else None
