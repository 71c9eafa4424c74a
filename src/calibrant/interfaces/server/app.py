"""The web application."""

from functools import cache
from http import HTTPStatus
from pathlib import Path

from anyio import to_thread
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from calibrant.errors import CalibrantError
from calibrant.interfaces.server.api import Api, failure
from calibrant.interfaces.server.chat import Chat
from calibrant.interfaces.server.metrics import scrape
from calibrant.interfaces.server.openapi import describe
from calibrant.interfaces.server.public import add_public_routes
from calibrant.interfaces.server.replies import problem, reply
from calibrant.interfaces.server.request_log import RequestLog
from calibrant.interfaces.server.routes import PREFIXES, routes_of
from calibrant.interfaces.web.site import Site
from calibrant.operations.catalogue import CATALOGUE
from calibrant.store.database import Database

_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


def create_app(
    database: Database,
    folder: Path,
    owner: str | None = None,
    *,
    daily_chat_budget_usd: float | None = None,
) -> FastAPI:
    """`folder` is where the operator's `calibrant.toml` stands. For `owner`, see `Site`."""
    # With no `openapi_url` there are no documentation pages either, which would need a CDN.
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_middleware(RequestLog)
    routes = routes_of(CATALOGUE.values())
    api = Api(database, folder, routes, daily_chat_budget_usd)
    description = cache(lambda: describe(routes))

    @app.api_route("/healthz", methods=["GET", "HEAD"])
    async def health() -> Response:
        return reply({"status": "ok"})

    @app.get("/openapi.json")
    def openapi() -> Response:
        return reply(description())

    @app.get("/metrics")
    async def metrics(request: Request) -> Response:
        return await to_thread.run_sync(scrape, await api.grant(request))

    def serve_under(prefix: str) -> None:
        async def answer(request: Request) -> Response:
            return await api.answer(request, prefix)

        app.add_route(prefix + "/{path:path}", answer, _METHODS)

    # First, since the catalogue takes every path under a prefix.
    Chat(api).add_to(app)
    for prefix in PREFIXES:
        serve_under(prefix)
    add_public_routes(app, database)
    site = Site(database, folder, owner)
    site.add_to(app)

    @app.exception_handler(CalibrantError)
    async def refused(request: Request, error: CalibrantError) -> Response:
        return failure(error)

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            return await site.unrouted(request)
        status = HTTPStatus(error.status_code)
        message = f"{status.phrase}. The API stands under {PREFIXES[0]}; /openapi.json lists it."
        return problem(status, status.name.lower(), message, headers=error.headers)

    return app
