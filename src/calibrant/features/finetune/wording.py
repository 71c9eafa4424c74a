"""The words that the terminal and the pages share."""

from calibrant.domain.finetune import GateReport, LeftOutReason, SkipReason, Training
from calibrant.domain.phrases import counted

SKIP_REASONS: dict[SkipReason, str] = {
    "heldOut": "Kept for the gate",
    "error": "No answer",
    "unscored": "Unscored",
    "refusal": "Refusal",
    "hallucination": "Unsupported claim",
    "lowScore": "Score too low",
    "ratedLow": "Rated low by a person",
    "incomplete": "Empty or cut off",
    "duplicate": "Duplicate",
}
_LEFT_OUT: dict[LeftOutReason, str] = {
    "trainedOn": "that it was trained on",
    "sameGroup": "in a group that it was trained on",
    "passedOver": "that the export passed over",
}


def verdict(report: GateReport | None) -> str:
    if report is None:
        return "no gate"
    return "no verdict" if report.passed is None else "passed" if report.passed else "blocked"


def coverage(report: GateReport) -> str:
    parts = [f"{n:,} {_LEFT_OUT[reason]}" for reason, n in report.left_out.items() if n]
    left_out = f"Left out: {', '.join(parts)}." if parts else "None is left out."
    return f"The gate has {counted(report.test_count, 'test')}. {left_out}"


def consequences(report: GateReport) -> list[str]:
    activated = [f"{report.release} is now active."] * report.is_activated
    graduated = f"{report.release} has graduated to the arena preset {report.graduated_to}."
    refused = [f"Not graduated. {reason}" for reason in report.not_graduated_because]
    return activated + [graduated] * bool(report.graduated_to) + refused


def training_facts(training: Training) -> list[str]:
    facts = [
        f"Trained on {counted(training.example_count, 'example')} in "
        f"{counted(training.step_count, 'step')} ({training.device}). The loss went from "
        f"{training.first_loss:.3f} to {training.last_loss:.3f}."
    ]
    if training.too_long_count:
        facts.append(f"Left out as too long: {counted(training.too_long_count, 'example')}.")
    if count := training.unwritable_count:
        facts.append(
            f"Left out, since the chat template cannot write them: {counted(count, 'example')}."
        )
    if training.resumed_from_step:
        facts.append(f"It went on from the checkpoint at step {training.resumed_from_step:,}.")
    return facts
