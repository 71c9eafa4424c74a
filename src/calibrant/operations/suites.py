"""Operations on stored suites."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from calibrant.domain.case import Case
from calibrant.domain.record import Record, Share
from calibrant.domain.suite import ScorerSpec, SuggestionGeneration, SuiteSpec
from calibrant.domain.system import SystemSpec
from calibrant.errors import InputError
from calibrant.features.suites import editing
from calibrant.features.suites.loading import find_suite, load_file, spool_tests
from calibrant.features.suites.view import ScoreGenerator, SuiteView
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.concealing import concealed
from calibrant.features.workspaces.members import other_workspace
from calibrant.files.cases import CaseFile, cases_from_records
from calibrant.files.suite_file import dump_suite, parse_suite
from calibrant.files.suite_schema import TEST_SCHEMA
from calibrant.operations.operation import Document, operation
from calibrant.operations.paging import Page, PageRequest

SuiteFormat = Literal["yaml", "json"]
TestRecord = Annotated[dict[str, Any], WithJsonSchema(TEST_SCHEMA)]


class SuiteRequest(Record):
    suite: str
    """An id or name; `NAME@3` is an earlier version."""


class SuiteFields(Record):
    description: str | None = None
    scorers: list[ScorerSpec] | None = None
    score_generators: list[ScoreGenerator] | None = None
    """Another spelling of `scorers`."""
    suggestion_generation: SuggestionGeneration | None = None
    systems: dict[str, SystemSpec] | None = None
    judge: str | None = None
    threshold: Share | None = None

    def changes(self) -> dict[str, Any]:
        """The fields of the suite that were given. An empty text clears one."""
        given = {name: value for name, value in self if name in SuiteSpec.model_fields}
        if self.score_generators is not None:
            if self.scorers is not None:
                raise InputError("Give `scorers` or `scoreGenerators`, not both.", field="scorers")
            given["scorers"] = [generator.as_scorer() for generator in self.score_generators]
        return {
            name: None if value == "" else value
            for name, value in given.items()
            if value is not None
        }

    @contextmanager
    def errors_as_spelled(self) -> Iterator[None]:
        """An error about `scorers` names `scoreGenerators`, if the caller sent those."""
        try:
            yield
        except InputError as error:
            found = re.fullmatch(r"scorers(?:\[(\d+)\](?:\.(.+))?)?", error.field or "")
            if found and self.score_generators is not None:
                error.field = found[0].replace("scorers", "scoreGenerators", 1)
                if found[2] and found[2] in dict(self.score_generators[int(found[1])].source):
                    error.field = error.field.replace("].", "].source.", 1)
                error.message = error.message.replace(f"{found[0]}:", f"{error.field}:", 1)
            raise


class CreateSuite(SuiteFields):
    name: str = Field(min_length=1, max_length=200)
    tests: list[TestRecord] = Field(default_factory=list)


class EditSuite(SuiteRequest, SuiteFields):
    name: str | None = None
    remove_test_ids: list[str] = Field(default_factory=list)


class CopySuite(SuiteRequest):
    source_workspace: str | None = None
    """Its name or id. By default, this one."""
    name: str | None = None
    """By default the source's name or, if that is taken here, `NAME (2)`."""


class ListTests(SuiteRequest, PageRequest):
    limit: int = Field(100, ge=0, le=10_000)


class AddTests(SuiteRequest):
    tests: list[TestRecord]


class AddTestsFile(SuiteRequest):
    path: Path
    columns: dict[str, str] = Field(default_factory=dict)


class ExportSuite(SuiteRequest):
    format: SuiteFormat = "yaml"


class ImportSuite(Record):
    format: SuiteFormat
    content: str
    replace: bool | None = None
    """If the name is taken: true makes that suite's next version, and false is a conflict.

    Left out, the new suite is stored beside it, as `NAME (2)`.
    """


class ImportSuiteFile(Record):
    path: Path
    columns: dict[str, str] = Field(default_factory=dict)
    name: str | None = None
    replace: bool = False


class SuiteList(Page):
    suites: list[SuiteView]


class TestList(Page):
    tests: list[Case]


@operation("POST suites", "write")
def create_suite(caller: Caller, request: CreateSuite) -> SuiteView:
    """Create a suite, with or without its systems and tests."""
    with request.errors_as_spelled():
        spec = editing.changed_spec(SuiteSpec(name="new"), request.changes())
        tests = spool_tests(cases_from_records(request.tests, source="tests"), caller.listener)
        return SuiteView.of(editing.save_suite(caller, spec, tests, folder=None))


@operation("GET suites", "read")
def list_suites(caller: Caller, request: PageRequest) -> SuiteList:
    """List the workspace's suites."""
    page, next_start = request.cut(caller.workspace.suites.all())
    return SuiteList(suites=list(map(SuiteView.of, page)), next_start=next_start)


@operation("GET suites/{suite}", "read")
def get_suite(caller: Caller, request: SuiteRequest) -> SuiteView:
    """Read a suite's definition."""
    return SuiteView.of(find_suite(caller.workspace, request.suite))


@operation("GET suites/{suite}/tests", "read")
def list_tests(caller: Caller, request: ListTests) -> TestList:
    """Read a page of a suite's tests."""
    suite = find_suite(caller.workspace, request.suite)
    page, next_start = request.take(caller.workspace.suites.tests(suite, request.start))
    return TestList(tests=page, next_start=next_start)


@operation("PATCH suites/{suite}", "write")
def edit_suite(caller: Caller, request: EditSuite) -> SuiteView:
    """Change a suite, which makes its next version."""
    changes, removed = request.changes(), request.remove_test_ids
    with request.errors_as_spelled():
        return SuiteView.of(editing.edit_suite(caller, request.suite, changes, removed))


@operation("DELETE suites/{suite}", "destroy")
def delete_suite(caller: Caller, request: SuiteRequest) -> SuiteView:
    """Delete a suite and its versions. Its runs stay."""
    return SuiteView.of(editing.delete_suite(caller.workspace, request.suite))


@operation("POST suites/copy-from", "write")
def copy_suite(caller: Caller, request: CopySuite) -> SuiteView:
    """Copy a suite and its tests into this workspace."""
    source = caller.workspace
    if request.source_workspace is not None:
        source = other_workspace(caller, request.source_workspace)
    return SuiteView.of(editing.copy_suite(caller, source, request.suite, request.name))


@operation("POST suites/{suite}/tests/bulk", "write")
def add_tests(caller: Caller, request: AddTests) -> SuiteView:
    """Add tests to a suite: all of them, or none."""
    tests = spool_tests(cases_from_records(request.tests, source="tests"), caller.listener)
    return SuiteView.of(editing.add_tests(caller.workspace, request.suite, tests))


@operation(None, "write")
def add_tests_file(caller: Caller, request: AddTestsFile) -> SuiteView:
    """Add the tests in a file to a suite: all of them, or none."""
    tests = spool_tests(CaseFile(request.path, request.columns), caller.listener)
    return SuiteView.of(editing.add_tests(caller.workspace, request.suite, tests))


@operation("GET suites/{suite}/export", "read")
def export_suite(caller: Caller, request: ExportSuite) -> Document:
    """Write a suite, tests included, as YAML or JSON."""
    suite = find_suite(caller.workspace, request.suite)
    tests = caller.workspace.suites.tests(suite)
    chunks = dump_suite(concealed(caller, suite.spec), tests, request.format)
    return Document(chunks, f"application/{request.format}")


@operation("POST suites/import", "write")
def import_suite(caller: Caller, request: ImportSuite) -> SuiteView:
    """Store a suite given as YAML or JSON."""
    try:
        file = parse_suite(request.content, request.format, source="content", folder=None)
        tests = spool_tests(file.cases, caller.listener)
    except InputError as error:
        raise InputError(error.message, field=error.field or "content") from None
    return SuiteView.of(editing.save_suite(caller, file.spec, tests, None, replace=request.replace))


@operation(None, "write")
def import_suite_file(caller: Caller, request: ImportSuiteFile) -> SuiteView:
    """Store a suite file, or a table of tests as a suite."""
    loaded = load_file(caller, request.path, request.columns)
    spec = editing.changed_spec(loaded.spec, {"name": request.name} if request.name else {})
    folder = str(loaded.folder)
    suite = editing.save_suite(caller, spec, loaded.tests, folder, replace=request.replace)
    return SuiteView.of(suite)
