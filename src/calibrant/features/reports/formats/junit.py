"""JUnit XML: a suite for each run with a case for each result, and a suite of gates."""

from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape, quoteattr

from calibrant.domain.case import question_text
from calibrant.domain.findings import GateVerdict, RunSummary
from calibrant.domain.result import Result, Row
from calibrant.domain.run import Evidence, Run
from calibrant.domain.score import reaches
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.overview import Overview
from calibrant.features.reports.formats.text import one_line, visible
from calibrant.features.reports.report import Report

_QUESTION_IN_NAME = 80
_MESSAGE_LIMIT = 200
# CI systems refuse large files: GitLab's limit is 30 MB.
_TEXT_LIMIT = 2000


def render(report: Report) -> Iterator[str]:
    names = Overview.of(report).names
    summaries = {summary.id: summary for summary in report.summaries}
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="calibrant">\n'
    if report.gates:
        yield from _gate_suite(report.gates, names)
    for evidence in report.evidence:
        suite = f"{wording.name(evidence.run.suite)}.{names[evidence.run.id]}"
        yield from _run_suite(evidence, summaries[evidence.run.id], suite)
    yield "</testsuites>\n"


def _gate_suite(gates: Sequence[GateVerdict], names: dict[str, str]) -> Iterator[str]:
    failures = sum(not gate.passed for gate in gates)
    counts = _attributes(name="gates", tests=len(gates), failures=failures, errors=0, skipped=0)
    yield f"  <testsuite{counts}>\n"
    for gate in gates:
        reasons = "\n".join(gate.reasons)
        body = "" if gate.passed else _outcome("failure", reasons, reasons)
        yield _case("gates", f"gate: {names[gate.run_id]}", 0, body)
    yield "  </testsuite>\n"


def _run_suite(evidence: Evidence, summary: RunSummary, suite: str) -> Iterator[str]:
    # The counts come before the cases, so they take a pass of their own over the rows.
    counts = {"passed": 0, "failure": 0, "error": 0, "skipped": 0}
    seconds = 0.0
    for row in evidence.rows():
        counts[_kind(row.result)] += 1
        seconds += _seconds(row.result)
    attributes = _attributes(
        name=suite,
        tests=sum(counts.values()),
        failures=counts["failure"],
        errors=counts["error"],
        skipped=counts["skipped"],
        time=f"{seconds:.3f}",
        timestamp=summary.created_at.isoformat(timespec="seconds"),
    )
    yield f"  <testsuite{attributes}>\n    <properties>\n"
    properties = {
        "run": summary.id,
        "score": wording.score(summary.score),
        "interval": wording.interval(summary.interval),
    }
    for name, value in properties.items():
        yield f"      <property{_attributes(name=name, value=value)}/>\n"
    yield "    </properties>\n"
    for row in evidence.rows():
        kind = _kind(row.result)
        body = "" if kind == "passed" else _outcome(kind, _message(row, summary), _details(row))
        yield _case(suite, _case_name(row, summary), _seconds(row.result), body)
    yield "  </testsuite>\n"


def _kind(result: Result) -> str:
    """A judge that failed is an error, not a skip: a CI page must not show it as harmless."""
    if result.status == "scored":
        return "passed" if result.passed else "failure"
    if result.status == "pending":
        return "skipped"
    return "error" if result.status == "error" or result.has_failed_score else "skipped"


def _case_name(row: Row, run: Run) -> str:
    repeat = f" (repeat {row.result.repeat + 1})" if run.repeats > 1 else ""
    question = one_line(question_text(row.case.question), _QUESTION_IN_NAME)
    return f"{row.case.id}{repeat}: {question}"


def _message(row: Row, run: Run) -> str:
    result = row.result
    if result.status == "pending":
        return "The run did not finish this test."
    if result.status == "error":
        return f"The system failed: {result.error}"
    if result.score is None:
        failed = [key for key, score in result.scores.items() if score.status == "failed"]
        return f"No verdict from {', '.join(failed)}." if failed else "No scorer applies."
    missed = [("Score", result.score, run.threshold)] + [
        (info.key, score.score, info.threshold)
        for info in run.scorers
        if info.threshold is not None
        and (score := result.scores.get(info.key))
        and score.score is not None
    ]
    return " ".join(
        f"{name} {wording.score(value)} is below {threshold:g}."
        for name, value, threshold in missed
        if not reaches(value, threshold)
    )


def _details(row: Row) -> str:
    case, result = row.case, row.result
    lines = [("Question", question_text(case.question))]
    lines += [("Reference", reference) for reference in case.references]
    if result.answer:
        lines.append(("Answer", result.answer.text))
    if result.error:
        lines.append(("Error", result.error))
    for key, score in result.scores.items():
        outcome = score.status if score.score is None else wording.score(score.score)
        lines.append((f"{key} ({outcome})", score.reasoning))
        lines += [("  Failed claim", claim.text) for claim in score.claims if not claim.holds]
        if score.raw_reply:
            lines.append(("  Judge's reply", score.raw_reply))
    return "\n".join(
        f"{label}: {text if len(text) <= _TEXT_LIMIT else text[:_TEXT_LIMIT] + '...'}"
        for label, text in lines
    )


def _seconds(result: Result) -> float:
    return (result.answer.latency_ms or 0) / 1000 if result.answer else 0


def _outcome(kind: str, message: str, details: str) -> str:
    # GitLab shows only the element's text, so the message is repeated there.
    text = details if details == message else f"{message}\n\n{details}"
    attributes = _attributes(message=one_line(message, _MESSAGE_LIMIT))
    return f"<{kind}{attributes}>{escape(visible(text))}</{kind}>"


def _case(suite: str, name: str, seconds: float, body: str) -> str:
    attributes = _attributes(classname=suite, name=name, time=f"{seconds:.3f}")
    return f"    <testcase{attributes}>{body}</testcase>\n"


def _attributes(**values: object) -> str:
    return "".join(f" {name}={quoteattr(visible(str(value)))}" for name, value in values.items())
