"""What raters say about tests, and taking it into a suite's next version."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from pydantic import Field, StringConstraints

from calibrant.domain.case import Case, question_text
from calibrant.domain.rating import LONGEST_REMARK, Feedback, FeedbackKind, Rater
from calibrant.domain.record import Record, Text, new_id
from calibrant.errors import ConflictError, InputError, NotFoundError
from calibrant.features.calibration.answers import ResultFinder
from calibrant.features.suites.editing import edit_tests
from calibrant.features.workspaces.caller import Caller
from calibrant.store.amendments import Change
from calibrant.store.calibration.feedback import FeedbackBox
from calibrant.store.workspaces import Workspace

Wording = Annotated[
    Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_REMARK)
]


class Remark(Record):
    test_result_id: str
    kind: FeedbackKind
    corrected_references: list[Wording] = Field(default_factory=list, max_length=100)
    """For a wrong reference: the right answers."""
    corrected_question: Wording | None = None
    """For a bad question. Without one, accepting the feedback removes the test."""
    comment: Text | None = Field(None, max_length=LONGEST_REMARK)
    rater: Rater | None = None
    """By default, the caller."""


def give_feedback(caller: Caller, remark: Remark) -> Feedback:
    finder = ResultFinder(caller.workspace, caller.suite_id)
    stored, (result_id, case, _) = finder.row(remark.test_result_id)
    if remark.kind == "wrong-reference" and not remark.corrected_references:
        raise InputError("Say what the right answer is.", field="correctedReferences")
    fields = {name: getattr(remark, name) for name in Remark.model_fields} | {
        "rater": remark.rater or Rater(user_id=caller.user),
        "test_result_id": result_id,
    }
    feedback = Feedback(
        **fields,
        id=new_id("feedback"),
        suite_id=stored.run.suite_id,
        test_id=case.id,
        question=question_text(case.question),
        references=case.references,
        created_at=datetime.now(UTC),
    )
    return FeedbackBox(caller.workspace).add(feedback)


def dismiss(workspace: Workspace, ids: Sequence[str]) -> list[Feedback]:
    dismissed = [each.model_copy(update={"status": "dismissed"}) for each in _open(workspace, ids)]
    FeedbackBox(workspace).settle(dismissed)
    return dismissed


def accept(caller: Caller, ids: Sequence[str]) -> list[Feedback]:
    """All of them, as one new version of their suite; or none."""
    workspace = caller.workspace
    remarks = _open(workspace, ids)
    suite_id = remarks[0].suite_id
    if any(each.suite_id != suite_id for each in remarks):
        raise InputError("These are about different suites. Accept each one's apart.", field="ids")
    if suite_id is None:
        raise ConflictError(
            f"{remarks[0].id} is about a graded table, which has no next version. "
            "Mend the table, and dismiss the feedback.",
            field="ids",
        )
    test_ids = {each.test_id for each in remarks}
    suite = edit_tests(workspace, suite_id, test_ids, partial(_changes, remarks))
    update = {"status": "accepted", "suite_version": suite.version}
    accepted = [each.model_copy(update=update) for each in remarks]
    FeedbackBox(workspace).settle(accepted)
    if suite.folder:
        caller.listener.notice(
            f"The suite {suite.name!r} came from a file, and running that file would undo this. "
            "Run the stored suite, or bring the file up to date with `calibrant suites export`."
        )
    return accepted


def _open(workspace: Workspace, ids: Sequence[str]) -> list[Feedback]:
    box, found = FeedbackBox(workspace), []
    for feedback_id in dict.fromkeys(ids):
        feedback = box.get(feedback_id)
        if feedback is None:
            raise NotFoundError(
                f"There is no feedback {feedback_id[:100]!r}. `calibrant feedback` lists it.",
                field="ids",
            )
        if feedback.status != "open":
            raise ConflictError(f"{feedback.id} is already {feedback.status}.", field="ids")
        found.append(feedback)
    return found


def _changes(remarks: Sequence[Feedback], tests: Mapping[str, Case]) -> list[Change]:
    by_test: dict[str, list[Feedback]] = {}
    for remark in remarks:
        if remark.test_id not in tests:
            raise _outdated(remark, "is no longer in the suite")
        by_test.setdefault(remark.test_id, []).append(remark)
    return [(test_id, _mended(tests[test_id], own)) for test_id, own in by_test.items()]


def _mended(case: Case, remarks: Sequence[Feedback]) -> Case | None:
    """None for a test that is to go."""
    changes: dict[str, object] = {}
    for remark in remarks:
        if question_text(case.question) != remark.question:
            raise _outdated(remark, "has another question now")
        if remark.corrected_references and case.references not in (
            remark.references,
            remark.corrected_references,
        ):
            raise _outdated(remark, "has other references now")
        asked = {"question": remark.corrected_question, "references": remark.corrected_references}
        for name, value in asked.items():
            if value and changes.setdefault(name, value) != value:
                raise ConflictError(
                    f"Two of these correct the test {case.id!r} differently. Accept one of them.",
                    field="ids",
                )
    if any(each.kind == "bad-question" and not each.corrected_question for each in remarks):
        return None
    return case.model_copy(update=changes)


def _outdated(remark: Feedback, state: str) -> ConflictError:
    return ConflictError(
        f"{remark.id} is about the test {remark.test_id!r}, which {state}. Dismiss it.", field="ids"
    )
