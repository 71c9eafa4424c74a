"""The command that calibrates judges from a table of scores."""

from typing import Annotated

from typer import Option

from calibrant.interfaces.cli.invocation import Common
from calibrant.interfaces.cli.options import ScaleOption, TableArgument


def calibrate(
    *,
    file: TableArgument,
    scale: ScaleOption = None,
    judge_scale: Annotated[
        str | None, Option(metavar="LOW:HIGH", help="If the judges use another scale.")
    ] = None,
    human: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A rater's column. Repeatable.")
    ] = None,
    judge: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A judge's column. Repeatable.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Also report on each of this column's values.")
    ] = None,
    probability: Annotated[
        str | None, Option(metavar="COLUMN", help="Holds each row's chance of being rated.")
    ] = None,
    next: Annotated[
        int, Option(min=0, max=1000, metavar="N", help="List N rows to rate next.")
    ] = 0,
    common: Common,
) -> None:
    """Measure judges against people in a table of scores, and correct their means."""
    from calibrant.domain.calibration import TableOptions
    from calibrant.features.calibration.score_table import calibrate_table
    from calibrant.files.score_table import ScoreTable
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.progress import TerminalListener

    options = TableOptions(
        scale=scale,
        judge_scale=judge_scale,
        human=human or [],
        judges=judge or [],
        by=by,
        probability=probability,
        next=next,
    )
    # It needs no store, so it is worked out here even under --server.
    table = ScoreTable(str(file), options)
    rows = table.read_file(file)
    TerminalListener().step(f"Measuring agreement on {len(rows):,} rows")
    report = calibrate_table(table, rows, options)
    if common.json:
        print_json(report)
    else:
        from calibrant.interfaces.cli.show.agreement import show_table_report

        show_table_report(report, by)
