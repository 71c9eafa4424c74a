"""The schema. A change to it needs a migration, and `SCHEMA_REVISION` moved to that."""

from calibrant.store.tables._base import UNSTORABLE, Moment, Text, metadata, workspace_column
from calibrant.store.tables._content import archive, cache, documents, shelf
from calibrant.store.tables._outside import (
    consents,
    deliveries,
    external_runs,
    external_targets,
    metric_series,
    webhooks,
)
from calibrant.store.tables._runs import (
    RESULT_FILTERS,
    batches,
    deleted_runs,
    leases,
    results,
    runs,
)
from calibrant.store.tables._suites import (
    activations,
    amendments,
    releases,
    suite_versions,
    suites,
    test_sets,
    test_tags,
    tests,
)
from calibrant.store.tables._work import budgets, holds, paces, tasks, workers
from calibrant.store.tables._workspaces import api_keys, members, users, workspaces

__all__ = [
    "RESULT_FILTERS",
    "SCHEMA_REVISION",
    "UNSTORABLE",
    "Moment",
    "Text",
    "activations",
    "amendments",
    "api_keys",
    "archive",
    "batches",
    "budgets",
    "cache",
    "consents",
    "deleted_runs",
    "deliveries",
    "documents",
    "external_runs",
    "external_targets",
    "holds",
    "leases",
    "members",
    "metadata",
    "metric_series",
    "paces",
    "releases",
    "results",
    "runs",
    "shelf",
    "suite_versions",
    "suites",
    "tasks",
    "test_sets",
    "test_tags",
    "tests",
    "users",
    "webhooks",
    "workers",
    "workspace_column",
    "workspaces",
]

SCHEMA_REVISION = "0001"
