"""What a page is handed: who is asking, what they sent, and the ways to answer."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Request, Response
from starlette.datastructures import FormData, QueryParams, UploadFile

from calibrant.domain.invitation import Role, includes
from calibrant.errors import InputError
from calibrant.features.workspaces.invitations import Visitor
from calibrant.interfaces.server.replies import reply
from calibrant.interfaces.web.navigation import Link, menu_of, tabs_of
from calibrant.interfaces.web.page import Page
from calibrant.interfaces.web.rendering import render
from calibrant.operations.operation import Document

_NOTICE_COOKIE = "calibrant-notice"
_LONGEST_NOTICE = 300


@dataclass
class Visit:
    caller: Visitor
    request: Request
    page: Page | None
    csrf_token: str
    form: FormData
    body: bytes = b""

    @property
    def query(self) -> QueryParams:
        return self.request.query_params

    def may(self, role: Role) -> bool:
        return includes(self.caller.role, role)

    def text(self, name: str) -> str:
        """A field of the form, or on a GET of the query. Empty if it is not there."""
        return next(iter(self.texts(name)), "")

    def texts(self, name: str) -> list[str]:
        values = (self.query if self.request.method == "GET" else self.form).getlist(name)
        # Browsers send every line break as CRLF, which would change a rubric's version.
        return [value.replace("\r\n", "\n") for value in values if isinstance(value, str)]

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.text(name).splitlines() if line.strip()]

    def fields(self, *names: str) -> dict[str, Any]:
        """Those that were filled in, to pass to an operation, which checks and converts them."""
        return {name: self.text(name) for name in names if self.text(name).strip()}

    def json(self) -> dict[str, Any]:
        """What a script sent with `send`."""
        try:
            sent = json.loads(self.body)
        except (ValueError, RecursionError):
            sent = None
        if not isinstance(sent, dict):
            raise InputError("The body must be a JSON object.", field="body")
        return sent

    @contextmanager
    def upload(self, name: str) -> Iterator[Path]:
        """The file that was chosen in a field, under its own name. Errors name no folder."""
        sent = self.form.get(name)
        if not isinstance(sent, UploadFile) or not sent.filename:
            raise InputError("Choose a file.", field=name)
        printable = "".join(filter(str.isprintable, sent.filename))
        with TemporaryDirectory() as folder:
            path = Path(folder, PureWindowsPath(printable).name[-60:].strip(". ") or "upload")
            with path.open("wb") as file:
                copyfileobj(sent.file, file)
            try:
                yield path
            except InputError as error:
                message = error.message.replace(str(path), path.name)
                raise InputError(message, field=name) from None
            notices = self.caller.listener.notices
            notices[:] = [notice.replace(str(path), path.name) for notice in notices]

    def with_query(self, **changes: object) -> str:
        """This page's address, with some of its query changed; None removes a field."""
        kept = [(name, value) for name, value in self.query.multi_items() if name not in changes]
        given = [(name, str(value)) for name, value in changes.items() if value is not None]
        return f"?{urlencode(kept + given)}"

    def menu(self) -> dict[str, list[Link]]:
        return menu_of(self.caller.role, self.page)

    def tabs(self) -> list[Link]:
        return tabs_of(self.caller.role, self.page, self.request.path_params) if self.page else []

    def render(self, template: str, /, **values: Any) -> Response:
        """In answer to a form, it takes the place of the page's content."""
        notice = unquote(self.request.cookies.get(_NOTICE_COOKIE, ""))
        response = render(template, visit=self, notice=notice, **values)
        if notice:
            response.delete_cookie(_NOTICE_COOKIE)
        return response

    def redirect(self, path: str, notice: str = "") -> Response:
        """`notice` is shown on the page that follows."""
        if self.request.method == "GET":
            response = Response(status_code=303, headers={"Location": path})
        else:
            response = reply({"location": path})
        if notice:
            short = quote(notice[:_LONGEST_NOTICE], errors="replace")
            response.set_cookie(_NOTICE_COOKIE, short, max_age=30, httponly=True)
        return response

    def download(self, document: Document, name: str) -> Response:
        response = reply(document)
        response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name)}"
        return response
