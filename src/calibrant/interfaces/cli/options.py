"""Options that several commands take. Each group gives the fields of an operation's input."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from calibrant.errors import InputError
from calibrant.interfaces.cli.references import run_references

if TYPE_CHECKING:
    from calibrant.domain.suite import ScorerSpec
    from calibrant.features.workspaces.caller import Caller

RUN_HELP = "A run's id, `last`, a system's name for its latest run, or a JSON report."
RELEASE_HELP = "NAME@VERSION, or a system's name for its active release."
SUITE_HELP = "A suite file, a table of tests, or a stored suite's name."

RunArgument = Annotated[str, Argument(metavar="RUN", help=RUN_HELP)]
StoredRunArgument = Annotated[
    str, Argument(metavar="RUN", help="A run's id, `last`, or a system's name for its latest run.")
]
RunsArgument = Annotated[list[str], Argument(metavar="RUN...", help=RUN_HELP)]
SuiteArgument = Annotated[str, Argument(metavar="SUITE", help=SUITE_HELP)]
StoredSuiteArgument = Annotated[
    str, Argument(metavar="SUITE", help="A stored suite's name, or the file that it came from.")
]
TableArgument = Annotated[
    Path, Argument(metavar="FILE", help="CSV, TSV, xlsx, JSON, JSONL or YAML.")
]
DocumentsArgument = Annotated[Path, Argument(metavar="DOCS", help="A folder of documents, or one.")]
OnlySuiteOption = Annotated[
    str | None, Option("--suite", metavar="SUITE", help="Only this suite's, by its name or file.")
]
OnlySystemOption = Annotated[str | None, Option(metavar="NAME", help="Only this system's.")]
TunedSystemOption = Annotated[
    str | None, Option(metavar="NAME", help="The system, if there are several; or NAME@VERSION.")
]
AtMostOption = Annotated[int, Option(min=1, max=1000, metavar="N", help="List at most N.")]
MaxCostOption = Annotated[
    float | None,
    Option(min=0, max=1e9, metavar="USD", help="Never spend more than this on models."),
]
AddFundsOption = Annotated[
    float | None, Option(min=0, metavar="USD", help="Add this to its escrow.")
]
EstimateOption = Annotated[bool, Option("--estimate", help="Only say what it would cost.")]
NoCacheOption = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")]
AllowUnscorableOption = Annotated[
    bool, Option("--allow-unscorable", help="Go ahead though no scorer fits some tests.")
]
AllowUncalibratedOption = Annotated[
    bool, Option("--allow-uncalibrated", help="Graduate though people have not checked the judge.")
]
WriterOption = Annotated[
    str | None,
    Option(
        "--model",
        metavar="MODEL",
        help="An alias, or such as openai:gpt-5-mini. By default, the project's judge.",
    ),
]
NoModelOption = Annotated[
    bool, Option("--no-model", help="Make fill-in-the-blank tests, though there is a judge.")
]
ScaleOption = Annotated[str | None, Option(metavar="LOW:HIGH", help="Such as 1:5 (default 0:1).")]
ColumnsOption = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="FIELD=NAME",
        help="Read question, answer, references or another field from the column NAME. Repeatable.",
    ),
]
ScorersOption = Annotated[
    list[str] | None,
    Option(
        "--scorer",
        metavar="KEY",
        help="One that `calibrant scorers` lists; with options, as '{type: regex, pattern: x}'. "
        "Repeatable.",
    ),
]
JudgeOption = Annotated[
    str | None, Option(metavar="MODEL", help="The judge: an alias, or such as openai:gpt-5-mini.")
]
ThresholdOption = Annotated[
    float | None,
    Option(min=0, max=1, metavar="X", help="A test passes at this score, from 0 to 1."),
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
        Option(metavar="RELEASE", help="NAME@VERSION, or a name for the active one. Repeatable."),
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
    allow_unscorable: AllowUnscorableOption = False

    def fields(self) -> dict[str, Any]:
        return given(
            scorers=scorer_specs(self.scorer),
            judge=self.judge,
            threshold=self.threshold,
            allow_unscorable=self.allow_unscorable,
        )


@dataclass(frozen=True)
class JudgeCalls:
    """For a command that asks no system."""

    concurrency: ConcurrencyOption = None
    max_cost: MaxCostOption = None
    no_cache: NoCacheOption = False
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
            timeout=self.timeout,
            tries=self.tries,
            rpm=self.rpm,
            batch=self.batch,
        )


@dataclass(frozen=True)
class Calls(JudgeCalls):
    cache_answers: Annotated[
        bool, Option("--cache-answers", help="Cache systems' answers too, not just verdicts.")
    ] = False

    def fields(self) -> dict[str, Any]:
        return super().fields() | {"cache_answers": self.cache_answers}


@dataclass(frozen=True)
class Gates:
    fail_under: Annotated[
        float | None,
        Option(min=0, max=1, metavar="X", help="Exit 1 if the mean, from 0 to 1, is below X."),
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
        for reference in self.baseline or []:
            if reference.lower().endswith(".json") and not Path(reference).exists():
                raise InputError(
                    f"The baseline {reference} does not exist. On the version to hold others "
                    f"against, write it with --report {reference}.",
                    field="baseline",
                )
        baselines = run_references(caller, self.baseline or [])
        return given(fail_under=self.fail_under, baselines=baselines, margin=self.margin)


def given(**fields: Any) -> dict[str, Any]:
    """Options left out keep the operation's defaults."""
    return {name: value for name, value in fields.items() if value is not None}


def column_map(pairs: list[str] | None) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs or []:
        field, _, name = pair.partition("=")
        if not (field and name):
            raise InputError(f"--column takes FIELD=NAME, such as question=Query, not {pair!r}.")
        if columns.setdefault(field, name) != name:
            raise InputError(
                f"--column names two columns for {field}. To compare two columns of answers, "
                "grade one, and then the other with --baseline last."
            )
    return columns


def scorer_specs(texts: list[str] | None) -> "list[ScorerSpec] | None":
    from calibrant.files.suite_file import parse_suite

    if not texts:
        return None
    entries = (text if text.lstrip().startswith("{") else json.dumps(text) for text in texts)
    content = f"scorers: [{', '.join(entries)}]"
    return parse_suite(content, "yaml", source="--scorer", folder=None).spec.scorers
