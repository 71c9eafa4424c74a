"""Consent, targets and external runs in the terminal."""

from collections.abc import Iterator, Sequence

from calibrant.domain.external import Target
from calibrant.domain.phrases import counted, first_of
from calibrant.features.external.reading import ExternalRun
from calibrant.features.external.starting import Started
from calibrant.features.reports.formats.text import one_line
from calibrant.interfaces.cli.console import plain
from calibrant.interfaces.cli.layout import TableRow, moment, show_heading, show_line, show_table
from calibrant.interfaces.cli.output import say
from calibrant.interfaces.cli.show.findings import show_runs
from calibrant.operations.external import ExternalUse


def show_external_use(use: ExternalUse) -> None:
    may = "may" if use.allowed else "may not"
    record = "" if use.history else " No consent is on record."
    say(f"The questions of {use.suite_id} {may} be sent to a third party.{record}")
    if use.uncovered_test_count:
        say(
            f"That leaves out {use.uncovered_test_count:,} promoted from end users since then. "
            "To cover those too, give the consent again with --allow."
        )
    rows: list[TableRow] = [
        [
            moment(each.set_at),
            "allowed" if each.allowed else "withdrawn",
            each.set_by,
            one_line(each.note or ""),
        ]
        for each in use.history
    ]
    if rows:
        show_table([["When", "Decision", "By", "Note"], *rows])


def show_targets(targets: Sequence[Target]) -> None:
    if not targets:
        say("There is no external target. Register one with `calibrant external-target-add`.")
        return
    rows: list[TableRow] = [
        [each.id, each.name, each.model, str(each.rpm_cap), each.url] for each in targets
    ]
    show_table([["Target", "Name", "Model", "Rpm", "URL"], *rows])


def show_started(started: Started) -> None:
    asked = f"{counted(started.target_calls, 'question')} and " if started.target_calls else ""
    say(f"Queued {started.run_id}: {asked}up to {counted(started.judge_calls, 'judge call')}.")
    for line in _left_out(started):
        say(line)
    say(f"Follow it with `calibrant external-run-get {started.run_id}`.")


def show_external_run(run: ExternalRun) -> None:
    show_runs([run], [], [])
    show_heading("Where the answers came from")
    for line in (*_origin(run), *_left_out(run)):
        show_line(plain(one_line(line)), indent=2)


def _origin(run: ExternalRun) -> Iterator[str]:
    if target := run.target:
        questions = counted(run.target_calls, "question")
        yield f"{questions} for {target.model} at {target.url}, started by {run.started_by}."
    else:
        yield f"Imported by {run.started_by}. Source: {run.source_note or 'none was noted.'}"
    if consent := run.consent:
        yield f"Consent by {consent.set_by}, {moment(consent.set_at)}. {consent.note or ''}"
    if run.test_count < run.suite_test_count:
        yield f"Covers {run.test_count:,} of the suite's {run.suite_test_count:,} tests."


def _left_out(run: Started | ExternalRun) -> Iterator[str]:
    if run.not_sent:
        named = first_of([each.test_id for each in run.not_sent])
        yield f"Not sent: {counted(run.not_sent_count, 'test')}, among them {named}."
    if run.skipped_scorers:
        yield f"Skipped, for want of contexts: {', '.join(run.skipped_scorers)}."
