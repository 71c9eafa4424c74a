"""Writing tuned settings back to a suite file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from calibrant.domain.system import HttpSpec, PythonSpec, RagSpec
from calibrant.errors import InputError, choices_hint
from calibrant.features.tuning.changing import changed_spec
from calibrant.files.suite_editing import write_settings
from calibrant.files.suite_file import read_suite


def write_back(path: Path, system: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Gives those of the settings that the file did not have already."""
    systems = read_suite(path).spec.systems
    if (spec := systems.get(system)) is None:
        raise InputError(
            f"{path} has no system {system!r}. {choices_hint(system, systems)} "
            "One in calibrant.toml has to be changed by hand.",
            field="system",
        )
    current = spec.values if isinstance(spec, PythonSpec | HttpSpec) else dict(spec)
    if unknown := [name for name in settings if name not in current]:
        raise InputError(
            f"In {path}, {system!r} has no setting {unknown[0]!r}. Name the searched file.",
            field="system",
        )
    if isinstance(spec, RagSpec):
        current["rerank_threshold"] = spec.rerank_threshold or 0
    changes = {name: value for name, value in settings.items() if value != current[name]}
    if changes:
        write_settings(path, system, changes, changed_spec(spec, changes, source=str(path)))
    return changes
