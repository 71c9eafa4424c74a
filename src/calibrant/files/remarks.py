"""What a pass over a file has to tell the user."""

from dataclasses import dataclass, field

from calibrant.errors import InputError

PLENTY_OF_PROBLEMS = 50
_MAX_NOTICES = 30
_PLACES_SHOWN = 10


@dataclass
class _Places:
    first: list[str] = field(default_factory=list)
    count: int = 0

    def add(self, place: str) -> None:
        if place:
            self.count += 1
            if len(self.first) < _PLACES_SHOWN:
                self.first.append(place)

    def __str__(self) -> str:
        more = self.count - len(self.first)
        return ", ".join(self.first) + (f" and {more:,} more" if more else "")


class Remarks:
    """Collects problems, to raise together, and notices. Each is said once, with its places."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._problems: dict[str, _Places] = {}
        self._notices: dict[str, _Places] = {}
        self._problem_count = 0
        self._field: str | None = None

    def problem(self, place: str, message: str, *, field: str | None = None) -> None:
        """Note a bad row. Raises once there are plenty, since more would not help."""
        self._problems.setdefault(message, _Places()).add(place)
        self._problem_count += 1
        self._field = self._field or field
        if self._problem_count >= PLENTY_OF_PROBLEMS:
            raise self._error("Reading stopped here; there may be more.")

    def fatal(self, place: str, message: str) -> InputError:
        """The error for a problem past which nothing can be read, with those found before it."""
        self._problems.setdefault(message, _Places()).add(place)
        return self._error()

    def raise_problems(self) -> None:
        if self._problems:
            raise self._error()

    def notice(self, message: str, place: str = "") -> None:
        if message in self._notices or len(self._notices) < _MAX_NOTICES:
            self._notices.setdefault(message, _Places()).add(place)

    @property
    def notices(self) -> list[str]:
        return self._lines(self._notices)

    def _error(self, *closing: str) -> InputError:
        return InputError("\n".join([*self._lines(self._problems), *closing]), field=self._field)

    def _lines(self, remarks: dict[str, _Places]) -> list[str]:
        return [
            f"{self.source}, {places}: {message}" if places.count else f"{self.source}: {message}"
            for message, places in remarks.items()
        ]


def excerpt(text: object) -> str:
    """Enough of a user's text to find it by, quoted."""
    shown = str(text)
    return repr(shown if len(shown) <= 60 else f"{shown[:57]}...")
