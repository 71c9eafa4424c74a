"""What anyone may read with no key: public TrustRuns, and the keys that sign them."""

import logging
import re
from http import HTTPStatus

from fastapi import FastAPI, Response
from fastapi.responses import RedirectResponse, StreamingResponse

from calibrant.errors import NotFoundError, StorageError
from calibrant.features.trust.keys import public_keys
from calibrant.features.trust.publishing import PAGE_FILE
from calibrant.features.trust.sharing import HTML, ZIP
from calibrant.features.workspaces.storage import open_public_storage
from calibrant.interfaces.server.replies import reply
from calibrant.store.database import Database
from calibrant.store.workspaces import workspace_by_id

logger = logging.getLogger(__name__)

_TRUST_RUN = re.compile(r"trust_[0-9a-f]{24}")
_FILE = re.compile(r"[a-z0-9-]{1,40}\.(html|zip)")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cache-Control": "no-store",  # Or a page could outlive its withdrawal.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_NOT_PUBLIC = "No TrustRun is public at this address. It may be private, or withdrawn."


def add_public_routes(app: FastAPI, database: Database) -> None:
    @app.get("/trust/{trust_run}")
    @app.get("/trust/{trust_run}/")
    def page(trust_run: str) -> Response:
        if not _TRUST_RUN.fullmatch(trust_run):
            raise NotFoundError(_NOT_PUBLIC)
        return RedirectResponse(f"/trust/{trust_run}/{PAGE_FILE}", HTTPStatus.FOUND)

    @app.get("/trust/{trust_run}/{name}")
    def file(trust_run: str, name: str) -> Response:
        if not (_TRUST_RUN.fullmatch(trust_run) and _FILE.fullmatch(name)):
            raise NotFoundError(_NOT_PUBLIC)
        try:
            chunks = open_public_storage().read(f"{trust_run}/{name}")
        except NotFoundError:
            raise NotFoundError(_NOT_PUBLIC) from None
        except StorageError as error:  # It names the operator's folder or bucket.
            logger.error("%s", error.message)
            raise StorageError("This page cannot be read just now. Try again.") from None
        media_type = ZIP if name.endswith(".zip") else HTML
        return StreamingResponse(chunks, media_type=media_type, headers=_HEADERS)

    @app.get("/.well-known/calibrant/keys/{workspace_id}")
    def keys(workspace_id: str) -> Response:
        return reply({"keys": public_keys(workspace_by_id(database, workspace_id))})
