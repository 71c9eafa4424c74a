"""Commands about systems that someone else runs."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer import Argument, Option

from calibrant.errors import InputError
from calibrant.interfaces.cli.commands import evaluating
from calibrant.interfaces.cli.invocation import Common, ExitCode
from calibrant.interfaces.cli.options import (
    SUITE_HELP,
    AllowUnscorableOption,
    AtMostOption,
    BatchOption,
    ConcurrencyOption,
    Grading,
    MaxCostOption,
    NoCacheOption,
    Selection,
    StoredSuiteArgument,
    given,
)
from calibrant.interfaces.cli.references import stored_suite, suite_name

if TYPE_CHECKING:
    from calibrant.features.external.reading import ExternalRun
    from calibrant.features.external.starting import Started
    from calibrant.features.workspaces.caller import Caller
    from calibrant.interfaces.cli.remote import ServerCaller

ExternalRunArgument = Annotated[str, Argument(metavar="RUN", help="An external run's id.")]


@dataclass(frozen=True)
class Starting:
    judge_model: Annotated[
        str | None,
        Option(
            "--judge-model", "--judge", metavar="MODEL", help="A judge in place of the suite's."
        ),
    ] = None
    confirm_cost: Annotated[
        bool, Option("--confirm-cost", help="Go ahead with more than 300 judge calls.")
    ] = False
    max_cost: MaxCostOption = None
    concurrency: ConcurrencyOption = None
    batch: BatchOption = None
    no_cache: NoCacheOption = False
    allow_unscorable: AllowUnscorableOption = False
    wait: Annotated[
        bool, Option("--wait", help="Wait for the run to end. With no server, it always does.")
    ] = False

    def fields(self) -> dict[str, Any]:
        return given(
            judge_model=self.judge_model,
            confirm_cost=self.confirm_cost,
            max_cost_usd=self.max_cost,
            concurrency=self.concurrency,
            batch=self.batch,
            cache=not self.no_cache,
            allow_unscorable=self.allow_unscorable,
        )


def external_use(
    *,
    suite: StoredSuiteArgument,
    allow: Annotated[bool, Option("--allow", help="Record the owner's consent.")] = False,
    deny: Annotated[bool, Option("--deny", help="Withdraw it. Live runs stop.")] = False,
    note: Annotated[str | None, Option(metavar="TEXT", help="Who agreed, and how.")] = None,
    common: Common,
) -> None:
    """Show or set whether a suite's questions may go to a third party."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.external import show_external_use
    from calibrant.operations.external import get_external_use, set_external_use
    from calibrant.operations.paging import all_pages

    if (allow and deny) or (note is not None and not (allow or deny)):
        raise InputError("Give either --allow or --deny; with neither, and no --note, it is shown.")
    with common.caller() as caller:
        suite = stored_suite(caller, suite) if allow else suite_name(suite)
        if allow or deny:
            use = set_external_use(caller, suite=suite, allowed=allow, note=note)
        else:
            use = all_pages(get_external_use, caller, suite=suite)
    (print_json if common.json else show_external_use)(use)


def external_target_add(
    *,
    name: Annotated[str, Option("--name", metavar="NAME", help="What its runs are called.")],
    url: Annotated[
        str, Option("--url", metavar="URL", help="A public HTTPS chat-completions endpoint.")
    ],
    model: Annotated[str, Option("--model", metavar="MODEL", help="The model's name there.")],
    api_key_env: Annotated[
        str, Option(metavar="VARIABLE", help="The environment variable that holds its key.")
    ],
    rpm: Annotated[int, Option(min=1, max=600, metavar="N", help="Questions a minute.")] = 20,
    timeout_ms: Annotated[
        int, Option(min=1_000, max=300_000, metavar="N", help="How long to wait for an answer.")
    ] = 60_000,
    acknowledged: Annotated[
        bool,
        Option(
            "--i-may-send-these-questions",
            help="State that its operator's terms let you send it questions and evaluate it.",
        ),
    ] = False,
    common: Common,
) -> None:
    """Register an endpoint for live external runs. Its key is sealed."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.external import create_external_target, list_external_targets

    key = _key_in(api_key_env)
    with common.caller() as caller:
        target = create_external_target(
            caller,
            name=name,
            url=url,
            model=model,
            api_key=key,
            rpm_cap=rpm,
            timeout_ms=timeout_ms,
            acknowledge_terms=acknowledged,
            terms_version=list_external_targets(caller, limit=1).terms_version,
        )
    print_json(target) if common.json else say(f"Registered {target.name} as {target.id}.")


def external_targets(common: Common) -> None:
    """List the registered external targets."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.external import show_targets
    from calibrant.operations.external import list_external_targets
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        listed = all_pages(list_external_targets, caller)
    print_json(listed) if common.json else show_targets(listed.targets)


def external_target_remove(
    target: Annotated[str, Argument(metavar="TARGET", help="Its id or name.")], common: Common
) -> None:
    """Delete an external target and its key."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.external import delete_external_target

    with common.caller() as caller:
        removed = delete_external_target(caller, target_id=target)
    print_json(removed) if common.json else say(f"Removed {removed.name} and its key.")


def external_run(
    *,
    suite: StoredSuiteArgument,
    target: Annotated[str, Option(metavar="NAME", help="What to call the system that answered.")],
    answers: Annotated[
        Path, Option(metavar="FILE", help="JSON or a table, with testId, text and any latencyMs.")
    ],
    source_note: Annotated[
        str | None, Option(metavar="TEXT", help="Where and when the answers were collected.")
    ] = None,
    starting: Starting,
    common: Common,
) -> None:
    """Grade answers that an external system gave."""
    from calibrant.files.imported_answers import read_answers
    from calibrant.operations.external import start_external_run

    fields = given(target=target, answers=read_answers(answers), source_note=source_note)
    _start(start_external_run, suite, fields, starting, common)


def external_run_live(
    *,
    suite: StoredSuiteArgument,
    target_id: Annotated[str, Option(metavar="TARGET", help="A registered target's id or name.")],
    test_ids: Annotated[
        list[str] | None, Option(metavar="ID,ID,...", help="Only these tests, as a pilot.")
    ] = None,
    starting: Starting,
    common: Common,
) -> None:
    """Ask an external target a suite's questions, and grade its answers."""
    from calibrant.operations.external import start_live_external_run

    fields = given(target_id=target_id, test_ids=_split(test_ids) if test_ids else None)
    _start(start_live_external_run, suite, fields, starting, common)


def external_runs(
    *,
    suite: StoredSuiteArgument,
    limit: AtMostOption = 100,
    common: Common,
) -> None:
    """List a suite's external runs, newest first."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.interfaces.cli.show.records import show_run_list
    from calibrant.operations.external import list_external_runs

    with common.caller() as caller:
        listed = list_external_runs(caller, suite=suite_name(suite), limit=limit)
    if common.json:
        print_json(listed)
    elif listed.runs:
        show_run_list(listed.runs)
    else:
        say("None yet. `calibrant external-run` or `external-run-live` makes one.")


def external_run_get(run: ExternalRunArgument, common: Common) -> None:
    """Show an external run's summary and provenance."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.external import show_external_run
    from calibrant.operations.external import get_external_run

    with common.caller() as caller:
        found = get_external_run(caller, run=run)
    (print_json if common.json else show_external_run)(found)


def external_run_compare(
    *,
    run: ExternalRunArgument,
    against: Annotated[
        str, Option(metavar="BASELINE", help="external:RUN, or release:RUN:RELEASE.")
    ],
    replicate_sd: Annotated[
        float | None,
        Option(min=0, max=0.5, metavar="SD", help="How far a score moves when judged again."),
    ] = None,
    common: Common,
) -> None:
    """Compare an external run with another, or with a release's run."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.findings import show_comparison
    from calibrant.operations.external import compare_external_run

    with common.caller() as caller:
        fields = given(run=run, against=against, replicate_sd=replicate_sd)
        comparison = compare_external_run(caller, **fields)
    (print_json if common.json else show_comparison)(comparison)


def estimate_run(
    *,
    suite: Annotated[str, Option("--suite", metavar="SUITE", help=SUITE_HELP)],
    releases: Annotated[
        list[str] | None, Option(metavar="RELEASE,...", help="By default, the suite's systems.")
    ] = None,
    common: Common,
) -> None:
    """Say what running a suite against some releases would cost."""
    selection = Selection(release=_split(releases) if releases else None)
    evaluating.estimate(suite=suite, selection=selection, grading=Grading(), common=common)


def _start(
    operation: Callable[..., "Started"],
    suite: str,
    fields: dict[str, Any],
    starting: Starting,
    common: Common,
) -> None:
    from calibrant.interfaces.cli.output import print_json, tell
    from calibrant.interfaces.cli.show.external import show_external_run, show_started

    with common.caller(runs_users_code=True) as caller:
        started = operation(
            caller, suite=stored_suite(caller, suite), **fields, **starting.fields()
        )
        run = _ended(caller, started.run_id) if starting.wait or not caller.is_remote else None
    if run is None:
        (print_json if common.json else show_started)(started)
        return
    if common.json:
        print_json({"runId": run.id, **run.model_dump(mode="json")})
    else:
        show_external_run(run)
    if run.status != "completed" or not run.scored_count:
        cause = run.stop_reason or (run.causes[0].message if run.causes else "")
        if common.json:
            tell(
                f"Run {run.id} is {run.status}, with {run.scored_count:,} scored. {cause}".rstrip()
            )
        raise typer.Exit(ExitCode.STOPPED_EARLY)


def _ended(caller: "Caller", run_id: str) -> "ExternalRun":
    from calibrant.operations.external import get_external_run

    if caller.is_remote:
        cast("ServerCaller", caller).follow(get_external_run(caller, run=run_id))
    return get_external_run(caller, run=run_id)


def _split(lists: list[str]) -> list[str]:
    return [name for each in lists for part in each.split(",") if (name := part.strip())]


def _key_in(variable: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return key
    # What was given may be the key itself, so it is repeated only if it looks like a name.
    named = f" {variable}" if re.fullmatch(r"[A-Z_][A-Z0-9_]{0,31}", variable) else ""
    raise InputError(
        f"The environment variable{named} that --api-key-env names is not set. "
        "Export the key in a variable, and give that variable's name, without a $.",
        field="apiKey",
    )
