"""Tables of picks between two systems."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize

from calibrant.domain.leaderboard import Matchup, Side
from calibrant.domain.record import text_digest
from calibrant.domain.text import fold
from calibrant.files.columns import column_key
from calibrant.files.formats.json_reader import decode_json
from calibrant.files.remarks import Remarks, excerpt
from calibrant.files.row import Row
from calibrant.files.table import read_table
from calibrant.files.values import as_text, is_blank

_NOUNS = ("system", "model", "variant", "release", "")
FIRST = (*(f"{noun}a" for noun in _NOUNS), "system1", "model1", "first", "left")
SECOND = (*(f"{noun}b" for noun in _NOUNS), "system2", "model2", "second", "right")
VOTES = ("human", "winner", "pick", "vote", "votes", "preference", "choice", "outcome", "verdict")
_GROUPS = ("group", "questionid", "question", "prompt")
_KNOWN = {*FIRST, *SECOND, *VOTES, *_GROUPS, "loser"}
ONE_RATER = re.compile(r"\s*(human[\W_]*\d+|human\..+|(annotator|rater)[\W_]*\d+)\s*", re.I)
_SIDES: dict[str, Side] = {
    **dict.fromkeys(FIRST, "a"),
    **dict.fromkeys(SECOND, "b"),
    **dict.fromkeys(("tie", "draw", "equal", "both", "bothbad", "tiebothbad", "neither"), "tie"),
}
_LONGEST_NAME = 200


class MatchupFile:
    """With `judge`, that judge's verdicts take the place of people's votes."""

    def __init__(self, path: Path, judge: str | None = None) -> None:
        self._path, self._judge = path, judge
        self._remarks = Remarks(str(path))
        self._spellings: dict[str, str] = {}

    @property
    def notices(self) -> list[str]:
        return self._remarks.notices

    def __iter__(self) -> Iterator[Matchup]:
        count = 0
        for row in read_table(self._path, self._remarks, lambda name: column_key(name) in _KNOWN):
            try:
                matchup = self._read(row)
            except ValueError as error:
                self._remarks.problem(row.place, str(error))
                continue
            if matchup:
                count += 1
                yield matchup
        if not count:
            raise self._remarks.fatal(
                "",
                f"No row has a verdict of the judge {self._judge!r}, under `judges`."
                if self._judge
                else "No row has a vote. Add a column `winner`, holding a, b or tie.",
            )

    def _read(self, row: Row) -> Matchup | None:
        cells = {column_key(str(k)): v for k, v in row.values.items() if not is_blank(v)}
        group = _first_of(cells, _GROUPS)
        is_ordered = "loser" not in cells or _first_of(cells, FIRST) is not None
        a, b = (
            self._name(_first_of(cells, names))
            for names in ((FIRST, SECOND) if is_ordered else (("winner",), ("loser",)))
        )
        votes: list[Side] = self._votes(row, cells, a, b) if is_ordered else ["a"]
        if a == b or not votes:
            why = "a system is compared with itself" if votes else "there is no vote"
            self._remarks.notice(f"Left out, since {why}.", row.place)
            return None
        return Matchup(
            system_a=a,
            system_b=b,
            votes=votes,
            group=None
            if group is None
            else text_digest(" ".join(normalize("NFC", as_text(group)).split())),
            is_ordered=is_ordered,
        )

    def _name(self, value: Any) -> str:
        """As it was first spelled."""
        if value is None:
            raise ValueError(
                "Two systems must be named, in the columns `system_a` and `system_b`, "
                "or in `winner` and `loser`."
            )
        name = " ".join(as_text(value).split())
        if len(name) > _LONGEST_NAME:
            raise ValueError(f"A system's name is over {_LONGEST_NAME} characters. Shorten it.")
        return self._spellings.setdefault(_plain(name), name)

    def _votes(self, row: Row, cells: Mapping[str, Any], a: str, b: str) -> list[Side]:
        if self._judge:
            wanted, judges = column_key(self._judge), unpacked(cells.get("judges"))
            nested = judges if isinstance(judges, Mapping) else {}
            verdicts = {**cells, **{column_key(str(k)): v for k, v in nested.items()}}
            given = [verdicts.get(wanted, verdicts.get(f"judges{wanted}"))]
        else:
            given = unpacked(_first_of(cells, VOTES))
            if given is None:
                given = [v for name, v in row.values.items() if ONE_RATER.fullmatch(str(name))]
        if isinstance(given, Mapping):  # By rater. These are always sides, never names.
            return [side_of(vote, "", "") for vote in given.values() if not is_blank(vote)]
        listed = given if isinstance(given, list) else [given]
        return [side_of(vote, a, b) for vote in listed if not is_blank(vote)]


def _plain(name: str) -> str:
    return fold(name).removesuffix(".") or name


def _first_of(cells: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    return next((cells[name] for name in names if name in cells), None)


def unpacked(value: Any) -> Any:
    """A cell may hold the JSON of several votes."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return decode_json(value)
        except ValueError:
            raise ValueError(f"{excerpt(value)} is not valid JSON. Give one vote a row.") from None
    return value


def side_of(vote: Any, a: str, b: str) -> Side:
    text = " ".join(as_text(vote).split())
    names: dict[str, Side] = {_plain(a): "a", _plain(b): "b"}
    by_name, by_place = names.get(_plain(text)), _SIDES.get(column_key(_plain(text)))
    if by_name and by_place and by_name != by_place:
        raise ValueError(
            f"The vote {excerpt(text)} is both a system's name and a side. "
            "Write `first` or `second`, or rename the system."
        )
    if (side := by_name or by_place) is None:
        raise ValueError(f"The vote {excerpt(text)} is not a, b, tie or one of the two systems.")
    return side
