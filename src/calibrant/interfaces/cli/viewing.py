"""`calibrant view`, and the invitations that let people into the web app."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from calibrant.defaults import DEFAULT_URL
from calibrant.interfaces.cli.invocation import (
    Common,
    JsonOption,
    add_commands,
    as_command,
    new_app,
)


def view(
    *,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the link in a browser.")] = True,
    json: JsonOption = False,
) -> None:
    """Open the web app on this folder's runs and suites."""
    import webbrowser
    from threading import Thread

    from calibrant.features.workspaces.invitations import invite_operator
    from calibrant.features.workspaces.opening import open_workspace
    from calibrant.files.project import read_project
    from calibrant.interfaces.cli.output import print_json, tell
    from calibrant.interfaces.server.app import create_app
    from calibrant.interfaces.server.serving import listen, serve_until_stopped, url_of
    from calibrant.jobs.worker import Worker
    from calibrant.settings import serving_at

    folder = Path.cwd()
    read_project(folder)
    with ExitStack() as stack:
        listener = stack.enter_context(listen("127.0.0.1", port))
        workspace = stack.enter_context(open_workspace())
        stack.enter_context(Worker(workspace.database, folder))
        invitation, url = invite_operator(workspace), url_of(listener)
        app = create_app(workspace.database, folder, owner=invitation.id)
        stack.enter_context(serving_at(url))
        link = url + invitation.path
        if json:
            print_json({"url": url, "signInUrl": link})
        tell(f"Calibrant is at {link}\nThe link works once. Ctrl-C stops it.")
        if browser:
            # A browser that runs in the terminal would not return until it is closed.
            Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        serve_until_stopped(app, listener)


def create(
    user: Annotated[str, Argument(metavar="NAME", help="Whom it is for.")],
    *,
    role: Annotated[
        str, Option("--role", metavar="ROLE", help="rater, viewer, editor or admin.")
    ] = "rater",
    suite: Annotated[
        str | None,
        Option("--suite", metavar="SUITE", help="Offer this rater only that suite's answers."),
    ] = None,
    days: Annotated[float, Option(metavar="N", help="How long it lasts.")] = 30,
    url: Annotated[
        str | None,
        Option(
            "--url",
            metavar="URL",
            envvar="CALIBRANT_PUBLIC_URL",
            help=f"Where browsers reach the server; by default --server, or {DEFAULT_URL}.",
        ),
    ] = None,
    common: Common,
) -> None:
    """Make a link that signs one person in. It is shown only now."""
    from calibrant.interfaces.cli.layout import moment
    from calibrant.interfaces.cli.output import print_json, say, tell
    from calibrant.operations.invitations import create_invitation

    with common.caller() as caller:
        made = create_invitation(caller, user=user, role=role, suite=suite, days=days)
    link = (url or common.server_url() or DEFAULT_URL).rstrip("/") + made.path
    tell(f"Made {made.id} for {made.user}, as {made.role}, until {moment(made.expires_at)}.")
    print_json(made.model_dump(mode="json") | {"url": link}) if common.json else say(link)


def list_invitations(common: Common) -> None:
    """List who has been invited."""
    from calibrant.interfaces.cli.layout import TableRow, moment, show_table
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations import invitations
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        listed = all_pages(invitations.list_invitations, caller)
    rows: list[TableRow] = [["Invitation", "Name", "Role", "Status", "Last signed in", "Until"]]
    for each in listed.invitations:
        times = [moment(when) if when else "" for when in (each.used_at, each.expires_at)]
        role = f"{each.role} of {each.suite_id}" if each.suite_id else each.role
        rows.append([each.id, each.user, role, each.status, *times])
    print_json(listed) if common.json else show_table(rows)


def revoke(invitation: Annotated[str, Argument(metavar="ID")], common: Common) -> None:
    """Make a link useless, and sign out whoever came in by it."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.invitations import revoke_invitation

    with common.caller() as caller:
        revoked = revoke_invitation(caller, invitation=invitation)
    print_json(revoked) if common.json else say(f"Revoked {revoked.id}, of {revoked.user}.")


invitations_app = new_app("Make, list and revoke sign-in links to the web app.")
add_commands(invitations_app, create, revoke)
invitations_app.command("list")(as_command(list_invitations))
