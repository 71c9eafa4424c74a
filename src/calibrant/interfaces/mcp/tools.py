"""Which operations are tools, and how each is described."""

from typing import Any

from mcp.types import Tool, ToolAnnotations

from calibrant.operations.catalogue import CATALOGUE
from calibrant.operations.operation import Operation

TOOLS: dict[str, Operation[Any, Any]] = {
    entry.tool if isinstance(entry.tool, str) else f"qa_{entry.name}": entry
    for entry in CATALOGUE.values()
    if entry.route and entry.tool is not False
}


def describe(name: str, operation: Operation[Any, Any]) -> Tool:
    risk = operation.risk
    # Hosts show a model the description, but seldom the annotations.
    warnings = ["It spends money."] * operation.spends_money
    warnings += ["Ask the user before calling it."] * (risk in ("destroy", "critical"))
    return Tool(
        name=name,
        title=operation.name.replace("_", " ").capitalize(),
        description=" ".join([operation.summary, *warnings]),
        input_schema=operation.input.model_json_schema(),
        annotations=ToolAnnotations(
            read_only_hint=risk == "read",
            destructive_hint=risk in ("destroy", "critical"),
            idempotent_hint=risk == "read",
            open_world_hint=operation.spends_money or risk == "critical",
        ),
        _meta={"calibrant/risk": risk, "calibrant/spendsMoney": operation.spends_money},
    )
