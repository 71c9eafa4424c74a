"""The MCP server, over standard input and output."""

import logging
import os
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from functools import cache
from importlib.metadata import version
from typing import Any, TextIO

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from calibrant.domain.disk import no_room
from calibrant.errors import CalibrantError
from calibrant.interfaces.mcp.results import UNTRUSTED, Perform, failure_of, result_of
from calibrant.interfaces.mcp.tools import TOOLS, describe
from calibrant.operations.operation import Operation

logger = logging.getLogger(__name__)

INSTRUCTIONS = (
    "Calibrant runs suites of tests against LLM and RAG systems, and grades the answers. Estimate "
    "a run before starting it. A run of 10 tests or more comes back `queued`: read it again every "
    "few seconds until it is neither `queued` nor `running`. Quote a score with its interval, and "
    "a comparison with its verdict and disclosure. Pass a list's `nextStart` as `start` for its "
    f"next page. {UNTRUSTED.replace('this result', 'results')}"
)


def create_server(
    perform: Perform, tools: Mapping[str, Operation[Any, Any]] = TOOLS
) -> Server[Any]:
    """`perform` blocks, and is called from several threads."""
    listing = cache(lambda: [describe(name, operation) for name, operation in tools.items()])

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing())

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name[:128]!r}.")
        operation, arguments = tools[params.name], params.arguments or {}
        try:
            return await anyio.to_thread.run_sync(
                result_of, perform, operation, arguments, abandon_on_cancel=True
            )
        except CalibrantError as error:
            return failure_of(error)
        except Exception as error:
            if full := no_room(error):
                return failure_of(full)
            logger.exception("The tool %s failed.", params.name)
            return failure_of(CalibrantError("The tool failed. The MCP server's log says why."))

    return Server(
        "calibrant",
        version=version("calibrant"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def take_stdout() -> TextIO:
    """From now to the end of the process, whatever else is printed goes to standard error.

    The SDK does this only while it serves, and a worker starts earlier and stops later.
    """
    wire = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    return os.fdopen(wire, "w", encoding="utf-8", newline="\n", closefd=False)


def serve_until_closed(server: Server[Any], wire: TextIO) -> None:
    """In a thread, since a read of standard input cannot be interrupted and Ctrl-C must work."""
    ended: Future[None] = Future()

    async def serve() -> None:
        async with stdio_server(stdout=anyio.wrap_file(wire)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    def run() -> None:
        try:
            ended.set_result(anyio.run(serve))
        except BaseException as error:
            ended.set_exception(error)

    threading.Thread(target=run, name="calibrant-mcp", daemon=True).start()
    ended.result()
