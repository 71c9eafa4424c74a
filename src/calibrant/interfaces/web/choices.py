"""What a form offers to choose from. It takes one query, however many records there are."""

from collections.abc import Iterable

from calibrant.interfaces.web.visit import Visit

_RELEASES_OF_A_SYSTEM = 10


def suite_names(visit: Visit) -> dict[str, str]:
    """By id."""
    return visit.caller.workspace.suites.names()


def presets_to_ask(visit: Visit) -> dict[str, str]:
    """The names of those that have variants, by id."""
    return {each.id: each.name for each in visit.caller.workspace.presets.all() if each.variants}


def releases(visit: Visit, chosen: Iterable[str] = ()) -> dict[str, bool]:
    """Whether each is active, by id: each system's latest few and active one, and those chosen."""
    recent = visit.caller.workspace.releases.recent(_RELEASES_OF_A_SYSTEM)
    return {release: False for release in chosen if release not in recent} | recent
