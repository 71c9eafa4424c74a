"""CI runs no benchmark, so a rename could otherwise break one unseen."""

from importlib import import_module
from pkgutil import iter_modules

import pytest

import benchmarks

NAMES = [module.name for module in iter_modules(benchmarks.__path__) if not module.ispkg]


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_loads_and_says_what_it_is_for(name):
    assert import_module(f"benchmarks.{name}").__doc__
