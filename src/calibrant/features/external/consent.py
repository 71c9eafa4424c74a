"""The record that a suite's questions may be sent to a third party. With none, they may not."""

from datetime import UTC, datetime

from calibrant.domain.external import Consent
from calibrant.errors import ForbiddenError
from calibrant.features.suites.loading import find_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.store.workspaces import Workspace


class NoConsentError(ForbiddenError):
    code = "consent_required"


def record_consent(caller: Caller, suite_id: str, *, allowed: bool, note: str | None) -> None:
    suite = find_suite(caller.workspace, suite_id)
    consent = Consent(
        allowed=allowed,
        set_by=caller.user,
        set_at=datetime.now(UTC),
        note=note,
        suite_version=suite.version,
    )
    caller.workspace.external.add_consent(suite.id, consent)


def consent_in_force(workspace: Workspace, suite_id: str) -> Consent | None:
    return next(iter(workspace.external.consents(suite_id, limit=1)), None)


def require_consent(workspace: Workspace, suite_id: str | None, suite_name: str) -> Consent:
    """`suite_id` is None for a run whose suite has been deleted, and its consent with it."""
    consent = consent_in_force(workspace, suite_id) if suite_id else None
    if consent and consent.allowed:
        return consent
    why = f"{consent.set_by} withdrew the consent" if consent else "no consent is on record"
    raise NoConsentError(
        f"The questions of the suite {suite_name!r} may not be sent to a third party: {why}. "
        "Once its owner agrees, record that with `calibrant external-use SUITE --allow`. "
        "Importing answers needs no consent.",
        field="suite",
    )
