"""How numbers and findings are put into words, in the terminal, HTML and Markdown alike.

Everything here is plain text that may hold users' text: each format escapes it. Our own words
are ASCII, so that they print in any locale.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from calibrant.domain.answer import Route
from calibrant.domain.findings import Cause, Comparison, Difference, PartDifference, RunSummary
from calibrant.domain.index import IndexInfo
from calibrant.domain.phrases import counted
from calibrant.domain.rating import Correction
from calibrant.domain.record import Interval
from calibrant.features.reports.formats.text import one_line

NO_NUMBER = "n/a"
_NAME_LIMIT = 60
_CAUSE_LIMIT = 240
_NAMES_LISTED = 3
_CAUSE_KINDS = {"error": "error", "failed": "failed score", "skipped": "skipped score"}


def score(value: float | None) -> str:
    return NO_NUMBER if value is None else f"{value:.3f}"


def signed(value: float | None) -> str:
    if value is None:
        return NO_NUMBER
    return f"{value:+.3f}" if abs(value) > 1e-9 else "0.000"


def interval(bounds: Interval | None) -> str:
    return NO_NUMBER if bounds is None else f"{score(bounds[0])} to {score(bounds[1])}"


def signed_interval(bounds: Interval | None) -> str:
    return NO_NUMBER if bounds is None else f"{signed(bounds[0])} to {signed(bounds[1])}"


def estimate(value: float | None, bounds: Interval | None) -> str:
    return score(value) if bounds is None else f"{score(value)} ({interval(bounds)})"


def corrected(correction: Correction | None) -> str:
    return estimate(correction.estimate, correction.interval) if correction else NO_NUMBER


def grounds(correction: Correction) -> str:
    """What a corrected score rests on, and what it takes to halve its interval."""
    skipped = f" ({correction.skipped_count:,} more skipped)" if correction.skipped_count else ""
    more = counted(correction.more_ratings_to_halve, "more rating")
    if correction.halving_needs_more_tests:
        more += ", and more tests to rate,"
    return (
        f"From {counted(correction.rated_count, 'randomly chosen answer')}{skipped}, rated for "
        f"{some_of(list(map(name, correction.scorer_keys)))}. "
        f"About {more} would halve the interval."
    )


def gap(difference: Difference) -> str:
    size = signed(difference.difference)
    bounds = difference.interval
    return size if bounds is None else f"{size} ({signed_interval(bounds)})"


def p_value(value: float | None) -> str:
    if value is None:
        return "no p-value"
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def cost(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    if usd == 0:
        return "$0"
    if usd < 0.0001:
        return "<$0.0001"
    return f"${usd:.4f}" if usd < 1 else f"${usd:,.2f}"


def latency(milliseconds: float | None) -> str:
    if milliseconds is None:
        return NO_NUMBER
    if milliseconds < 1:
        return "<1 ms"
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"


def name(text: str) -> str:
    """The name of a system, suite, scorer or tag, short enough for a table."""
    return one_line(text, _NAME_LIMIT)


def run_names(systems: Iterable[tuple[str, str]]) -> dict[str, str]:
    """What to call each of some (run id, system): the system, and the id if that is ambiguous."""
    names = {run_id: name(system) for run_id, system in systems}
    uses = Counter(names.values())
    return {
        run_id: system if uses[system] == 1 else f"{system} ({run_id})"
        for run_id, system in names.items()
    }


def scope(summaries: Sequence[RunSummary]) -> str:
    """What was run, as in `support v3, 40 tests x 2 repeats, pass threshold 0.7`."""
    return "; ".join(dict.fromkeys(map(_scope_of, summaries)))


def _scope_of(run: RunSummary) -> str:
    version = "" if run.suite_version is None else f" v{run.suite_version}"
    repeats = f" x {run.repeats} repeats" if run.repeats > 1 else ""
    tests = counted(run.test_count, "test")
    scope = f"{name(run.suite)}{version}, {tests}{repeats}, pass threshold {run.threshold:g}"
    defaults = dict.fromkeys(name(i.judge) for i in run.scorers if i.judge and i.is_default_judge)
    return f"{scope}, default judge {some_of(list(defaults))}" if defaults else scope


def passed(run: RunSummary) -> str:
    return f"{run.passed_count:,} of {run.scored_count:,}"


def scored(run: RunSummary) -> str:
    return f"{run.scored_count:,} of {run.result_count:,}"


def coverage(run: RunSummary) -> str | None:
    """What a run's score leaves out or should be read with; None if there is nothing to tell."""
    pending = "needed" if run.status == "decided" else "finished"
    notes = _present(
        (run.error_count, counted(run.error_count, "error")),
        (run.unscored_count, f"{run.unscored_count:,} unscored"),
        (run.pending_count, f"{run.pending_count:,} not {pending}"),
        (run.refusal_count, counted(run.refusal_count, "refusal")),
        (
            run.truncated_count,
            f"{counted(run.truncated_count, 'answer')} cut off at the output cap",
        ),
        *(
            (part.skipped_count, f"{name(part.key)} skipped on {part.skipped_count:,}")
            for part in run.by_scorer
        ),
    )
    return f"{scored(run)} scored; {notes}" if notes else None


def cause(reason: Cause) -> str:
    message = one_line(reason.message, _CAUSE_LIMIT)
    return f"{counted(reason.count, _CAUSE_KINDS[reason.kind])}: {message}"


def some_of(names: Sequence[str]) -> str:
    """As in `a, b and c`, or `a, b, c and 4 more`."""
    shown = list(names)
    if len(shown) > _NAMES_LISTED + 1:
        shown[_NAMES_LISTED:] = [f"{len(names) - _NAMES_LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def places(ranks: Iterable[int]) -> str:
    """As in `#2, #4 to #9`."""
    spans = []
    for _, run in groupby(enumerate(sorted(ranks)), key=lambda entry: entry[1] - entry[0]):
        marks = [f"#{rank}" for _, rank in run]
        spans += marks if len(marks) < 3 else [f"{marks[0]} to {marks[-1]}"]
    return ", ".join(spans)


def route(through: Route | None) -> str:
    if through is None:
        return ""
    parts = {"release": through.release_slug_version, "index": through.rag_vector_index_id}
    return ", ".join(f"{label} {value}" for label, value in parts.items() if value)


def index(info: IndexInfo) -> str:
    documents, chunks = counted(info.document_count, "document"), counted(info.chunk_count, "chunk")
    return f"{name(info.source)}: {documents} in {chunks} of up to {info.chunk_size:,} characters"


def skipped_documents(run: RunSummary) -> list[str]:
    """Each with its reason; with its folder too, if the run searched several."""
    has_several = len(run.indexes) > 1
    return [
        one_line(
            f"{file.doc}{f' (in {info.source})' if has_several else ''}: {file.reason}",
            _CAUSE_LIMIT,
        )
        for info in run.indexes
        for file in info.skipped
    ]


def pairing(comparison: Comparison) -> str:
    # Multiplied by the number of pairs, a p-value reaches 1 while its interval is still telling.
    is_telling = comparison.corrected_for == 1 or comparison.verdict != "inconclusive"
    chance = f", {p_value(comparison.p_value)}" if is_telling else ""
    return (
        f"{counted(comparison.pair_count, 'paired test')}{chance}; "
        f"{comparison.improved_count:,} improved, {comparison.regressed_count:,} regressed"
    )


def most_telling(parts: Sequence[PartDifference]) -> list[tuple[str, Difference]]:
    """Differences by name: the decided ones first, and among them the largest loss."""
    ordered = sorted(parts, key=lambda part: (part.verdict == "inconclusive", part.difference or 0))
    return [(name(part.name), part) for part in ordered]


def judges(run: RunSummary) -> list[str]:
    """The models that really judged a run."""
    return list(dict.fromkeys(judge for part in run.by_scorer for judge in part.judges))


def _present(*phrases: tuple[int, str]) -> str:
    return ", ".join(phrase for number, phrase in phrases if number)
