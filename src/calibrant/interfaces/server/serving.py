"""Listening on a port until the process is told to stop."""

import asyncio
import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from calibrant.errors import InputError
from calibrant.features.runs.blocking import wait_for

_SECONDS_TO_FINISH = 30


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use. Stop what listens there, or choose another --port.",
                field="port",
            ) from None
        raise InputError(
            f"The server cannot listen on {host}, port {port}: {error}. Check --host and --port.",
            field="host",
        ) from None
    # Connections inherit it. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """They stay with the program. Uvicorn would take an echo for a second Ctrl-C."""
        yield


def server_for(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return _Server(config)


def serve_until_stopped(app: FastAPI, listener: socket.socket) -> None:
    """Finishes the requests in hand, and then raises the `KeyboardInterrupt`."""
    server = server_for(app)

    async def serve() -> None:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            await asyncio.shield(serving)
        finally:
            server.should_exit = True
            await serving

    wait_for(serve())
