"""The one way in which lists are paged: `start` and `limit` in, `nextStart` out."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeVar

from pydantic import Field

from calibrant.domain.record import Record
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import Operation

LONGEST_PAGE = 1000

Item = TypeVar("Item")


class PageRequest(Record):
    start: int = Field(0, ge=0, le=1_000_000_000)
    """0, or the `nextStart` of the page before."""
    limit: int = Field(100, ge=1, le=LONGEST_PAGE)

    def cut(self, items: Iterable[Item]) -> tuple[list[Item], int | None]:
        """This page of the whole list, and where the next starts."""
        return self.take(islice(items, self.start, None))

    def take(self, items: Iterable[Item]) -> tuple[list[Item], int | None]:
        """The same, from items that begin at `start`."""
        page = list(islice(items, self.limit + 1))
        return page[: self.limit], self.start + self.limit if len(page) > self.limit else None


class Page(Record):
    next_start: int | None = None
    """Where the next page starts; null after the last."""


Listed = TypeVar("Listed", bound=Page)


def all_pages(listing: Operation[Any, Listed], caller: Caller, /, **fields: Any) -> Listed:
    """Every page of a list, joined into one."""
    whole = listing(caller, **fields, limit=LONGEST_PAGE)
    while whole.next_start is not None:
        page = listing(caller, **fields, start=whole.next_start, limit=LONGEST_PAGE)
        lists = {name: getattr(whole, name) + v for name, v in page if isinstance(v, list)}
        whole = page.model_copy(update=lists)
    return whole
