import csv
import io

import pytest

from calibrant.errors import InputError
from calibrant.operations import calibration, evaluating, rating_sheets, runs
from tests.support.ratings import grade


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def saved(rows, delimiter=","):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, rows[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()


def scores(caller):
    ratings = calibration.list_calibration_ratings(caller).ratings
    return [(each.test_id, each.rater.user_id, each.score, each.reasoning) for each in ratings]


def test_a_sheet_goes_to_an_expert_and_comes_back(project, caller):
    run = grade(caller, 50, name="secret-system")
    project.cli("ratings", "sheet", "--rater", "ada", "--limit", 20, "--out", "sheet.csv")
    text = (project.folder / "sheet.csv").read_text(encoding="utf-8")
    assert not any(word in text for word in ("secret-system", "random", "threshold"))
    assert "already there" in project.cli("ratings", "sheet", "--out", "sheet.csv", code=2).err

    rows = rows_of(text)
    assert "0.75: Yes, but" in rows[0]["how_to_rate"]
    for row, rating in zip(rows, ["skip", "", *["0,75"] * 16], strict=False):
        row["rating"] = rating
    rows[2] |= {"reasoning": "=1+1", "corrected_reference": "better", "bad_question": "No"}
    project.write("filled.csv", "Ada's ratings\n\n" + saved(rows, ";"))
    for _ in range(2):
        imported = project.json("ratings", "import", "filled.csv")
        assert "taken as a title" in imported.pop("notices")[0]
        assert imported == {
            "ratedCount": 16,
            "skippedCount": 2,
            "blankCount": 2,
            "staleCount": 0,
            "feedbackCount": 1,
        }
    given = scores(caller)
    assert [each[1:] for each in given] == [("ada", 0.75, "=1+1"), *[("ada", 0.75, None)] * 15]
    assert len(project.json("feedback")["feedback"]) == 1
    assert runs.get_run(caller, run=run.id).corrected.estimate == pytest.approx(0.75)

    exported = project.cli("ratings", "export").out
    assert rows_of(exported)[0]["reasoning"] == "'=1+1"
    rating_sheets.import_calibration_ratings(caller, content=exported)
    assert scores(caller) == given


def test_a_teams_own_sheet_names_tests_and_may_have_another_scale(project, caller):
    run = grade(caller, 4)
    project.write("own.csv", "Test ID,Human Score\nt3,5\nt1,\nt0,2\n")
    assert "--scale 1:5" in project.cli("ratings", "import", "own.csv", code=2).err
    command = ("ratings", "import", "own.csv", "--scale", "1:5", "--rater", "bob")
    assert "--run" in project.cli(*command, code=2).err
    assert "2 ratings; 1 left blank" in project.cli(*command, "--run", run.id).out
    assert scores(caller) == [("t3", "bob", 1, None), ("t0", "bob", 0.25, None)]


def test_a_sheet_filled_in_under_an_earlier_rubric_is_kept_as_stale(caller):
    run = grade(caller, 2)
    rows = rows_of("".join(rating_sheets.get_rating_sheet(caller).chunks))
    edited = {"type": "exact-match", "case_sensitive": False}
    evaluating.rescore_run(caller, run=run.id, scorers=[edited])
    content = saved([row | {"rating": 1} for row in rows])
    assert rating_sheets.import_calibration_ratings(caller, content=content).stale_count == 2


def test_a_row_that_is_left_out_of_a_sent_sheet_is_named(caller):
    content = f"result_id,rating\n{grade(caller, 1).id}.0,1\nAverage,1"
    imported = rating_sheets.import_calibration_ratings(caller, content=content)
    assert imported.rated_count == 1
    assert "content, line 3: This is taken for a row of totals" in imported.notices[-1]


def test_a_bad_sheet_says_why_and_leaves_nothing(caller):
    run = grade(caller, 2).id
    for content, message in [
        (f"result_id,rating\n{run}.0,1\n{run}.1,good", "line 3: 'good' is not a score"),
        (f"result_id,rating\n{run}.0,1\n{run}.9,1", "no result"),
        (f"result_id,rating\n{run}.0,1\n{run}.0,0", "different ratings"),
        (f"result_id,rating\n{run}.0,1\n,0", "line 3: The row has no `result_id`"),
        (f"result_id,rating\n{run}.0,", "No row has a rating"),
        (f"result_id,grade\n{run}.0,1", "must be a column `rating`"),
    ]:
        with pytest.raises(InputError, match=message):
            rating_sheets.import_calibration_ratings(caller, content=content)
    assert scores(caller) == []
