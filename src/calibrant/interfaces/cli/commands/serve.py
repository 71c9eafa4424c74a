"""`calibrant serve` for a team, and `calibrant view` for oneself."""

import logging
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from calibrant.defaults import DEFAULT_PORT
from calibrant.errors import InputError
from calibrant.interfaces.cli.invocation import (
    JsonOption,
    WorkspaceOption,
    until_stopped,
)

if TYPE_CHECKING:
    from socket import socket


@until_stopped()
def serve(
    *,
    port: Annotated[
        int,
        Option(min=0, max=65535, metavar="N", help="The port to listen on; 0 takes a free one."),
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
    workspace: WorkspaceOption = None,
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
        opened = stack.enter_context(open_workspace(workspace))
        database = opened.database
        if worker:
            from calibrant.jobs.worker import Worker

            stack.enter_context(Worker(database, folder))
        app = create_app(database, folder, daily_chat_budget_usd=daily_chat_budget)
        url = url_of(listener)
        # A browser cannot open the address that stands for all of them.
        here = url.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]")
        stack.enter_context(serving_at(here))
        base = Settings.from_environment().public_url.rstrip("/")
        sign_in_url = base + invite_operator(opened).path if link else None
        if json:
            print_json({"url": url, "signInUrl": sign_in_url})
        elif link:
            print(f"Sign in at {sign_in_url}\nThe link works once, within an hour.", flush=True)
        logging.getLogger(__name__).info(
            "Serving on %s. `calibrant keys create` makes a key. Ctrl-C stops it.", url
        )
        serve_until_stopped(app, listener)


@until_stopped()
def view(
    *,
    port: Annotated[
        int | None,
        Option(
            min=0, max=65535, metavar="N", help=f"By default {DEFAULT_PORT}, or else a free one."
        ),
    ] = None,
    browser: Annotated[bool, Option(help="Open the link in a browser.")] = True,
    workspace: WorkspaceOption = None,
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
    from calibrant.interfaces.server.serving import serve_until_stopped, url_of
    from calibrant.jobs.worker import Worker
    from calibrant.settings import serving_at

    folder = Path.cwd()
    read_project(folder)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen_here(port))
        opened = stack.enter_context(open_workspace(workspace))
        stack.enter_context(Worker(opened.database, folder))
        invitation, url = invite_operator(opened), url_of(listener)
        app = create_app(opened.database, folder, owner=invitation.id)
        stack.enter_context(serving_at(url))
        link = url + invitation.path
        if json:
            print_json({"url": url, "signInUrl": link})
        tell(f"Calibrant is at {link}\nThe link works once. Ctrl-C stops it.")
        if browser:
            # A browser that runs in the terminal would not return until it is closed.
            Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        serve_until_stopped(app, listener)


def _listen_here(port: int | None) -> "socket":
    """The usual port if it can be had, so that an invitation's link outlasts this process."""
    from calibrant.interfaces.server.serving import listen

    if port is None:
        with suppress(InputError):
            return listen("127.0.0.1", DEFAULT_PORT)
    return listen("127.0.0.1", port or 0)
