"""Operations on stored suites."""

from itertools import islice
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from calibrant.domain.case import Case
from calibrant.domain.record import Record, Share
from calibrant.domain.suite import ScorerSpec, Suite, SuiteSpec
from calibrant.features.suites import editing
from calibrant.features.suites.loading import find_suite, load_file, spool_tests
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.members import other_workspace
from calibrant.files.cases import CaseFile, cases_from_records
from calibrant.files.suite_file import dump_suite, parse_suite
from calibrant.operations.operation import Document, Nothing, operation
from calibrant.store.spool import Spool

SuiteFormat = Literal["yaml", "json"]


class SuiteRequest(Record):
    suite: str
    """An id or name; `NAME@3` is an earlier version."""


class SuiteFields(Record):
    description: str | None = None
    scorers: list[ScorerSpec] | None = None
    judge: str | None = None
    threshold: Share | None = None

    def changes(self) -> dict[str, Any]:
        """The fields of the suite that were given. An empty text clears one."""
        given = {name: value for name, value in self if name in SuiteSpec.model_fields}
        return {
            name: None if value == "" else value
            for name, value in given.items()
            if value is not None
        }


class CreateSuite(SuiteFields):
    name: str


class EditSuite(SuiteRequest, SuiteFields):
    name: str | None = None
    remove_test_ids: list[str] = Field(default_factory=list)


class CopySuite(SuiteRequest):
    source_workspace: str | None = None
    name: str | None = None


class ListTests(SuiteRequest):
    start: int = Field(0, ge=0)
    limit: int = Field(100, ge=0, le=10_000)


class AddTests(SuiteRequest):
    tests: list[dict[str, Any]]


class AddTestsFile(SuiteRequest):
    path: Path
    columns: dict[str, str] = Field(default_factory=dict)


class ExportSuite(SuiteRequest):
    format: SuiteFormat = "yaml"


class ImportSuite(Record):
    format: SuiteFormat
    content: str
    replace: bool = False
    """Make it the next version of the suite of that name, if there is one."""


class ImportSuiteFile(Record):
    path: Path
    columns: dict[str, str] = Field(default_factory=dict)
    name: str | None = None
    replace: bool = False


class SuiteList(Record):
    suites: list[Suite]


class TestList(Record):
    tests: list[Case]


@operation("POST suites", "write")
def create_suite(caller: Caller, request: CreateSuite) -> Suite:
    """Create a suite with no tests yet."""
    spec = editing.changed_spec(SuiteSpec(name="new"), request.changes())
    return editing.save_suite(caller.workspace, spec, Spool(Case), folder=None)


@operation("GET suites", "read")
def list_suites(caller: Caller, request: Nothing) -> SuiteList:
    """List the workspace's suites."""
    return SuiteList(suites=caller.workspace.suites.all())


@operation("GET suites/{suite}", "read")
def get_suite(caller: Caller, request: SuiteRequest) -> Suite:
    """Read a suite's definition."""
    return find_suite(caller.workspace, request.suite)


@operation("GET suites/{suite}/tests", "read")
def list_tests(caller: Caller, request: ListTests) -> TestList:
    """Read a page of a suite's tests."""
    suite = find_suite(caller.workspace, request.suite)
    tests = caller.workspace.suites.tests(suite, request.start)
    return TestList(tests=list(islice(tests, request.limit)))


@operation("PATCH suites/{suite}", "write")
def edit_suite(caller: Caller, request: EditSuite) -> Suite:
    """Change a suite, which makes its next version."""
    return editing.edit_suite(
        caller.workspace, request.suite, request.changes(), request.remove_test_ids
    )


@operation("DELETE suites/{suite}", "destroy")
def delete_suite(caller: Caller, request: SuiteRequest) -> Suite:
    """Delete a suite and its versions. Its runs stay."""
    return editing.delete_suite(caller.workspace, request.suite)


@operation("POST suites/copy-from", "write")
def copy_suite(caller: Caller, request: CopySuite) -> Suite:
    """Copy a suite and its tests into this workspace."""
    source = caller.workspace
    if request.source_workspace is not None:
        source = other_workspace(caller, request.source_workspace)
    return editing.copy_suite(source, request.suite, caller.workspace, request.name)


@operation("POST suites/{suite}/tests/bulk", "write")
def add_tests(caller: Caller, request: AddTests) -> Suite:
    """Add tests to a suite: all of them, or none."""
    tests = spool_tests(cases_from_records(request.tests, source="tests"), caller.listener)
    return editing.add_tests(caller.workspace, request.suite, tests)


@operation(None, "write")
def add_tests_file(caller: Caller, request: AddTestsFile) -> Suite:
    """Add the tests in a file to a suite: all of them, or none."""
    tests = spool_tests(CaseFile(request.path, request.columns), caller.listener)
    return editing.add_tests(caller.workspace, request.suite, tests)


@operation("GET suites/{suite}/export", "read")
def export_suite(caller: Caller, request: ExportSuite) -> Document:
    """Write a suite, tests included, as YAML or JSON."""
    suite = find_suite(caller.workspace, request.suite)
    chunks = dump_suite(suite.spec, caller.workspace.suites.tests(suite), request.format)
    return Document(chunks, f"application/{request.format}")


@operation("POST suites/import", "write")
def import_suite(caller: Caller, request: ImportSuite) -> Suite:
    """Store a suite given as YAML or JSON."""
    file = parse_suite(request.content, request.format, source="content", folder=None)
    tests = spool_tests(file.cases, caller.listener)
    return editing.save_suite(caller.workspace, file.spec, tests, None, replace=request.replace)


@operation(None, "write")
def import_suite_file(caller: Caller, request: ImportSuiteFile) -> Suite:
    """Store a suite file, or a table of tests as a suite."""
    loaded = load_file(caller, request.path, request.columns)
    spec = editing.changed_spec(loaded.spec, {"name": request.name} if request.name else {})
    return editing.save_suite(
        caller.workspace, spec, loaded.tests, str(loaded.folder), replace=request.replace
    )
