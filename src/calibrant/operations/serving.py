"""What an application that answers for itself reads, to follow the active release."""

from calibrant.domain.record import Record
from calibrant.domain.release import Release
from calibrant.features.arena.serving import served_release_id
from calibrant.features.releases.versions import find_release
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import operation


class ActiveReleaseRequest(Record):
    model: str | None = None
    """A system or a preset. May be left out where only one could be meant."""


@operation("GET active-release", "read")
def get_active_release(caller: Caller, request: ActiveReleaseRequest) -> Release:
    """Read the configuration of the release that the chat endpoint would answer with."""
    return find_release(caller.workspace, served_release_id(caller.workspace, request.model))
