"""Schemathesis, seeded and bounded."""

from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from calibrant.interfaces.server.routes import PREFIXES, routes_of
from calibrant.operations.catalogue import CATALOGUE
from tests.support.exercises import EXERCISES
from tests.support.fuzzing import examples

ROUTES = {route.operation.name: route for route in routes_of(CATALOGUE.values())}
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def description(team):
    return schemathesis.openapi.from_url(f"{team.url}/openapi.json", timeout=120)


@pytest.fixture(scope="module")
def own(team):
    return team.furnish(team.new_workspace())


@pytest.mark.hypothesis
@pytest.mark.parametrize("name", ROUTES)
def test_no_request_is_a_server_error_and_every_reply_is_as_described(team, description, own, name):
    route = ROUTES[name]
    operation = description[f"{PREFIXES[0]}/{route.path}"][route.method]
    headers = {"Authorization": f"Bearer {team.key(own.workspace)}"}
    # Made-up ids would all stop at the 404.
    named = [] if route.method == "DELETE" else route.path_fields
    real = EXERCISES[name](team, own) if named else {}
    in_path = {field: quote(real[field], safe="") for field in named}
    modes = [GenerationMode.POSITIVE]
    if route.has_body and len(route.operation.input.model_fields) > len(route.path_fields):
        modes.append(GenerationMode.NEGATIVE)

    @settings(examples(4), suppress_health_check=HealthCheck, phases=[Phase.generate])
    @given(st.one_of([operation.as_strategy(mode) for mode in modes]))
    def fuzz(case):
        case.path_parameters = (case.path_parameters or {}) | in_path
        case.call_and_validate(headers=headers, checks=CHECKS)

    fuzz()
