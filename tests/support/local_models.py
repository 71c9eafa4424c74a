"""What tests on the real local models share."""

from importlib.util import find_spec

import pytest

from tests.support.requirements import missing


@pytest.fixture
def local_extra():
    if find_spec("sentence_transformers") is None:
        missing('the `local` extra is not installed: pip install ".[local]"')
