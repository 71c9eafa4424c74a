"""`calibrant mcp`."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from calibrant.interfaces.cli.invocation import Common, ServerOption, WorkspaceOption, until_stopped

if TYPE_CHECKING:
    from calibrant.interfaces.mcp.results import Perform
    from calibrant.operations.operation import Operation


@until_stopped()
def mcp(
    *,
    tools: Annotated[
        list[str] | None,
        Option(metavar="SET", help="Only this set, such as runs or calibration. Repeatable."),
    ] = None,
    workspace: WorkspaceOption = None,
    server: ServerOption = None,
) -> None:
    """Offer the operations as MCP tools, over stdio."""
    from calibrant.interfaces.mcp.server import create_server, serve_until_closed, take_stdout
    from calibrant.interfaces.mcp.tools import tools_in

    offered = tools_in(tools or [])
    url = Common(workspace=workspace, server=server).server_url()
    wire = take_stdout()
    with ExitStack() as stack:
        perform = _on_server(stack, url) if url else _on_own_store(stack, workspace)
        serve_until_closed(create_server(perform, offered), wire)


def _on_server(stack: ExitStack, url: str) -> "Perform":
    from calibrant.interfaces.client.clients import Client
    from calibrant.interfaces.client.methods import ROUTES

    client = stack.enter_context(Client(url))
    return lambda operation, fields: client._perform(ROUTES[operation.name], fields)


def _on_own_store(stack: ExitStack, name: str | None) -> "Perform":
    from calibrant.features.workspaces.caller import Caller
    from calibrant.features.workspaces.opening import open_workspace
    from calibrant.files.project import read_project
    from calibrant.jobs.worker import Worker

    folder = Path.cwd()
    read_project(folder)  # A mistake in it is the operator's to hear of, and now.
    workspace = stack.enter_context(open_workspace(name))
    stack.enter_context(Worker(workspace.database, folder))

    def perform(operation: "Operation[Any, Any]", fields: Mapping[str, Any]) -> Any:
        # Arguments come from a model, which may have read anything.
        return operation(Caller(workspace, folder=folder, is_remote=True), **fields)

    return perform
