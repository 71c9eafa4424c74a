"""The system of a live run, in whatever process takes that run up."""

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.end_users import is_from_end_user
from calibrant.domain.external import Target
from calibrant.errors import InputError, RunStoppedError, SecretStorageError
from calibrant.features.external.consent import Coverage, require_consent
from calibrant.features.external.targets import key_of
from calibrant.store.limiter import SqlLimiter
from calibrant.store.workspaces import Workspace
from calibrant.systems.base import System


class LiveSystem:
    """It reads nothing until its first question, and then the consent before target and key.

    Whatever forbids a question stops the run, which keeps its answers and can be retried.
    """

    def __init__(
        self, workspace: Workspace, target_id: str, suite_id: str | None, suite_name: str
    ) -> None:
        self._workspace = workspace
        self.target_id = target_id
        self._suite_id = suite_id
        self._suite_name = suite_name
        self._system: System | None = None
        self._coverage: Coverage | None = None

    async def answer(self, case: Case) -> Answer:
        self._system = self._system or self._open()
        if self._suite_id and is_from_end_user(case):
            self._require_coverage(self._suite_id, case)
        return await self._system.answer(case)

    def _require_coverage(self, suite_id: str, case: Case) -> None:
        """A run may be retried under a later consent, given when the suite no longer had it."""
        try:
            consent = require_consent(self._workspace, suite_id, self._suite_name)
            if self._coverage is None or self._coverage.consent != consent:
                self._coverage = Coverage(self._workspace, suite_id, consent)
            self._coverage.require([case])
        except InputError as error:
            raise RunStoppedError(error.message) from None

    def _open(self) -> System:
        from calibrant.systems.external import ExternalSystem

        target = self._permitted_target()
        try:
            key = key_of(self._workspace, target)
        except SecretStorageError as error:
            raise RunStoppedError(error.message) from None
        limiter = SqlLimiter(self._workspace.database)
        return ExternalSystem(target, key, limiter, self._permitted_target)

    def _permitted_target(self) -> Target:
        try:
            require_consent(self._workspace, self._suite_id, self._suite_name)
        except InputError as error:
            raise RunStoppedError(error.message) from None
        target = self._workspace.external.target(self.target_id)
        if target is None or target.id != self.target_id:
            raise RunStoppedError(
                "The run's target has been removed, and its key with it. "
                "Register it again, and start a new run."
            )
        return target
