import pytest

from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace


@pytest.fixture
def caller(project):
    with open_workspace() as workspace:
        yield Caller(workspace)
