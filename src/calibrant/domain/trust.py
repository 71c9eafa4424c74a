"""TrustRuns: a run's evidence in a signed bundle that an outsider can check."""

from datetime import datetime

from pydantic import ConfigDict, Field

from calibrant.domain.record import Interval, Record


class _Signed(Record):
    """Part of a bundle. Fields that a later version adds must not keep this one from reading it."""

    model_config = ConfigDict(extra="ignore", allow_inf_nan=False)


class SignedScorer(_Signed):
    key: str
    type: str
    weight: float = Field(ge=0)
    threshold: float | None
    rubric_version: str
    judge: str | None
    """The model that was asked for. Each score names the one that answered."""


class Headline(_Signed):
    """What is worked out again from the samples. Counts are of results."""

    score: float | None
    interval: Interval | None
    result_count: int
    scored_count: int
    unscored_count: int
    error_count: int
    refusal_count: int


class OtherRuns(_Signed):
    """The workspace's other runs of this release when it was signed, deleted ones included."""

    of_this_suite_version: int
    of_any_suite_version: int


class Attestation(_Signed):
    """The predicate of a bundle's manifest: what the signer says about the files."""

    trust_run_id: str
    workspace_id: str
    run_id: str
    suite: str
    suite_version: int | None
    suite_test_count: int | None
    """More than `test_count` if the run took only some of the suite's tests."""
    test_count: int
    repeats: int
    system: str
    release: str | None
    models: list[str]
    answer_source: str
    """A type of system, `external`, `handed-over` for answers that Calibrant did not fetch, or
    `unknown` if the run that got them was deleted."""
    is_third_party: bool
    rescored_from: str | None
    threshold: float
    scorers: list[SignedScorer]
    headline: Headline
    other_runs: OtherRuns
    samples_file: str
    results_file: str
    finished_at: datetime
    published_at: datetime
    calibrant_version: str


class TrustRun(Record):
    id: str
    url: str
    """Of its page, which answers only while it is public."""
    attestation: Attestation
    key_id: str
    files: list[str]
    published_by: str
    public_since: datetime | None = None
    withdrawn_at: datetime | None = None


class Exposure(Record):
    """What making a TrustRun public shows to anyone who has its address."""

    reveals: list[str]
    warnings: list[str]
    confirmation: str
    """Send this back to make it public."""


class SigningKey(Record):
    id: str
    public_key: str
    """As PEM."""
    created_at: datetime
    retired_at: datetime | None = None
    """It signs nothing new. What it signed still verifies."""


class Verification(Record):
    valid: bool
    problems: list[str]
    key_id: str | None = None
    """Of the given key that signed it."""
    attestation: Attestation | None = None
    """Only if it is valid."""
    caveats: list[str] = Field(default_factory=list)
    """What a valid bundle still does not prove."""
