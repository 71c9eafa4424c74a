"""Commands that read, compare and report the results of runs."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from calibrant.interfaces.cli.invocation import Common
from calibrant.interfaces.cli.options import RUN_HELP, RunArgument, given
from calibrant.interfaces.cli.references import run_reference, run_references

if TYPE_CHECKING:
    from calibrant.features.runs.result_view import ResultView
    from calibrant.features.workspaces.caller import Caller

RESULTS_ON_SCREEN = 20


def compare(
    a: Annotated[str, Argument(metavar="A", help=RUN_HELP)],
    b: Annotated[str, Argument(metavar="B", help="The run to hold it against.")],
    common: Common,
) -> None:
    """Compare two runs, test by test: A minus B."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.findings import show_comparison
    from calibrant.operations.reports import compare_runs

    with common.caller() as caller:
        run, against = run_reference(caller, a), run_reference(caller, b)
        comparison = compare_runs(caller, run=run, against=against)
    (print_json if common.json else show_comparison)(comparison)


def results(
    *,
    run: RunArgument = "last",
    only: Annotated[
        Literal["passed", "failed", "unscored", "error", "refusal", "pending"] | None,
        Option(help="Only results of this kind."),
    ] = None,
    tag: Annotated[str | None, Option("--tag", metavar="TAG", help="Only tests so tagged.")] = None,
    limit: Annotated[
        int | None,
        Option(min=1, metavar="N", help="List at most N (default 20; with --json, all)."),
    ] = None,
    common: Common,
) -> None:
    """Show a run's answers, scores and reasons."""
    from calibrant.interfaces.cli.output import print_document
    from calibrant.interfaces.cli.show.records import show_results
    from calibrant.operations.paging import LONGEST_PAGE
    from calibrant.operations.runs import get_run

    with common.caller() as caller:
        run_id = get_run(caller, run=run_reference(caller, run)).id
        wanted = limit or (LONGEST_PAGE if common.json else RESULTS_ON_SCREEN)
        # One more than is shown tells whether there are more.
        page_size = min(wanted + 1, LONGEST_PAGE)
        views = _every_result(caller, **given(run=run_id, only=only, tag=tag, limit=page_size))
        if common.json:
            print_document(_results_document(islice(views, limit)))
        else:
            show_results(views, wanted)


def report(
    *,
    runs: Annotated[
        list[str] | None,
        Argument(metavar="[RUN]...", help="Shown side by side. By default, the last command's."),
    ] = None,
    report_format: Annotated[
        Literal["html", "markdown", "md", "csv", "json", "junit"] | None,
        Option("--format", help="By default what --out ends in, or else html."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="By default report.html; other formats are printed."),
    ] = None,
    common: Common,
) -> None:
    """Write a report: HTML, Markdown, CSV, JSON or JUnit XML."""
    from calibrant.interfaces.cli.output import check_report_path, deliver, report_format_of
    from calibrant.operations.reports import write_report

    default = (
        report_format_of(out) if out and not report_format else "json" if common.json else "html"
    )
    chosen = "markdown" if report_format == "md" else report_format or default
    if out is None and chosen == "html":
        out = Path("report.html")
    if out:
        check_report_path(out)
    with common.caller() as caller:
        document = write_report(caller, runs=run_references(caller, runs or []), format=chosen)
        deliver(document.chunks, out, as_json=common.json, is_json=chosen == "json")


def _every_result(caller: "Caller", **fields: Any) -> Iterator["ResultView"]:
    from calibrant.operations.runs import list_results

    start: int | None = 0
    while start is not None:
        page = list_results(caller, start=start, **fields)
        yield from page.results
        start = page.next_start


def _results_document(views: Iterator["ResultView"]) -> Iterator[str]:
    from calibrant.interfaces.cli.output import json_text

    yield '{"results": ['
    for index, view in enumerate(views):
        yield f"{',' if index else ''}\n{json_text(view)}"
    yield "\n]}\n"
