"""Findings that take reading whole runs, remembered by a server that is asked for them again."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

Finding = TypeVar("Finding")

_MOST_KEPT = 32
_kept: OrderedDict[Hashable, Any] = OrderedDict()
_lock = threading.Lock()


def remembered(
    workspace: Workspace,
    runs: Sequence[StoredRun],
    question: Hashable,
    work_out: Callable[[], Finding],
) -> Finding:
    """For what follows from these runs alone. It is worked out anew while one has not ended."""
    if not all(stored.run.finished_at for stored in runs):
        return work_out()
    states = [(stored.run.id, stored.run.finished_at, stored.run.cost_usd) for stored in runs]
    # Erasing an end user's text changes a run that has ended, and with it the digest of its tests.
    key = (workspace.id, question, *states, *map(workspace.runs.tests_digest, runs))
    with _lock:
        if key in _kept:
            _kept.move_to_end(key)
            known: Finding = _kept[key]
            return known
    finding = work_out()
    with _lock:
        _kept[key] = finding
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
    return finding
