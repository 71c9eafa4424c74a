"""One request, from its key to its reply."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from calibrant.errors import NotFoundError
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.keys import Grant, authenticate
from calibrant.interfaces.failures import for_the_caller
from calibrant.interfaces.server.replies import problem, refusal, reply
from calibrant.interfaces.server.requests import bearer_key, fields_of, path_segments, read_body
from calibrant.interfaces.server.routes import Route
from calibrant.store.database import Database

Value = TypeVar("Value")

# Each kind of work has threads of its own, so that slow runs keep nobody from reading.
THREADS = {"keys": 4, "read": 16, "write": 8, "spend": 32}


class Api:
    def __init__(
        self,
        database: Database,
        folder: Path,
        routes: Sequence[Route],
        daily_chat_budget_usd: float | None,
    ) -> None:
        self._database = database
        self._folder = folder
        self._routes = routes
        self._daily_chat_budget_usd = daily_chat_budget_usd
        self._lanes = {lane: CapacityLimiter(threads) for lane, threads in THREADS.items()}

    async def grant(self, request: Request) -> Grant:
        key = bearer_key(request)
        return await self._in_thread("keys", lambda: authenticate(self._database, key))

    def caller_for(self, grant: Grant) -> Caller:
        return Caller(
            grant.workspace,
            folder=self._folder,
            user=grant.key.user,
            is_remote=True,
            key_id=grant.key.id,
            daily_chat_budget_usd=self._daily_chat_budget_usd,
        )

    async def answer(self, request: Request, prefix: str) -> Response:
        try:
            return await self._answer(request, prefix)
        except ClientDisconnect:
            return problem(400, "invalid_input", "The body was cut short.", "body")
        except Exception as error:
            return failure(error)

    async def _answer(self, request: Request, prefix: str) -> Response:
        grant = await self.grant(request)
        segments = path_segments(request, prefix)
        on_path = [route for route in self._routes if route.match(segments) is not None]
        if not on_path:
            raise NotFoundError("There is no such route. /openapi.json lists them.")
        route = next((route for route in on_path if route.method == request.method), None)
        if route is None:
            allowed = ", ".join(sorted({route.method for route in on_path}))
            message = f"This route takes {allowed}."
            return problem(405, "method_not_allowed", message, headers={"Allow": allowed})
        operation = route.operation
        request.state.operation = operation.name
        request.state.workspace, request.state.user = grant.workspace.name, grant.key.user
        grant.require(operation.permission)
        body = await read_body(request)
        caller = self.caller_for(grant)

        def work() -> Response:
            fields = fields_of(route, route.match(segments) or {}, request.query_params, body)
            return reply(operation(caller, **fields))

        lane = "spend" if operation.spends_money else "read" if route.method == "GET" else "write"
        return await self._in_thread(lane, work)

    async def _in_thread(self, lane: str, work: Callable[[], Value]) -> Value:
        return await to_thread.run_sync(work, limiter=self._lanes[lane])


def failure(error: Exception) -> Response:
    return refusal(for_the_caller(error))
