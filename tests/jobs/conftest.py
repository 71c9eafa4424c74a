import pytest

from tests.support.workers import Runs


@pytest.fixture
def runs(project, any_database):
    return Runs(project, any_database)
