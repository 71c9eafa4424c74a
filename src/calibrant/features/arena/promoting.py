"""From a pick, or a logged conversation, to a test."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from calibrant.domain.arena import Impression
from calibrant.domain.case import Case
from calibrant.domain.end_users import ORIGIN_KEY, Origin, OriginAnswer
from calibrant.domain.record import Record
from calibrant.domain.suite import Suite
from calibrant.errors import ConflictError
from calibrant.features.arena.answer_runs import AnswerRuns
from calibrant.features.arena.picks import find_impression
from calibrant.features.calibration.queueing import queue_results
from calibrant.features.external.consent import consent_in_force
from calibrant.features.suites.editing import edit_tests, latest_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.store.amendments import Change
from calibrant.store.arena.end_users import note_promotions
from calibrant.store.workspaces import Workspace

TAG = "arena"
QUEUE_REASON = "promoted from the arena"


class PromotedTest(Record):
    impression_id: str
    test_id: str
    created: bool
    """False if the suite had it already."""


class Promotion(Record):
    suite_id: str
    suite_version: int
    tests: list[PromotedTest]
    queued_count: int
    """Answers that now wait for a rater."""
    needs_new_consent: bool
    """The consent to send this suite to a third party does not cover the new questions."""
    notices: list[str]


def promote(caller: Caller, suite_reference: str, impression_ids: Sequence[str]) -> Promotion:
    """The tests are added last, so that an attempt that was cut short can simply be made again."""
    workspace = caller.workspace
    suite = latest_suite(workspace, suite_reference)
    wanted = [_promotable(workspace, each) for each in dict.fromkeys(impression_ids)]
    present = workspace.suites.find_tests(suite, [each.id for each in wanted])
    added: list[Case] = []
    result_ids: dict[tuple[str, str], str] = {}
    if new := [each for each in wanted if each.id not in present]:
        runs = AnswerRuns(caller, suite)
        note_promotions(workspace, suite.id, new)
        result_ids = runs.store(new)
        queue_results(workspace, result_ids.values(), QUEUE_REASON)
        suite, added = _add(workspace, suite, [_test_of(workspace, e, result_ids) for e in new])
        by_id = {case.id: case for case in added}
        runs.score((by_id[key[0]], result) for key, result in result_ids.items() if key[0] in by_id)
    created = {case.id for case in added}
    consent = consent_in_force(workspace, suite.id)
    needs_new_consent = bool(created and consent and consent.allowed)
    if needs_new_consent:
        caller.listener.notice(
            "These questions come from end users, so the consent to send the suite to a third "
            "party does not cover them. If its owner agrees again, record that with "
            "`calibrant external-use SUITE --allow`."
        )
    return Promotion(
        suite_id=suite.id,
        suite_version=suite.version,
        tests=[
            PromotedTest(impression_id=each.id, test_id=each.id, created=each.id in created)
            for each in wanted
        ],
        queued_count=sum(impression_id in created for impression_id, _ in result_ids),
        needs_new_consent=needs_new_consent,
        notices=caller.listener.notices,
    )


def _promotable(workspace: Workspace, impression_id: str) -> Impression:
    impression = find_impression(workspace, impression_id)
    if impression.erased_at:
        raise ConflictError(f"{impression.id} has been erased.", field="impressionId")
    if impression.pick is None and (len(impression.shown) != 1 or impression.awaits_answers):
        raise ConflictError(
            f"{impression.id} has no pick yet. Pick first, with `calibrant arena pick`.",
            field="impressionId",
        )
    return impression


def _add(workspace: Workspace, suite: Suite, cases: Sequence[Case]) -> tuple[Suite, list[Case]]:
    """Those that nobody else has added meanwhile."""
    added: list[Case] = []

    def new(present: Mapping[str, Case]) -> list[Change]:
        added[:] = (case for case in cases if case.id not in present)
        return [(case.id, case) for case in added]

    return edit_tests(workspace, suite.id, [case.id for case in cases], new), added


def _test_of(
    workspace: Workspace, impression: Impression, result_ids: Mapping[tuple[str, str], str]
) -> Case:
    answers = [
        OriginAnswer(
            label=label,
            variant=given.variant,
            text=answer.text,
            contexts=answer.contexts,
            route=answer.route,
            score=given.result.score,
            test_result_id=result_ids[impression.id, given.variant],
        )
        for label, given in impression.shown.items()
        if (answer := given.result.answer)
    ]
    pick = impression.pick
    if pick:
        candidate = next((each.text for each in answers if each.variant == pick.winner), None)
    else:
        candidate = None if impression.feedback == "down" else answers[0].text
    candidate = candidate if candidate and candidate.strip() else None
    preset = workspace.presets.find(impression.preset_id) if impression.preset_id else None
    origin = Origin(
        impression_id=impression.id,
        source=impression.source,
        preset=preset.name if preset else None,
        asked_at=impression.created_at,
        answers=answers,
        outcome=pick.outcome if pick else None,
        winner=pick.winner if pick else None,
        feedback=impression.feedback,
        promoted_at=datetime.now(UTC),
        candidate_reference=candidate,
        reference_status="candidate" if candidate else "missing",
    )
    metadata = {ORIGIN_KEY: origin.model_dump(mode="json", exclude_none=True)}
    return Case(id=impression.id, question=impression.question, tags=[TAG], metadata=metadata)
