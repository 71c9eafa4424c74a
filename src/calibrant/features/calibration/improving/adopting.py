"""Making a proven rubric the suite's, and keeping the ratings that can still measure it."""

from calibrant.domain.improvement import Improvement, Proposal
from calibrant.domain.rating import Offer, Rater
from calibrant.domain.result import run_id_of
from calibrant.domain.suite import ScorerSpec, Suite
from calibrant.errors import ConflictError
from calibrant.features.calibration.improving.brief import Brief, guided
from calibrant.features.runs.default_judges import rubric_version_of
from calibrant.features.suites.editing import changed_spec
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import find_task
from calibrant.files.formats.yaml_writer import yaml_lines
from calibrant.scorers.registry import default_scorers
from calibrant.store.calibration.ratings import NewRating, Ratings, Topic
from calibrant.store.workspaces import Workspace


def adopt(task: ActiveTask, brief: Brief, state: Improvement) -> Improvement:
    """It can be done again after a crash, and then changes nothing more."""
    workspace, proposal = task.caller.workspace, state.proposal
    assert proposal is not None
    carried_count = _carry_ratings(workspace, brief, proposal)
    suite_id = find_task(workspace, task.id).task.suite_id
    suite = _revise(workspace, suite_id, brief, proposal) if suite_id else None
    scorer = _scorer_in(suite, brief) if suite else guided(brief.scorer, proposal.extra_guidance)
    assert scorer is not None
    steps = []
    if suite is None:
        steps.append(
            "No stored suite has the scorer as it was tested, so nothing was changed. "
            "Put the new entry under `scorers:` where it is set up."
        )
    elif suite.folder:
        steps.append(
            "Put the new entry under `scorers:` in the suite's file. Until then, running the "
            "file brings the old rubric back."
        )
    run_ids = dict.fromkeys(run_id_of(each.result_id) for each in brief.held_out)
    steps += [
        f"Measure it, and score the other answers under it: calibrant rescore {run_id} "
        f"--suite {suite.id if suite else 'FILE'}"
        for run_id in run_ids
    ]
    entry = scorer.model_dump(exclude_defaults=True)
    return state.model_copy(
        update={
            "outcome": "adopted" if suite else "proven",
            "suite_version": suite and suite.version,
            "carried_rating_count": carried_count,
            "scorer_yaml": "".join(yaml_lines([entry], "  ")),
            "next_steps": steps,
        }
    )


def _scorers(suite: Suite) -> list[ScorerSpec]:
    return suite.spec.scorers or default_scorers(has_judge=True)


def _scorer_in(suite: Suite, brief: Brief) -> ScorerSpec | None:
    key = brief.scorer.reported_key
    return next((spec for spec in _scorers(suite) if spec.reported_key == key), None)


def _revise(workspace: Workspace, suite_id: str, brief: Brief, proposal: Proposal) -> Suite | None:
    """None if the suite is gone, or its scorer is not the one that was tested."""
    while suite := workspace.suites.find(suite_id):
        old = _scorer_in(suite, brief)
        version = old and rubric_version_of(old)
        if version == proposal.rubric_version:
            return suite
        if old is None or version != brief.rubric_version:
            return None
        new = guided(old, proposal.extra_guidance)
        scorers = [new if spec == old else spec for spec in _scorers(suite)]
        try:
            return workspace.suites.revise(suite, changed_spec(suite.spec, {"scorers": scorers}))
        except ConflictError:  # Another edit came first, so look at what it left.
            continue
    return None


def _carry_ratings(workspace: Workspace, brief: Brief, proposal: Proposal) -> int:
    """Copy the held-out ratings to the new version, and with them the skips.

    People's standard has not changed: the rubric has moved toward it. But the teaching half
    stays behind, since the judge has in effect been told those ratings.
    """
    store, copies = Ratings(workspace), []
    key = brief.scorer.reported_key
    for answer_set in dict.fromkeys(each.answer_set for each in brief.held_out):
        old = Topic(answer_set, key, brief.rubric_version)
        new = old._replace(rubric_version=proposal.rubric_version)
        lots = {each.lot for each in brief.held_out if each.answer_set == answer_set}
        ratings = {(lot, rating.rater.user_id): rating for _, lot, rating in store.of([old])}
        there = {(mark.answer, mark.rater_id) for mark in store.marks(new)}
        for mark in store.marks(old):
            rating = ratings.get((mark.answer, mark.rater_id))
            if (mark.answer, mark.rater_id) in there:
                continue
            if rating is None:
                offer, rater = Offer(reason="unprompted", probability=None), mark.rater_id
                copies.append(NewRating(new, mark, offer, Rater(user_id=rater), "", "", None, None))
            elif mark.answer in lots:
                details = (rating.test_result_id, rating.test_id, rating.reasoning)
                copies.append(
                    NewRating(new, mark, rating.offer, rating.rater, *details, rating.duration_ms)
                )
    store.put(copies)
    topics = store.topics().items()
    sets = {each.answer_set for each in brief.held_out}
    return sum(n for t, n in topics if t[1:] == (key, proposal.rubric_version) and t[0] in sets)
