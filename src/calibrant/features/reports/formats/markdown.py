"""A comment for a pull request: the verdict, the scores, and a few failures."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from calibrant.domain.findings import Comparison, Difference, RunSummary
from calibrant.domain.result import Diagnosis
from calibrant.features.reports.formats import diagnoses, wording
from calibrant.features.reports.formats.overview import Headline, Overview, Part
from calibrant.features.reports.formats.text import one_line, visible
from calibrant.features.reports.report import Report

MAX_BYTES = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""

_MAX_ROWS = 20
_MAX_EXAMPLES = 5
_CELL_LIMIT = 200
_SENTENCE_LIMIT = 600
_MARKS = {"good": "✅", "bad": "❌", "warning": "⚠️", "neutral": "📊"}
_SHORTENED = "_Shortened to fit a comment. The HTML report has everything._\n"

_MARKUP = re.compile(r"[\\`*_{}\[\]<>|~&$#]")
# GitHub and GitLab link mentions, issues, addresses and emoji after they have parsed the
# Markdown, so a backslash does not stop them. An invisible word joiner does.
_LINK_TRIGGER = re.compile(r"(?i)@|[#!](?=\d)|:(?=\S)|\bwww(?=\.)|\bgh(?=-\d)")
_WORD_JOINER = "\u2060"
# At the start of a line these open a list, or on GitLab run a quick action such as /close.
_LINE_OPENER = re.compile(r"^(?=[-+=/]|\d+[.)])")


def render(report: Report) -> Iterator[str]:
    room = MAX_BYTES - len(_SHORTENED)
    for block in filter(None, _blocks(Overview.of(report))):
        room -= len(block.encode()) + 2
        if room < 0:
            yield _SHORTENED
            return
        yield f"{block}\n\n"


def _blocks(overview: Overview) -> Iterator[str]:
    """Most important first, since the end is what gets cut."""
    for number, headline in enumerate(overview.headlines()):
        yield _headline(headline, first=number == 0)
    yield _escape(wording.scope(overview.ranked))
    yield _scores(overview)
    yield _left_out(overview)
    if len(overview.comparisons) > 1:
        pairs = [(" vs ".join(overview.sides(c)), c) for c in overview.comparisons]
        yield _differences("Paired comparison", pairs)
        yield _bullets(overview.shared_caveats())
    yield _diagnoses(overview)
    yield _suggestions(overview)
    yield _folded("Scores by scorer", _parts("Scorer", overview.by_scorer(), overview))
    yield _folded("Scores by tag", _parts("Tag", overview.by_tag(), overview))
    if len(overview.comparisons) == 1:
        yield from _comparison(overview, overview.comparisons[0])
    if run := overview.run_to_fix():
        yield _folded("Worst failures", f"Of {_escape(overview.names[run.id])}:", _worst(run))
    yield _folded("Runs and judges", _provenance(overview))


def _headline(headline: Headline, *, first: bool) -> str:
    sentence = f"{_MARKS[headline.tone]} {_escape(headline.sentence)}"
    title = f"### {sentence}" if first else f"#### {sentence}"
    return "\n\n".join(filter(None, [title, _bullets(headline.details)]))


def _scores(overview: Overview) -> str:
    header = ["System", "Score", "95% interval", "Passed", "Scored", "Cost"]
    rows = [
        [
            overview.names[run.id],
            wording.score(run.score),
            wording.interval(run.interval),
            wording.passed(run),
            wording.scored(run),
            wording.cost(run.cost_usd),
        ]
        for run in overview.ranked
    ]
    if any(run.corrected for run in overview.ranked):
        header.insert(3, "Corrected")
        for row, run in zip(rows, overview.ranked, strict=True):
            row.insert(3, wording.corrected(run.corrected))
    if leads := overview.leads():
        header = ["Place", *header, "Clearly ahead of"]
        rows = [[f"#{at + 1}", *row, leads[at]] for at, row in enumerate(rows)]
    return _table(header, rows)


def _diagnoses(overview: Overview) -> str:
    return _table(
        ["System", "Why it failed", "Results", "What to try"],
        [
            [overview.names[run.id], total.label, f"{total.number:,}", total.suggestion]
            for run in overview.diagnosed()
            for total in diagnoses.totals(run)
        ],
    )


def _suggestions(overview: Overview) -> str:
    return _table(
        ["System", "Suggested fix (by a model; untested)", "For"],
        [
            [overview.names[run.id], suggestion.fix, diagnoses.grounds(suggestion)]
            for run in overview.ranked
            for suggestion in run.suggestions
        ],
    )


def _why(reasons: Sequence[str], diagnosis: Diagnosis | None) -> str:
    return " ".join([diagnosis.explanation, *reasons] if diagnosis else reasons)


def _left_out(overview: Overview) -> str:
    lines = []
    for run in overview.ranked[:_MAX_ROWS]:
        if note := wording.coverage(run):
            lines.append(f"- {_escape(f'{overview.names[run.id]}: {note}')}")
            lines += [f"  - {_escape(wording.cause(cause))}" for cause in run.causes[:3]]
    for sentence, documents in overview.unread()[:_MAX_ROWS]:
        lines += [f"- {_escape(sentence)}", indent(_bullets(documents), "  ")]
    return "\n".join(lines)


def _parts(title: str, parts: Sequence[Part], overview: Overview) -> str:
    return _table(
        [title, *(overview.names[run.id] for run in overview.ranked)],
        [
            [part.name, *(wording.estimate(c.score, c.interval) if c else "" for c in part.cells)]
            for part in parts
        ],
    )


def _differences(title: str, differences: Iterable[tuple[str, Difference]]) -> str:
    return _table(
        [title, "Difference (95% interval)", "Pairs", "Verdict"],
        [[name, wording.gap(d), f"{d.pair_count:,}", d.verdict] for name, d in differences],
    )


def _comparison(overview: Overview, comparison: Comparison) -> Iterator[str]:
    a, b = overview.sides(comparison)
    by_scorer = comparison.by_scorer if len(comparison.by_scorer) > 1 else []
    yield _folded(
        "Paired differences, and what they leave out",
        _differences("Scorer", [(part.name, part) for part in by_scorer]),
        _differences("Tag", wording.most_telling(comparison.by_tag)),
        _bullets(overview.caveats(comparison)),
    )
    shown = comparison.regressions[:_MAX_EXAMPLES]
    yield _folded(
        f"Regressions ({len(shown)} of {comparison.regressed_count:,})",
        _table(
            ["Test", "Question", b, a, "Why"],
            [
                [
                    change.test_id,
                    change.question,
                    f"({wording.score(change.score_b)}) {change.answer_b or ''}",
                    f"({wording.score(change.score_a)}) {change.answer_a or ''}",
                    _why(change.reasons, change.diagnosis),
                ]
                for change in shown
            ],
        ),
    )


def _worst(run: RunSummary) -> str:
    return _table(
        ["Test", "Score", "Question", "Expected", "Answer", "Why"],
        [
            [
                failure.test_id,
                wording.score(failure.score),
                failure.question,
                " / ".join(failure.references),
                failure.answer or "",
                _why(failure.reasons, failure.diagnosis),
            ]
            for failure in run.worst[:_MAX_EXAMPLES]
        ],
    )


def _provenance(overview: Overview) -> str:
    return _table(
        ["System", "Release", "Run", "Scorers", "Judges"],
        [
            [
                run.system,
                run.release or "none",
                run.id,
                ", ".join(info.key for info in run.scorers),
                ", ".join(wording.judges(run)) or "none",
            ]
            for run in overview.ranked
        ],
    )


def _folded(title: str, *blocks: str) -> str:
    """`title` lands inside HTML, so it must be our own words."""
    body = "\n\n".join(filter(None, blocks))
    return body and f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _bullets(sentences: Sequence[str]) -> str:
    lines = [f"- {_escape(sentence)}" for sentence in sentences[:_MAX_ROWS]]
    if len(sentences) > _MAX_ROWS:
        lines.append(f"- and {len(sentences) - _MAX_ROWS:,} more")
    return "\n".join(lines)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    shown = [header, *rows[:_MAX_ROWS]]
    if len(rows) > _MAX_ROWS:
        shown.append([f"and {len(rows) - _MAX_ROWS:,} more"])
    lines = [f"| {' | '.join(map(_cell, row))} |" for row in shown]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def _cell(text: str) -> str:
    return _inline(one_line(text, _CELL_LIMIT))


def _escape(sentence: str) -> str:
    return _LINE_OPENER.sub(_WORD_JOINER, _inline(one_line(sentence, _SENTENCE_LIMIT)))


def _inline(line: str) -> str:
    unlinked = _LINK_TRIGGER.sub(rf"\g<0>{_WORD_JOINER}", visible(line))
    return _MARKUP.sub(r"\\\g<0>", unlinked)
