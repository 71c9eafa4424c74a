"""Asking the arena and picking an answer. A rater never learns which system gave which."""

from fastapi import Response

from calibrant.domain.case import question_text
from calibrant.errors import CallError, NotFoundError
from calibrant.features.arena.view import ImpressionView
from calibrant.interfaces.web import choices
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Menu, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import arena

_ICON = "M3 5h7.5v14H3zM13.5 5H21v14h-7.5zM15.5 12l1.3 1.5 2.4-3"


@page("GET /vote", "rater", menu=Menu("Improve", "Ask and pick", 10, _ICON))
def vote(visit: Visit) -> Response:
    return visit.render("arena/ask.html", presets=choices.presets_to_ask(visit))


@page("POST /vote", "rater", is_slow=True)
def ask(visit: Visit) -> Response:
    if visit.caller.suite_id and visit.text("preset") not in choices.presets_to_ask(visit):
        raise NotFoundError("There is no such arena.", field="preset")
    fields = {"question": visit.text("question"), "end_user": visit.caller.user}
    try:
        asked = arena.ask_arena(visit.caller, **fields, **visit.fields("preset"))
    except CallError:
        if visit.may("viewer"):
            raise
        raise CallError("No answer came back. Try again, or tell whoever invited you.") from None
    return visit.redirect(url("vote", asked.id))


@page("GET /vote/{impression}", "rater")
def answers(visit: Visit, impression: str) -> Response:
    found = _asked_here(visit, impression)
    question, may_pick = question_text(found.question), _may_pick(visit, found)
    return visit.render("arena/vote.html", impression=found, question=question, may_pick=may_pick)


@page("POST /vote/{impression}", "rater")
def pick(visit: Visit, impression: str) -> Response:
    if not _may_pick(visit, _asked_here(visit, impression)):
        raise NotFoundError("You have asked no such question.")
    arena.pick_answer(visit.caller, impression=impression, **visit.fields("winner", "outcome"))
    return visit.redirect(url("vote", impression))


def _asked_here(visit: Visit, impression: str) -> ImpressionView:
    """What other people asked is not for a rater to read."""
    found = arena.get_impression(visit.caller, impression=impression)
    if not (visit.may("viewer") or _may_pick(visit, found)):
        raise NotFoundError("You have asked no such question.")
    return found


def _may_pick(visit: Visit, found: ImpressionView) -> bool:
    """A pick counts as the asker's, so picking for others would make one voter many."""
    return visit.may("editor") or (found.source, found.end_user) == ("asked", visit.caller.user)
