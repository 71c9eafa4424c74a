"""A suite's scores by index group, index and release, and which of these routes regressed.

A route is held against the one that it replaced, test by test. Comparing two routes' means would
not do: the indexes of a group answer different questions.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from posixpath import normpath
from statistics import fmean
from typing import NamedTuple

from calibrant.domain.findings import Comparison, Difference
from calibrant.domain.record import Interval, Record
from calibrant.domain.run import Evidence, Run, grading_of
from calibrant.errors import NotFoundError
from calibrant.features.reports.comparison import NotComparableError, compare_sheets
from calibrant.features.reports.outcome import summary_of
from calibrant.features.reports.remembering import remembered
from calibrant.features.reports.score_sheet import ScoreSheet
from calibrant.features.runs.lookup import evidence_of
from calibrant.stats import mean_interval
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

_DIMENSIONS = ("rag_vector_group_id", "rag_vector_index_id", "release_slug_version")


class RouteChange(Difference):
    """This route minus the one before it, corrected for the number of changes of its kind."""

    against: str


class RouteScore(Record):
    route: str
    source: str | None
    """For an index: its documents, as the suite names them."""
    score: float | None
    interval: Interval | None
    test_count: int
    scored_count: int
    left_out_count: int
    """Errors and unscored results."""
    run_ids: list[str]
    change: RouteChange | None
    regressed: bool


class RoutePerformance(Record):
    suite: str
    by_group: list[RouteScore]
    by_index: list[RouteScore]
    by_release: list[RouteScore]
    notes: list[str]


@dataclass
class _Tally:
    scores: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    clusters: dict[str, str | None] = field(default_factory=dict)
    left_out_count: int = 0
    tests_by_run: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


class _Succession(NamedTuple):
    """The first run on a route, and that system's run before it."""

    run: Evidence
    earlier_run: Evidence
    replaced: str
    test_ids: set[str]


def route_performance(workspace: Workspace, suite: str, limit: int) -> RoutePerformance:
    """Over the suite's last `limit` runs, of those that were graded as its latest was."""
    latest = workspace.runs.latest(limit, suite=suite)
    completed = [stored for stored in latest if stored.run.status == "completed"]
    if not completed:
        raise NotFoundError(
            f"The suite {suite!r} has no completed run. Run it first.", field="suite"
        )
    alike = _graded_alike(workspace, completed)
    notes = []
    if other_count := len(completed) - len(alike):
        notes.append(
            f"{other_count} of {len(completed)} runs were graded unlike the latest, and are "
            f"left out. `calibrant rescore RUN --like {completed[0].run.id}` brings one in."
        )
    replaced = {stored.run.rescored_from for stored in alike}
    kept = [stored for stored in alike if stored.run.id not in replaced]
    in_order = _as_they_ran(workspace, kept)
    runs = [evidence_of(workspace, stored) for stored in in_order]
    groups, indexes, releases = remembered(
        workspace, in_order, "routes", lambda: [_scores(each, runs) for each in _tally(runs)]
    )
    return RoutePerformance(
        suite=completed[0].run.suite,
        by_group=groups,
        by_index=indexes,
        by_release=releases,
        notes=notes,
    )


def _graded_alike(workspace: Workspace, runs: Sequence[StoredRun]) -> list[StoredRun]:
    def judges(stored: StoredRun) -> set[str]:
        return {j for part in summary_of(workspace, stored).by_scorer for j in part.judges}

    wanted, real_judges = grading_of(runs[0].run), judges(runs[0])
    return [
        stored
        for stored in runs
        if grading_of(stored.run) == wanted and judges(stored) in (real_judges, set())
    ]


def _as_they_ran(workspace: Workspace, runs: Sequence[StoredRun]) -> list[StoredRun]:
    """By when their answers were given and, within one command, by version."""

    def order(stored: StoredRun) -> tuple[int, int]:
        while source := stored.run.rescored_from and workspace.runs.get(stored.run.rescored_from):
            stored = source
        return workspace.runs.of_launch(stored.launch_id)[0].number, _release_of(stored.run)[1]

    return sorted(runs, key=order)


def _release_of(run: Run) -> tuple[str, int]:
    slug, _, version = (run.release or f"{run.system}@0").rpartition("@")
    return slug, int(version)


def _tally(runs: Sequence[Evidence]) -> list[dict[str, _Tally]]:
    """For each dimension, its routes in the order in which they first appear."""
    tallies: list[dict[str, _Tally]] = [defaultdict(_Tally) for _ in _DIMENSIONS]
    for evidence in runs:
        _, by_index, _ = tallies
        for searched in evidence.run.indexes:  # Listed even if it never gave the best context.
            by_index[searched.id].tests_by_run.setdefault(evidence.run.id, set())
        for _, case, result in evidence.rows():
            route = result.answer.route if result.answer else None
            group, index, release = (getattr(route, name, None) for name in _DIMENSIONS)
            if index is None and len(evidence.run.indexes) == 1:
                index = evidence.run.indexes[0].id  # It found nothing, which counts against it.
            names = (group, index, release or evidence.run.release)
            for name, by_route in zip(names, tallies, strict=True):
                if name is None:
                    continue
                tally = by_route[name]
                tally.tests_by_run[evidence.run.id].add(case.id)
                tally.clusters[case.id] = case.cluster
                if result.score is None:
                    tally.left_out_count += 1
                else:
                    tally.scores[case.id].append(result.score)
    return tallies


def _scores(tallies: dict[str, _Tally], runs: Sequence[Evidence]) -> list[RouteScore]:
    sources = {
        index.id: normpath(index.source) for evidence in runs for index in evidence.run.indexes
    }
    successions = dict(_successions(tallies, _at_their_fullest(runs), sources))
    scores = []
    for route, tally in tallies.items():
        means = [fmean(values) for values in tally.scores.values()]
        clusters = [tally.clusters[test_id] for test_id in tally.scores]
        mean = mean_interval(means, clusters) if means else None
        change = _change(successions[route], len(successions)) if route in successions else None
        scores.append(
            RouteScore(
                route=route,
                source=sources.get(route),
                score=mean.estimate if mean else None,
                interval=(mean.low, mean.high) if mean else None,
                test_count=len(tally.clusters),
                scored_count=sum(map(len, tally.scores.values())),
                left_out_count=tally.left_out_count,
                run_ids=list(tally.tests_by_run),
                change=change,
                regressed=change is not None and change.verdict == "worse",
            )
        )
    return scores


def _at_their_fullest(runs: Sequence[Evidence]) -> list[Evidence]:
    """A release's largest run stands in for a pilot of it, which could hide a regression."""
    largest = {e.run.release: e for e in sorted(runs, key=lambda e: e.run.test_count)}
    return [
        max(each, largest[each.run.release], key=lambda e: e.run.test_count)
        if each.run.release
        else each
        for each in runs
    ]


def _successions(
    tallies: dict[str, _Tally], runs: Sequence[Evidence], sources: dict[str, str]
) -> Iterator[tuple[str, _Succession]]:
    def routes_of(evidence: Evidence) -> set[str]:
        return {route for route, tally in tallies.items() if evidence.run.id in tally.tests_by_run}

    seen: set[str] = set()
    latest_by_slug: dict[str, Evidence] = {}
    for evidence in runs:
        now = routes_of(evidence)
        new, seen = now - seen, seen | now
        slug = _release_of(evidence.run)[0]
        earlier, latest_by_slug[slug] = latest_by_slug.get(slug), evidence
        if earlier is None:
            continue
        gone = routes_of(earlier) - now
        for route in new:
            same_source = {old for old in gone if sources.get(old) == sources.get(route)}
            replaced = same_source or (gone if len(new) == 1 else set())
            # The questions that a broken index loses go to its neighbours. They stay its own here.
            inherited = set[str]().union(
                *(tallies[old].tests_by_run[earlier.run.id] for old in replaced)
            )
            test_ids = inherited or tallies[route].tests_by_run[evidence.run.id]
            against = ", ".join(sorted(replaced)) or earlier.run.release or earlier.run.id
            yield route, _Succession(evidence, earlier, against, test_ids)


def _change(succession: _Succession, among: int) -> RouteChange | None:
    # As in a gate, the newcomer's errors count as 0: crashing must not hide a regression.
    now = ScoreSheet(_only(succession.run, succession.test_ids), strict=True)
    then = ScoreSheet(_only(succession.earlier_run, succession.test_ids))
    try:
        comparison: Comparison = compare_sheets(now, then, limit=0, among=among)
    except NotComparableError:
        return None
    fields = {name: getattr(comparison, name) for name in Difference.model_fields}
    return RouteChange(against=succession.replaced, **fields)


def _only(evidence: Evidence, test_ids: Collection[str]) -> Evidence:
    return Evidence(evidence.run, lambda: (r for r in evidence.rows() if r.case.id in test_ids))
