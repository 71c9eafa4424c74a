"""`calibrant suites`: the suites kept in the store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from calibrant.interfaces.cli.invocation import Common, add_commands, new_app
from calibrant.interfaces.cli.options import (
    ColumnsOption,
    JudgeOption,
    ScorersOption,
    TableArgument,
    ThresholdOption,
    column_map,
    scorer_specs,
)
from calibrant.interfaces.cli.references import suite_name

if TYPE_CHECKING:
    from calibrant.features.suites.view import SuiteView

SuiteArgument = Annotated[
    str, Argument(metavar="SUITE", help="Its name or id; NAME@VERSION for an earlier version.")
]
FileArgument = Annotated[Path, Argument(metavar="FILE", help="A suite file, or a table of tests.")]
NameOption = Annotated[str | None, Option("--name", metavar="NAME", help="A new name for it.")]
DescriptionOption = Annotated[str | None, Option(metavar="TEXT", help="What it is for.")]


def list_(common: Common) -> None:
    """List the workspace's suites."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.records import show_suite_list
    from calibrant.operations.paging import all_pages
    from calibrant.operations.suites import list_suites

    with common.caller() as caller:
        listed = all_pages(list_suites, caller)
    print_json(listed) if common.json else show_suite_list(listed.suites)


def show(
    *,
    suite: SuiteArgument,
    limit: Annotated[int, Option(min=0, max=10_000, metavar="N", help="Tests to show.")] = 10,
    common: Common,
) -> None:
    """Show a suite and its first tests."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.records import show_suite
    from calibrant.operations.suites import get_suite, list_tests

    suite = suite_name(suite)
    with common.caller() as caller:
        found = get_suite(caller, suite=suite)
        tests = list_tests(caller, suite=suite, limit=limit).tests
    print_json(found.model_dump() | {"tests": tests}) if common.json else show_suite(found, tests)


def create(
    *,
    name: Annotated[str, Argument(metavar="NAME", help="What to call it.")],
    description: DescriptionOption = None,
    scorer: ScorersOption = None,
    judge: JudgeOption = None,
    threshold: ThresholdOption = None,
    common: Common,
) -> None:
    """Create a suite with no tests yet."""
    from calibrant.operations.suites import create_suite

    with common.caller() as caller:
        created = create_suite(
            caller,
            name=name,
            description=description,
            scorers=scorer_specs(scorer),
            judge=judge,
            threshold=threshold,
        )
    _confirm("Created", created, common)


def edit(
    *,
    suite: SuiteArgument,
    name: NameOption = None,
    description: DescriptionOption = None,
    scorer: ScorersOption = None,
    judge: JudgeOption = None,
    threshold: ThresholdOption = None,
    remove_test: Annotated[
        list[str] | None, Option(metavar="ID", help="Take this test out. Repeatable.")
    ] = None,
    common: Common,
) -> None:
    """Change a suite, which makes its next version.

    For any other change: export it, edit the file, and import it with --replace.
    """
    from calibrant.operations.suites import edit_suite

    with common.caller() as caller:
        edited = edit_suite(
            caller,
            suite=suite,
            name=name,
            description=description,
            scorers=scorer_specs(scorer),
            judge=judge,
            threshold=threshold,
            remove_test_ids=remove_test or [],
        )
    _confirm("Saved", edited, common)


def add_tests(
    *, suite: SuiteArgument, file: TableArgument, column: ColumnsOption = None, common: Common
) -> None:
    """Add the tests in a file: all of them, or none."""
    from calibrant.operations.suites import add_tests_file

    with common.caller() as caller:
        grown = add_tests_file(caller, suite=suite, path=file, columns=column_map(column))
    _confirm("Saved", grown, common)


def copy(
    *,
    suite: SuiteArgument,
    source: Annotated[
        str | None, Option("--from", metavar="WORKSPACE", help="Where it is, if not here.")
    ] = None,
    name: NameOption = None,
    common: Common,
) -> None:
    """Copy a suite and its tests into this workspace."""
    from calibrant.operations.suites import copy_suite

    with common.caller() as caller:
        copied = copy_suite(caller, suite=suite, source_workspace=source, name=name)
    _confirm("Created", copied, common)


def delete(suite: SuiteArgument, common: Common) -> None:
    """Delete a suite and its versions. Its runs stay."""
    from calibrant.operations.suites import delete_suite

    with common.caller() as caller:
        deleted = delete_suite(caller, suite=suite)
    _confirm("Deleted", deleted, common)


def export(
    *,
    suite: SuiteArgument,
    suite_format: Annotated[
        Literal["yaml", "json"] | None,
        Option("--format", help="By default what --out ends in, or else yaml."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="By default it is printed.")] = None,
    common: Common,
) -> None:
    """Write a suite, tests included, as YAML or JSON."""
    from calibrant.interfaces.cli.output import deliver
    from calibrant.operations.suites import export_suite

    is_json = out.suffix.lower() == ".json" if out else common.json
    chosen = suite_format or ("json" if is_json else "yaml")
    with common.caller() as caller:
        chunks = export_suite(caller, suite=suite_name(suite), format=chosen).chunks
        deliver(chunks, out, as_json=common.json, is_json=chosen == "json")


def import_(
    *,
    file: FileArgument,
    name: NameOption = None,
    replace: Annotated[
        bool, Option("--replace", help="Make it the next version of the suite of that name.")
    ] = False,
    column: ColumnsOption = None,
    common: Common,
) -> None:
    """Store a suite file, or a table of tests as a suite."""
    from calibrant.operations.suites import import_suite_file

    with common.caller() as caller:
        imported = import_suite_file(
            caller, path=file, columns=column_map(column), name=name, replace=replace
        )
    _confirm("Saved", imported, common)


def _confirm(verb: str, suite: "SuiteView", common: Common) -> None:
    from calibrant.domain.phrases import counted
    from calibrant.interfaces.cli.output import print_json, say

    if common.json:
        print_json(suite)
    else:
        tests = counted(suite.test_count, "test")
        say(f"{verb} the suite {suite.name!r}: version {suite.version}, {tests}.")


app = new_app("List, edit, copy, export and import stored suites.")
add_commands(app, list_, show, create, edit, add_tests, copy, delete, export, import_)
