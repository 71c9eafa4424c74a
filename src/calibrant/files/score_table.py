"""A table in which people and judges have scored the same answers."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from calibrant.domain.calibration import Item, TableOptions
from calibrant.errors import InputError, choices_hint
from calibrant.files.cells import read_name, spelled_out
from calibrant.files.columns import column_key, field_of, find_column
from calibrant.files.remarks import Remarks, excerpt
from calibrant.files.row import Row
from calibrant.files.scale import AMOUNTS, OffScaleError, Scale
from calibrant.files.table import read_table
from calibrant.files.values import as_text, is_blank

MOST_JUDGES = 50

_USUAL_COLUMNS = {
    "human": ("human", "humans", "human_score", "human_rating"),
    "judge": ("judges", "judge_score", "judge"),
    "raters": ("raters",),
    "cost": ("costs", "costs_usd", "cost", "cost_usd"),
    "length": ("answer_length",),
    "reason": ("offer_reason",),
}
_USUAL_KEYS = {column_key(name) for names in _USUAL_COLUMNS.values() for name in names}


class ScoredRow(NamedTuple):
    item: Item
    part: str | None
    """Its value in the column that the table is split by."""
    is_picked: bool
    """It was rated for being hard, and not by chance."""


@dataclass
class _Layout:
    """The columns of one header."""

    scores: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    """For `human`, `judge`, `raters` and `cost`: each column, and whose number it holds."""
    single: dict[str, str] = field(default_factory=dict)


class ScoreTable:
    def __init__(self, source: str, options: TableOptions) -> None:
        self.remarks = Remarks(source)
        self.scale = Scale.spelled(options.scale, "scale") if options.scale else Scale()
        judge_scale = options.judge_scale and Scale.spelled(options.judge_scale, "judgeScale")
        self._options = options
        self._named = {
            "human": options.human,
            "judge": options.judges,
            "by": [options.by] if options.by else [],
            "probability": [options.probability] if options.probability else [],
        }
        self._named_keys = {column_key(name) for names in self._named.values() for name in names}
        # A table holds few different cells and headers, so each is read once.
        ratings = lru_cache(4096)(self.scale.read)
        self._readers: dict[str, Callable[[Any], float | None]] = {
            "human": ratings,
            "raters": ratings,
            "judge": lru_cache(4096)(judge_scale.read) if judge_scale else ratings,
            "cost": _read_cost,
        }
        self._layout = lru_cache(256)(self._lay_out)
        self._columns: dict[str, None] = {}
        self._ids: set[str] = set()
        self._judges: set[str] = set()

    def read_file(self, path: Path) -> list[ScoredRow]:
        return self.read(read_table(path, self.remarks, self._is_known))

    def read(self, rows: Iterable[Row]) -> list[ScoredRow]:
        scored = list(self._good_rows(rows))
        self.remarks.raise_problems()
        if not self._columns:
            raise self.remarks.fatal("", "There are no rows. Give one for each answer.")
        columns = list(self._columns)
        for role, names in self._named.items():
            for name in names:
                if not _columns_for(name, columns):
                    hint = choices_hint(name, columns[:50])
                    raise self._refusal(role, f"There is no column {excerpt(name)}. {hint}")
        for role, whose, is_there in (
            ("judge", "judge's score", self._judges),
            ("human", "person's rating", any(row.item.ratings for row in scored)),
        ):
            if not is_there and (role == "judge" or not self._options.next):
                raise self._refusal(
                    role,
                    f"No row has a {whose}. Put them under `{_USUAL_COLUMNS[role][0]}`, or name "
                    f"their columns with --{role}. The columns are: {', '.join(columns[:50])}.",
                )
        return scored

    def _refusal(self, role: str, message: str) -> InputError:
        field = "judges" if role == "judge" else role
        return InputError(f"{self.remarks.source}: {message}", field=field)

    def _is_known(self, name: str) -> bool:
        keys = {column_key(name), column_key(name.partition(".")[0])}
        return bool(keys & _USUAL_KEYS or keys & self._named_keys or field_of(name))

    def _good_rows(self, rows: Iterable[Row]) -> Iterator[ScoredRow]:
        for row in rows:
            try:
                scored = self._read_row(row)
            except ValueError as error:
                self.remarks.problem(row.place, str(error))
                continue
            if scored.item.ratings or scored.item.judges:
                yield scored
            else:
                self.remarks.notice("The row has no score, and is left out.", row.place)
            if len(self._judges) > MOST_JUDGES:
                raise self.remarks.fatal(row.place, f"The limit is {MOST_JUDGES} judges.")

    def _lay_out(self, header: tuple[Any, ...]) -> _Layout:
        names = [name for name in header if isinstance(name, str)]
        self._columns |= dict.fromkeys(names)
        layout = _Layout()
        for role in self._readers:
            if named := self._named.get(role):
                layout.scores[role] = [each for name in named for each in _columns_for(name, names)]
            else:
                usual = (_columns_for(name, names) for name in _USUAL_COLUMNS[role])
                layout.scores[role] = next(filter(None, usual), [])
        for role in ("by", "probability", "length", "reason"):
            for wanted in self._named.get(role) or _USUAL_COLUMNS.get(role, ()):
                if column := find_column(wanted, names):
                    layout.single[role] = column
        for name in names:
            if (role_of := field_of(name)) in ("id", "group", "answer"):
                layout.single.setdefault(role_of, name)
        return layout

    def _read_row(self, row: Row) -> ScoredRow:
        layout = self._layout(tuple(row.values))
        cells = {
            role: value
            for role, column in layout.single.items()
            if not is_blank(value := row.values[column])
        }
        names = {
            role: read_name(cells[role], row.flat)
            for role in ("id", "group", "by", "reason")
            if role in cells
        }
        ratings, judges = (self._scores(row, layout, role) for role in ("human", "judge"))
        self._judges.update(judges)
        # Beside a single settled rating, `raters` shows how far the people behind it agreed.
        raters = self._scores(row, layout, "raters") if len(ratings) == 1 else {}
        raters = raters if len(raters) > 1 else {}
        costs = self._scores(row, layout, "cost")
        if len(costs) == len(judges) == 1:
            costs = dict(zip(judges, costs.values(), strict=True))
        reason = names.get("reason", "").casefold()
        item = Item(
            id=self._unique(names.get("id"), row.place),
            group=names.get("group") or names.get("id"),
            ratings=raters or ratings,
            settled=next(iter(ratings.values())) if raters else None,
            judges=judges,
            costs_usd=costs,
            answer_length=_length(cells),
            drawn=reason == "random",
            probability=_probability(cells.get("probability")) if ratings else None,
        )
        return ScoredRow(item, names.get("by"), is_picked=reason not in ("", "random"))

    def _unique(self, given: str | None, place: str) -> str:
        """Rows that share an id, such as one answer's criteria, are told apart by their place."""
        name = place if given is None else given
        if name in self._ids:
            name = f"{name} ({place})"
        self._ids.add(name)
        return name

    def _scores(self, row: Row, layout: _Layout, role: str) -> dict[str, float]:
        scores, read = {}, self._readers[role]
        for column, owner in layout.scores[role]:
            try:
                for name, value in _by_name(row.values[column], owner):
                    if (score := read(str(value) if value is not None else None)) is not None:
                        scores[name] = score
            except ValueError as error:
                if role not in ("human", "judge"):
                    self.remarks.notice(f"{excerpt(column)} cannot be read here.", row.place)
                    continue
                if not isinstance(error, OffScaleError):
                    raise ValueError(f"{column}: {error}") from None
                option = "--scale" if role == "human" else "--scale (or --judge-scale)"
                advice = f"Correct it, or give the scale with {option}, such as --scale 1:5."
                # Thousands of rows may be off the scale, for one and the same cause.
                raise self.remarks.fatal(row.place, f"{column}: {error} {advice}") from None
        return scores


def _columns_for(wanted: str, names: Sequence[str]) -> list[tuple[str, str]]:
    """The column of that name; or those like `judges.gpt-4o`, as a flattened table has them."""
    if column := find_column(wanted, names):
        return [(column, column)]
    parts = ((name, *name.partition(".")) for name in names)
    return [
        (name, rest)
        for name, stem, _, rest in parts
        if rest and column_key(stem) == column_key(wanted)
    ]


def _by_name(value: Any, owner: str) -> Iterable[tuple[str, Any]]:
    if isinstance(value, str) and re.match(r"\s*[\[{]", value):
        spelled = spelled_out(value)
        value = value if spelled is None else spelled
    if isinstance(value, Mapping):
        return ((name if type(name) is str else as_text(name), v) for name, v in value.items())
    if isinstance(value, list):
        return ((f"{owner} {number}", each) for number, each in enumerate(value, 1))
    return [(owner, value)]


def _read_cost(value: Any) -> float | None:
    return AMOUNTS.number(value and value.strip().strip("$"))


def _length(cells: Mapping[str, Any]) -> int | None:
    if "length" in cells and (length := AMOUNTS.number(cells["length"])) is not None:
        return round(length)
    return len(normalize("NFC", as_text(cells["answer"]).strip())) if "answer" in cells else None


def _probability(value: Any) -> float | None:
    try:
        chance = Scale().read(value)
    except ValueError as error:
        raise ValueError(f"The probability {error}") from None
    if chance is not None and chance < 1e-12:
        raise ValueError(
            "A rated row cannot have had a probability of 0. If it was picked by hand, leave "
            "that cell empty."
        )
    return chance
