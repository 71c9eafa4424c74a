"""Commands that search a system's settings, and flag its chunks."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from calibrant.errors import InputError
from calibrant.interfaces.cli.commands.tasks import ShowOption, list_kind
from calibrant.interfaces.cli.following import exit_unless_done, follow
from calibrant.interfaces.cli.invocation import Common, add_command, add_commands, new_app
from calibrant.interfaces.cli.options import (
    SUITE_HELP,
    BackgroundOption,
    ConcurrencyOption,
    MaxCostOption,
    RpmOption,
    SuiteArgument,
    TunedSystemOption,
    given,
)
from calibrant.interfaces.cli.references import suite_path

if TYPE_CHECKING:
    from calibrant.features.autorag.records import Search
    from calibrant.features.tuning.audit import Audit

SearchArgument = Annotated[str, Argument(metavar="SEARCH", help="Its id, or `last`.")]


@dataclass(frozen=True)
class Tuning:
    system: TunedSystemOption = None
    max_cost: MaxCostOption = None
    concurrency: ConcurrencyOption = None
    rpm: RpmOption = None
    background: BackgroundOption = False

    def fields(self) -> dict[str, Any]:
        return given(
            system=self.system,
            max_cost_usd=self.max_cost,
            concurrency=self.concurrency,
            rpm=self.rpm,
            background=self.background,
        )


def autorag(
    *,
    suite: SuiteArgument,
    trials: Annotated[
        int | None, Option(min=1, metavar="N", help="The most settings to try (default 30).")
    ] = None,
    max_context_chars: Annotated[
        int | None, Option(metavar="N", help="Bounds k × chunk_size (default as it is now).")
    ] = None,
    max_answer_cost: Annotated[
        float | None, Option(metavar="USD", help="The most that a typical answer may cost.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="bayesian (the default) or grid.")
    ] = None,
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B", help="Try these values of a setting; one fixes it. Repeatable."),
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Decides the split and the search (default 0).")
    ] = None,
    tuning: Tuning,
    common: Common,
) -> None:
    """Search for better retrieval settings, and test them on held-out questions."""
    from calibrant.operations import autorag as searches

    fields = tuning.fields() | given(
        trials=trials,
        max_context_chars=max_context_chars,
        max_answer_cost_usd=max_answer_cost,
        method=method,
        vary=_values_to_try(vary or []),
        seed=seed,
    )
    with common.caller(runs_users_code=True) as caller:
        if path := suite_path(suite):
            search = searches.start_autorag_cycle_file(caller, path=path, **fields)
        else:
            search = searches.start_autorag_cycle(caller, suite=suite, **fields)
        if not tuning.background:
            search = searches.get_autorag_cycle(caller, search=follow(caller, search.id).id)
    _show_search(search, common, path)
    exit_unless_done(search)


def show(*, search: SearchArgument = "last", common: Common) -> None:
    """Show a search's trials, its frontier and its held-out gain."""
    from calibrant.operations.autorag import get_autorag_cycle

    with common.caller() as caller:
        found = get_autorag_cycle(caller, search=search)
    _show_search(found, common, None, every_trial=True)


def apply(
    *,
    search: SearchArgument = "last",
    trial: Annotated[
        int | None, Option(min=0, metavar="N", help="This trial, in place of the best.")
    ] = None,
    write: Annotated[
        Path | None, Option(metavar="FILE", help="Change this suite file, and activate nothing.")
    ] = None,
    common: Common,
) -> None:
    """Make a trial the active release, or write its settings to the suite file."""
    from calibrant.features.autorag.view import find_trial
    from calibrant.features.autorag.wording import caution, spelled
    from calibrant.features.tuning.writing import write_back
    from calibrant.interfaces.cli.output import print_json, say, tell
    from calibrant.operations.autorag import apply_autorag_trial, get_autorag_cycle

    with common.caller(runs_users_code=True) as caller:
        found = get_autorag_cycle(caller, search=search)
        summary = find_trial(found, trial)
        if note := caution(found, summary):
            tell(f"Note: {note}")
        release = None if write else apply_autorag_trial(caller, search=found.id, trial=trial)
    if release:
        undo = f"`calibrant releases rollback {release.slug}` goes back."
        said = f"{release.id} is active: {spelled(summary.settings)}. {undo}"
        print_json(release) if common.json else say(said)
    elif write:
        changes = write_back(write, found.system, summary.settings)
        said = f"Wrote {spelled(changes)} to {write}." if changes else f"{write} has them already."
        print_json({"path": str(write), "changes": changes}) if common.json else say(said)


def audit(
    *,
    suite: Annotated[str | None, Argument(metavar="SUITE", help=SUITE_HELP)] = None,
    tuning: Tuning,
    show: ShowOption = None,
    common: Common,
) -> None:
    """Flag the chunks behind wrong answers, such as outdated copies."""
    from calibrant.operations import audits

    with common.caller(runs_users_code=True) as caller:
        if show:
            found = audits.get_audit(caller, audit=show)
        elif suite is None:
            raise InputError("Name the suite to audit, or give --show last.", field="suite")
        elif path := suite_path(suite):
            found = audits.start_audit_file(caller, path=path, **tuning.fields())
        else:
            found = audits.start_audit(caller, suite=suite, **tuning.fields())
        if not tuning.background:
            found = audits.get_audit(caller, audit=follow(caller, found.id).id)
    _show_audit(found, common)
    exit_unless_done(found)


def _values_to_try(options: list[str]) -> dict[str, Any]:
    from calibrant.files.formats.yaml_reader import parse_yaml
    from calibrant.files.values import as_data

    values = {}
    for option in options:
        name, _, listed = option.partition("=")
        if not (name and listed):
            raise InputError(
                f"--vary takes KEY=A,B, such as k=2,4,8, not {option!r}.", field="vary"
            )
        values[name.strip().replace("-", "_")] = as_data(parse_yaml(f"[{listed}]", "--vary"))
    return values


def _show_search(
    search: "Search", common: Common, path: Path | None, *, every_trial: bool = False
) -> None:
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.tuning import show_search

    print_json(search) if common.json else show_search(search, path, every_trial=every_trial)


def _show_audit(found: "Audit", common: Common) -> None:
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.tuning import show_audit

    print_json(found) if common.json else show_audit(found)


app = new_app("List, show and apply the searches of `autorag`.")
add_command(app, "list", list_kind("autorag"))
add_commands(app, show, apply)
