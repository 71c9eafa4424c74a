"""JUnit XML: a suite for each run with a case for each result, and a suite of gates."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape, quoteattr

from calibrant.domain.case import question_text
from calibrant.domain.findings import GateVerdict, RunSummary
from calibrant.domain.result import Result, Row
from calibrant.domain.run import Evidence, Run
from calibrant.domain.score import reaches
from calibrant.features.reports.formats import diagnoses, wording
from calibrant.features.reports.formats.overview import Overview
from calibrant.features.reports.formats.text import one_line, visible
from calibrant.features.reports.report import Report

MAX_BYTES = 29_000_000
"""GitLab refuses a file of 30 MB."""

_NAME_BYTES = 80
_MESSAGE_LIMIT = 200
_TEXT_LIMIT = 2000
_BRIEF_BYTES = 300
_CUT_ENTITY = re.compile(r"&[a-z]*$")


class _Suite:
    """One run. Its counts come before its cases, so they take a pass of their own over the rows."""

    def __init__(self, evidence: Evidence, summary: RunSummary, name: str) -> None:
        self.evidence, self.summary, self.name = evidence, summary, name
        self.counts: Counter[str] = Counter()
        self.seconds = 0.0
        self.bare_bytes = 0
        """The size of its cases without any message or details."""
        self.message_bytes = 0
        for row in evidence.rows():
            kind = _kind(row.result)
            self.counts[kind] += 1
            self.seconds += _seconds(row.result)
            bare = "" if kind == "passed" else _brief_outcome(kind, "", 0)
            self.bare_bytes += len(self.case(row, bare).encode())
            if bare:
                brief = _brief_outcome(kind, _message(row, summary), _BRIEF_BYTES)
                self.message_bytes += len(brief.encode()) - len(bare)

    def case(self, row: Row, body: str) -> str:
        return _case(self.name, _case_name(row, self.summary), _seconds(row.result), body)


class _Room:
    """Shares out what the file can hold: a brief message for all, and details for the first."""

    def __init__(self, suites: Sequence[_Suite]) -> None:
        free = max(MAX_BYTES - sum(suite.bare_bytes for suite in suites), 0)
        claims = sum(suite.counts.total() - suite.counts["passed"] for suite in suites)
        self._spare = max(free - sum(suite.message_bytes for suite in suites), 0)
        self._share = _BRIEF_BYTES if self._spare else min(free // (claims or 1), _BRIEF_BYTES)

    def outcome(self, kind: str, row: Row, run: Run) -> str:
        message = _message(row, run)
        if self._spare:
            whole = _outcome(kind, message, _details(row))
            self._spare = max(self._spare - len(whole.encode()), 0)
            if self._spare:
                return whole
        return _brief_outcome(kind, message, self._share)


def render(report: Report) -> Iterator[str]:
    names = Overview.of(report).names
    suites = [
        _Suite(evidence, summary, f"{wording.name(summary.suite)}.{names[summary.id]}")
        for evidence, summary in zip(report.evidence, report.summaries, strict=True)
    ]
    room = _Room(suites)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="calibrant">\n'
    if report.gates:
        yield from _gate_suite(report.gates, names)
    for suite in suites:
        yield from _run_suite(suite, room)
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


def _run_suite(suite: _Suite, room: _Room) -> Iterator[str]:
    summary, counts = suite.summary, suite.counts
    attributes = _attributes(
        name=suite.name,
        tests=counts.total(),
        failures=counts["failure"],
        errors=counts["error"],
        skipped=counts["skipped"],
        time=f"{suite.seconds:.3f}",
        timestamp=summary.created_at.isoformat(timespec="seconds"),
    )
    yield f"  <testsuite{attributes}>\n    <properties>\n"
    for name, value in _properties(summary):
        yield f"      <property{_attributes(name=name, value=value)}/>\n"
    yield "    </properties>\n"
    for row in suite.evidence.rows():
        kind = _kind(row.result)
        yield suite.case(row, "" if kind == "passed" else room.outcome(kind, row, summary))
    yield "  </testsuite>\n"


def _properties(run: RunSummary) -> Iterator[tuple[str, object]]:
    yield "run", run.id
    if run.release:
        yield "release", run.release
    yield "score", wording.score(run.score)
    yield "interval", wording.interval(run.interval)
    for total in diagnoses.totals(run):
        yield f"diagnosis.{total.kind or 'none'}", total.number
        yield f"suggestion.{total.kind or 'none'}", total.suggestion


def _kind(result: Result) -> str:
    """A judge that failed is an error, not a skip: a CI page must not show it as harmless."""
    if result.status == "scored":
        return "passed" if result.passed else "failure"
    if result.status == "pending":
        return "skipped"
    return "error" if result.status == "error" or result.has_failed_score else "skipped"


def _case_name(row: Row, run: Run) -> str:
    repeat = f" (repeat {row.result.repeat + 1})" if run.repeats > 1 else ""
    question = one_line(question_text(row.case.question), _NAME_BYTES)
    if len(question.encode()) > _NAME_BYTES:
        question = f"{_first_bytes(question, _NAME_BYTES - 3)}..."
    return f"{row.case.id}{repeat}: {question}"


def _message(row: Row, run: Run) -> str:
    result = row.result
    if result.status == "pending" and run.status == "decided":
        return "Not needed: the run stopped once its verdict was certain."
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
    sentences = [
        f"{name} {wording.score(value)} is below {threshold:g}."
        for name, value, threshold in missed
        if not reaches(value, threshold)
    ]
    if result.diagnosis:
        sentences.append(result.diagnosis.explanation)
    return " ".join(sentences)


def _details(row: Row) -> str:
    case, result = row.case, row.result
    lines = [("Question", question_text(case.question))]
    lines += [("Reference", reference) for reference in case.references]
    if result.answer:
        lines.append(("Answer", result.answer.text))
        if route := wording.route(result.answer.route):
            lines.append(("Route", route))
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


def _brief_outcome(kind: str, message: str, room: int) -> str:
    text = _first_bytes(escape(visible(one_line(message))), room)
    return f"<{kind}>{_CUT_ENTITY.sub('', text)}</{kind}>"


def _first_bytes(text: str, limit: int) -> str:
    return text.encode()[:limit].decode(errors="ignore")


def _case(suite: str, name: str, seconds: float, body: str) -> str:
    attributes = _attributes(classname=suite, name=name, time=f"{seconds:.3f}")
    ending = f">{body}</testcase>" if body else "/>"
    return f"    <testcase{attributes}{ending}\n"


def _attributes(**values: object) -> str:
    return "".join(f" {name}={quoteattr(visible(str(value)))}" for name, value in values.items())
