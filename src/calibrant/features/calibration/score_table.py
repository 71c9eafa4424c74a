"""Calibration for a table of scores, with no suite and no store."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from calibrant.domain.calibration import (
    RATING_LEVELS,
    AgreementReport,
    Item,
    ItemOffer,
    TableOptions,
)
from calibrant.errors import InputError
from calibrant.features.calibration.agreement import agreement_report
from calibrant.features.calibration.sampling import next_priority, random_share
from calibrant.files.remarks import excerpt
from calibrant.files.score_table import ScoredRow, ScoreTable

MOST_PARTS = 50
_BLANK = "(blank)"
_TAKEN_AS_RANDOM = (
    "The corrected scores take the rated rows to be a random sample. If some were picked for "
    "being hard, give each row's chance of being rated with --probability."
)


class PartReport(AgreementReport):
    value: str
    """What its rows hold in the column that the table was split by."""


class TableReport(AgreementReport):
    """Over all rows."""

    by: list[PartReport]
    next_priority: list[ItemOffer]
    notes: list[str]


def calibrate_table(
    table: ScoreTable, rows: Sequence[ScoredRow], options: TableOptions
) -> TableReport:
    items = [row.item for row in rows]
    notes = table.remarks.notices
    offers = []
    if options.next:
        # A table does not say who is asking, so it is offered no row that anyone has rated.
        open_to_rate = [replace(item, skipped_by=[""]) if item.ratings else item for item in items]
        offers = next_priority(open_to_rate, "", count=options.next)
    if not options.probability:
        items = _with_equal_chances(rows)
        if 0 < sum(bool(item.ratings) for item in items) < len(items):
            notes += [_TAKEN_AS_RANDOM] * (not any(row.is_picked for row in rows))

    parts = defaultdict(list)
    if options.by:
        for row, item in zip(rows, items, strict=True):
            parts[row.part or _BLANK].append(item)
        if len(parts) > MOST_PARTS:
            raise InputError(
                f"The column {excerpt(options.by)} has {len(parts):,} values, and the limit is "
                f"{MOST_PARTS}. Split by one with fewer.",
                field="by",
            )
    levels = table.scale.levels or RATING_LEVELS
    return TableReport(
        **dict(agreement_report(items, levels=levels)),
        by=[
            PartReport(**dict(agreement_report(parts[value], levels=levels)), value=value)
            for value in sorted(parts)
        ],
        next_priority=offers,
        notes=notes,
    )


def _with_equal_chances(rows: Sequence[ScoredRow]) -> list[Item]:
    """Rows rated with no reason given are one random sample, and those drawn since are another.

    No row is likelier than any other to be in their union, which is thus a random sample too.
    """
    sample = {item.id for item in random_share(row.item for row in rows).rated}
    sample |= {row.item.id for row in rows if row.item.ratings and not row.is_picked}
    chance = len(sample) / len(rows)
    if chance == 1:
        return [row.item for row in rows]
    return [
        replace(row.item, probability=chance) if row.item.id in sample else row.item for row in rows
    ]
