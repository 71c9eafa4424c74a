"""The names that docs/compatibility.md promises to people who know the APIs that it covers."""

import inspect

import pytest
from prometheus_client import REGISTRY
from typer.main import get_command

from calibrant import AsyncClient, Client, harness
from calibrant.interfaces.cli.main import app
from calibrant.interfaces.client.methods import ROUTES
from calibrant.interfaces.mcp.tools import TOOLS, describe
from calibrant.operations.spellings import as_declared
from calibrant.scorers.registry import is_built_in

# The route, the client's method, and fields of its request.
SCORED_QA = [
    ("POST suites", "create_suite", "name description scoreGenerators suggestionGeneration"),
    ("GET suites", "list_suites", ""),
    ("POST suites/copy-from", "copy_suite", "suiteId sourceWorkspace"),
    ("GET suites/:id/export", "export_suite", "format"),
    ("POST suites/import", "import_suite", "format content"),
    ("POST suites/:id/tests/bulk", "add_tests", "tests"),
    ("POST suites/:id/estimate", "estimate_run", "releaseId maxTests"),
    ("POST suites/:id/multi-release-run", "multi_release_run", "releaseIds maxTests concurrency"),
    ("POST suites/:id/cancel", "cancel_suite_runs", ""),
    ("POST runs/:id/cancel", "cancel_run", ""),
    ("POST suites/:id/arena-run", "arena_run", "presetId maxTests"),
    ("POST suites/:id/arena-run/estimate", "estimate_arena_run", "presetId maxTests"),
    ("GET suites/:id/calibration-report", "get_calibration_report", ""),
    ("GET suites/:id/route-performance", "route_performance", ""),
    ("POST suites/:id/promote-from-arena", "promote_from_arena", "impressionId"),
    ("POST suites/:id/arena-prefilter", "arena_prefilter", "topK"),
    ("POST suites/:id/graduate-to-arena", "graduate_to_arena", "releaseId mode"),
    ("GET arena/active-learning-candidates", "active_learning_candidates", ""),
    (
        "POST calibration-ratings",
        "create_calibration_rating",
        "_id workspace rater testResultId scorerKey rubricVersion score reasoning durationMs "
        "createdAt",
    ),
    ("GET calibration-ratings/triples", "list_calibration_triples", "suiteId"),
    ("GET calibration-ratings/agreement", "get_calibration_agreement", "suiteId scorerKey"),
    ("GET calibration-ratings/inter-rater", "get_inter_rater_agreement", "suiteId"),
    ("GET calibration-ratings/next-priority", "next_priority_for_calibration", "suiteId"),
    ("POST auto-fix", "start_auto_fix_loop", "suiteId releaseId maxIterations targetScore"),
    ("POST auto-fix/calculate-escrow", "calculate_escrow", "suiteId maxIterations"),
    ("GET auto-fix/:id/flagged-chunks", "get_flagged_chunks", ""),
    ("POST auto-fix/:id/human", "review_auto_fix_loop", "guidelines accept reject"),
    ("POST auto-fix/:id/resolve-escrow-failure", "resolve_escrow_failure", ""),
    ("POST auto-fix/autorag", "start_autorag_cycle", "suiteId releaseId method"),
    ("POST quick-start", "quick_start_auto_fix", "documents"),
    ("POST post-finetune-qa", "post_finetune_qa", "suiteId baseline"),
    ("POST runs/:id/export-sft", "export_run_to_sft", ""),
    ("POST runs/:id/train-from-qa", "train_from_qa", ""),
    ("POST runs/:id/publish-to-trust", "publish_to_trust", ""),
]
EXTERNAL = [
    ("GET suites/:id/external-use", "get_external_use", ""),
    ("PUT suites/:id/external-use", "set_external_use", "allowed note"),
    (
        "POST external-targets",
        "create_external_target",
        "name url model apiKey rpmCap timeoutMs acknowledgeTerms termsVersion",
    ),
    ("GET external-targets", "list_external_targets", ""),
    ("DELETE external-targets/:id", "delete_external_target", ""),
    (
        "POST suites/:id/external-runs",
        "start_external_run",
        "target answers sourceNote confirmCost",
    ),
    (
        "POST suites/:id/external-runs/live",
        "start_live_external_run",
        "targetId testIds confirmCost",
    ),
    ("GET suites/:id/external-runs", "list_external_runs", ""),
    ("GET external-runs/:id", "get_external_run", ""),
    ("GET external-runs/:id/compare", "compare_external_run", "against replicateSd"),
]
TOOL_METHODS = {
    "qa_external_use_get": "get_external_use",
    "qa_external_use_set": "set_external_use",
    "qa_external_targets_list": "list_external_targets",
    "qa_external_target_delete": "delete_external_target",
    "qa_external_run_import": "start_external_run",
    "qa_external_run_live": "start_live_external_run",
    "qa_external_runs_list": "list_external_runs",
    "qa_external_run_get": "get_external_run",
    "qa_external_run_compare": "compare_external_run",
}
COMMANDS = {
    "external-use": "--allow --deny --note",
    "external-target-add": "--name --url --model --api-key-env --rpm --timeout-ms "
    "--i-may-send-these-questions",
    "external-targets": "",
    "external-target-remove": "",
    "external-run": "--target --answers --source-note --confirm-cost --judge-model --wait",
    "external-run-live": "--target-id --test-ids --confirm-cost --judge-model --wait",
    "external-runs": "",
    "external-run-get": "",
    "external-run-compare": "--against --replicate-sd",
    "estimate-run": "--suite --releases",
    "run": "--system --concurrency --repeats --no-cache --max-cost --resume --fail-under "
    "--baseline --margin",
    "grade": "--scorer --by",
    "results": "",
    "compare": "",
    "estimate": "",
    "calibrate": "--scale",
    "arena rank": "",
    "autorag": "--system --trials --max-context-chars",
    "autofix": "--system --proposer --max-iterations --max-cost --no-review",
    "export-sft": "--out",
    "trust publish": "--out",
    "trust key": "",
    "verify": "--key",
    "keys create": "--workspace --scope",
    "serve": "--port",
    "worker": "",
    "mcp": "",
}
SERVICES = {"serve", "worker", "mcp"}
HARNESS = {
    "QAService": "settings system_adapter metric_strategies service_name",
    "QASettings": "enabled model_alias default_threshold default_dataset_path output_path",
    "QualityCase": "id input_data expected_output expected_context_ids metadata",
    "QualityEvaluationResult": "all_passed metrics",
    "RAGAdapter": "rag_service",
    "ExactMatchStrategy": "threshold case_sensitive",
    "KeywordInclusionStrategy": "threshold",
    "ContextHitStrategy": "threshold",
    "Faithfulness": "threshold",
    "AnswerRelevancy": "threshold",
    "ContextRecall": "threshold",
    "SystemUnderAssessmentProtocol": "",
    "MetricStrategyProtocol": "",
    "ServiceNotReadyError": "",
}
SCORERS = [
    "llm-correctness",
    "llm-completeness-coverage",
    "llm-faithfulness",
    "llm-relevance",
    "llm-tone-alignment",
]
METRICS = {
    "rag_quality_last_score": "gauge",
    "rag_quality_score_distribution": "histogram",
    "rag_quality_failures": "counter",  # Its samples end in `_total`.
    "rag_evaluation_duration_seconds": "histogram",
}


@pytest.mark.parametrize(("route", "method", "fields"), SCORED_QA + EXTERNAL)
def test_a_route_has_its_method_and_takes_its_fields(route, method, fields):
    operation = ROUTES[method].operation
    steps = (":id" if step.startswith("{") else step for step in operation.route.split("/"))
    assert "/".join(steps) == route
    assert callable(getattr(Client, method))
    assert callable(getattr(AsyncClient, method))
    declared = operation.input.model_fields
    taken = {*declared, *(field.alias for field in declared.values())}
    assert set(as_declared(operation.input, dict.fromkeys(fields.split(), "x"))) <= taken


@pytest.mark.parametrize(("route", "method", "fields"), EXTERNAL)
def test_reading_needs_qa_read_and_all_else_qa_write(route, method, fields):
    needed = "qa:read" if route.startswith("GET") else "qa:write"
    assert ROUTES[method].operation.permission == needed


def test_every_external_operation_but_registering_has_its_tool_and_class():
    tools = {name: entry for name, entry in TOOLS.items() if "external" in entry.name}
    assert {name: entry.name for name, entry in tools.items()} == TOOL_METHODS
    critical = {name: e.spends_money for name, e in tools.items() if e.risk == "critical"}
    assert critical == {"qa_external_use_set": False, "qa_external_run_live": True}
    consent = describe("qa_external_use_set", tools["qa_external_use_set"])
    assert {"suiteId", "allowed", "note"} <= set(consent.input_schema["properties"])


@pytest.mark.parametrize(("name", "flags"), COMMANDS.items())
def test_a_command_takes_its_flags(name, flags):
    command = get_command(app)
    for word in name.split():
        command = command.get_command(None, word)
    taken = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    assert {*flags.split(), *["--json"] * (name not in SERVICES)} <= taken


def test_a_command_may_stand_under_qa(project):
    assert project.json("qa", "external-targets") == project.json("external-targets")


@pytest.mark.parametrize(("name", "arguments"), HARNESS.items())
def test_the_harness_has_a_class_with_its_arguments(name, arguments):
    found = getattr(harness, name)
    assert inspect.isclass(found)
    if arguments:
        taken = getattr(found, "model_fields", None) or inspect.signature(found).parameters
        assert set(arguments.split()) <= set(taken)


def test_the_scorers_and_metrics_have_their_names():
    assert all(map(is_built_in, SCORERS))
    assert harness.QAService  # Importing it registers the metrics.
    assert METRICS.items() <= {family.name: family.type for family in REGISTRY.collect()}.items()
