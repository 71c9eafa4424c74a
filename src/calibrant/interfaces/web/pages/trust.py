"""TrustRuns: signing a run, and deciding who may see it."""

from fastapi import Response

from calibrant.interfaces.web import choices
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Menu, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import trust

_ICON = "M12 3l8 3v6c0 4.5-3.5 8-8 9-4.5-1-8-4.5-8-9V6zM8.5 12l2.5 2.5 4.5-5"


@page("GET /trust-runs", "viewer", menu=Menu("Workspace", "TrustRuns", 40, _ICON))
def trust_runs(visit: Visit) -> Response:
    return visit.render(
        "trust/list.html",
        listed=trust.list_trust_runs(visit.caller, **visit.fields("start")),
        keys=trust.list_signing_keys(visit.caller).keys,
        runs=choices.scored_runs(visit),
    )


@page("POST /trust-runs", "editor", is_slow=True)
def publish(visit: Visit) -> Response:
    signed = trust.publish_to_trust(visit.caller, **visit.fields("run", "acknowledge_third_party"))
    return visit.redirect(url("trust-runs", signed.id), "Signed. It is private until you share it.")


@page("GET /trust-runs/{trust_run}", "viewer")
def one(visit: Visit, trust_run: str) -> Response:
    return visit.render(
        "trust/trust_run.html",
        found=trust.get_trust_run(visit.caller, trust_run=trust_run),
        exposure=trust.get_trust_run_exposure(visit.caller, trust_run=trust_run),
    )


@page("GET /trust-runs/{trust_run}/file", "viewer")
def file(visit: Visit, trust_run: str) -> Response:
    name = visit.text("name")
    document = trust.get_trust_run_file(visit.caller, trust_run=trust_run, file=name)
    return visit.download(document, name.rpartition("/")[2])


@page("POST /trust-runs/{trust_run}/share", "editor", is_slow=True)
def share(visit: Visit, trust_run: str) -> Response:
    trust.share_trust_run(visit.caller, trust_run=trust_run, **visit.fields("confirmation"))
    return visit.redirect(url("trust-runs", trust_run), "It is public.")


@page("POST /trust-runs/{trust_run}/withdraw", "editor")
def withdraw(visit: Visit, trust_run: str) -> Response:
    trust.withdraw_trust_run(visit.caller, trust_run=trust_run)
    return visit.redirect(url("trust-runs", trust_run), "Its page is gone.")
