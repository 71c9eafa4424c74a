"""Commands about what raters say of tests."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from calibrant.interfaces.cli.commands.ratings import RaterOption, ResultArgument, rater_named
from calibrant.interfaces.cli.invocation import Common, add_commands, new_app
from calibrant.interfaces.cli.options import OnlySuiteOption, given
from calibrant.interfaces.cli.references import suite_name

if TYPE_CHECKING:
    from calibrant.domain.rating import Feedback

IdsArgument = Annotated[list[str], Argument(metavar="FEEDBACK...", help="Their ids.")]


def list_(
    *,
    suite: OnlySuiteOption = None,
    everything: Annotated[bool, Option("--all", help="Accepted and dismissed too.")] = False,
    common: Common,
) -> None:
    """List the feedback that is waiting."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.calibration import list_test_feedback
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        fields = given(suite_id=suite and suite_name(suite), status=None if everything else "open")
        listed = all_pages(list_test_feedback, caller, **fields)
    if common.json:
        print_json(listed)
    elif listed.feedback:
        for each in listed.feedback:
            _show(each)
    else:
        say("No feedback is waiting. Raters give it on cards and sheets.")


def add(
    *,
    result: ResultArgument,
    reference: Annotated[
        list[str] | None, Option(metavar="TEXT", help="The right answer. Repeatable.")
    ] = None,
    question: Annotated[str | None, Option(metavar="TEXT", help="A better question.")] = None,
    comment: Annotated[str | None, Option(metavar="TEXT", help="What is wrong.")] = None,
    rater: RaterOption = None,
    common: Common,
) -> None:
    """Correct a test's reference or, without --reference, flag its question."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations.calibration import create_test_feedback

    fields = given(
        kind="wrong-reference" if reference and not question else "bad-question",
        corrected_references=reference,
        corrected_question=question,
        comment=comment,
        rater=rater_named(rater),
    )
    with common.caller() as caller:
        made = create_test_feedback(caller, test_result_id=result, **fields)
    print_json(made) if common.json else _show(made)


def accept(ids: IdsArgument, common: Common) -> None:
    """Take feedback into its suite's next version."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.calibration import accept_test_feedback

    with common.caller() as caller:
        settled = accept_test_feedback(caller, ids=ids)
    version = settled.feedback[0].suite_version
    print_json(settled) if common.json else say(f"Accepted. The suite is at version {version}.")


def dismiss(ids: IdsArgument, common: Common) -> None:
    """Close feedback, and leave its suite as it is."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.calibration import dismiss_test_feedback

    with common.caller() as caller:
        settled = dismiss_test_feedback(caller, ids=ids)
    print_json(settled) if common.json else say("Dismissed.")


def _show(feedback: "Feedback") -> None:
    from calibrant.interfaces.cli.layout import show_heading
    from calibrant.interfaces.cli.show.ratings import show_texts

    rater = feedback.rater.display_name or feedback.rater.user_id
    show_heading(f"{feedback.id} ({feedback.status}): test {feedback.test_id}, from {rater}")
    is_removal = feedback.kind == "bad-question" and not feedback.corrected_question
    show_texts(
        [
            ("question", feedback.question),
            ("should be", "Remove this test." if is_removal else feedback.corrected_question),
            ("reference", " | ".join(feedback.references)),
            ("should be", " | ".join(feedback.corrected_references)),
            ("comment", feedback.comment),
        ]
    )


app = new_app("List, accept and dismiss raters' corrections to tests.")
add_commands(app, list_, add, accept, dismiss)
