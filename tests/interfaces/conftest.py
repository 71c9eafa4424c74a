import pytest

from tests.support.team import team_server


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with team_server(tmp_path_factory.mktemp("operator")) as team:
        yield team


@pytest.fixture
def workspace(team):
    return team.new_workspace()
