"""Who was picked over whom, kept up to date so that no pick has to read all the others."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from calibrant.domain.arena import Vote
from calibrant.store.database import upsert_into
from calibrant.store.graduation.tables import tallies


@dataclass
class PickTally:
    wins: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By winner and loser."""
    last_pick: int = 0

    def add(self, votes: Iterable[Vote]) -> None:
        for vote in votes:
            if vote.number > self.last_pick:
                self.last_pick = vote.number
                if winner := vote.winner:
                    self.wins.update((winner, other) for other in vote.shown if other != winner)

    def forget(self, variant: str) -> None:
        self.wins = Counter({pair: n for pair, n in self.wins.items() if variant not in pair})


def read_tally(connection: Connection, preset_id: str) -> PickTally:
    row = connection.execute(select(tallies).filter_by(preset_id=preset_id)).first()
    if row is None:
        return PickTally()
    wins = {(winner, loser): count for winner, loser, count in json.loads(row.wins)}
    return PickTally(Counter(wins), row.last_pick)


def write_tally(connection: Connection, preset_id: str, tally: PickTally) -> None:
    wins = json.dumps([[*pair, count] for pair, count in tally.wins.items()])
    values = {"last_pick": tally.last_pick, "wins": wins}
    added = upsert_into(connection, tallies).values(preset_id=preset_id, **values)
    connection.execute(added.on_conflict_do_update(index_elements=["preset_id"], set_=values))
