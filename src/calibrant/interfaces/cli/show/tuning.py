"""Searches and flagged chunks in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from calibrant.domain.phrases import counted
from calibrant.domain.tuning import FlaggedChunk
from calibrant.features.autorag.records import Search, TrialSummary
from calibrant.features.autorag.wording import COST_TITLES, spelled, spelled_cost, standing_of
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.text import one_line
from calibrant.features.tuning.audit import Audit
from calibrant.files.formats.yaml_writer import one_line_of
from calibrant.interfaces.cli.console import plain
from calibrant.interfaces.cli.layout import TableRow, show_heading, show_line, show_table
from calibrant.interfaces.cli.output import say

_QUOTED_CHARACTERS = 240


def show_search(search: Search, path: Path | None, *, every_trial: bool) -> None:
    limit = search.max_context_chars
    say(
        f"{search.id} is {search.status}: {counted(len(search.trials[1:]), 'trial')} of "
        f"{search.system!r}{f' within {limit:,} characters of context' if limit else ''}, "
        f"cost {wording.cost(search.cost_usd)}."
    )
    shown = [
        each
        for each in search.trials
        if every_trial or each.is_on_frontier or each.selection_score is not None or not each.number
    ]
    if shown:
        show_heading("Trials" if every_trial else "The frontier and the finalists")
        titles: TableRow = ["Trial", "Search", "Selection", COST_TITLES[search.cost_measure]]
        rows = [_row(search, each) for each in sorted(shown, key=lambda e: -(e.score or 0))]
        show_table([[*titles, "Settings", ""], *rows])
        say(f"Search scores are by {', '.join(search.screened_by)}.")
    if search.best is None or search.held_out is None:
        return
    show_heading(f"Best: {spelled(search.best)}")
    show_line(plain(search.held_out.summary))
    if (search.held_out.gain or 0) > 0:
        command = f"calibrant searches apply {search.id}"
        say(f"\nTo make it the active release: {command}")
        say(f"To write it to the suite file: {command} --write {path or 'FILE'}")


def show_audit(audit: Audit) -> None:
    if audit.status != "completed":
        say(f"{audit.id} is {audit.status}. `calibrant audit --show {audit.id}` shows its flags.")
        return
    flagged = audit.flagged_chunks
    say(f"{audit.id}: {counted(len(flagged), 'chunk')} of {audit.system!r} flagged.")
    show_flagged_chunks(flagged)
    if flagged:
        show_heading("Correct the documents, or add this to the system")
        say("exclusions:")
        for chunk in flagged:
            say(f"  - {{doc: {one_line_of(chunk.doc)}, span: {list(chunk.span)}}}")


def show_flagged_chunks(chunks: Sequence[FlaggedChunk]) -> None:
    for chunk in chunks:
        show_heading(
            f"{chunk.doc}, line {chunk.line}, characters {chunk.span[0]} to {chunk.span[1]}"
        )
        show_line(plain(one_line(chunk.text, _QUOTED_CHARACTERS), "dim"), indent=2)
        show_line(plain(chunk.reason), indent=2)


def _row(search: Search, trial: TrialSummary) -> TableRow:
    return [
        str(trial.number),
        wording.score(trial.score),
        "" if trial.selection_score is None else wording.score(trial.selection_score),
        spelled_cost(trial, search.cost_measure),
        spelled(trial.settings),
        standing_of(search, trial),
    ]
