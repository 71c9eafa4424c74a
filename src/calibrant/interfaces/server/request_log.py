"""A log line for each request. It names the operation, as a path or query may hold anything."""

import logging
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLLED = ("/healthz", "/metrics")
_log = logging.getLogger("calibrant.requests")


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noting_status)
        finally:
            if scope["type"] == "http" and (scope["path"] not in _POLLED or status != 200):
                state = scope.get("state", {})
                fields = {name: state.get(name) for name in ("operation", "workspace", "user")}
                fields |= {"status": status, "seconds": round(perf_counter() - started, 4)}
                _log.info("A request was answered.", extra={"method": scope["method"], **fields})
