import os

import pytest


def missing(reason):
    """Skip for want of a program on a contributor's machine. CI must have them all."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
