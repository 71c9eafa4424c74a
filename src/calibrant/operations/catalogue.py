"""Every operation, by name."""

from typing import Any

from calibrant.operations import (
    access,
    documents,
    evaluating,
    external,
    generation,
    releases,
    reports,
    runs,
    suites,
    webhooks,
    workspaces,
)
from calibrant.operations.operation import Operation

CATALOGUE: dict[str, Operation[Any, Any]] = {
    entry.name: entry
    for module in (
        access,
        workspaces,
        suites,
        documents,
        generation,
        releases,
        evaluating,
        runs,
        reports,
        external,
        webhooks,
    )
    for entry in vars(module).values()
    if isinstance(entry, Operation)
}
