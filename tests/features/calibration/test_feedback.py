import pytest

from calibrant.errors import ConflictError, InputError
from calibrant.features.workspaces.caller import Caller
from calibrant.operations import calibration, suites
from calibrant.store.workspaces import ensure_workspace
from tests.support.ratings import grade


@pytest.fixture
def run(project):
    project.serve()
    project.judged_suite(4, scorers=["exact-match"])
    return project.run()["id"]


def remark(project, result, *options):
    return project.json("feedback", "add", result, *options)["id"]


def test_accepted_feedback_makes_one_new_version_and_dismissed_feedback_none(project, caller, run):
    first = remark(project, f"{run}.0", "--reference", "typo")
    accepted = [
        remark(project, f"{run}.0", "--reference", "42", "--reference", "forty-two"),
        remark(project, f"{run}.1", "--comment", "Nobody asks this."),
        remark(project, f"{run}.2", "--question", "Clearer?"),
    ]
    project.cli("feedback", "dismiss", remark(project, f"{run}.3"))
    assert accepted[0] == first
    assert [each["id"] for each in project.json("feedback")["feedback"]] == accepted
    assert "Remove this test." in project.cli("feedback", "--suite", "support").out

    ended = project.cli("feedback", "accept", *accepted)
    assert "version 2" in ended.out
    assert "came from a file" in ended.err
    tests = suites.list_tests(caller, suite="support").tests
    assert [(test.id, test.question, test.references) for test in tests] == [
        ("t0", "Question <0>", ["42", "forty-two"]),
        ("t2", "Clearer?", ["answer 2"]),
        ("t3", "Question <3>", ["answer 3"]),
    ]
    assert project.json("feedback")["feedback"] == []
    assert "already accepted" in project.cli("feedback", "accept", first, code=2).err
    suites.delete_suite(caller, suite="support")
    assert project.json("feedback", "--all")["feedback"] == []


def test_feedback_never_overwrites_another_change(project, caller, run):
    ada, bob = (remark(project, f"{run}.0", "--reference", n, "--rater", n) for n in ("ada", "bob"))
    with pytest.raises(ConflictError, match="differently"):
        calibration.accept_test_feedback(caller, ids=[ada, bob])
    calibration.accept_test_feedback(caller, ids=[ada])
    with pytest.raises(ConflictError, match="other references now"):
        calibration.accept_test_feedback(caller, ids=[bob])
    suites.edit_suite(caller, suite="support", remove_test_ids=["t0"])
    with pytest.raises(ConflictError, match="no longer in the suite"):
        calibration.accept_test_feedback(caller, ids=[bob])


def test_feedback_on_a_graded_table_can_be_read_and_dismissed(any_database):
    caller = Caller(ensure_workspace(any_database, "default"))
    about = {"test_result_id": f"{grade(caller, 1).id}.0"}
    with pytest.raises(InputError, match="what the right answer is"):
        calibration.create_test_feedback(caller, **about, kind="wrong-reference")
    made = calibration.create_test_feedback(caller, **about, kind="bad-question")
    with pytest.raises(ConflictError, match="graded table"):
        calibration.accept_test_feedback(caller, ids=[made.id])
    calibration.dismiss_test_feedback(caller, ids=[made.id])
    assert [f.status for f in calibration.list_test_feedback(caller).feedback] == ["dismissed"]
