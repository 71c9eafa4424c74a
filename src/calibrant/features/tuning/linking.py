"""Sets of tests that a group, or a copy of a question, links to each other."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

Member = TypeVar("Member")


def linked_sets(entries: Iterable[tuple[Member, str, str | None]]) -> dict[str, list[Member]]:
    """From each member with its question and its group. No two sets share either.

    A set goes by the greatest of its names, whatever the order of the entries.
    """
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while (parent := parents.get(name)) is not None:
            parents[name] = parents.get(parent, parent)
            name = parent
        return name

    members = []
    for member, question, group in entries:
        name = f"asks {question}"
        members.append((member, name))
        if group is not None:
            low, high = sorted([root(name), root(f"group {group}")])
            if low != high:
                parents[low] = high
    sets = defaultdict(list)
    for member, name in members:
        sets[root(name)].append(member)
    return dict(sets)
