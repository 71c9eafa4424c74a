"""Operations on a workspace as a whole."""

from calibrant.domain.record import Record
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import Nothing, operation
from calibrant.scorers.registry import ScorerDescription, describe_scorers


class ScorerList(Record):
    scorers: list[ScorerDescription]


class Cleared(Record):
    cleared_count: int


@operation("GET scorers", "read")
def list_scorers(caller: Caller, request: Nothing) -> ScorerList:
    """List the scorers that a suite can name."""
    return ScorerList(scorers=describe_scorers())


@operation("DELETE cache", "destroy")
def clear_cache(caller: Caller, request: Nothing) -> Cleared:
    """Forget the workspace's cached verdicts, answers and embeddings."""
    workspace = caller.workspace
    return Cleared(cleared_count=workspace.open_cache().clear() + workspace.shelf.clear())
