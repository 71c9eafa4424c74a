"""Which operations are tools, and how each is described."""

from collections.abc import Sequence
from typing import Any

from mcp.types import Tool, ToolAnnotations

from calibrant.domain.field_notes import field_notes
from calibrant.domain.record import Record
from calibrant.errors import InputError, choices_hint
from calibrant.operations.areas import AREAS
from calibrant.operations.catalogue import CATALOGUE
from calibrant.operations.operation import Operation

TOOLS: dict[str, Operation[Any, Any]] = {
    entry.tool if isinstance(entry.tool, str) else f"qa_{entry.name}": entry
    for entry in CATALOGUE.values()
    if entry.route and entry.tool is not False
}

_AREAS_WITH_TASKS = {"calibration", "tuning", "finetune"}

ARGUMENT_NAMES = {"suite": "suiteId", "run": "runId"}
"""What tools call these fields, which over REST stand in the path. Either name is taken."""


def tools_in(sets: Sequence[str]) -> dict[str, Operation[Any, Any]]:
    """With none named, all."""
    for name in sets:
        if name not in AREAS:
            hint = choices_hint(name, AREAS)
            raise InputError(f"There is no set of tools called {name!r}. {hint}", field="tools")
    areas = {*sets, "tasks"} if _AREAS_WITH_TASKS.intersection(sets) else set(sets or AREAS)
    return {name: entry for name, entry in TOOLS.items() if entry.area in areas}


def describe(name: str, operation: Operation[Any, Any]) -> Tool:
    risk = operation.risk
    # Hosts show a model the description, but seldom the annotations.
    warnings = ["It spends money."] * operation.spends_money
    warnings += ["Ask the user before calling it."] * (risk in ("destroy", "critical"))
    return Tool(
        name=name,
        title=operation.name.replace("_", " ").capitalize(),
        description=" ".join([operation.summary, *warnings]),
        input_schema=_schema_of(operation.input),
        annotations=ToolAnnotations(
            read_only_hint=risk == "read",
            destructive_hint=risk in ("destroy", "critical"),
            idempotent_hint=risk == "read",
            open_world_hint=operation.spends_money or risk == "critical",
        ),
        _meta={"calibrant/risk": risk, "calibrant/spendsMoney": operation.spends_money},
    )


def _schema_of(record: type[Record]) -> dict[str, Any]:
    schema = record.model_json_schema()
    notes = field_notes(record)
    for name, field in record.model_fields.items():
        described = schema["properties"][field.alias]
        described.pop("title", None)  # It repeats the name, at a cost in the model's context.
        if name in notes:
            described.setdefault("description", notes[name])
    properties = schema["properties"]
    schema["properties"] = {ARGUMENT_NAMES.get(key, key): properties[key] for key in properties}
    if "required" in schema:
        schema["required"] = [ARGUMENT_NAMES.get(key, key) for key in schema["required"]]
    return schema
