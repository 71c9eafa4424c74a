"""Small tasks that every worker repeats. Each must be safe to run in several workers at once."""

from collections.abc import Callable
from typing import NamedTuple

from calibrant.store.database import Database


class Chore(NamedTuple):
    do: Callable[[Database], None]
    every_seconds: float


CHORES: list[Chore] = []
