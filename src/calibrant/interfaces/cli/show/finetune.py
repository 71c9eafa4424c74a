"""Training sets, fine-tunes and their gates in the terminal."""

from collections.abc import Sequence

from calibrant.domain.finetune import Finetune, FinetuneGate, GateReport, TrainingSet
from calibrant.domain.phrases import counted
from calibrant.features.finetune import wording as words
from calibrant.features.reports.formats import wording
from calibrant.interfaces.cli.console import plain
from calibrant.interfaces.cli.layout import (
    TableRow,
    moment,
    show_heading,
    show_line,
    show_list,
)
from calibrant.interfaces.cli.output import say


def show_training_set(record: TrainingSet) -> None:
    say(f"{record.id}: {counted(record.exported, 'example')}, {record.skipped:,} left out")
    for reason, count in record.skipped_by_reason.items():
        if count:
            say(f"  {count:>6,}  {words.SKIP_REASONS[reason]}")


def show_finetune(finetune: Finetune) -> None:
    say(f"{finetune.id} of {finetune.base_model} is {finetune.activity or finetune.status}.")
    show_training_set(finetune.training_set)
    for fact in words.training_facts(finetune.training) if finetune.training else ():
        show_line(plain(fact))
    if finetune.gate and finetune.training:
        _show_report(finetune.gate)


def show_gate(gate: FinetuneGate) -> None:
    say(f"{gate.id} is {gate.status}.")
    _show_report(gate)


def _show_report(report: GateReport) -> None:
    show_heading(f"{report.candidate} on {report.suite}: {words.verdict(report)}")
    for reason in report.reasons:
        show_line(plain(reason, "red"), indent=2)
    lines = [words.coverage(report)]
    if report.passed is not None:
        lines.append(f"Score {wording.score(report.score)}; the floor is {report.fail_under:g}.")
    if report.comparison:
        lines.append(
            f"Against {report.baseline_run_id}: {wording.gap(report.comparison)}; "
            f"the margin is {report.margin:g}."
        )
    lines += words.consequences(report)
    if report.run_id:
        lines.append(f"Its answers: calibrant results {report.run_id}")
    for line in lines:
        show_line(plain(line), indent=2)


def show_finetunes(finetunes: Sequence[Finetune]) -> None:
    rows: list[TableRow] = [
        [each.id, each.base_model, each.status, words.verdict(each.gate), moment(each.created_at)]
        for each in finetunes
    ]
    show_list([["Fine-tune", "Base model", "Status", "Gate", "Started"], *rows], "train-from-qa")


def show_gates(gates: Sequence[FinetuneGate]) -> None:
    rows: list[TableRow] = [
        [each.id, each.candidate, each.suite, each.status, words.verdict(each)] for each in gates
    ]
    show_list([["Gate", "Candidate", "Suite", "Status", "Verdict"], *rows], "post-finetune-qa")


def show_training_sets(records: Sequence[TrainingSet]) -> None:
    rows: list[TableRow] = [
        [each.id, each.run_id or "arena picks", f"{each.exported:,}", moment(each.created_at)]
        for each in records
    ]
    show_list([["Training set", "From", "Examples", "Made"], *rows], "export-sft")
