"""Releases, indexes, routes and single answers in the terminal."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from calibrant.domain.index import IndexInfo
from calibrant.domain.phrases import counted
from calibrant.domain.release import Release
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.text import one_line
from calibrant.interfaces.cli.console import plain, stdout
from calibrant.interfaces.cli.layout import TableRow, moment, show_heading, show_line, show_table

if TYPE_CHECKING:
    from calibrant.features.releases.diff import ReleaseDiff
    from calibrant.features.reports.routes import RoutePerformance, RouteScore
    from calibrant.operations.releases import Reply

_LINE_STYLES = {"+": "green", "-": "red", "@": "dim"}


def show_reply(reply: "Reply") -> None:
    stdout().print(plain(reply.answer), soft_wrap=True)
    for call in reply.tool_calls:
        show_line(plain(f"Calls {call.name}({_value(call.arguments)})"))
    stdout().print()
    for rank, context in enumerate(reply.contexts, 1):
        span = " [{}, {})".format(*context.span) if context.span else ""
        place = context.doc or context.id or one_line(context.text, 70)
        show_line(plain(f"{rank}. {place}{span}", "dim"))
    show_line(plain(f"Answered by {reply.release_slug_version}.", "dim"))


def show_index(index: IndexInfo) -> None:
    show_line(plain(f"Index {index.id}: {_contents(index)}."))
    show_line(plain(f"{counted(index.changed_count, 'document')} had to be read or chunked anew."))


def show_release_list(releases: Sequence[Release]) -> None:
    if not releases:
        show_line(plain("No releases yet. Running a suite releases its systems."))
        return
    rows: list[TableRow] = [
        [r.id, "active" if r.is_active else "", r.setup.spec.type, moment(r.created_at)]
        for r in releases
    ]
    show_table([["Release", "", "Type", "Made"], *rows])


def show_release(release: Release) -> None:
    state = "active" if release.is_active else "not active"
    show_line(plain(f"{release.id}, {state}, made {moment(release.created_at)}", "bold"))
    setup = release.setup
    for key, value in setup.spec.model_dump(mode="json").items():
        if value not in (None, [], {}):
            show_line(plain(f"{key}: {_value(value)}"), indent=2)
    for alias, model in setup.models.items():
        show_line(
            plain(f"model {alias}: {_value(model.model_dump(exclude_defaults=True))}"), indent=2
        )
    for index in setup.indexes:
        show_line(plain(f"index {index.id} of {index.source}: {_contents(index)}"), indent=2)


def show_diff(diff: "ReleaseDiff") -> None:
    show_line(plain(f"From {diff.before} to {diff.after}", "bold"))
    if not (diff.settings or diff.documents):
        show_line(plain("Nothing differs."), indent=2)
    for setting in diff.settings:
        values = "" if setting.lines else f" {_value(setting.before)} -> {_value(setting.after)}"
        _show_change(f"{setting.key}:{values}", setting.lines)
    for document in diff.documents:
        _show_change(f"{document.doc}: {document.change}", document.lines)


def show_routes(performance: "RoutePerformance") -> None:
    kinds = {
        "Release": performance.by_release,
        "Index group": performance.by_group,
        "Index": performance.by_index,
    }
    regressed = [(kind, route) for kind, all_ in kinds.items() for route in all_ if route.regressed]
    for kind, route in regressed:
        if route.change:
            finding = f"{wording.gap(route.change)} against {route.change.against}"
            show_line(plain(f"{kind} {_route_name(route)} regressed: {finding}.", "bold red"))
    if not regressed:
        show_line(plain("No route is clearly worse than the one that it replaced.", "bold"))
    for kind, routes in kinds.items():
        if routes:
            stdout().print()
            header: TableRow = [kind, "Score (95%)", "Tests", "Left out", "Paired change"]
            show_table([header, *map(_route_row, routes)])
    for note in performance.notes:
        show_heading(note)


def _route_row(route: "RouteScore") -> TableRow:
    change = route.change
    return [
        _route_name(route),
        wording.estimate(route.score, route.interval),
        f"{route.test_count:,}",
        f"{route.left_out_count:,}",
        plain(f"{wording.signed(change.difference)} {change.verdict}", "red" * route.regressed)
        if change
        else "",
    ]


def _route_name(route: "RouteScore") -> str:
    return wording.name(f"{route.route} ({route.source})" if route.source else route.route)


def _show_change(title: str, lines: Sequence[str]) -> None:
    show_line(plain(title), indent=2)
    for line in lines:
        show_line(plain(line, _LINE_STYLES.get(line[:1], "")), indent=4)


def _contents(index: IndexInfo) -> str:
    skipped = f", {counted(len(index.skipped), 'file')} skipped" if index.skipped else ""
    documents = counted(index.document_count, "document")
    return f"{documents} in {counted(index.chunk_count, 'chunk')}{skipped}"


def _value(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
