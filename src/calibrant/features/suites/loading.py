"""A suite made ready to run, from a file or from the store."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from calibrant.domain.case import Case
from calibrant.domain.progress import Listener
from calibrant.domain.suite import Suite, SuiteSpec
from calibrant.errors import NotFoundError, choices_hint
from calibrant.features.workspaces.caller import Caller
from calibrant.files.cases import CaseFile, Cases
from calibrant.files.suite_file import is_suite_file, read_suite
from calibrant.store.spool import Spool
from calibrant.store.workspaces import Workspace


@dataclass(frozen=True)
class LoadedSuite:
    spec: SuiteSpec
    tests: Spool[Case]
    folder: Path
    """What the paths in `spec` are relative to."""
    source: str
    """What messages call it."""
    stored: Suite | None = None
    is_file: bool = False
    """A suite file is stored under its name when it is run, as a new version if it changed."""


def spool_tests(cases: Cases, listener: Listener) -> Spool[Case]:
    """Read and check all the tests, and pass on what their reader noticed."""
    tests = Spool(Case, cases)
    listener.notice_all(cases.notices)
    return tests


def load_file(caller: Caller, path: Path, columns: Mapping[str, str]) -> LoadedSuite:
    """A suite file; or a table of tests, which stands for a suite with nothing else set."""
    if is_suite_file(path):
        file = read_suite(path, columns=columns)
        spec, cases = file.spec, file.cases
    else:
        spec, cases = SuiteSpec(name=path.stem), CaseFile(path, columns)
    tests = spool_tests(cases, caller.listener)
    return LoadedSuite(spec, tests, path.absolute().parent, str(path), is_file=True)


def suite_name_in(path: Path) -> str:
    """The name under which that file's runs are stored."""
    return read_suite(path).spec.name if is_suite_file(path) else path.stem


def load_stored(caller: Caller, reference: str) -> LoadedSuite:
    suite = find_suite(caller.workspace, reference)
    tests = Spool(Case, caller.workspace.suites.tests(suite))
    folder = Path(suite.folder) if suite.folder else caller.folder
    return LoadedSuite(suite.spec, tests, folder, f"suite {suite.name!r}", stored=suite)


def find_suite(workspace: Workspace, reference: str) -> Suite:
    """By id or name; `NAME@3` is an earlier version."""
    name, _, version = reference.rpartition("@")
    suite = workspace.suites.find(reference)
    if suite is None and version.isdecimal():
        suite = workspace.suites.find(name, int(version[:9]))
    if suite is None:
        names = list(workspace.suites.names().values())
        raise NotFoundError(
            f"There is no suite {reference!r} in the workspace {workspace.name!r}. "
            + choices_hint(reference, names),
            field="suite",
        )
    return suite
