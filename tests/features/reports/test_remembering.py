import pytest

from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.operations.reports import compare_runs, route_performance
from tests.support.effort import effort
from tests.support.ratings import grade


@pytest.fixture
def caller():
    with open_workspace() as workspace:
        yield Caller(workspace)


def test_runs_are_read_once_for_a_comparison_and_for_their_routes(caller):
    worse, better = grade(caller, 4).id, grade(caller, 4, right=lambda _: True).id

    def asked(operation, **fields):
        with effort() as spent:
            return operation(caller, **fields), spent.touches("results")

    for operation, fields in (
        (compare_runs, {"run": better, "against": worse}),
        (route_performance, {"suite": "table"}),
    ):
        first, has_read = asked(operation, **fields)
        assert has_read and asked(operation, **fields) == (first, False)
    assert compare_runs(caller, run=worse, against=better).difference == -0.5
    assert len(compare_runs(caller, run=better, against=worse, limit=1).improvements) == 1
