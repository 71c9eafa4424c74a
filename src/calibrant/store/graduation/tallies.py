"""Who was picked over whom, kept up to date so that no pick has to read all the others."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from calibrant.domain.arena import Vote
from calibrant.store.arena.tables import impressions, picks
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


def wins_by_voter(
    connection: Connection, preset_id: str, tally: PickTally, a: str, b: str
) -> list[Counter[str]]:
    """The tally's picks between two variants, by winner, for each end user who is known.

    Those who have been erased can no longer be told apart, and count as one.
    """
    is_erased = impressions.c.erased_at.is_not(None).label("is_erased")
    query = (
        select(picks.c.winner, picks.c.shown, impressions.c.end_user, is_erased)
        .join(impressions)
        .where(impressions.c.preset_id == preset_id, picks.c.winner.in_([a, b]))
        .where(picks.c.number <= tally.last_pick)
        .order_by(picks.c.number.desc())
    )
    between = [row for row in connection.execute(query) if {a, b} <= set(json.loads(row.shown))]
    voters: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for row in between[: tally.wins[a, b] + tally.wins[b, a]]:  # It has forgotten any older ones.
        if row.end_user or row.is_erased:
            voters[row.end_user][row.winner] += 1
    return list(voters.values())
