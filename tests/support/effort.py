"""What a piece of work asks of the store, counted rather than timed."""

import sqlite3
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sqlalchemy import Engine, event


@dataclass
class Effort:
    statements: list[str] = field(default_factory=list)
    steps: int = 0
    """Of SQLite's virtual machine. A missing index shows here long before it does in the time."""

    def touches(self, table):
        return any(f" {table}." in each or f"INTO {table} " in each for each in self.statements)


@contextmanager
def effort(steps_a_tick=1):
    """Over every connection of this process."""
    counted, watched = Effort(), set()

    def tick():
        counted.steps += steps_a_tick

    def note(connection, cursor, statement, *_):
        counted.statements.append(statement)
        if connection.dialect.name == "sqlite" and cursor.connection not in watched:
            watched.add(cursor.connection)
            cursor.connection.set_progress_handler(tick, steps_a_tick)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        yield counted
    finally:
        event.remove(Engine, "before_cursor_execute", note)
        for connection in watched:
            with suppress(sqlite3.ProgrammingError):  # It has been closed.
                connection.set_progress_handler(None, 0)
