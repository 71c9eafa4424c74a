"""`calibrant serve`, and the keys and members that let people in."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from calibrant.defaults import DEFAULT_PORT
from calibrant.interfaces.cli.invocation import (
    Common,
    JsonOption,
    add_commands,
    as_command,
    new_app,
)

UserArgument = Annotated[str, Argument(metavar="USER")]


def serve(
    *,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")
    ] = DEFAULT_PORT,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    worker: Annotated[bool, Option(help="Also do queued runs in this process.")] = True,
    link: Annotated[bool, Option(help="Print a link that signs in to the web app, once.")] = True,
    daily_chat_budget: Annotated[
        float | None,
        Option(min=0, max=1e9, metavar="USD", help="The most that a workspace's chat may spend."),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Serve the web app and the REST API."""
    from calibrant.features.workspaces.invitations import invite_operator
    from calibrant.features.workspaces.opening import open_workspace
    from calibrant.files.project import read_project
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.logs import configure_logging
    from calibrant.interfaces.server.app import create_app
    from calibrant.interfaces.server.serving import listen, serve_until_stopped, url_of
    from calibrant.settings import Settings, serving_at

    folder = Path.cwd()
    read_project(folder)  # A mistake in it is the operator's to hear of, and now.
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        configure_logging()
        workspace = stack.enter_context(open_workspace())
        database = workspace.database
        if worker:
            from calibrant.jobs.worker import Worker

            stack.enter_context(Worker(database, folder))
        app = create_app(database, folder, daily_chat_budget_usd=daily_chat_budget)
        url = url_of(listener)
        # A browser cannot open the address that stands for all of them.
        here = url.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]")
        stack.enter_context(serving_at(here))
        base = Settings.from_environment().public_url.rstrip("/")
        sign_in_url = base + invite_operator(workspace).path if link else None
        if json:
            print_json({"url": url, "signInUrl": sign_in_url})
        elif link:
            print(f"Sign in at {sign_in_url}\nThe link works once, within an hour.", flush=True)
        logging.getLogger(__name__).info(
            "Serving on %s. `calibrant keys create` makes a key. Ctrl-C stops it.", url
        )
        serve_until_stopped(app, listener)


def create(
    *,
    scope: Annotated[
        list[str] | None,
        Option("--scope", metavar="SCOPE", help="qa:read or qa:write; both by default."),
    ] = None,
    user: Annotated[
        str | None,
        Option("--user", metavar="NAME", help="Its owner; by default, one of this workspace only."),
    ] = None,
    common: Common,
) -> None:
    """Make an API key. It is shown only now."""
    from calibrant.interfaces.cli.output import print_json, say, tell
    from calibrant.operations.access import create_key

    with common.caller() as caller:
        key = create_key(caller, user=user, **({"scopes": scope} if scope else {}))
    tell(
        f"Made {key.id} for the workspace {key.workspace!r}, with {' and '.join(key.scopes)}. "
        "Keep it now: it cannot be shown again."
    )
    print_json(key) if common.json else say(key.key)


def list_keys(common: Common) -> None:
    """List the workspace's keys."""
    from calibrant.interfaces.cli.layout import TableRow, moment, show_table
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations import access

    with common.caller() as caller:
        listed = access.list_keys(caller)
    rows: list[TableRow] = [["Key", "Ends in", "User", "Scopes", "Made", "Revoked"]]
    for key in listed.keys:
        times = [moment(when) if when else "" for when in (key.created_at, key.revoked_at)]
        rows.append([key.id, key.last_characters, key.user, " ".join(key.scopes), *times])
    print_json(listed) if common.json else show_table(rows)


def revoke(
    key: Annotated[str, Argument(metavar="KEY", help="Its id, or the key itself.")], common: Common
) -> None:
    """Make a key useless, at once."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.access import revoke_key

    with common.caller() as caller:
        revoked = revoke_key(caller, key=key)
    print_json(revoked) if common.json else say(f"Revoked {revoked.id}.")


def add(user: UserArgument, common: Common) -> None:
    """Make a user a member of the workspace."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.access import add_member

    with common.caller() as caller:
        member = add_member(caller, user=user)
    print_json(member) if common.json else say(f"{member.user} is a member.")


def list_members(common: Common) -> None:
    """List the workspace's members."""
    from calibrant.interfaces.cli.layout import TableRow, moment, show_table
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations import access

    with common.caller() as caller:
        listed = access.list_members(caller)
    rows: list[TableRow] = [[member.user, moment(member.created_at)] for member in listed.members]
    print_json(listed) if common.json else show_table([["User", "Since"], *rows])


def remove(user: UserArgument, common: Common) -> None:
    """Take a user out of the workspace, and revoke their keys to it."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.access import remove_member

    with common.caller() as caller:
        member = remove_member(caller, user=user)
    print_json(member) if common.json else say(f"Removed {member.user}, and revoked their keys.")


keys_app = new_app("Make, list and revoke the server's API keys.")
add_commands(keys_app, create, revoke)
keys_app.command("list")(as_command(list_keys))

members_app = new_app("Say which users belong to a workspace.")
add_commands(members_app, add, remove)
members_app.command("list")(as_command(list_members))
