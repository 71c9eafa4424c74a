"""Suites, documents, releases, runs, external systems and webhooks."""

import json

from calibrant.operations import external
from tests.support.team import DOCUMENT, TESTS

ANSWERS = [{"testId": test["id"], "text": "Paris"} for test in TESTS]


def external_run(team, own):
    fields = {"suite": own.suite, "target": "rival", "answers": ANSWERS}
    return external.start_external_run(team.operator(own.workspace), **fields).run_id


def report(team, own):
    content = json.dumps(own.call("POST reports", {"runs": [own.run], "format": "json"}))
    return content.replace(own.run, "run_imported").replace(own.workspace, "elsewhere")


# The fields of a request that succeeds in a furnished workspace, `own`.
NAMING_A_RECORD = {
    "get_suite": lambda team, own: {"suite": own.suite},
    "list_tests": lambda team, own: {"suite": own.suite},
    "edit_suite": lambda team, own: {"suite": own.suite, "threshold": 0.1},
    "delete_suite": lambda team, own: {"suite": own.suite},
    "copy_suite": lambda team, own: {"suite": own.suite, "name": "copy"},
    "add_tests": lambda team, own: {"suite": own.suite, "tests": [{"question": "New"}]},
    "export_suite": lambda team, own: {"suite": own.suite},
    "list_documents": lambda team, own: {"collection": own.collection},
    "get_document": lambda team, own: {"collection": own.collection, "document": DOCUMENT["name"]},
    "delete_document": lambda team, own: {
        "collection": own.collection,
        "document": DOCUMENT["name"],
    },
    "delete_collection": lambda team, own: {"collection": own.collection},
    "generate_tests": lambda team, own: {
        "collection": own.collection,
        "extractive": True,
    },
    "create_release": lambda team, own: {
        "slug": "search",
        "system": {"type": "rag", "documents": f"collection:{own.collection}"},
    },
    "create_suite_releases": lambda team, own: {"suite": own.suite},
    "get_release": lambda team, own: {"release": f"{own.slug}@1"},
    "diff_releases": lambda team, own: {"release": f"{own.slug}@2"},
    "activate_release": lambda team, own: {"release": f"{own.slug}@1"},
    "roll_back_release": lambda team, own: {"release": own.slug},
    "ask_release": lambda team, own: {"release": own.slug, "question": "Where?"},
    "multi_release_run": lambda team, own: {"suite": own.suite},
    "estimate_run": lambda team, own: {"suite": own.suite},
    "retry_runs": lambda team, own: {"runs": [own.run]},
    "rescore_run": lambda team, own: {"run": own.run, "scorers": ["answer-match"]},
    "gate_runs": lambda team, own: {"runs": [own.run], "failUnder": 0.5},
    "get_run": lambda team, own: {"run": own.run},
    "list_results": lambda team, own: {"run": own.run},
    "cancel_run": lambda team, own: {"run": own.run},
    "cancel_suite_runs": lambda team, own: {"suite": own.suite},
    "cancel_runs": lambda team, own: {"runs": [own.run]},
    "delete_run": lambda team, own: {"run": own.run},
    "compare_runs": lambda team, own: {"run": own.run, "against": own.run},
    "summarize_runs": lambda team, own: {"runs": [own.run]},
    "route_performance": lambda team, own: {"suite": own.suite},
    "write_report": lambda team, own: {"runs": [own.run], "format": "markdown"},
    "get_external_use": lambda team, own: {"suite": own.suite},
    "set_external_use": lambda team, own: {"suite": own.suite, "allowed": False},
    "delete_external_target": lambda team, own: {"target_id": own.target},
    "start_external_run": lambda team, own: {"suite": own.suite, "target": "x", "answers": ANSWERS},
    "start_live_external_run": lambda team, own: {"suite": own.suite, "targetId": own.target},
    "list_external_runs": lambda team, own: {"suite": own.suite},
    "get_external_run": lambda team, own: {"run": external_run(team, own)},
    "compare_external_run": lambda team, own: {
        "run": external_run(team, own),
        "against": f"external:{external_run(team, own)}",
    },
    "delete_webhook": lambda team, own: {"webhook": own.webhook},
    "ping_webhook": lambda team, own: {"webhook": own.webhook},
    "list_webhook_deliveries": lambda team, own: {"webhook": own.webhook},
}
NAMING_NONE = {
    **dict.fromkeys(
        [
            *("list_scorers", "clear_cache", "list_suites", "list_collections", "list_releases"),
            *("list_runs", "list_external_targets", "list_webhooks"),
        ],
        lambda team, own: {},
    ),
    "create_suite": lambda team, own: {"name": "new"},
    "import_suite": lambda team, own: {"format": "yaml", "content": "name: imported"},
    "upload_documents": lambda team, own: {"collection": "new", "documents": [DOCUMENT]},
    "import_report": lambda team, own: {"content": report(team, own)},
    "grade_answers": lambda team, own: {
        "rows": [test | {"answer": "Paris"} for test in TESTS],
        "scorers": ["exact-match"],
    },
    "create_external_target": lambda team, own: team.target("new", own.call),
    "create_webhook": lambda team, own: {"url": f"{team.public.url}/new"},
}
