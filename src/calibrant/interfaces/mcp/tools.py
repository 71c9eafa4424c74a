"""Which operations are tools, and how each is described."""

from collections.abc import Sequence
from typing import Any

from mcp.types import Tool, ToolAnnotations

from calibrant.domain.field_notes import field_notes
from calibrant.domain.record import Record
from calibrant.errors import InputError, choices_hint
from calibrant.operations.catalogue import CATALOGUE
from calibrant.operations.operation import Operation

TOOLS: dict[str, Operation[Any, Any]] = {
    entry.tool if isinstance(entry.tool, str) else f"qa_{entry.name}": entry
    for entry in CATALOGUE.values()
    if entry.route and entry.tool is not False
}

# By the modules of `operations` that they are made of.
TOOL_SETS = {
    "runs": ("suites", "evaluating", "runs", "reports", "suggestions", "workspaces"),
    "releases": ("releases", "documents", "generation", "serving"),
    "calibration": ("calibration", "rating_sheets", "score_table", "improving", "tasks"),
    "arena": ("arena", "arena_learning", "deciding"),
    "tuning": ("autofix", "autorag", "audits", "quick_start", "tasks"),
    "finetune": ("finetune", "tasks"),
    "trust": ("trust",),
    "external": ("external",),
    "team": ("webhooks", "invitations"),
}

ARGUMENT_NAMES = {"suite": "suiteId", "run": "runId"}
"""What tools call these fields, which over REST stand in the path. Either name is taken."""


def tools_in(sets: Sequence[str]) -> dict[str, Operation[Any, Any]]:
    """With none named, all."""
    for name in sets:
        if name not in TOOL_SETS:
            hint = choices_hint(name, TOOL_SETS)
            raise InputError(f"There is no set of tools called {name!r}. {hint}", field="tools")
    modules = {f"calibrant.operations.{module}" for name in sets for module in TOOL_SETS[name]}
    return {name: e for name, e in TOOLS.items() if not sets or e.handler.__module__ in modules}


def fields_of(operation: Operation[Any, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    fields = dict(arguments)
    for field, argument in ARGUMENT_NAMES.items():
        if argument in fields and field in operation.input.model_fields:
            if field in fields:
                raise InputError(f"Give `{argument}` or `{field}`, not both.", field=argument)
            fields[field] = fields.pop(argument)
    return fields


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
