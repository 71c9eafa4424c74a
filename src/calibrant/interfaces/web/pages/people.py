"""Inviting people, and withdrawing their links."""

from typing import Any

from fastapi import Response

from calibrant.interfaces.web import choices
from calibrant.interfaces.web.page import Menu, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations.invitations import create_invitation, list_invitations, revoke_invitation

_ICON = "M9 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M2 20c0-6 14-6 14 0M16 4.5c4 1 4 6 0 7M19 16c2 .7 3 2 3 4"


@page("GET /people", "admin", menu=Menu("Workspace", "People", 90, _ICON))
def people(visit: Visit) -> Response:
    return _listing(visit, made=None)


@page("POST /people", "admin")
def invite(visit: Visit) -> Response:
    fields = visit.fields("role", "suite", "days")
    made = create_invitation(visit.caller, user=visit.text("user"), **fields)
    return _listing(visit, made=made, origin=visit.request.headers.get("origin", ""))


@page("POST /people/{invitation}/revoke", "admin")
def revoke(visit: Visit, invitation: str) -> Response:
    revoked = revoke_invitation(visit.caller, invitation=invitation)
    return visit.redirect("/people", f"The link for {revoked.user} no longer works.")


def _listing(visit: Visit, **values: Any) -> Response:
    listed = list_invitations(visit.caller, **visit.fields("start"))
    return visit.render("people.html", listed=listed, suites=choices.suite_names(visit), **values)
