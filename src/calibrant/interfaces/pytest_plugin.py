"""Makes each test of a suite file a pytest item.

Pytest loads this module in every project where Calibrant is installed, so it imports the rest
only once it meets a suite.
"""

import re
from pathlib import Path

import pytest

_TOP_LEVEL_TESTS = re.compile(rb'^tests\s*:|^\s{0,4}"tests"\s*:|^\{.*"tests"\s*:', re.MULTILINE)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "calibrant_suites",
        "File names that are collected as Calibrant suites.",
        type="args",
        default=["*.suite.yaml", "*.suite.yml", "*.suite.json"],
    )
    parser.getgroup("calibrant").addoption(
        "--calibrant-max-cost",
        type=float,
        metavar="USD",
        help="Never spend more than this on one suite's models.",
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    is_suite = any(map(file_path.match, parent.config.getini("calibrant_suites"))) or (
        file_path.suffix in (".yaml", ".yml", ".json")
        and parent.session.isinitpath(file_path)
        and _TOP_LEVEL_TESTS.search(file_path.read_bytes())
    )
    if not is_suite:
        return None
    from calibrant.interfaces.pytest_items import SuiteCollector

    return SuiteCollector.from_parent(parent, path=file_path)
