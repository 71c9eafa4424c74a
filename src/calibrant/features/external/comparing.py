"""An external run against another, or against a release's run, with what to disclose."""

from collections.abc import Iterator
from math import isnan
from typing import Literal

from calibrant.domain.external import Provenance
from calibrant.domain.findings import Comparison, Disclosure
from calibrant.domain.phrases import counted
from calibrant.domain.release import slug_of
from calibrant.errors import InputError, NotFoundError, choices_hint
from calibrant.features.external.reading import find_external_run
from calibrant.features.reports.comparison import NotComparableError, compare_sheets
from calibrant.features.reports.corrections import with_corrected_difference
from calibrant.features.reports.disclosure import run_name
from calibrant.features.reports.score_sheet import ScoreSheet
from calibrant.features.runs.lookup import evidence_of, find_run
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace


class ExternalDisclosure(Disclosure):
    judge_check: Literal["verified", "mixed"]
    """By the model names that the judge's server reported. `mixed`: a scorer had several."""
    same_judge_inputs: bool
    """False if a scorer read contexts on one side, or a test's references differed."""
    context_sensitive_scorers: list[str]
    """Against a release: those that read contexts. They are left out of both sides."""
    replicate_sd: float | None


class ExternalComparison(Comparison):
    disclosure: ExternalDisclosure


def compare_external(
    workspace: Workspace, run: str, against: str, replicate_sd: float | None, limit: int
) -> ExternalComparison:
    first, origin_a = find_external_run(workspace, run)
    second, origin_b = _baseline(workspace, against)
    _require_comparable(first, second)
    a, b = (ScoreSheet(evidence_of(workspace, stored)) for stored in (first, second))
    try:
        comparison = compare_sheets(a, b, limit=limit, replicate_sd=replicate_sd or 0)
    except NotComparableError as error:
        raise NotComparableError(error.message, field="against") from None
    comparison = with_corrected_difference(workspace, comparison)

    sensitive = [] if origin_b else _context_sensitive(a, b, origin_a)
    is_mixed = any(len(a.judges[key] | b.judges[key]) > 1 for key in a.judges)
    notes = [
        *_notes_on_origin(a, origin_a),
        *(_notes_on_origin(b, origin_b) if origin_b else ()),
        *comparison.disclosure.notes,
        _note_on_noise(replicate_sd),
    ]
    disclosure = ExternalDisclosure(
        **dict(comparison.disclosure) | {"notes": notes},
        judge_check="mixed" if is_mixed else "verified",
        same_judge_inputs=not (
            any(_has_scores(b, key) for key in sensitive) or _have_other_references(a, b)
        ),
        context_sensitive_scorers=sensitive,
        replicate_sd=replicate_sd,
    )
    return ExternalComparison(**dict(comparison) | {"disclosure": disclosure})


def _baseline(workspace: Workspace, against: str) -> tuple[StoredRun, Provenance | None]:
    match against.split(":", 2):
        case ["external", *parts] if any(parts):
            return find_external_run(workspace, ":".join(parts), "against")
        case ["release", run, release] if run and release:
            return _run_of_release(workspace, run, release), None
    raise InputError("`against` must be external:RUN, or release:RUN:RELEASE.", field="against")


def _run_of_release(workspace: Workspace, run: str, release: str) -> StoredRun:
    """Several releases that were run together can be reached through any of their runs."""
    try:
        named = find_run(workspace, run)
    except NotFoundError as error:
        raise NotFoundError(error.message, field="against") from None
    together = workspace.runs.of_launch(named.launch_id)
    releases = {stored.run.release: stored for stored in together if stored.run.release}
    found = [each for name, each in releases.items() if release in (name, slug_of(name))]
    if len(found) == 1:
        return found[0]
    hint = choices_hint(release, releases) if releases else "It is of no release."
    raise InputError(
        f"`against`: {release!r} does not name one release of run {named.run.id}. {hint}",
        field="against",
    )


def _require_comparable(first: StoredRun, second: StoredRun) -> None:
    a, b = first.run, second.run
    for run, field in ((a, "run"), (b, "against")):
        if run.status != "completed":
            raise InputError(
                f"`{field}`: {run_name(run)} has not completed: it is {run.status}. "
                f"Wait for it, or finish it with `calibrant retry {run.id}`.",
                field=field,
            )
    # A deleted suite leaves its runs its name alone.
    if (a.suite_id or a.suite) != (b.suite_id or b.suite):
        raise InputError(
            f"`against`: {run_name(b)} is of the suite {b.suite!r}, which is a different suite "
            f"from that of {run_name(a)}. Run both on the same one.",
            field="against",
        )


def _context_sensitive(a: ScoreSheet, b: ScoreSheet, origin: Provenance) -> list[str]:
    """A scorer that was added by re-scoring is known only by its skips."""
    return [
        key
        for key in a.by_scorer
        if key in origin.skipped_scorers
        or (a.run.rescored_from and _has_scores(b, key) and not _has_scores(a, key))
    ]


def _has_scores(sheet: ScoreSheet, key: str) -> bool:
    return not all(map(isnan, sheet.by_scorer[key]))


def _have_other_references(a: ScoreSheet, b: ScoreSheet) -> bool:
    return any(
        a.references[at] != b.references[b.positions[test_id]]
        for test_id, at in a.positions.items()
        if test_id in b.positions
    )


def _notes_on_origin(sheet: ScoreSheet, origin: Provenance) -> Iterator[str]:
    name = run_name(sheet.run)
    if origin.mode == "import":
        source = f"Source: {origin.source_note}" if origin.source_note else "No source was noted."
        yield f"The answers of {name} were imported by {origin.started_by}. {source}"
    if sheet.run.test_count < origin.suite_test_count:
        yield (
            f"{name} covers {sheet.run.test_count:,} of the suite's "
            f"{counted(origin.suite_test_count, 'test')}, chosen by whoever started it."
        )
    if origin.not_sent_count:
        yield f"Among the errors of {name}: {counted(origin.not_sent_count, 'test')} never sent."


def _note_on_noise(replicate_sd: float | None) -> str:
    if replicate_sd is None:
        return (
            "No measured judge noise was given (--replicate-sd), so the interval holds only the "
            "noise that shows in these scores."
        )
    return (
        f"The interval allows for judge noise with a standard deviation of {replicate_sd:g} for "
        "each answer, as far as these scores do not show it already."
    )
