"""Leaderboards, prefilters, graduations and the audit trail in the terminal."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from calibrant.domain.graduation import Graduation, PresetChange
from calibrant.domain.leaderboard import Leaderboard, Standing
from calibrant.domain.phrases import counted
from calibrant.domain.prefilter import Prefilter
from calibrant.features.arena import wording as words
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.text import one_line
from calibrant.interfaces.cli.console import plain, stdout
from calibrant.interfaces.cli.layout import (
    TableRow,
    fits,
    interval_bar,
    moment,
    show_line,
    show_table,
)

_BAR_WIDTH = 24


def show_leaderboard(board: Leaderboard) -> None:
    if not board.ranking:
        show_line(plain("There are no picks yet. Ask with `calibrant arena ask`, then pick."))
        return
    low = min(each.interval[0] for each in board.ranking)
    high = max(each.interval[1] for each in board.ranking)
    has_pools = board.ranking[-1].pool > 1
    rows: list[TableRow] = [
        ["System", "Rating", "95% interval", "", "Won", "Lost", "Tied", "Pool" if has_pools else ""]
    ]
    rows += [
        [
            wording.name(each.system),
            plain(f"{each.rating:.0f}", "bold"),
            f"{each.interval[0]:.0f} to {each.interval[1]:.0f}",
            _bar(each, low, high),
            *(f"{count:,}" for count in (each.wins, each.losses, each.ties)),
            str(each.pool) if has_pools else "",
        ]
        for each in board.ranking
    ]
    show_table(rows if fits(rows) else [[*row[:3], *row[4:]] for row in rows])
    stdout().print()
    size = f"{counted(board.matchup_count, 'matchup')} in {counted(board.group_count, 'group')}."
    bias = [words.position_bias(board.position_bias)] if board.position_bias else []
    _show_sentences([size, *bias, *board.notes])


def show_prefilter(chosen: Prefilter) -> None:
    rows: list[TableRow] = [
        [
            wording.name(each.variant),
            wording.score(each.predicted_score),
            f"{each.history_count:,}",
            f"{each.similar_count:,}",
            "drop" if each.variant in chosen.dropped else "keep" if each.is_warm else "keep (cold)",
        ]
        for each in chosen.predictions
    ]
    show_table([["Variant", "Predicted", "Scores", "Similar", ""], *rows])
    if chosen.savings and chosen.savings.generations_made:
        stdout().print()
        _show_sentences([words.savings(chosen.savings)])


def show_graduation(graduation: Graduation) -> None:
    style = "bold green" if graduation.eligible else "bold red"
    show_line(plain(words.verdict(graduation), style))
    _show_sentences(graduation.reasons, indent=2)
    if graduation.evidence:
        _show_sentences([words.suite_evidence(graduation.evidence)], indent=2)
    if graduation.live:
        _show_sentences([words.live_record(graduation.live)], indent=2)
    _show_sentences(graduation.notes, indent=2)
    if graduation.applied:
        _show_sentences(["To undo it: `calibrant arena rollback`."])
    elif graduation.eligible:
        _show_sentences(["Nothing has changed. Add --apply to put it live."])


def show_changes(changes: Sequence[PresetChange]) -> None:
    if not changes:
        show_line(plain("Nothing has been graduated or demoted yet."))
    for change in changes:
        what = f"{change.preset}: {change.variant} {change.kind.replace('_', ' ')}"
        undone = ", since rolled back" if change.undone_at else ""
        details = f"{moment(change.created_at)}, {change.changed_by}, {change.id}{undone}"
        show_line(plain(one_line(what), "bold") + plain(f"  {one_line(details)}", "dim"))
        _show_sentences(words.grounds(change), indent=2)


def _show_sentences(sentences: Iterable[str], indent: int = 0) -> None:
    for sentence in sentences:
        show_line(plain(one_line(sentence)), indent=indent)


def _bar(standing: Standing, low: float, high: float) -> Text:
    start, end = ((bound - low) / (high - low or 1) for bound in standing.interval)
    return interval_bar((start + end) / 2, (start, end), _BAR_WIDTH)
