"""A run's suggested fixes, which are kept on its row."""

from sqlalchemy import update

from calibrant.store.cache import SqlCache
from calibrant.store.database import Database
from calibrant.store.tables import runs


def keep_suggestions(
    database: Database,
    run_number: int,
    suggestions: str | None,
    cost_usd: float | None,
    cache: SqlCache,
) -> None:
    """With what asking for them cost, and the reply. None leaves any earlier ones standing."""
    changed = update(runs).filter_by(number=run_number)
    changed = changed.values(cost_usd=None if cost_usd is None else runs.c.cost_usd + cost_usd)
    if suggestions is not None:
        changed = changed.values(suggestions=suggestions)
    with database.write() as connection:
        connection.execute(changed)
        cache.write(connection)
