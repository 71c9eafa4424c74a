import re
from pathlib import Path

import pytest

from calibrant.errors import InputError, NotFoundError
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.operations import calibration, runs, suites
from calibrant.operations.catalogue import CATALOGUE
from tests.support.project import numbered_tests


@pytest.fixture
def caller(project):
    with open_workspace() as workspace:
        yield Caller(workspace)


@pytest.mark.parametrize("entry", CATALOGUE.values(), ids=CATALOGUE)
def test_an_entry_is_complete_and_names_a_path_only_if_it_has_no_route(entry):
    fields = entry.input.model_fields
    assert entry.summary
    assert entry.output
    assert entry.area
    assert entry.route is None or all(field.annotation is not Path for field in fields.values())
    assert set(re.findall(r"{(\w+)}", entry.route or "")) <= set(fields)
    assert (entry.permission == "qa:read") is (entry.risk == "read")


def test_no_two_operations_share_a_route():
    routes = [entry.route for entry in CATALOGUE.values() if entry.route]
    assert len(set(routes)) == len(routes)


def test_a_suite_can_be_built_from_content_alone(caller):
    suites.import_suite(caller, format="yaml", content="name: faq\ntests: [{question: a}]")
    grown = suites.add_tests(caller, suite="faq", tests=[{"prompt": "b", "expectedResponse": "c"}])
    [added] = suites.list_tests(caller, suite=grown.id, start=1).tests
    assert (added.question, added.references) == ("b", ["c"])
    with pytest.raises(InputError, match="path is not allowed"):
        suites.import_suite(caller, format="yaml", content="tests: tests.csv")


def test_pages_of_results_join_up_across_repeats(project, caller):
    project.write("table.jsonl", numbered_tests(503, answer="answer 1"))
    project.cli("grade", "table.jsonl", "--scorer", "exact-match", "--repeats", 3)
    seen, start = [], 0
    while start is not None:
        page = runs.list_results(caller, run="last", start=start, limit=700)
        seen += [(result.test_id, result.repeat) for result in page.results]
        start = page.next_start
    assert seen == [(f"t{test}", repeat) for test in range(503) for repeat in range(3)]
    passed = project.json("results", "last", "--only", "passed")["results"]
    assert [result["testId"] for result in passed] == ["t1"] * 3


def test_a_record_is_named_by_its_noun_or_with_id_but_not_by_both(caller):
    made = suites.create_suite(caller, name="faq")
    for spelling in ("suite", "suite_id", "suiteId"):
        assert suites.get_suite(caller, **{spelling: "faq"}).id == made.id
        with pytest.raises(NotFoundError, match="absent"):
            calibration.list_test_feedback(caller, **{spelling: "absent"})
    with pytest.raises(InputError, match="Give `suite` or `suiteId`, not both"):
        suites.get_suite(caller, suite="faq", suiteId="faq")
