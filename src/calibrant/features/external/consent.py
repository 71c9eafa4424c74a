"""The record that a suite's questions may be sent to a third party. With none, they may not."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property

from calibrant.domain.case import Case
from calibrant.domain.end_users import impression_id_of
from calibrant.domain.external import Consent
from calibrant.domain.phrases import first_of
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


class Coverage:
    """Nobody can have agreed to send an end user's question before it was in the suite."""

    def __init__(self, workspace: Workspace, suite_id: str, consent: Consent) -> None:
        self.consent = consent
        self._workspace = workspace
        self._suite_id = suite_id

    def uncovered(self, cases: Iterable[Case]) -> list[str]:
        """The ids of the tests that were promoted after the consent was given."""
        return [
            case.id
            for case in cases
            if (origin := impression_id_of(case)) and origin not in self._promoted_before
        ]

    def require(self, cases: Iterable[Case]) -> None:
        if uncovered := self.uncovered(cases):
            raise NoConsentError(
                f"The consent of {self.consent.set_by} does not cover the questions that have "
                f"since been promoted from end users: {first_of(uncovered)}. If the suite's owner "
                "agrees to send these too, record that with `calibrant external-use SUITE "
                "--allow`. Or name the other tests.",
                field="suite",
            )

    @cached_property
    def _promoted_before(self) -> set[str | None]:
        suites = self._workspace.suites
        agreed = suites.find(self._suite_id, self.consent.suite_version)
        return set(map(impression_id_of, suites.tests(agreed))) if agreed else set()
