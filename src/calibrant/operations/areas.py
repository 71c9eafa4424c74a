"""The public names under which operations are grouped: OpenAPI's tags, and MCP's sets of tools."""

# By the modules of this package that they are made of.
AREAS = {
    "runs": ("suites", "evaluating", "runs", "reports", "suggestions", "workspaces"),
    "releases": ("releases", "documents", "generation", "serving"),
    "calibration": ("calibration", "rating_sheets", "score_table", "improving"),
    "arena": ("arena", "arena_learning", "deciding"),
    "tuning": ("autofix", "autorag", "audits", "quick_start"),
    "finetune": ("finetune",),
    "tasks": ("tasks",),
    "trust": ("trust",),
    "external": ("external",),
    "team": ("access", "webhooks", "invitations"),
}


def area_of(module: str) -> str:
    [area] = [area for area, modules in AREAS.items() if module.rpartition(".")[2] in modules]
    return area
