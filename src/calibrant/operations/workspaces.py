"""Operations on a workspace as a whole."""

from calibrant.domain.record import Record
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import Nothing, operation
from calibrant.operations.paging import Page, PageRequest
from calibrant.scorers.registry import ScorerDescription, describe_scorers


class ScorerList(Page):
    scorers: list[ScorerDescription]


class Cleared(Record):
    cleared_count: int


@operation("GET scorers", "read")
def list_scorers(caller: Caller, request: PageRequest) -> ScorerList:
    """List the scorers that a suite can name."""
    page, next_start = request.cut(describe_scorers())
    return ScorerList(scorers=page, next_start=next_start)


@operation("DELETE cache", "destroy")
def clear_cache(caller: Caller, request: Nothing) -> Cleared:
    """Forget the workspace's cached verdicts, answers and embeddings."""
    workspace = caller.workspace
    return Cleared(cleared_count=workspace.open_cache().clear() + workspace.shelf.clear())
