"""The menu and the tabs that a role sees, from what the pages declare."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, urlencode

from calibrant.domain.invitation import Role, includes
from calibrant.interfaces.web.page import SECTIONS, Page, all_pages


class Link(NamedTuple):
    label: str
    url: str
    is_current: bool
    icon: str = ""


def url(*segments: object, **query: object) -> str:
    """A path in this app. A query's field is left out if it is None or empty."""
    path = "/" + "/".join(quote(str(segment), safe="@") for segment in segments)
    given = {name: value for name, value in query.items() if value is not None and value != ""}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def menu_of(role: Role, current: Page | None) -> dict[str, list[Link]]:
    entries = [(each.menu, each) for each in all_pages() if each.menu and includes(role, each.role)]
    entries.sort(key=lambda entry: (SECTIONS.index(entry[0].section), entry[0].order))
    sections: dict[str, list[Link]] = {}
    for menu, each in entries:
        is_current = current is not None and current.segments[: len(each.segments)] == each.segments
        link = Link(menu.label, each.path, is_current, menu.icon)
        sections.setdefault(menu.section, []).append(link)
    return sections


def tabs_of(role: Role, current: Page, fields: Mapping[str, str]) -> list[Link]:
    quoted = {name: quote(value, safe="@") for name, value in fields.items()}
    entries = [
        (each.tab, each)
        for each in all_pages()
        if each.tab and each.segments[:2] == current.segments[:2] and includes(role, each.role)
    ]
    entries.sort(key=lambda entry: entry[0].order)
    return [Link(tab.label, each.path.format(**quoted), each is current) for tab, each in entries]
