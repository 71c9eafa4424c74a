"""Operations that search a system's settings, and put what they find to work."""

from pathlib import Path
from typing import Self

from calibrant.domain.record import Record
from calibrant.domain.release import Release
from calibrant.errors import InputError
from calibrant.features.autorag.applying import apply_trial
from calibrant.features.autorag.records import KIND, Search, SearchOptions
from calibrant.features.autorag.starting import create_search
from calibrant.features.autorag.view import view_of
from calibrant.features.suites.loading import LoadedSuite, load_file, load_stored
from calibrant.features.tasks.managing import find_task
from calibrant.features.tuning.subject import TuningOptions
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.task_kinds import set_going
from calibrant.operations.operation import operation


class TuneStoredSuite(TuningOptions):
    suite: str
    """A stored suite's id or name."""
    release_id: str | None = None
    """A release, in place of `system`."""

    def in_one_spelling(self) -> Self:
        if self.release_id is None:
            return self
        if self.system is not None:
            raise InputError("Give `system` or `releaseId`, not both.", field="releaseId")
        return self.model_copy(update={"system": self.release_id})


class StartSearch(TuneStoredSuite, SearchOptions):
    pass


class StartSearchFile(SearchOptions):
    path: Path


class SearchReference(Record):
    search: str
    """An id, or `last`."""


class ApplyTrial(SearchReference):
    trial: int | None = None
    """Its number. By default, the best."""


@operation("POST auto-fix/autorag", "spend")
def start_autorag_cycle(caller: Caller, request: StartSearch) -> Search:
    """Search a system's retrieval settings or parameters. Read the search until it has ended."""
    return _start(caller, load_stored(caller, request.suite), request.in_one_spelling())


@operation(None, "spend")
def start_autorag_cycle_file(caller: Caller, request: StartSearchFile) -> Search:
    """Search the settings of a suite file's system."""
    return _start(caller, load_file(caller, request.path, {}), request)


@operation("GET auto-fix/autorag/{search}", "read")
def get_autorag_cycle(caller: Caller, request: SearchReference) -> Search:
    """Read a search's trials, its frontier, its best settings and their held-out gain."""
    return view_of(find_task(caller.workspace, request.search, KIND))


@operation("POST auto-fix/autorag/{search}/apply", "write")
def apply_autorag_trial(caller: Caller, request: ApplyTrial) -> Release:
    """Make a trial's settings the active release. It can be rolled back."""
    stored = find_task(caller.workspace, request.search, KIND)
    return apply_trial(caller, stored, request.trial)


def _start(caller: Caller, suite: LoadedSuite, request: SearchOptions) -> Search:
    stored = create_search(caller, suite, request)
    return view_of(set_going(caller, stored, background=request.background))
