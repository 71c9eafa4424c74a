"""What a RUN or a SUITE argument names: something stored, or a file that stands for it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from calibrant.errors import InputError

if TYPE_CHECKING:
    from calibrant.features.workspaces.caller import Caller


def run_references(caller: "Caller", references: list[str]) -> list[str]:
    """A JSON report among them is imported, and stands for its runs."""
    from calibrant.operations.runs import import_report_file

    resolved = []
    for reference in references:
        if reference.lower().endswith(".json"):
            resolved += [run.id for run in import_report_file(caller, path=reference).runs]
        else:
            resolved.append(reference)
    return resolved


def run_reference(caller: "Caller", reference: str) -> str:
    runs = run_references(caller, [reference])
    if len(runs) != 1:
        raise InputError(
            f"{reference} holds {len(runs)} runs, now imported. Name one: {', '.join(runs)}."
        )
    return runs[0]


def suite_path(reference: str) -> Path | None:
    """The file that a SUITE argument names; None if it names a stored suite."""
    path = Path(reference)
    if path.suffix.lower() in (".yaml", ".yml") and not path.exists():
        raise InputError(
            f"{path} does not exist. Check the path; `calibrant init` writes a first suite.",
            field="suite",
        )
    suffixes = (".yaml", ".yml", ".json", ".jsonl", ".csv", ".tsv", ".xlsx")
    return path if path.is_file() or path.suffix.lower() in suffixes else None


def suite_fields(reference: str, columns: dict[str, str]) -> dict[str, Any]:
    """An operation's fields for a SUITE argument: `path` and `columns`, or else `suite`."""
    if path := suite_path(reference):
        return {"path": path, "columns": columns}
    if columns:
        raise InputError(
            f"--column is for a file, and {reference} names a stored suite. Leave --column out, "
            "or give the file's path.",
            field="column",
        )
    return {"suite": reference}


def suite_name(reference: str) -> str:
    """For reading: a file stands for the suite that running it stored."""
    from calibrant.features.suites.loading import suite_name_in

    path = suite_path(reference)
    return suite_name_in(path) if path else reference


def stored_suite(caller: "Caller", reference: str) -> str:
    """For working: a file is stored first, and named by version, as another job may store one."""
    from calibrant.operations.suites import import_suite_file

    if (path := suite_path(reference)) is None:
        return reference
    suite = import_suite_file(caller, path=path, replace=True)
    return f"{suite.id}@{suite.version}"
