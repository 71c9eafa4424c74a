"""Lines and tables in the terminal."""

from collections.abc import Sequence
from datetime import datetime

from rich.text import Text

from calibrant.interfaces.cli.console import plain, stdout

GAP = "  "

TableRow = list[str | Text]


def moment(when: datetime) -> str:
    return when.astimezone().strftime("%Y-%m-%d %H:%M")


def show_heading(title: str) -> None:
    stdout().print()
    show_line(plain(title, "bold"))


def show_line(text: Text, *, indent: int = 0, lead: Text | None = None) -> None:
    """Wrap under a hanging indent on a screen; in a pipe, keep to one line for grep."""
    console = stdout()
    lines = text.wrap(console, max(console.width - indent, 40)) if console.is_terminal else [text]
    margin = lead or Text()
    for line in lines:
        line.rstrip()
        padding = " " * (indent - margin.cell_len)
        console.print(Text.assemble(margin, padding, line), soft_wrap=True)
        margin = Text()


def show_hint(text: str) -> None:
    """For a person at a screen; a log is spared it."""
    if stdout().is_terminal:
        stdout().print()
        show_line(plain(text, "dim"))


def show_table(rows: Sequence[TableRow], *, spare: Sequence[str] = ()) -> None:
    """The first row is the header. Rich's own tables would cut or fold an id to fit.

    On a screen that is too narrow, the `spare` columns are left out, first to last.
    """
    left_out = []
    for title in spare if stdout().is_terminal else ():
        if title in rows[0] and not fits(rows):
            at = rows[0].index(title)
            rows = [row[:at] + row[at + 1 :] for row in rows]
            left_out.append(title)
    for number, line in enumerate(_lay_out(rows)):
        stdout().print(line, style=None if number else "dim", soft_wrap=True)
    if left_out:
        show_line(plain(f"A wider terminal also shows: {'; '.join(left_out)}.", "dim"))


def show_list(rows: Sequence[TableRow], made_by: str) -> None:
    """A table or, where it has only its header, the command that would fill it."""
    if len(rows) > 1:
        show_table(rows)
    else:
        show_line(plain(f"None yet. `calibrant {made_by}` makes one."))


def fits(rows: Sequence[TableRow]) -> bool:
    return all(line.cell_len <= stdout().width for line in _lay_out(rows))


def interval_bar(value: float, bounds: tuple[float, float], width: int) -> Text:
    """On a line from 0 to 1."""
    track, span, point = ".=o" if stdout().options.ascii_only else "·━●"
    low, middle, high = (round(each * (width - 1)) for each in sorted([value, *bounds]))
    return Text.assemble(
        (track * low, "dim"),
        (span * (middle - low) + point + span * (high - middle), "cyan"),
        (track * (width - 1 - high), "dim"),
    )


def _lay_out(rows: Sequence[TableRow]) -> list[Text]:
    table = [[plain(c) if isinstance(c, str) else c.copy() for c in row] for row in rows]
    for column in zip(*table, strict=True):
        width = max(cell.cell_len for cell in column)
        for cell in column:
            cell.pad_right(width - cell.cell_len)
    lines = [Text(GAP).join(row) for row in table]
    for line in lines:
        line.rstrip()
    return lines
