import pytest


@pytest.fixture
def call(team, workspace):
    return team.session(workspace)
