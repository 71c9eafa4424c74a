import os
import shutil

import pytest


def missing(reason):
    """Skip for want of a program on a contributor's machine. CI must have them all."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names):
    """The path of the first that is installed."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or missing(f"{names[0]} is not installed")
