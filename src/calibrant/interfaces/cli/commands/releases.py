"""Commands about releases, their indexes and their routes."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from calibrant.errors import InputError
from calibrant.interfaces.cli.invocation import Common, add_commands, new_app
from calibrant.interfaces.cli.options import (
    RELEASE_HELP,
    DocumentsArgument,
    OnlySystemOption,
    StoredSuiteArgument,
    SuiteArgument,
    given,
)
from calibrant.interfaces.cli.references import suite_name, suite_path

if TYPE_CHECKING:
    from calibrant.domain.release import Release

ReleaseArgument = Annotated[str, Argument(metavar="RELEASE", help=RELEASE_HELP)]


def ask(
    words: Annotated[
        list[str], Argument(metavar="[RELEASE] QUESTION", help=f"{RELEASE_HELP} Then the question.")
    ],
    common: Common,
) -> None:
    """Put a question to a system's active release."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.releases import show_reply
    from calibrant.operations.releases import ask_release

    *release, question = words
    if len(release) > 1:
        raise InputError('Put the question in quotes: calibrant ask docs "When do you open?"')
    with common.caller(runs_users_code=True) as caller:
        reply = ask_release(caller, question=question, release=release[0] if release else None)
    print_json(reply) if common.json else show_reply(reply)


def index(
    *,
    documents: DocumentsArgument,
    chunk_size: Annotated[
        int | None, Option(metavar="N", help="The most characters in a chunk (default 1000).")
    ] = None,
    chunk_overlap: Annotated[
        int | None, Option(metavar="N", help="The most that neighbours share (default a fifth).")
    ] = None,
    common: Common,
) -> None:
    """Index documents, and say which could not be read."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.releases import show_index
    from calibrant.operations.releases import index_documents

    with common.caller() as caller:
        built = index_documents(
            caller, path=documents, chunk_size=chunk_size, chunk_overlap=chunk_overlap
        )
    print_json(built) if common.json else show_index(built)


def route_performance(
    *,
    suite: StoredSuiteArgument,
    limit: Annotated[
        int | None, Option(min=1, max=200, metavar="N", help="Over the last N runs (default 20).")
    ] = None,
    common: Common,
) -> None:
    """Show scores by index group, index and release."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.releases import show_routes
    from calibrant.operations import reports

    suite = suite_name(suite)
    with common.caller() as caller:
        performance = reports.route_performance(caller, **given(suite=suite, limit=limit))
    print_json(performance) if common.json else show_routes(performance)


def list_(
    *,
    system: OnlySystemOption = None,
    common: Common,
) -> None:
    """List releases."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.releases import show_release_list
    from calibrant.operations.paging import all_pages
    from calibrant.operations.releases import list_releases

    with common.caller() as caller:
        listed = all_pages(list_releases, caller, slug=system)
    print_json(listed) if common.json else show_release_list(listed.releases)


def show(release: ReleaseArgument, common: Common) -> None:
    """Show a release's configuration."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.releases import show_release
    from calibrant.operations.releases import get_release

    with common.caller() as caller:
        found = get_release(caller, release=release)
    print_json(found) if common.json else show_release(found)


def create(
    *,
    suite: SuiteArgument,
    system: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this system. Repeatable.")
    ] = None,
    activate: Annotated[bool, Option("--activate", help="Make them active too.")] = False,
    common: Common,
) -> None:
    """Release a suite's systems without running them."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.releases import show_release_list
    from calibrant.operations.releases import create_suite_releases, create_suite_releases_file

    fields = given(systems=system, activate=activate)
    with common.caller(runs_users_code=True) as caller:
        if path := suite_path(suite):
            made = create_suite_releases_file(caller, path=path, **fields)
        else:
            made = create_suite_releases(caller, suite=suite, **fields)
    print_json(made) if common.json else show_release_list(made.releases)


def diff(
    *,
    first: Annotated[str, Argument(metavar="BEFORE", help=RELEASE_HELP)],
    second: Annotated[
        str | None,
        Argument(metavar="[AFTER]", help="Left out, BEFORE is held against the active release."),
    ] = None,
    common: Common,
) -> None:
    """Show what changed between two releases."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.releases import show_diff
    from calibrant.operations.releases import diff_releases

    with common.caller() as caller:
        changes = diff_releases(caller, release=second or first, against=first if second else None)
    print_json(changes) if common.json else show_diff(changes)


def activate(release: ReleaseArgument, common: Common) -> None:
    """Make a release the one that answers."""
    from calibrant.operations.releases import activate_release

    with common.caller(runs_users_code=True) as caller:
        active = activate_release(caller, release=release)
    _confirm_active(active, common)


def rollback(
    system: Annotated[str, Argument(metavar="SYSTEM", help="Its name.")], common: Common
) -> None:
    """Go back to the release that was active before."""
    from calibrant.operations.releases import roll_back_release

    with common.caller() as caller:
        active = roll_back_release(caller, release=system)
    _confirm_active(active, common)


def _confirm_active(release: "Release", common: Common) -> None:
    from calibrant.interfaces.cli.output import print_json, say

    print_json(release) if common.json else say(f"{release.id} is active.")


app = new_app("List, compare, activate and roll back versions of systems.")
add_commands(app, list_, show, create, diff, activate, rollback)
