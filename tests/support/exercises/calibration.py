"""Ratings, agreement and feedback on tests."""


def rating(team, own):
    return {"testResultId": f"{own.run}.0", "scorerKey": "exact-match", "score": 1}


def remark(team, own):
    return {"testResultId": f"{own.run}.0", "kind": "bad-question"}


def rated_suite(team, own):
    own.call("POST calibration-ratings", rating(team, own))
    return {"suiteId": own.suite}


def judged_run(team, own):
    body = {"scorers": ["llm-correctness"]}
    [run] = own.call(f"POST runs/{own.run}/rescore", body)["runs"]
    return {"run": run["id"], "judges": ["small"]}


NAMING_A_RECORD = {
    "add_judges": judged_run,
    "create_calibration_rating": rating,
    "skip_calibration_item": lambda team, own: {"testResultId": f"{own.run}.0"},
    "retract_calibration_rating": lambda team, own: {
        "rating": own.call("POST calibration-ratings", rating(team, own))["id"]
    },
    **dict.fromkeys(
        [
            *("list_calibration_ratings", "list_calibration_triples"),
            *("next_priority_for_calibration", "get_calibration_agreement"),
            *("get_inter_rater_agreement", "list_test_feedback"),
            *("get_rating_sheet", "export_calibration_ratings"),
        ],
        rated_suite,
    ),
    "get_calibration_report": lambda team, own: {"suite": rated_suite(team, own)["suiteId"]},
    "import_calibration_ratings": lambda team, own: {"content": f"result_id,rating\n{own.run}.0,1"},
    "create_test_feedback": remark,
    **dict.fromkeys(
        ["accept_test_feedback", "dismiss_test_feedback"],
        lambda team, own: {"ids": [own.call("POST test-feedback", remark(team, own))["id"]]},
    ),
}
NAMING_NONE = {"list_default_judges": lambda team, own: {}}
