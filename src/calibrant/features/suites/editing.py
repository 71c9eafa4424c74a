"""Changes to stored suites. Each makes a new version and leaves the earlier ones as they were."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from calibrant.domain.case import Case, id_used_twice
from calibrant.domain.suite import Suite, SuiteSpec
from calibrant.errors import ConflictError, InputError, NotFoundError, choices_hint
from calibrant.features.suites.loading import find_suite
from calibrant.features.workspaces.admission import check_plain
from calibrant.features.workspaces.boundary import check_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.files.validation import explain
from calibrant.scorers.registry import describe_scorers, is_built_in
from calibrant.store.amendments import Change
from calibrant.store.spool import Spool
from calibrant.store.workspaces import Workspace


def save_suite(
    caller: Caller,
    spec: SuiteSpec,
    tests: Spool[Case],
    folder: str | None,
    *,
    replace: bool | None = False,
) -> Suite:
    """A namesake is replaced or is a conflict; with `replace=None`, the new suite is numbered."""
    if caller.is_remote:
        check_plain(dict(spec))
    check_suite(caller, spec)
    _check_scorers(spec)
    suites = caller.workspace.suites
    save = {True: suites.put, False: suites.create, None: suites.create_beside}[replace]
    return save(spec, tests, folder)


def edit_suite(
    caller: Caller,
    reference: str,
    changes: Mapping[str, Any],
    removed_test_ids: Collection[str] = (),
) -> Suite:
    workspace = caller.workspace
    suite = latest_suite(workspace, reference)
    spec = changed_spec(suite.spec, changes)
    # Each change replaces a whole field, so what the operator stored stays as it was or goes.
    check_suite(caller, changed_spec(SuiteSpec(name=suite.name), changes), suite.spec.models)
    _check_scorers(spec)
    present = workspace.suites.find_tests(suite, removed_test_ids)
    if unknown := set(removed_test_ids) - present.keys():
        raise NotFoundError(
            f"The suite {suite.name!r} has no test {min(unknown)!r}. "
            f"`calibrant suites export {suite.name}` shows its tests and their ids.",
            field="removeTestIds",
        )
    return workspace.suites.revise(suite, spec, [(test_id, None) for test_id in present])


def add_tests(workspace: Workspace, reference: str, cases: Spool[Case]) -> Suite:
    """All of them or, if an id is already taken, none. Callers at the same time all succeed."""

    def added(present: Mapping[str, Case]) -> Iterator[Change]:
        if present:
            raise id_used_twice(next(iter(present)))
        return ((case.id, case) for case in cases)

    return edit_tests(workspace, reference, [case.id for case in cases], added)


def edit_tests(
    workspace: Workspace,
    reference: str,
    test_ids: Collection[str],
    edit: Callable[[Mapping[str, Case]], Iterable[Change]],
) -> Suite:
    """`edit` is given those of the tests that the suite has. It may be called more than once."""
    suite = latest_suite(workspace, reference)
    while True:
        changes = edit(workspace.suites.find_tests(suite, test_ids))
        try:
            return workspace.suites.revise(suite, suite.spec, changes)
        except ConflictError:  # Another edit came first, so start from what it left.
            suite = latest_suite(workspace, suite.id)


def copy_suite(caller: Caller, source: Workspace, reference: str, name: str | None) -> Suite:
    """The code, paths and models that the operator gave one workspace, only they can pass on."""
    suite = find_suite(source, reference)
    spec = changed_spec(suite.spec, {"name": name} if name else {})
    if source.id != caller.workspace.id:
        check_suite(caller, spec)
    tests = Spool(Case, source.suites.tests(suite))
    suites = caller.workspace.suites
    return (suites.create if name else suites.create_beside)(spec, tests, suite.folder)


def delete_suite(workspace: Workspace, reference: str) -> Suite:
    """Its runs stay, with the tests that they used."""
    suite = latest_suite(workspace, reference)
    workspace.tasks.require_unneeded(suite.id)
    workspace.suites.delete(suite)
    return suite


def changed_spec(spec: SuiteSpec, changes: Mapping[str, Any]) -> SuiteSpec:
    try:
        return SuiteSpec.model_validate({**dict(spec), **changes})
    except ValidationError as error:
        raise explain(error, f"suite {spec.name!r}") from None


def latest_suite(workspace: Workspace, reference: str) -> Suite:
    suite = find_suite(workspace, reference)
    if reference not in (suite.name, suite.id):
        raise ConflictError(
            f"A version of a suite never changes. Name the suite itself: {suite.name!r}."
        )
    return suite


def _check_scorers(spec: SuiteSpec) -> None:
    """Import paths and options are left to the run, which has the code and the judge at hand."""
    for name in (scorer.type for scorer in spec.scorers):
        if ":" in name or is_built_in(name):
            continue
        # Only now, since this reads the metadata of every installed package.
        if name not in (known := [scorer.type for scorer in describe_scorers()]):
            hint = choices_hint(name, known)
            raise InputError(f"Unknown scorer {name!r}. {hint}", field="scorers")
