"""External runs, read back with their provenance."""

from calibrant.domain.external import Provenance
from calibrant.domain.findings import RunSummary
from calibrant.errors import NotFoundError
from calibrant.features.reports.outcome import summary_so_far
from calibrant.features.runs.lookup import find_run
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace


class ExternalRun(Provenance, RunSummary):
    """A run's summary, and where its answers came from."""


def provenance_of(workspace: Workspace, stored: StoredRun) -> Provenance | None:
    """A run that re-scored an external run's answers has that run's provenance."""
    source: StoredRun | None = stored
    while source:
        if provenance := workspace.external.provenance(source):
            keys = {info.key for info in stored.run.scorers}
            skipped = [key for key in provenance.skipped_scorers if key in keys]
            return provenance.model_copy(update={"skipped_scorers": skipped})
        earlier = source.run.rescored_from
        source = workspace.runs.get(earlier) if earlier else None
    return None


def find_external_run(
    workspace: Workspace, reference: str, field: str = "run"
) -> tuple[StoredRun, Provenance]:
    try:
        stored = find_run(workspace, reference)
    except NotFoundError as error:
        raise NotFoundError(error.message, field=field) from None
    if provenance := provenance_of(workspace, stored):
        return stored, provenance
    raise NotFoundError(
        f"Run {stored.run.id} ({stored.run.system}) is not an external run. "
        "`calibrant external-runs SUITE` lists those.",
        field=field,
    )


def read_external_run(workspace: Workspace, reference: str) -> ExternalRun:
    stored, provenance = find_external_run(workspace, reference)
    return ExternalRun(**dict(summary_so_far(workspace, stored)), **dict(provenance))
