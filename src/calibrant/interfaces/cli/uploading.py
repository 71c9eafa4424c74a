"""Under `--server`, what stands in for each operation that names a file.

The file is read here, and its content is sent to an operation that has a route.
"""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from calibrant.domain.collection import COLLECTION_PREFIX
from calibrant.domain.record import digest, new_id
from calibrant.domain.system import RagSpec, SystemSpec
from calibrant.errors import InputError, NotFoundError
from calibrant.features.suites.editing import changed_spec
from calibrant.features.suites.loading import load_file
from calibrant.features.suites.view import SuiteView
from calibrant.features.workspaces.caller import Caller
from calibrant.files.answers import AnsweredCase, AnswerTable
from calibrant.files.limits import MEGABYTE
from calibrant.files.suite_file import dump_suite
from calibrant.files.text import read_text
from calibrant.interfaces.sending import fields_of, tests_in
from calibrant.operations import (
    audits,
    autofix,
    autorag,
    documents,
    evaluating,
    generation,
    quick_start,
    releases,
    reports,
    runs,
    suites,
)
from calibrant.rag.documents import read_documents

Fields = dict[str, Any]

_BATCH_BYTES = 8 * MEGABYTE
_BATCH_FILES = 500


def _import_suite(caller: Caller, fields: Fields) -> SuiteView:
    return _upload_suite(caller, fields, fields.get("name"), replace=fields.get("replace", False))


def _run_suite(caller: Caller, fields: Fields) -> Any:
    return evaluating.multi_release_run(caller, suite=_new_version(caller, fields), **fields)


def _create_releases(caller: Caller, fields: Fields) -> Any:
    return releases.create_suite_releases(caller, suite=_new_version(caller, fields), **fields)


def _estimate(operation: Callable[..., Any], caller: Caller, fields: Fields) -> Any:
    """Under a passing name, so that an estimate does not change the team's suite."""
    suite = _upload_suite(caller, fields, new_id("estimate"), replace=False)
    try:
        return operation(caller, suite=suite.id, **fields)
    finally:
        suites.delete_suite(caller, suite=suite.id)


def _add_tests(caller: Caller, fields: Fields) -> SuiteView:
    tests = tests_in(caller, fields["path"], fields.get("columns", {}))
    return suites.add_tests(caller, suite=fields["suite"], tests=tests)


def _grade(caller: Caller, fields: Fields) -> Any:
    path, by = Path(fields.pop("path")), fields.pop("by", None)
    table = AnswerTable(path, fields.pop("columns", {}), by=by)
    rows = list(map(_row, table))
    caller.listener.notice_all(table.notices)
    try:
        return evaluating.grade_answers(
            caller, rows=rows, name=path.stem, by=by and "system", **fields
        )
    except InputError as error:
        error.message = error.message.replace("…/rows.jsonl", str(path))
        raise


def _import_runs(caller: Caller, fields: Fields) -> runs.RunList:
    path = Path(fields["path"])
    content = read_text(path)
    try:
        return runs.RunList(runs=reports.import_report(caller, content=content).runs)
    except InputError as error:
        raise _about(path, error) from None


def _generate_tests(caller: Caller, fields: Fields) -> Any:
    collection = _upload_documents(caller, fields.pop("documents"))
    return generation.generate_tests(caller, collection=collection, **fields)


def _start_search(caller: Caller, fields: Fields) -> Any:
    return autorag.start_autorag_cycle(caller, suite=_new_version(caller, fields), **fields)


def _start_audit(caller: Caller, fields: Fields) -> Any:
    return audits.start_audit(caller, suite=_new_version(caller, fields), **fields)


def _start_loop(caller: Caller, fields: Fields) -> Any:
    return autofix.start_auto_fix_loop(caller, suite=_new_version(caller, fields), **fields)


def _on_collection(operation: Callable[..., Any], caller: Caller, fields: Fields) -> Any:
    path = fields.pop("documents")
    fields.setdefault("name", path.resolve().stem)
    return operation(caller, collection=_upload_documents(caller, path), **fields)


STAND_INS: dict[str, Callable[[Caller, Fields], Any]] = {
    autofix.start_auto_fix_loop_file.name: _start_loop,
    autofix.calculate_escrow_file.name: partial(_estimate, autofix.calculate_escrow),
    quick_start.quick_start_folder.name: partial(_on_collection, quick_start.quick_start_auto_fix),
    quick_start.estimate_quick_start_folder.name: partial(
        _on_collection, quick_start.estimate_quick_start
    ),
    suites.import_suite_file.name: _import_suite,
    suites.add_tests_file.name: _add_tests,
    evaluating.run_suite_file.name: _run_suite,
    evaluating.grade_file.name: _grade,
    evaluating.estimate_run_file.name: partial(_estimate, evaluating.estimate_run),
    releases.create_suite_releases_file.name: _create_releases,
    runs.import_report_file.name: _import_runs,
    generation.generate_tests_folder.name: _generate_tests,
    autorag.start_autorag_cycle_file.name: _start_search,
    audits.start_audit_file.name: _start_audit,
}


def _row(entry: AnsweredCase) -> Fields:
    row: Fields = {"system": entry.system}
    if answer := entry.answer:
        row |= {"answer": answer.text, "tools_called": answer.tool_calls or None}
        row |= {"contexts": answer.contexts}
    return fields_of(entry.case) | {name: value for name, value in row.items() if value is not None}


def _new_version(caller: Caller, fields: Fields) -> str:
    """Named by its number, since another job may upload the next meanwhile."""
    suite = _upload_suite(caller, fields, None, replace=True)
    return f"{suite.id}@{suite.version}"


def _upload_suite(caller: Caller, fields: Fields, name: str | None, *, replace: bool) -> SuiteView:
    """Takes the file's own fields out of `fields`."""
    path = Path(fields.pop("path"))
    loaded = load_file(caller, path, fields.pop("columns", {}))
    systems = {
        key: _with_collections(caller, system, loaded.folder)
        for key, system in loaded.spec.systems.items()
    }
    spec = changed_spec(loaded.spec, {"systems": systems, "name": name or loaded.spec.name})
    content = "".join(dump_suite(spec, loaded.tests, "json"))
    try:
        return suites.import_suite(caller, format="json", content=content, replace=replace)
    except InputError as error:
        raise _about(path, error) from None


def _with_collections(caller: Caller, system: SystemSpec, folder: Path) -> SystemSpec:
    if not isinstance(system, RagSpec):
        return system
    sources = [
        source
        if source.startswith(COLLECTION_PREFIX)
        else COLLECTION_PREFIX + _upload_documents(caller, folder / source)
        for source in system.sources
    ]
    is_one = isinstance(system.documents, str)
    return system.model_copy(update={"documents": sources[0] if is_one else sources})


def _upload_documents(caller: Caller, path: Path) -> str:
    """The collection is named by its content, so it replaces nobody's, and is sent only once."""
    texts = read_documents(path, caller.listener).texts
    name = f"{path.resolve().name[:100]}-{digest(texts)[:12]}"
    with suppress(NotFoundError):
        if documents.list_documents(caller, collection=name, start=len(texts) - 1).documents:
            return name
    caller.listener.notice(f"{path.name} is uploaded as the collection {name!r}.")
    for batch in _batches({doc: path / doc if path.is_dir() else path for doc in texts}):
        documents.upload_documents(caller, collection=name, documents=batch)
    return name


def _batches(files: dict[str, Path]) -> Iterator[list[dict[str, str]]]:
    batch: list[dict[str, str]] = []
    size = 0
    for doc, file in files.items():
        content = base64.b64encode(file.read_bytes()).decode()
        if batch and (size + len(content) > _BATCH_BYTES or len(batch) == _BATCH_FILES):
            yield batch
            batch, size = [], 0
        batch.append({"name": doc, "base64": content})
        size += len(content)
    yield batch


def _about(path: Path, error: InputError) -> InputError:
    """The server knows the file only as `content`."""
    if error.status in (400, 413):
        rest = error.message.removeprefix("content")
        error.message = f"{path}{rest}" if rest != error.message else f"{path}: {rest}"
    return error
