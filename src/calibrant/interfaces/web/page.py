"""One page or form of the web app, and finding them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import walk_packages
from typing import Literal, NamedTuple, get_args

from fastapi import Response

from calibrant.domain.invitation import Role
from calibrant.interfaces.web import pages

Section = Literal["Evaluate", "Calibrate", "Improve", "Workspace"]
SECTIONS: tuple[Section, ...] = get_args(Section)

Handler = Callable[..., Response]
"""Takes a `Visit`, and the path's fields by name."""


class Menu(NamedTuple):
    """An entry in the navigation, for those whose role opens the page."""

    section: Section
    label: str
    order: int
    icon: str = "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8"
    """An SVG path on a square of 24, drawn as a line."""


class Tab(NamedTuple):
    """A tab among the pages whose paths share their first two segments."""

    label: str
    order: int


@dataclass(frozen=True)
class Page:
    handler: Handler
    method: str
    path: str
    role: Role
    """The least that may open it."""
    menu: Menu | None
    tab: Tab | None
    is_slow: bool

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def segments(self) -> list[str]:
        return self.path.split("/")[1:]


def page(
    route: str,
    role: Role,
    *,
    menu: Menu | None = None,
    tab: Tab | None = None,
    is_slow: bool = False,
) -> Callable[[Handler], Page]:
    """`route` is `GET /path` or `POST /path`. `is_slow` is for one that waits for models."""
    method, path = route.split(" ")
    return lambda handler: Page(handler, method, path, role, menu, tab, is_slow)


@cache
def all_pages() -> list[Page]:
    """In the order in which to try them: a literal segment before a field."""
    found = {
        entry
        for module in walk_packages(pages.__path__, f"{pages.__name__}.")
        for entry in vars(import_module(module.name)).values()
        if isinstance(entry, Page)
    }
    return sorted(found, key=lambda each: ([part[:1] == "{" for part in each.segments], each.name))
