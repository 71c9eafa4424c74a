"""Notices and progress on standard error: live on a terminal, a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from calibrant.domain.progress import Listener, Progress
from calibrant.features.reports.formats import wording
from calibrant.interfaces.cli.output import tell

if TYPE_CHECKING:
    from rich.table import Table

LOG_EVERY_SECONDS = 10
_PATIENCE_SECONDS = 3


class TerminalListener(Listener):
    def __init__(self) -> None:
        super().__init__()
        self._is_under_way = threading.Event()

    @contextmanager
    def getting_ready(self) -> Iterator[None]:
        """Importing a user's pipeline can take a minute, with nothing yet to count."""

        def reassure() -> None:
            if not self._is_under_way.wait(_PATIENCE_SECONDS):
                tell("Loading the tests, systems and scorers…")

        if sys.stderr.isatty():
            threading.Thread(target=reassure, daemon=True).start()
        try:
            yield
        finally:
            self._is_under_way.set()

    def show(self, message: str) -> None:
        tell(f"Note: {message}")

    def step(self, activity: str) -> None:
        self._is_under_way.set()
        tell(f"{activity}…")

    def watch(self, progress: Sequence[Progress]) -> AbstractContextManager[None]:
        self._is_under_way.set()
        gauges = [Gauge(counters) for counters in progress]
        return _live_bars(gauges) if sys.stderr.isatty() else _log_lines(gauges)


class Gauge:
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self._started = time.monotonic()
        self._done_at_start = progress.done

    def describe(self) -> str:
        progress = self.progress
        parts = [f"{progress.done:,}/{progress.total:,}"]
        if progress.score is not None:
            parts.append(f"score {wording.score(progress.score)}")
        if progress.cost_usd != 0:
            parts.append(f"cost {wording.cost(progress.cost_usd)}")
        if done_since := progress.done - self._done_at_start:
            pace = (time.monotonic() - self._started) / done_since
            parts.append(
                f"{timedelta(seconds=round(pace * (progress.total - progress.done)))} left"
            )
        return "  ".join(parts)


@contextmanager
def _live_bars(gauges: Sequence[Gauge]) -> Iterator[None]:
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    from calibrant.interfaces.cli.console import plain, stderr

    def draw() -> "Table":
        table = Table.grid(padding=(0, 2))
        for gauge in gauges:
            progress = gauge.progress
            bar = ProgressBar(progress.total, progress.done, width=20)
            table.add_row(plain(wording.name(progress.name)), bar, gauge.describe())
        return table

    with Live(get_renderable=draw, console=stderr(), transient=True, refresh_per_second=5):
        yield


@contextmanager
def _log_lines(gauges: Sequence[Gauge]) -> Iterator[None]:
    done = threading.Event()

    def log() -> None:
        while not done.wait(LOG_EVERY_SECONDS):
            for gauge in gauges:
                tell(f"{wording.name(gauge.progress.name)}: {gauge.describe()}")

    threading.Thread(target=log, daemon=True).start()
    try:
        yield
    finally:
        done.set()
