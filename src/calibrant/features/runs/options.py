"""What a caller may choose about a run, beyond what its suite says."""

from typing import Annotated

from pydantic import Field

from calibrant.domain.record import Record, Share
from calibrant.domain.suite import ScorerSpec

DEFAULT_CONCURRENCY = 16

Concurrency = Annotated[int, Field(ge=1, le=1000)]
Dollars = Annotated[float, Field(ge=0, le=1e9)]


class GradingChoices(Record):
    """How answers are graded. A run keeps these for good, as it does those below."""

    scorers: list[ScorerSpec] = Field(default_factory=list)
    """In place of the suite's."""
    judge: str | None = None
    threshold: Share | None = None
    allow_unscorable: bool = False
    """Go ahead though no scorer applies to some tests, and report those as unscored."""


class TableChoices(GradingChoices):
    repeats: int = Field(1, ge=1, le=1000)
    limit: int | None = Field(None, ge=1)


class Choices(TableChoices):
    """What of a suite is run, and how it is graded."""

    systems: list[str] = Field(default_factory=list)
    """Names of systems, or of models to ask directly. By default, all the suite's systems."""
    releases: list[str] = Field(default_factory=list)
    """Each `slug@version`, or a slug for its active release."""
    test_ids: list[str] | None = Field(None, min_length=1)
    """Only these tests."""
    tags: list[str] = Field(default_factory=list)
    """Only tests with at least one of these."""
    exclude_tags: list[str] = Field(default_factory=list)


class CallOptions(Record):
    """How calls are made. These may differ each time a run is taken up."""

    concurrency: Concurrency = DEFAULT_CONCURRENCY
    """Tests in flight at once, over all the systems."""
    cache: bool = True
    cache_answers: bool = False
    batch: bool | None = None
    """Send judge calls by the provider's batch API: half the price, but up to a day's wait.
    By default, only a background run with 500 or more of them does."""
    max_cost_usd: Dollars | None = None
    timeout: float | None = Field(None, gt=0, le=86_400)
    tries: int | None = Field(None, ge=1, le=20)
    rpm: float | None = Field(None, gt=0, allow_inf_nan=False)
