"""Everything that a report shows, whatever its format."""

from dataclasses import dataclass

from calibrant.domain.findings import Comparison, GateVerdict, RunSummary
from calibrant.domain.run import Evidence


@dataclass(frozen=True)
class Report:
    evidence: list[Evidence]
    summaries: list[RunSummary]
    """One for each run in `evidence`."""
    comparisons: list[Comparison]
    gates: list[GateVerdict]
