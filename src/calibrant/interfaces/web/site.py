"""One request to the web app, from its cookie to its reply."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from pathlib import Path

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Request, Response
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from calibrant.errors import (
    ForbiddenError,
    InputError,
    NotFoundError,
    UnauthenticatedError,
)
from calibrant.features.workspaces import invitations
from calibrant.features.workspaces.invitations import SIGN_IN_PATH, Visitor
from calibrant.interfaces.failures import for_the_caller
from calibrant.interfaces.server.replies import problem, reply
from calibrant.interfaces.server.requests import MAX_BODY_BYTES, read_body
from calibrant.interfaces.web import guard
from calibrant.interfaces.web.page import Page, all_pages
from calibrant.interfaces.web.rendering import assets, render
from calibrant.interfaces.web.visit import Visit
from calibrant.store.database import Database

Endpoint = Callable[[Request], Awaitable[Response]]

_THREADS = 16
_FOREVER = "public, max-age=31536000, immutable"


class Site:
    def __init__(self, database: Database, folder: Path, owner: str | None = None) -> None:
        """`owner` is an invitation's id: whoever came in by it is trusted as a command is."""
        self._database = database
        self._folder = folder
        self._owner = owner
        self._threads = CapacityLimiter(_THREADS)
        self._slow_threads = CapacityLimiter(_THREADS)

    def add_to(self, app: FastAPI) -> None:
        endpoints: list[tuple[str, str, Endpoint]] = [
            ("GET", "/static/{name}", _asset),
            ("GET", SIGN_IN_PATH, self._sign_in_page),
            ("POST", SIGN_IN_PATH, self._sign_in),
            ("POST", "/sign-out", self._sign_out),
            *((each.method, each.path, partial(self._open, each)) for each in all_pages()),
        ]
        for method, path, endpoint in endpoints:
            app.add_route(path, partial(self._answer, endpoint), [method])

    async def unrouted(self, request: Request) -> Response:
        return await self._answer(partial(self._open, None), request)

    async def _answer(self, endpoint: Endpoint, request: Request) -> Response:
        try:
            response = await endpoint(request)
        except Exception as error:
            response = _failure(request, error)
        for name, value in guard.PAGE_HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    async def _open(self, page: Page | None, request: Request) -> Response:
        request.state.operation = page and page.name
        visit = await self._admit(request, page)
        if page is None:
            raise NotFoundError("There is no such page.")
        if not visit.may(page.role):
            raise ForbiddenError(
                f"You are signed in as a {visit.caller.role}, and this is for {page.role}s."
            )
        async with AsyncExitStack() as stack:
            if page.method != "GET":
                visit.body = await read_body(request)
                visit.form = await _form(request, visit.body)
                stack.push_async_callback(visit.form.close)
            work = partial(page.handler, visit, **request.path_params)
            threads = self._slow_threads if page.is_slow else self._threads
            return await to_thread.run_sync(work, limiter=threads)

    async def _admit(self, request: Request, page: Page | None) -> Visit:
        secret = self._cookie(request).read(request)
        found = await to_thread.run_sync(invitations.signed_in, self._database, secret)
        if found is None:
            raise UnauthenticatedError("You are signed out. Open your sign-in link again.")
        workspace, invitation = found
        request.state.workspace, request.state.user = workspace.name, invitation.user
        token = guard.csrf_token(secret)
        if request.method not in ("GET", "HEAD"):
            guard.check_csrf(request, token)
        visitor = Visitor(
            workspace,
            folder=self._folder,
            user=invitation.user,
            is_remote=invitation.id != self._owner,
            role=invitation.role,
            suite_id=invitation.suite_id,
        )
        request.state.visit = visit = Visit(visitor, request, page, token, FormData())
        return visit

    async def _sign_in_page(self, request: Request) -> Response:
        return render("sign_in.html")

    async def _sign_in(self, request: Request) -> Response:
        request.state.operation = "sign_in"
        guard.check_own_site(request)
        token = (await read_body(request)).decode("utf-8", "replace").strip()
        secret = await to_thread.run_sync(invitations.sign_in, self._database, token)
        found = await to_thread.run_sync(invitations.signed_in, self._database, secret)
        response = reply({"location": "/"})
        if found:
            self._cookie(request).write(request, response, secret, found.invitation.expires_at)
        return response

    async def _sign_out(self, request: Request) -> Response:
        await self._admit(request, None)
        cookie, response = self._cookie(request), reply({"location": SIGN_IN_PATH})
        await to_thread.run_sync(invitations.sign_out, self._database, cookie.read(request))
        cookie.write(request, response, "", datetime.fromtimestamp(0, UTC))
        return response

    def _cookie(self, request: Request) -> guard.SignInCookie:
        # Cookies ignore ports, and one machine may be viewing several projects.
        port = f"-{request.scope['server'][1]}" if self._owner else ""
        return guard.SignInCookie(f"calibrant{port}")


async def _asset(request: Request) -> Response:
    asset = assets().get(request.path_params["name"])
    if asset is None:
        raise NotFoundError("There is no such file.")
    is_pinned = request.query_params.get("v") == asset.version
    headers = {"Cache-Control": _FOREVER if is_pinned else "no-cache"}
    return Response(asset.content, media_type=asset.media_type, headers=headers)


async def _form(request: Request, body: bytes) -> FormData:
    """Parsed from a body that has been read already, within its limit."""

    async def receive() -> dict[str, object]:
        return {"type": "http.request", "body": body}

    try:
        return await Request(request.scope, receive).form(max_part_size=MAX_BODY_BYTES)
    except (HTTPException, ValueError):
        raise InputError("The form cannot be read. Reload the page.", field="body") from None


def _failure(request: Request, cause: Exception) -> Response:
    is_cut_short = isinstance(cause, ClientDisconnect)
    error = InputError("The form was cut short.") if is_cut_short else for_the_caller(cause)
    if request.method != "GET" or guard.CSRF_HEADER in request.headers:
        return problem(error.status, error.code, error.message, error.field)
    visit = getattr(request.state, "visit", None)
    if isinstance(error, UnauthenticatedError):
        return render("sign_in.html", error.status)
    status = HTTPStatus(error.status)
    template = "error.html" if visit else "unavailable.html"
    return render(template, status, visit=visit, notice="", status=status, message=error.message)
