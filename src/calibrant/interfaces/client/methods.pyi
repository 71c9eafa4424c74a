# Written by scripts/write_client_stub.py. Run that, rather than edit this.
# ruff: noqa: E501

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from calibrant.domain.collection import DocumentCollection, StoredDocument
from calibrant.domain.external import ImportedAnswer, Target
from calibrant.domain.findings import Comparison, GateVerdict, RunSummary
from calibrant.domain.release import Release
from calibrant.domain.suite import ScorerSpec, SuggestionGeneration
from calibrant.domain.system import ChatSpec, HttpSpec, PythonSpec, RagSpec, RecordedSpec
from calibrant.domain.task import Task
from calibrant.domain.webhook import NewWebhook, Webhook
from calibrant.features.external.comparing import ExternalComparison
from calibrant.features.external.reading import ExternalRun
from calibrant.features.external.starting import Started
from calibrant.features.generation.records import Generation
from calibrant.features.releases.collections import Upload
from calibrant.features.releases.diff import ReleaseDiff
from calibrant.features.reports.outcome import Outcome
from calibrant.features.reports.routes import RoutePerformance
from calibrant.features.runs.estimate import Estimate
from calibrant.features.suites.view import ScoreGenerator, SuiteView
from calibrant.interfaces.server.routes import Route
from calibrant.operations.documents import CollectionList, DocumentList
from calibrant.operations.evaluating import RunOutcome
from calibrant.operations.external import ExternalRunList, ExternalUse, TargetList
from calibrant.operations.releases import ReleaseList, Reply
from calibrant.operations.reports import ImportedRuns
from calibrant.operations.runs import ResultPage, RunList
from calibrant.operations.suites import SuiteList, TestList
from calibrant.operations.tasks import TaskList
from calibrant.operations.webhooks import DeliveryList, Ping, WebhookList
from calibrant.operations.workspaces import Cleared, ScorerList

ROUTES: dict[str, Route]

def signature_of(route: Route) -> inspect.Signature: ...

class Methods:
    def _perform(self, route: Route, fields: Mapping[str, Any]) -> Any: ...
    def activate_release(self, release: str) -> Release:
        """Make a release the one that answers for its system."""
    def add_tests(self, suite: str, *, tests: Sequence[Mapping[str, Any]]) -> SuiteView:
        """Add tests to a suite: all of them, or none."""
    def ask_release(
        self,
        *,
        question: str | Sequence[Mapping[str, Any]] | Mapping[str, Any],
        release: str | None = None,
    ) -> Reply:
        """Put one question to a release. Nothing is graded or stored."""
    def cancel_run(self, run: str) -> RunSummary:
        """Stop a run. What it finished is kept, and what is left of its escrow is released."""
    def cancel_runs(self, *, runs: list[str] = ...) -> RunList:
        """Stop runs, in whatever process they are. What they finished is kept."""
    def cancel_suite_runs(self, suite: str) -> RunList:
        """Stop whatever runs of a suite are queued or running."""
    def cancel_task(self, task: str) -> Task:
        """End a task. What it finished is kept, and what is left of its escrow is released."""
    def clear_cache(self) -> Cleared:
        """Forget the workspace's cached verdicts, answers and embeddings."""
    def compare_external_run(
        self, run: str, *, against: str, replicate_sd: float | None = None, limit: int = 50
    ) -> ExternalComparison:
        """Compare an external run with another, or with a release. Read the disclosure first."""
    def compare_runs(self, run: str, *, against: str, limit: int = 50) -> Comparison:
        """Compare two runs, test by test: the first minus the second."""
    def copy_suite(
        self, *, suite: str, source_workspace: str | None = None, name: str | None = None
    ) -> SuiteView:
        """Copy a suite and its tests into this workspace."""
    def create_external_target(
        self,
        *,
        name: str,
        url: str,
        model: str,
        rpm_cap: int = 20,
        timeout_ms: int = 60000,
        api_key: str,
        acknowledge_terms: bool,
        terms_version: str,
    ) -> Target:
        """Register a public endpoint for live runs. Its key is sealed, and never given back."""
    def create_release(
        self,
        *,
        slug: str,
        system: ChatSpec
        | Mapping[str, Any]
        | RagSpec
        | PythonSpec
        | HttpSpec
        | RecordedSpec
        | None = None,
        activate: bool = False,
    ) -> Release:
        """Release a system as it is now. A slug's first release becomes its active one."""
    def create_releases(
        self, suite: str, *, systems: list[str] = ..., activate: bool = False
    ) -> ReleaseList:
        """Release a stored suite's systems as they are now, without running them."""
    def create_suite(
        self,
        *,
        description: str | None = None,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] | None = None,
        score_generators: Sequence[ScoreGenerator | Mapping[str, Any]] | None = None,
        suggestion_generation: SuggestionGeneration | Mapping[str, Any] | None = None,
        systems: Mapping[
            str, ChatSpec | Mapping[str, Any] | RagSpec | PythonSpec | HttpSpec | RecordedSpec
        ]
        | None = None,
        judge: str | None = None,
        threshold: float | None = None,
        name: str,
        tests: Sequence[Mapping[str, Any]] = ...,
    ) -> SuiteView:
        """Create a suite, with or without its systems and tests."""
    def create_webhook(
        self,
        *,
        url: str,
        events: Sequence[
            Literal[
                "run.completed",
                "run.stopped",
                "run.cancelled",
                "run.interrupted",
                "run.failed",
                "gate.failed",
                "task.paused",
                "task.completed",
                "task.cancelled",
                "task.failed",
                "finetune.blocked",
                "arena.graduated",
                "arena.demoted",
                "arena.rolled_back",
                "webhook.ping",
            ]
        ] = ...,
        description: str = "",
    ) -> NewWebhook:
        """Have events posted to a URL. The reply holds the signing secret, this once."""
    def delete_collection(self, collection: str) -> DocumentCollection:
        """Delete a collection. Releases that hold its documents keep them."""
    def delete_document(self, collection: str, document: str) -> StoredDocument:
        """Take a document out of its collection. Releases that hold it keep it."""
    def delete_external_target(self, target_id: str) -> Target:
        """Delete a target and its key. Its runs stay, and one that is still asking it stops."""
    def delete_run(self, run: str) -> RunSummary:
        """Delete a run and its results."""
    def delete_suite(self, suite: str) -> SuiteView:
        """Delete a suite and its versions. Its runs stay."""
    def delete_webhook(self, webhook: str) -> Webhook:
        """Delete a webhook, with what has not yet been delivered to it."""
    def diff_releases(self, release: str, *, against: str | None = None) -> ReleaseDiff:
        """Say what changed between two releases."""
    def edit_suite(
        self,
        suite: str,
        *,
        description: str | None = None,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] | None = None,
        score_generators: Sequence[ScoreGenerator | Mapping[str, Any]] | None = None,
        suggestion_generation: SuggestionGeneration | Mapping[str, Any] | None = None,
        systems: Mapping[
            str, ChatSpec | Mapping[str, Any] | RagSpec | PythonSpec | HttpSpec | RecordedSpec
        ]
        | None = None,
        judge: str | None = None,
        threshold: float | None = None,
        name: str | None = None,
        remove_test_ids: list[str] = ...,
    ) -> SuiteView:
        """Change a suite, which makes its next version."""
    def estimate_run(
        self,
        suite: str,
        *,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        repeats: int = 1,
        limit: int | None = None,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        allow_unscorable: bool = False,
        background: bool = False,
        release_id: str | None = None,
        release_ids: list[str] = ...,
        max_tests: int | None = None,
    ) -> Estimate:
        """Say what running a stored suite would cost, without making a call."""
    def export_suite(self, suite: str, *, format: Literal["yaml", "json"] = "yaml") -> str:
        """Write a suite, tests included, as YAML or JSON."""
    def gate_runs(
        self,
        *,
        fail_under: float | None = None,
        margin: float | None = None,
        baselines: list[str] = ...,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        runs: list[str],
    ) -> Outcome:
        """Hold finished runs to a gate. It spends only if a baseline must be re-scored."""
    def generate_collection_tests(
        self,
        collection: str,
        *,
        count: int = 50,
        model: str | None = None,
        extractive: bool = False,
        unanswerable: float = 0.1,
        seed: int = 0,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
    ) -> Generation:
        """Write tests from a collection's documents. They are returned, and not stored."""
    def get_document(self, collection: str, document: str) -> str:
        """Read a document's text, in which tests' and contexts' spans count."""
    def get_external_run(self, run: str) -> ExternalRun:
        """Read an external run's status, score and provenance."""
    def get_external_use(self, suite: str, *, start: int = 0, limit: int = 100) -> ExternalUse:
        """Read whether a suite's questions may be sent to a third party, and who said so."""
    def get_release(self, release: str) -> Release:
        """Read a release's configuration."""
    def get_route_performance(self, suite: str, *, limit: int = 20) -> RoutePerformance:
        """Group a suite's scores by index group, index and release, and say which regressed."""
    def get_run(self, run: str) -> RunSummary:
        """Read a run's status, score and counts."""
    def get_suite(self, suite: str) -> SuiteView:
        """Read a suite's definition."""
    def get_task(self, task: str) -> Task:
        """Read a task's status, activity and escrow."""
    def grade_answers(
        self,
        *,
        fail_under: float | None = None,
        margin: float | None = None,
        baselines: list[str] = ...,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        repeats: int = 1,
        limit: int | None = None,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        allow_unscorable: bool = False,
        resume: bool = False,
        background: bool = False,
        rows: Sequence[Mapping[str, Any]],
        name: str = "answers",
        columns: Mapping[str, str] = ...,
        by: str | None = None,
    ) -> Outcome:
        """Grade rows that already hold answers. The runs come back best first."""
    def import_report(self, *, content: str) -> ImportedRuns:
        """Take in the runs of a JSON report, to serve as baselines. They keep their ids."""
    def import_suite(
        self, *, format: Literal["yaml", "json"], content: str, replace: bool | None = None
    ) -> SuiteView:
        """Store a suite given as YAML or JSON."""
    def list_collections(self, *, start: int = 0, limit: int = 100) -> CollectionList:
        """List the workspace's collections of documents."""
    def list_deliveries(self, webhook: str, *, start: int = 0, limit: int = 100) -> DeliveryList:
        """List a webhook's deliveries of the last 30 days, newest first."""
    def list_documents(self, collection: str, *, start: int = 0, limit: int = 100) -> DocumentList:
        """List a collection's documents."""
    def list_external_runs(
        self, suite: str, *, start: int = 0, limit: int = 100
    ) -> ExternalRunList:
        """List a suite's external runs, newest first."""
    def list_external_targets(self, *, start: int = 0, limit: int = 100) -> TargetList:
        """List the registered targets, and the terms that registering one acknowledges."""
    def list_releases(
        self, *, start: int = 0, limit: int = 100, slug: str | None = None
    ) -> ReleaseList:
        """List releases, oldest first."""
    def list_results(
        self,
        run: str,
        *,
        start: int = 0,
        limit: int = 100,
        only: Literal["passed", "failed", "unscored", "error", "refusal", "pending"] | None = None,
        tag: str | None = None,
    ) -> ResultPage:
        """Read a page of a run's results, in the suite's order."""
    def list_runs(
        self,
        *,
        start: int = 0,
        limit: int = 20,
        suite: str | None = None,
        system: str | None = None,
        before: str | None = None,
    ) -> RunList:
        """List runs, newest first."""
    def list_scorers(self, *, start: int = 0, limit: int = 100) -> ScorerList:
        """List the scorers that a suite can name."""
    def list_suites(self, *, start: int = 0, limit: int = 100) -> SuiteList:
        """List the workspace's suites."""
    def list_tasks(
        self, *, start: int = 0, limit: int = 100, kind: str | None = None, suite: str | None = None
    ) -> TaskList:
        """List tuning loops, searches, fine-tunes and other long work, newest first."""
    def list_tests(self, suite: str, *, start: int = 0, limit: int = 100) -> TestList:
        """Read a page of a suite's tests."""
    def list_webhooks(self, *, start: int = 0, limit: int = 100) -> WebhookList:
        """List webhooks, oldest first."""
    def multi_release_run(
        self,
        suite: str,
        *,
        fail_under: float | None = None,
        margin: float | None = None,
        baselines: list[str] = ...,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        repeats: int = 1,
        limit: int | None = None,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        allow_unscorable: bool = False,
        resume: bool = False,
        background: bool = False,
        release_id: str | None = None,
        release_ids: list[str] = ...,
        max_tests: int | None = None,
    ) -> RunOutcome:
        """Run a stored suite against its systems, or against some releases."""
    def ping_webhook(self, webhook: str) -> Ping:
        """Queue a `webhook.ping` event, to try a receiver out."""
    def rescore_run(
        self,
        run: str,
        *,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        repeats: int = 1,
        limit: int | None = None,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        allow_unscorable: bool = False,
        replace: bool = False,
        suite: str | None = None,
        like: str | None = None,
    ) -> Outcome:
        """Grade a run's stored answers in a new run, paying only for scores that it lacks."""
    def resume_task(
        self, task: str, *, add_funds_usd: float | None = None, background: bool = False
    ) -> Task:
        """Go on with a paused or interrupted task, with more money if it ran out."""
    def retry_runs(
        self,
        *,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        runs: list[str],
    ) -> Outcome:
        """Do what runs lack: tests not reached, errors, and failed scores."""
    def roll_back_release(self, release: str) -> Release:
        """Go back to the release that was active before."""
    def set_external_use(
        self, suite: str, *, allowed: bool, note: str | None = None
    ) -> ExternalUse:
        """Record or withdraw the owner's consent that a suite's questions go to a third party."""
    def start_external_run(
        self,
        suite: str,
        *,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        judge_model: str | None = None,
        confirm_cost: bool = False,
        allow_unscorable: bool = False,
        target: str,
        answers: Sequence[ImportedAnswer | Mapping[str, Any]],
        source_note: str | None = None,
    ) -> Started:
        """Grade answers that another system gave. Nothing is sent to that system."""
    def start_live_external_run(
        self,
        suite: str,
        *,
        target_id: str,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        judge_model: str | None = None,
        confirm_cost: bool = False,
        allow_unscorable: bool = False,
        test_ids: list[str] | None = None,
    ) -> Started:
        """Send a suite's questions to a third party's target, and grade its answers."""
    def summarize_runs(self, *, runs: list[str]) -> Outcome:
        """Read several runs side by side, with the comparisons between them."""
    def upload_documents(
        self, collection: str, *, documents: Sequence[Upload | Mapping[str, Any]]
    ) -> DocumentCollection:
        """Add or replace documents in a collection, which a rag system names as `collection:NAME`."""
    def write_report(
        self,
        *,
        runs: list[str] = ...,
        format: Literal["html", "markdown", "csv", "json", "junit"] = "html",
        gates: Sequence[GateVerdict | Mapping[str, Any]] = ...,
    ) -> str:
        """Report on one run, or on several side by side."""

class AsyncMethods:
    async def _perform(self, route: Route, fields: Mapping[str, Any]) -> Any: ...
    async def activate_release(self, release: str) -> Release:
        """Make a release the one that answers for its system."""
    async def add_tests(self, suite: str, *, tests: Sequence[Mapping[str, Any]]) -> SuiteView:
        """Add tests to a suite: all of them, or none."""
    async def ask_release(
        self,
        *,
        question: str | Sequence[Mapping[str, Any]] | Mapping[str, Any],
        release: str | None = None,
    ) -> Reply:
        """Put one question to a release. Nothing is graded or stored."""
    async def cancel_run(self, run: str) -> RunSummary:
        """Stop a run. What it finished is kept, and what is left of its escrow is released."""
    async def cancel_runs(self, *, runs: list[str] = ...) -> RunList:
        """Stop runs, in whatever process they are. What they finished is kept."""
    async def cancel_suite_runs(self, suite: str) -> RunList:
        """Stop whatever runs of a suite are queued or running."""
    async def cancel_task(self, task: str) -> Task:
        """End a task. What it finished is kept, and what is left of its escrow is released."""
    async def clear_cache(self) -> Cleared:
        """Forget the workspace's cached verdicts, answers and embeddings."""
    async def compare_external_run(
        self, run: str, *, against: str, replicate_sd: float | None = None, limit: int = 50
    ) -> ExternalComparison:
        """Compare an external run with another, or with a release. Read the disclosure first."""
    async def compare_runs(self, run: str, *, against: str, limit: int = 50) -> Comparison:
        """Compare two runs, test by test: the first minus the second."""
    async def copy_suite(
        self, *, suite: str, source_workspace: str | None = None, name: str | None = None
    ) -> SuiteView:
        """Copy a suite and its tests into this workspace."""
    async def create_external_target(
        self,
        *,
        name: str,
        url: str,
        model: str,
        rpm_cap: int = 20,
        timeout_ms: int = 60000,
        api_key: str,
        acknowledge_terms: bool,
        terms_version: str,
    ) -> Target:
        """Register a public endpoint for live runs. Its key is sealed, and never given back."""
    async def create_release(
        self,
        *,
        slug: str,
        system: ChatSpec
        | Mapping[str, Any]
        | RagSpec
        | PythonSpec
        | HttpSpec
        | RecordedSpec
        | None = None,
        activate: bool = False,
    ) -> Release:
        """Release a system as it is now. A slug's first release becomes its active one."""
    async def create_releases(
        self, suite: str, *, systems: list[str] = ..., activate: bool = False
    ) -> ReleaseList:
        """Release a stored suite's systems as they are now, without running them."""
    async def create_suite(
        self,
        *,
        description: str | None = None,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] | None = None,
        score_generators: Sequence[ScoreGenerator | Mapping[str, Any]] | None = None,
        suggestion_generation: SuggestionGeneration | Mapping[str, Any] | None = None,
        systems: Mapping[
            str, ChatSpec | Mapping[str, Any] | RagSpec | PythonSpec | HttpSpec | RecordedSpec
        ]
        | None = None,
        judge: str | None = None,
        threshold: float | None = None,
        name: str,
        tests: Sequence[Mapping[str, Any]] = ...,
    ) -> SuiteView:
        """Create a suite, with or without its systems and tests."""
    async def create_webhook(
        self,
        *,
        url: str,
        events: Sequence[
            Literal[
                "run.completed",
                "run.stopped",
                "run.cancelled",
                "run.interrupted",
                "run.failed",
                "gate.failed",
                "task.paused",
                "task.completed",
                "task.cancelled",
                "task.failed",
                "finetune.blocked",
                "arena.graduated",
                "arena.demoted",
                "arena.rolled_back",
                "webhook.ping",
            ]
        ] = ...,
        description: str = "",
    ) -> NewWebhook:
        """Have events posted to a URL. The reply holds the signing secret, this once."""
    async def delete_collection(self, collection: str) -> DocumentCollection:
        """Delete a collection. Releases that hold its documents keep them."""
    async def delete_document(self, collection: str, document: str) -> StoredDocument:
        """Take a document out of its collection. Releases that hold it keep it."""
    async def delete_external_target(self, target_id: str) -> Target:
        """Delete a target and its key. Its runs stay, and one that is still asking it stops."""
    async def delete_run(self, run: str) -> RunSummary:
        """Delete a run and its results."""
    async def delete_suite(self, suite: str) -> SuiteView:
        """Delete a suite and its versions. Its runs stay."""
    async def delete_webhook(self, webhook: str) -> Webhook:
        """Delete a webhook, with what has not yet been delivered to it."""
    async def diff_releases(self, release: str, *, against: str | None = None) -> ReleaseDiff:
        """Say what changed between two releases."""
    async def edit_suite(
        self,
        suite: str,
        *,
        description: str | None = None,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] | None = None,
        score_generators: Sequence[ScoreGenerator | Mapping[str, Any]] | None = None,
        suggestion_generation: SuggestionGeneration | Mapping[str, Any] | None = None,
        systems: Mapping[
            str, ChatSpec | Mapping[str, Any] | RagSpec | PythonSpec | HttpSpec | RecordedSpec
        ]
        | None = None,
        judge: str | None = None,
        threshold: float | None = None,
        name: str | None = None,
        remove_test_ids: list[str] = ...,
    ) -> SuiteView:
        """Change a suite, which makes its next version."""
    async def estimate_run(
        self,
        suite: str,
        *,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        repeats: int = 1,
        limit: int | None = None,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        allow_unscorable: bool = False,
        background: bool = False,
        release_id: str | None = None,
        release_ids: list[str] = ...,
        max_tests: int | None = None,
    ) -> Estimate:
        """Say what running a stored suite would cost, without making a call."""
    async def export_suite(self, suite: str, *, format: Literal["yaml", "json"] = "yaml") -> str:
        """Write a suite, tests included, as YAML or JSON."""
    async def gate_runs(
        self,
        *,
        fail_under: float | None = None,
        margin: float | None = None,
        baselines: list[str] = ...,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        runs: list[str],
    ) -> Outcome:
        """Hold finished runs to a gate. It spends only if a baseline must be re-scored."""
    async def generate_collection_tests(
        self,
        collection: str,
        *,
        count: int = 50,
        model: str | None = None,
        extractive: bool = False,
        unanswerable: float = 0.1,
        seed: int = 0,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
    ) -> Generation:
        """Write tests from a collection's documents. They are returned, and not stored."""
    async def get_document(self, collection: str, document: str) -> str:
        """Read a document's text, in which tests' and contexts' spans count."""
    async def get_external_run(self, run: str) -> ExternalRun:
        """Read an external run's status, score and provenance."""
    async def get_external_use(
        self, suite: str, *, start: int = 0, limit: int = 100
    ) -> ExternalUse:
        """Read whether a suite's questions may be sent to a third party, and who said so."""
    async def get_release(self, release: str) -> Release:
        """Read a release's configuration."""
    async def get_route_performance(self, suite: str, *, limit: int = 20) -> RoutePerformance:
        """Group a suite's scores by index group, index and release, and say which regressed."""
    async def get_run(self, run: str) -> RunSummary:
        """Read a run's status, score and counts."""
    async def get_suite(self, suite: str) -> SuiteView:
        """Read a suite's definition."""
    async def get_task(self, task: str) -> Task:
        """Read a task's status, activity and escrow."""
    async def grade_answers(
        self,
        *,
        fail_under: float | None = None,
        margin: float | None = None,
        baselines: list[str] = ...,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        repeats: int = 1,
        limit: int | None = None,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        allow_unscorable: bool = False,
        resume: bool = False,
        background: bool = False,
        rows: Sequence[Mapping[str, Any]],
        name: str = "answers",
        columns: Mapping[str, str] = ...,
        by: str | None = None,
    ) -> Outcome:
        """Grade rows that already hold answers. The runs come back best first."""
    async def import_report(self, *, content: str) -> ImportedRuns:
        """Take in the runs of a JSON report, to serve as baselines. They keep their ids."""
    async def import_suite(
        self, *, format: Literal["yaml", "json"], content: str, replace: bool | None = None
    ) -> SuiteView:
        """Store a suite given as YAML or JSON."""
    async def list_collections(self, *, start: int = 0, limit: int = 100) -> CollectionList:
        """List the workspace's collections of documents."""
    async def list_deliveries(
        self, webhook: str, *, start: int = 0, limit: int = 100
    ) -> DeliveryList:
        """List a webhook's deliveries of the last 30 days, newest first."""
    async def list_documents(
        self, collection: str, *, start: int = 0, limit: int = 100
    ) -> DocumentList:
        """List a collection's documents."""
    async def list_external_runs(
        self, suite: str, *, start: int = 0, limit: int = 100
    ) -> ExternalRunList:
        """List a suite's external runs, newest first."""
    async def list_external_targets(self, *, start: int = 0, limit: int = 100) -> TargetList:
        """List the registered targets, and the terms that registering one acknowledges."""
    async def list_releases(
        self, *, start: int = 0, limit: int = 100, slug: str | None = None
    ) -> ReleaseList:
        """List releases, oldest first."""
    async def list_results(
        self,
        run: str,
        *,
        start: int = 0,
        limit: int = 100,
        only: Literal["passed", "failed", "unscored", "error", "refusal", "pending"] | None = None,
        tag: str | None = None,
    ) -> ResultPage:
        """Read a page of a run's results, in the suite's order."""
    async def list_runs(
        self,
        *,
        start: int = 0,
        limit: int = 20,
        suite: str | None = None,
        system: str | None = None,
        before: str | None = None,
    ) -> RunList:
        """List runs, newest first."""
    async def list_scorers(self, *, start: int = 0, limit: int = 100) -> ScorerList:
        """List the scorers that a suite can name."""
    async def list_suites(self, *, start: int = 0, limit: int = 100) -> SuiteList:
        """List the workspace's suites."""
    async def list_tasks(
        self, *, start: int = 0, limit: int = 100, kind: str | None = None, suite: str | None = None
    ) -> TaskList:
        """List tuning loops, searches, fine-tunes and other long work, newest first."""
    async def list_tests(self, suite: str, *, start: int = 0, limit: int = 100) -> TestList:
        """Read a page of a suite's tests."""
    async def list_webhooks(self, *, start: int = 0, limit: int = 100) -> WebhookList:
        """List webhooks, oldest first."""
    async def multi_release_run(
        self,
        suite: str,
        *,
        fail_under: float | None = None,
        margin: float | None = None,
        baselines: list[str] = ...,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        repeats: int = 1,
        limit: int | None = None,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        allow_unscorable: bool = False,
        resume: bool = False,
        background: bool = False,
        release_id: str | None = None,
        release_ids: list[str] = ...,
        max_tests: int | None = None,
    ) -> RunOutcome:
        """Run a stored suite against its systems, or against some releases."""
    async def ping_webhook(self, webhook: str) -> Ping:
        """Queue a `webhook.ping` event, to try a receiver out."""
    async def rescore_run(
        self,
        run: str,
        *,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        repeats: int = 1,
        limit: int | None = None,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        allow_unscorable: bool = False,
        replace: bool = False,
        suite: str | None = None,
        like: str | None = None,
    ) -> Outcome:
        """Grade a run's stored answers in a new run, paying only for scores that it lacks."""
    async def resume_task(
        self, task: str, *, add_funds_usd: float | None = None, background: bool = False
    ) -> Task:
        """Go on with a paused or interrupted task, with more money if it ran out."""
    async def retry_runs(
        self,
        *,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        runs: list[str],
    ) -> Outcome:
        """Do what runs lack: tests not reached, errors, and failed scores."""
    async def roll_back_release(self, release: str) -> Release:
        """Go back to the release that was active before."""
    async def set_external_use(
        self, suite: str, *, allowed: bool, note: str | None = None
    ) -> ExternalUse:
        """Record or withdraw the owner's consent that a suite's questions go to a third party."""
    async def start_external_run(
        self,
        suite: str,
        *,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        judge_model: str | None = None,
        confirm_cost: bool = False,
        allow_unscorable: bool = False,
        target: str,
        answers: Sequence[ImportedAnswer | Mapping[str, Any]],
        source_note: str | None = None,
    ) -> Started:
        """Grade answers that another system gave. Nothing is sent to that system."""
    async def start_live_external_run(
        self,
        suite: str,
        *,
        target_id: str,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        judge_model: str | None = None,
        confirm_cost: bool = False,
        allow_unscorable: bool = False,
        test_ids: list[str] | None = None,
    ) -> Started:
        """Send a suite's questions to a third party's target, and grade its answers."""
    async def summarize_runs(self, *, runs: list[str]) -> Outcome:
        """Read several runs side by side, with the comparisons between them."""
    async def upload_documents(
        self, collection: str, *, documents: Sequence[Upload | Mapping[str, Any]]
    ) -> DocumentCollection:
        """Add or replace documents in a collection, which a rag system names as `collection:NAME`."""
    async def write_report(
        self,
        *,
        runs: list[str] = ...,
        format: Literal["html", "markdown", "csv", "json", "junit"] = "html",
        gates: Sequence[GateVerdict | Mapping[str, Any]] = ...,
    ) -> str:
        """Report on one run, or on several side by side."""
