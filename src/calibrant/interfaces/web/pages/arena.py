"""Presets, their picks and candidates, logged conversations, and promoting them to tests."""

from functools import partial
from typing import Any

from fastapi import Response

from calibrant.domain.phrases import counted
from calibrant.interfaces.web import choices
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Menu, Tab, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import arena
from calibrant.operations import arena_learning as learning
from calibrant.operations.suites import get_suite

_ICON = "M4 5h16v11H10l-4 4v-4H4zM8 9h8M8 12.5h5"
_PAGE_SIZE = 25
_NUMBERS = ("daily_answer_budget_usd", "daily_judge_budget_usd", "wait_seconds", "prefilter_keep")


@page("GET /arena", "viewer", menu=Menu("Improve", "Arena", 20, _ICON))
def presets(visit: Visit) -> Response:
    listed = arena.list_arena_presets(visit.caller, **visit.fields("start"))
    return _render(visit, "presets.html", listed=listed, releases=choices.releases(visit))


@page("POST /arena", "editor", is_slow=True)
def create_preset(visit: Visit) -> Response:
    fields = {"name": visit.text("name"), "variants": visit.texts("variants")}
    made = arena.create_arena_preset(visit.caller, **fields, **visit.fields("suite"))
    return visit.redirect(url("arena", made.id, "settings"), f"Made the preset {made.name}.")


@page("GET /arena/conversations", "viewer")
def conversations(visit: Visit) -> Response:
    fields = visit.fields("start", "feedback")
    listed = learning.list_conversations(visit.caller, limit=_PAGE_SIZE, **fields)
    return _render(visit, "conversations.html", listed=listed)


@page("POST /arena/promote", "editor", is_slow=True)
def promote(visit: Visit) -> Response:
    promotion = learning.promote_from_arena(
        visit.caller, suite=visit.text("suite"), impression_id=visit.text("impression")
    )
    notice = "The suite has that test already."
    if promotion.queued_count:
        notice = f"Promoted, with {counted(promotion.queued_count, 'answer')} queued for rating."
    if promotion.needs_new_consent:
        notice += " The consent to send this suite outside does not cover it: ask its owner again."
    elif promotion.notices:
        notice += f" {promotion.notices[0]}"
    return visit.redirect(url("suites", promotion.suite_id, "references"), notice)


@page("GET /arena/{preset}", "viewer", tab=Tab("Candidates", 10))
def candidates(visit: Visit, preset: str) -> Response:
    fields = {"preset": preset, "limit": _PAGE_SIZE, **visit.fields("start")}
    listed = learning.active_learning_candidates(visit.caller, **fields)
    return _render(visit, "candidates.html", preset, listed=listed)


@page("GET /arena/{preset}/picks", "viewer", tab=Tab("Picks", 20))
def picks(visit: Visit, preset: str) -> Response:
    fields = {"preset": preset, "limit": _PAGE_SIZE, **visit.fields("start")}
    listed = arena.list_impressions(visit.caller, picked=True, **fields)
    return _render(visit, "picks.html", preset, listed=listed)


@page("GET /arena/{preset}/settings", "viewer", tab=Tab("Settings", 30))
def settings(visit: Visit, preset: str) -> Response:
    offered = partial(choices.releases, visit)
    return _render(visit, "settings.html", preset, releases_with=offered)


@page("POST /arena/{preset}/settings", "editor", is_slow=True)
def edit_preset(visit: Visit, preset: str) -> Response:
    fields: dict[str, Any] = visit.fields(*_NUMBERS) | {
        "variants": visit.texts("variants"),
        "suite": visit.text("suite") or None,
        "auto_demote": bool(visit.text("auto_demote")),
    }
    if visit.text("incumbent") in visit.texts("variants"):
        fields["incumbent"] = visit.text("incumbent")
    arena.edit_arena_preset(visit.caller, preset=preset, **fields)
    return visit.redirect(url("arena", preset, "settings"), "Saved.")


@page("POST /arena/{preset}/judge", "editor", is_slow=True)
def judge(visit: Visit, preset: str) -> Response:
    report = arena.judge_impressions(visit.caller, preset=preset, retry_failed=True)
    notice = f"Scored {counted(report.judged_count, 'impression')}."
    return visit.redirect(url("arena", preset), notice)


@page("POST /arena/{preset}/delete", "editor")
def delete_preset(visit: Visit, preset: str) -> Response:
    deleted = arena.delete_arena_preset(visit.caller, preset=preset)
    return visit.redirect("/arena", f"Deleted the preset {deleted.name}.")


@page("GET /suites/{suite}/references", "viewer", tab=Tab("References", 15))
def references(visit: Visit, suite: str) -> Response:
    fields = {"suite": suite, "limit": _PAGE_SIZE, **visit.fields("start")}
    return visit.render(
        "arena/references.html",
        suite=get_suite(visit.caller, suite=suite),
        listed=learning.list_candidate_references(visit.caller, **fields),
    )


@page("POST /suites/{suite}/references/{test}", "editor", is_slow=True)
def review_reference(visit: Visit, suite: str, test: str) -> Response:
    if visit.text("reject"):
        learning.reject_reference(visit.caller, suite=suite, test=test)
        notice = "Rejected. The test waits for someone to write its reference."
    else:
        reference = visit.text("reference")
        learning.confirm_reference(visit.caller, suite=suite, test=test, reference=reference)
        notice = "Confirmed. The next run grades against it."
    return visit.redirect(url("suites", suite, "references"), notice)


def _render(visit: Visit, template: str, preset: str | None = None, **values: Any) -> Response:
    found = arena.get_arena_preset(visit.caller, preset=preset) if preset else None
    suites = choices.suite_names(visit)
    wanted = (visit.text("suite"), found and found.suite, *suites)
    destination = next((suite for suite in wanted if suite in suites), None)
    return visit.render(
        f"arena/{template}", preset=found, suites=suites, destination=destination, **values
    )
