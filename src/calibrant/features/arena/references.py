"""A picked answer was only the better one. It grades nothing until someone confirms it."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Self

from pydantic import ValidationError

from calibrant.domain.case import Case, Question
from calibrant.domain.end_users import ORIGIN_KEY, Origin
from calibrant.domain.record import Record
from calibrant.domain.suite import Suite
from calibrant.errors import ConflictError, InputError, NotFoundError
from calibrant.features.arena.answer_runs import AnswerRuns
from calibrant.features.suites.editing import edit_tests, latest_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.files.remarks import excerpt
from calibrant.store.amendments import Change
from calibrant.store.workspaces import Workspace


class PromotedCase(Record):
    test_id: str
    question: Question
    references: list[str]
    origin: Origin

    @classmethod
    def of(cls, case: Case) -> Self | None:
        """None for a test that was not promoted, or has lost what says so."""
        if ORIGIN_KEY not in case.metadata:
            return None
        try:
            origin = Origin.model_validate(case.metadata[ORIGIN_KEY])
        except ValidationError:
            return None
        return cls(
            test_id=case.id, question=case.question, references=case.references, origin=origin
        )


def awaiting_reference(workspace: Workspace, suite: Suite) -> Iterator[PromotedCase]:
    lacking = (case for case in workspace.suites.tests(suite) if not case.references)
    return filter(None, map(PromotedCase.of, lacking))


def confirm_reference(
    caller: Caller, suite_reference: str, test_id: str, reference: str | None
) -> PromotedCase:
    """`reference` takes the candidate's place."""
    suite, case, origin = _find(caller.workspace, suite_reference, test_id)
    reference = (origin.candidate_reference if reference is None else reference) or ""
    if not reference.strip():
        raise InputError(
            f"The test {test_id!r} has no answer to confirm. Write the right one.",
            field="reference",
        )
    if case.references != [reference]:
        runs = AnswerRuns(caller, suite)
        case = case.model_copy(update={"references": [reference]})
        case = _review(caller, suite, case, origin, reference_status="confirmed")
        runs.score((case, answer.test_result_id) for answer in origin.answers)
    return _promoted(case)


def reject_reference(caller: Caller, suite_reference: str, test_id: str) -> PromotedCase:
    """The test stays, and waits for someone to write a reference."""
    suite, case, origin = _find(caller.workspace, suite_reference, test_id)
    if case.references:
        raise ConflictError(
            f"The test {test_id!r} has a reference already. To change it, confirm another."
        )
    if origin.candidate_reference is not None:
        case = _review(
            caller, suite, case, origin, reference_status="missing", candidate_reference=None
        )
    return _promoted(case)


def _find(workspace: Workspace, reference: str, test_id: str) -> tuple[Suite, Case, Origin]:
    suite = latest_suite(workspace, reference)
    case = workspace.suites.find_tests(suite, [test_id]).get(test_id)
    if case and (promoted := PromotedCase.of(case)):
        return suite, case, promoted.origin
    raise NotFoundError(
        f"The suite {suite.name!r} has no promoted test {excerpt(test_id)}. "
        "`calibrant arena references SUITE` lists those that wait for a reference.",
        field="test",
    )


def _review(caller: Caller, suite: Suite, case: Case, origin: Origin, **changes: object) -> Case:
    review = {"reviewed_by": caller.user, "reviewed_at": datetime.now(UTC), **changes}
    frozen = origin.model_copy(update=review).model_dump(mode="json", exclude_none=True)
    reviewed = case.model_copy(update={"metadata": case.metadata | {ORIGIN_KEY: frozen}})

    def replaced(present: Mapping[str, Case]) -> list[Change]:
        # By the whole of its question too, so that one erased meanwhile is not brought back.
        return [(case.id, reviewed) for each in present.values() if each.question == case.question]

    edit_tests(caller.workspace, suite.id, [case.id], replaced)
    return reviewed


def _promoted(case: Case) -> PromotedCase:
    promoted = PromotedCase.of(case)
    assert promoted is not None
    return promoted
