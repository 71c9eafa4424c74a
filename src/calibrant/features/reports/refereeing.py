"""Keeping two runs in step, and stopping them once it is certain which is the better.

The referee reads only what is stored, so that each worker can have its own and all agree.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from calibrant.domain.run import UNDER_WAY, Evidence, RunStatus
from calibrant.errors import StoreError
from calibrant.features.reports.comparison import STOPPING_ROUTES
from calibrant.features.reports.pairing import Pairing
from calibrant.features.reports.score_sheet import ScoreSheet
from calibrant.features.runs.active import ActiveRun
from calibrant.features.runs.lookup import read_rows
from calibrant.stats.clusters import ALPHA, largest_cluster
from calibrant.stats.sequential import Bet, cluster_totals
from calibrant.store.results import Slot
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

LEAD_SHARE = 0.05
"""Of the tests done by both, how many more either may begin. At the least, one for each lane."""
_SHORTEST_WAIT, _LONGEST_WAIT = 0.002, 0.25
_STALE_SECONDS = 0.05
_WAYS = 2
"""Either system may be the better."""


class StoreReferee:
    def __init__(self, workspace: Workspace, launch_id: str, lanes: int) -> None:
        self._workspace = workspace
        self._launch_id = launch_id
        self._lanes = lanes
        self._cluster_ends: list[int] = []
        """Where each cluster that has not been weighed ends, the last first."""
        self._largest = 1
        self._done = self._weighed = 0
        """How many tests from the start both runs have finished, and how many are in the bets."""
        self._bets = Bet(), Bet()
        self._looked_at = 0.0
        self._active: dict[int, ActiveRun] = {}
        self._ending: tuple[RunStatus, str] | None = None

    async def clears(self, run: ActiveRun, slot: Slot) -> bool:
        self._active[run.stored.number] = run
        since = time.monotonic()
        while not (run.ending or self._ending):
            age = time.monotonic() - self._looked_at
            if age > (_STALE_SECONDS if self._is_in_step(slot) else _SHORTEST_WAIT):
                with suppress(StoreError):  # The lease notices a store that stays away.
                    self._look()
            if self._ending or self._is_in_step(slot):
                break
            await asyncio.sleep(min(_SHORTEST_WAIT + (time.monotonic() - since) / 4, _LONGEST_WAIT))
        if run.ending or not self._ending:
            return not run.ending
        # A gate needs every critical test, whatever the verdict.
        if self._ending[0] == "decided" and slot.case.is_critical:
            return True
        run.cut_short = self._ending
        return False

    def _is_in_step(self, slot: Slot) -> bool:
        return slot.position < self._done + self._lead

    @property
    def _lead(self) -> int:
        return max(self._lanes, int(self._done * LEAD_SHARE))

    def _look(self) -> None:
        # The statuses first: a run that has ended has then stored all that it will.
        pair = self._workspace.runs.of_launch(self._launch_id)
        if len(pair) == 2:
            self._advance(pair)
        self._ending = self._verdict(pair) or self._abandonment(pair)
        self._looked_at = time.monotonic()

    def _advance(self, pair: Sequence[StoredRun]) -> None:
        runs, count = self._workspace.runs, pair[0].run.test_count
        if not (self._cluster_ends or self._weighed):
            self._find_clusters(pair[0])
        while self._done < count:
            ahead = range(self._done, min(self._done + self._lead + 1, count))
            firsts = (next(runs.missing(stored, ahead, stored.attempt), None) for stored in pair)
            self._done = min((slot.position for slot in firsts if slot), default=ahead.stop)
            self._weigh(pair)
            if self._done < ahead.stop:
                return

    def _find_clusters(self, stored: StoredRun) -> None:
        clusters = [case.cluster for case in self._workspace.runs.tests(stored)]
        self._largest = largest_cluster(clusters)
        self._cluster_ends = [
            end
            for end in range(len(clusters), 0, -1)
            if end == len(clusters) or clusters[end] is None or clusters[end] != clusters[end - 1]
        ]

    def _weigh(self, pair: Sequence[StoredRun]) -> None:
        """Each side's bet counts its own errors as 0, so that crashing cannot win it the day."""
        kept = len(self._cluster_ends)
        while kept and self._cluster_ends[kept - 1] <= self._done:
            kept -= 1
        if kept == len(self._cluster_ends):
            return
        stop = self._cluster_ends[kept]
        a, b = (self._stretch(stored, stop) for stored in pair)
        for bet, (ours, theirs) in zip(self._bets, ((a, b), (b, a)), strict=True):
            pairing = Pairing(ScoreSheet(ours, strict=True), ScoreSheet(theirs))
            totals, _ = cluster_totals(pairing.overall.values, pairing.overall.groups)
            bet.add(totals / self._largest)
        self._weighed = stop
        del self._cluster_ends[kept:]

    def _stretch(self, stored: StoredRun, stop: int) -> Evidence:
        start, repeats = self._weighed, stored.run.repeats
        rows = list(
            islice(read_rows(self._workspace, stored, start * repeats), (stop - start) * repeats)
        )
        return Evidence(stored.run, lambda: iter(rows))

    def _verdict(self, pair: Sequence[StoredRun]) -> tuple[RunStatus, str] | None:
        for bet, sides in zip(self._bets, (pair, pair[::-1]), strict=True):
            if bet.p_value * _WAYS * STOPPING_ROUTES < ALPHA:
                winner, loser = (stored.run.system for stored in sides)
                return "decided", f"{winner} is better than {loser}."
        return None

    def _abandonment(self, pair: Sequence[StoredRun]) -> tuple[RunStatus, str] | None:
        """Alone, a run would only spend on tests that can decide nothing."""
        goes_on = [stored.run.status in (*UNDER_WAY, "completed") for stored in pair]
        endings = [run.ending for run in self._active.values() if run.ending]
        if goes_on == [True, True] and not endings:
            return None
        status, reason = endings[0] if endings else ("stopped", None)
        return status, reason or "The run that it was being compared with has ended."
