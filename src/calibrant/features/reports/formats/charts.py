"""Where numbers fall on the charts of `templates/charts.html`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from calibrant.domain.findings import Difference

_EXTENTS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75)


@dataclass(frozen=True)
class Axis:
    low: float = 0
    high: float = 1

    @classmethod
    def around_zero(cls, differences: Iterable[Difference]) -> Self:
        """The narrowest round axis, centred on zero, that holds every interval."""
        reach = max((abs(end) for part in differences for end in part.interval or ()), default=1)
        extent = next((extent for extent in _EXTENTS if reach <= extent), 1)
        return cls(-extent, extent)

    def position(self, value: float) -> str:
        """As a percentage, so that a chart stretches to any width without scaling its marks."""
        share = (value - self.low) / (self.high - self.low)
        return f"{min(max(share, 0), 1):.2%}"
