"""Changes to a preset that rest on evidence: graduations, demotions, and their rollbacks."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from calibrant.domain.findings import Difference
from calibrant.domain.record import Record

CalibrationStatus = Literal["calibrated", "uncalibrated", "no-judge"]


class LiveRecord(Record):
    """How people picked between a variant and its rival. Ties and "both bad" are left out."""

    variant: str
    rival: str
    wins: int
    losses: int
    p_value: float
    """Of its being no worse. Anytime-valid, and corrected for the preset's size."""


class SuiteEvidence(Record):
    suite: str
    suite_version: int | None
    run_id: str
    baseline_run_id: str
    score: float | None
    """The candidate's, with errors and failed scores counted as 0."""
    comparison: Difference | None
    """The candidate minus the incumbent."""
    corrected_for: int
    """The number of candidates that were run together."""
    calibration: CalibrationStatus


class Rerouting(Record):
    before: str
    after: str
    """The active release of its slug."""


class PresetChange(Record):
    """One entry of the audit trail."""

    id: str
    preset_id: str
    preset: str
    kind: Literal["graduated", "demoted", "rolled_back"]
    variant: str
    variants_before: list[str]
    variants_after: list[str]
    incumbent_before: str | None
    incumbent_after: str | None
    routing: Rerouting | None = None
    evidence: SuiteEvidence | None = None
    live: LiveRecord | None = None
    undoes: str | None = None
    """The id of the change that this one rolled back."""
    changed_by: str
    created_at: datetime
    undone_at: datetime | None = None


class Graduation(Record):
    preset: str
    release: str
    incumbent: str
    eligible: bool
    applied: bool = False
    reasons: list[str]
    """Why it is not eligible."""
    notes: list[str] = Field(default_factory=list)
    evidence: SuiteEvidence | None = None
    """None where one of the two has not been run on the suite."""
    live: LiveRecord | None = None
    change: PresetChange | None = None
    """The audit record, once applied."""
