import json

import pytest
from jsonschema import Draft202012Validator

from calibrant.errors import InputError
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.interfaces.mcp.results import MOST_CHARACTERS, result_of
from calibrant.interfaces.mcp.tools import TOOLS, describe, tools_in
from calibrant.operations.areas import AREAS
from calibrant.operations.catalogue import CATALOGUE
from tests.support.project import numbered_tests

DESCRIBED = {name: describe(name, operation) for name, operation in TOOLS.items()}


@pytest.fixture
def call():
    with open_workspace() as workspace:

        def call(tool, **arguments):
            caller = Caller(workspace, is_remote=True)
            result = result_of(lambda entry, given: entry(caller, **given), TOOLS[tool], arguments)
            assert len(result.content[0].text) <= MOST_CHARACTERS
            assert json.loads(result.content[0].text) == result.structured_content
            assert "untrusted data" in result.structured_content["untrusted"]
            return result.structured_content

        yield call


def test_each_routed_operation_has_one_tool_unless_it_declines():
    expected = {name for name, each in CATALOGUE.items() if each.route and each.tool}
    assert sorted(each.name for each in TOOLS.values()) == sorted(expected)
    assert {name for name in TOOLS if "external" in name} == {
        *("qa_external_use_get", "qa_external_use_set", "qa_external_targets_list"),
        *("qa_external_target_delete", "qa_external_run_import", "qa_external_run_live"),
        *("qa_external_runs_list", "qa_external_run_get", "qa_external_run_compare"),
    }


def test_the_sets_narrow_the_tools_and_between_them_hold_all(project):
    assert tools_in([]) == tools_in(list(AREAS)) == TOOLS
    assert "qa_get_run" in tools_in(["runs"])
    assert "qa_share_trust_run" not in tools_in(["runs", "arena"])
    assert "Did you mean 'runs'" in project.cli("mcp", "--tools", "run", code=2).err


def test_schemas_are_valid_and_no_tool_takes_or_gives_a_key():
    for name, tool in DESCRIBED.items():
        Draft202012Validator.check_schema(tool.input_schema)
        text = json.dumps(tool.input_schema).lower()
        assert not any(f'"{word}"' in text for word in ("apikey", "api_key", "password")), name
        assert not {"key", "secret"} & set(getattr(TOOLS[name].output, "model_fields", ())), name
    assert "`last`" in DESCRIBED["qa_get_run"].input_schema["properties"]["runId"]["description"]


@pytest.mark.parametrize(
    ("name", "risk", "spends", "hints"),
    [
        ("qa_get_run", "read", False, (True, False, False)),
        ("qa_create_suite", "write", False, (False, False, False)),
        ("qa_multi_release_run", "spend", True, (False, False, True)),
        ("qa_delete_run", "destroy", False, (False, True, False)),
        ("qa_external_use_set", "critical", False, (False, True, True)),
        ("qa_external_run_live", "critical", True, (False, True, True)),
    ],
)
def test_the_risk_class_gives_the_annotations(name, risk, spends, hints):
    tool, said = DESCRIBED[name], DESCRIBED[name].annotations
    assert tool.meta == {"calibrant/risk": risk, "calibrant/spendsMoney": spends}
    assert (said.read_only_hint, said.destructive_hint, said.open_world_hint) == hints


def test_a_page_that_is_too_long_shrinks_and_loses_nothing(call):
    tests = numbered_tests(60, metadata={"note": "x" * 2000})
    call("qa_create_suite", name="s", tests=tests)
    seen, start = [], 0
    while start is not None:
        page = call("qa_list_tests", suite="s", start=start)
        assert "truncated" not in page
        seen, start = seen + page["tests"], page["nextStart"]
    assert [(t["id"], t["metadata"]) for t in seen] == [(t["id"], t["metadata"]) for t in tests]


def test_what_cannot_be_paged_is_cut_and_says_so(call):
    call("qa_create_suite", name="s", tests=[{"id": "long", "question": '"' * 200_000}])
    page = call("qa_list_tests", suite="s")
    assert page["truncated"]
    assert (page["tests"][0]["id"], page["tests"][0]["question"][-1]) == ("long", "…")
    document = call("qa_export_suite", suite="s")
    assert document["truncated"]
    assert document["text"].startswith("name: s")


def test_a_suite_is_given_as_suite_id(call):
    suite = call("qa_create_suite", name="s")["id"]
    arguments = {"suiteId": suite, "allowed": True, "note": "Agreed by its owner."}
    Draft202012Validator(DESCRIBED["qa_external_use_set"].input_schema).validate(arguments)
    call("qa_external_use_set", **arguments)
    assert call("qa_external_use_get", suite="s")["allowed"]
    with pytest.raises(InputError, match="not both"):
        call("qa_external_use_get", suite="s", suiteId=suite)
