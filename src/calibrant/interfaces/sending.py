"""Tests that an interface has read from a file, as the operations with a route take them."""

from pathlib import Path
from typing import Any

from calibrant.domain.case import Case
from calibrant.features.suites.loading import spool_tests
from calibrant.features.workspaces.caller import Caller
from calibrant.files.cases import CaseFile
from calibrant.files.values import as_data


def tests_in(caller: Caller, path: Path, columns: dict[str, str]) -> list[dict[str, Any]]:
    return list(map(fields_of, spool_tests(CaseFile(path, columns), caller.listener)))


def fields_of(case: Case) -> dict[str, Any]:
    # From depth -1, each field may nest as deeply as it may when it is read.
    fields: dict[str, Any] = as_data(case.model_dump(exclude_defaults=True), -1)
    return fields
