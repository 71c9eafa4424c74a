# Written by scripts/write_client_stub.py. Run that, rather than edit this.
# ruff: noqa: E501

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from calibrant.domain.autofix import AutoFixLoop, EscrowCalculation
from calibrant.domain.collection import DocumentCollection, StoredDocument, UploadedCollection
from calibrant.domain.end_users import Conversation, LoggedAnswer, LoggedImpression, Redaction
from calibrant.domain.external import ImportedAnswer, Target
from calibrant.domain.findings import Comparison, GateVerdict, RunSummary
from calibrant.domain.finetune import Finetune, FinetuneGate, TrainingSet
from calibrant.domain.graduation import Graduation, PresetChange
from calibrant.domain.invitation import Invitation
from calibrant.domain.leaderboard import Leaderboard, Matchup
from calibrant.domain.prefilter import Prefilter, Savings
from calibrant.domain.rating import Feedback, Rater, Rating, SheetRow, Skip
from calibrant.domain.release import Release
from calibrant.domain.suite import ScorerSpec, SuggestionGeneration
from calibrant.domain.system import ChatSpec, HttpSpec, PythonSpec, RagSpec, RecordedSpec
from calibrant.domain.task import Task
from calibrant.domain.trust import Exposure, SigningKey, TrustRun, Verification
from calibrant.domain.webhook import NewWebhook, Webhook
from calibrant.features.arena.erasing import Erasure
from calibrant.features.arena.intake import ImportedImpressions
from calibrant.features.arena.judging import JudgingReport
from calibrant.features.arena.promoting import Promotion
from calibrant.features.arena.references import PromotedCase
from calibrant.features.arena.view import ImpressionView, PresetView
from calibrant.features.autorag.records import Search
from calibrant.features.calibration.evidence import ScorerAgreement, ScorerInterRater
from calibrant.features.calibration.importing import ImportedRatings
from calibrant.features.calibration.improving.view import JudgeImprovement
from calibrant.features.calibration.score_table import TableReport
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
from calibrant.features.tuning.audit import Audit
from calibrant.features.workspaces.invitations import NewInvitation
from calibrant.interfaces.server.routes import Route
from calibrant.operations.arena import ImpressionList, PresetList
from calibrant.operations.arena_learning import CandidateList, CandidateReferenceList
from calibrant.operations.autofix import FlaggedChunkList
from calibrant.operations.calibration import (
    CalibrationReport,
    DefaultJudges,
    FeedbackList,
    PriorityCards,
    RatingList,
    Retracted,
    SettledFeedback,
    Triples,
)
from calibrant.operations.deciding import ChangeList
from calibrant.operations.documents import CollectionList, DocumentList
from calibrant.operations.evaluating import RunOutcome
from calibrant.operations.external import ExternalRunList, ExternalUse, TargetList
from calibrant.operations.finetune import FinetuneChoices, FinetuneList, GateList, TrainingSetList
from calibrant.operations.invitations import InvitationList
from calibrant.operations.quick_start import QuickStart
from calibrant.operations.releases import ReleaseList, Reply
from calibrant.operations.reports import ImportedRuns
from calibrant.operations.runs import ResultPage, RunList
from calibrant.operations.suggestions import SuggestedFixes
from calibrant.operations.suites import SuiteList, TestList
from calibrant.operations.tasks import TaskList
from calibrant.operations.trust import SigningKeyList, TrustRunList
from calibrant.operations.webhooks import DeliveryList, Ping, WebhookList
from calibrant.operations.workspaces import Cleared, ScorerList

ROUTES: dict[str, Route]

def signature_of(route: Route) -> inspect.Signature: ...

class Methods:
    def _perform(self, route: Route, fields: Mapping[str, Any]) -> Any: ...
    def accept_test_feedback(self, *, ids: list[str]) -> SettledFeedback:
        """Take raters' corrections into their suite's next version."""
    def activate_release(self, release: str) -> Release:
        """Make a release the one that answers for its system."""
    def active_learning_candidates(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        preset: str | None = None,
        suite: str | None = None,
    ) -> CandidateList:
        """Rank picks by how far the judge preferred an answer that the person rejected."""
    def add_judges(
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
        judges: list[str],
        scorer_key: str | None = None,
    ) -> Outcome:
        """Have more judges score a run's stored answers, each in a new run that shares its ratings."""
    def add_tests(self, suite: str, *, tests: Sequence[Mapping[str, Any]]) -> SuiteView:
        """Add tests to a suite: all of them, or none."""
    def apply_auto_fix_loop(self, loop: str) -> Release:
        """Activate the release that a completed loop made. Rolling the release back undoes that."""
    def apply_autorag_trial(self, search: str, *, trial: int | None = None) -> Release:
        """Make a trial's settings the active release. It can be rolled back."""
    def arena_prefilter(
        self,
        suite: str,
        *,
        preset: str | None = None,
        question: str | Sequence[Mapping[str, Any]] | Mapping[str, Any] | None = None,
        variants: list[str] = ...,
        top_k: int | None = None,
    ) -> Prefilter:
        """Predict variants' scores from their history, with no model call, and say which to keep."""
    def arena_run(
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
        resume: bool = False,
        background: bool = False,
        gate_later: bool = False,
        until_decided: bool = False,
        seed: int = 0,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        repeats: int = 1,
        limit: int | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        max_tests: int | None = None,
        preset: str | None = None,
    ) -> RunOutcome:
        """Run a suite against every variant of a preset; comparisons are corrected for their number."""
    def ask_arena(
        self,
        *,
        preset: str | None = None,
        question: str | Sequence[Mapping[str, Any]] | Mapping[str, Any],
        external_id: str | None = None,
        end_user: str | None = None,
        metadata: Mapping[str, Any] = ...,
    ) -> ImpressionView:
        """Put a question to a preset's variants, and get their answers blind and shuffled."""
    def ask_release(
        self,
        *,
        question: str | Sequence[Mapping[str, Any]] | Mapping[str, Any],
        release: str | None = None,
    ) -> Reply:
        """Put one question to a release. Nothing is graded or stored."""
    def calculate_escrow(
        self,
        *,
        system: str | None = None,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
        rpm: float | None = None,
        background: bool = False,
        proposer: str | None = None,
        max_iterations: int = 3,
        target_score: float = 0.95,
        guidelines: str | None = None,
        review: bool = True,
        seed: int = 0,
        confirm_cost: bool = False,
        suite: str,
        release_id: str | None = None,
    ) -> EscrowCalculation:
        """Say what a loop would cost, usually and at worst, without making a call."""
    def calibrate(
        self,
        *,
        scale: str | None = None,
        judge_scale: str | None = None,
        human: list[str] = ...,
        judges: list[str] = ...,
        by: str | None = None,
        probability: str | None = None,
        next: int = 0,
        rows: Sequence[Mapping[str, Any]],
    ) -> TableReport:
        """Measure judges against people's ratings in a table, and correct their scores."""
    def cancel_auto_fix_loop(self, loop: str) -> AutoFixLoop:
        """End a loop. Its patches are kept, and what is left of its escrow is released."""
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
    def confirm_reference(
        self, suite: str, test: str, *, reference: str | None = None
    ) -> PromotedCase:
        """Make the picked answer, or a text of your own, a promoted test's reference."""
    def copy_suite(
        self, *, suite: str, source_workspace: str | None = None, name: str | None = None
    ) -> SuiteView:
        """Copy a suite and its tests into this workspace."""
    def create_arena_preset(
        self,
        *,
        suite: str | None = None,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        daily_answer_budget_usd: float = 10.0,
        daily_judge_budget_usd: float = 1.0,
        wait_seconds: float = 60,
        prefilter_keep: int = 3,
        auto_demote: bool = True,
        incumbent: str | None = None,
        name: str,
        variants: list[str] = ...,
    ) -> PresetView:
        """Name the releases that people will compare."""
    def create_calibration_rating(
        self,
        *,
        test_result_id: str,
        scorer_key: str | None = None,
        rater: Rater | Mapping[str, Any] | None = None,
        shown_rubric_version: str | None = None,
        score: float,
        reasoning: str | None = None,
        duration_ms: float | None = None,
        id: Any = None,
        workspace: Any = None,
        rubric_version: Any = None,
        created_at: Any = None,
    ) -> Rating:
        """Record a person's score for a result, in place of any that they gave it under this rubric."""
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
    def create_invitation(
        self,
        *,
        user: str,
        role: Literal["rater", "viewer", "editor", "admin"] = "rater",
        suite: str | None = None,
        days: float = 30,
    ) -> NewInvitation:
        """Make a link that signs one person in to the web app."""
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
    def create_suite_releases(
        self, suite: str, *, systems: list[str] = ..., activate: bool = False
    ) -> ReleaseList:
        """Release a stored suite's systems as they are now, without running them."""
    def create_test_feedback(
        self,
        *,
        test_result_id: str,
        kind: Literal["wrong-reference", "bad-question"],
        corrected_references: list[str] = ...,
        corrected_question: str | None = None,
        comment: str | None = None,
        rater: Rater | Mapping[str, Any] | None = None,
    ) -> Feedback:
        """Correct a test's reference or flag its question, for the suite's owner to decide on."""
    def create_webhook(
        self,
        *,
        url: str,
        events: Sequence[
            Literal[
                "run.completed",
                "run.decided",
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
    def delete_arena_preset(self, preset: str) -> PresetView:
        """Delete a preset with its impressions and picks. Tests promoted from them stay."""
    def delete_collection(self, collection: str) -> DocumentCollection:
        """Delete a collection. Releases that hold its documents keep them."""
    def delete_document(self, collection: str, document: str) -> StoredDocument:
        """Take a document out of its collection. Releases that hold it keep it."""
    def delete_external_target(self, target_id: str) -> Target:
        """Delete a target and its key. Its runs stay, and one that is still asking it stops."""
    def delete_run(self, run: str) -> RunSummary:
        """Delete a run and its results, and their ratings unless another run has the same answers."""
    def delete_suite(self, suite: str) -> SuiteView:
        """Delete a suite and its versions. Its runs stay."""
    def delete_training_set(self, training_set: str) -> TrainingSet:
        """Delete a training set's files. A gate can then no longer tell which tests it held."""
    def delete_trust_run(self, trust_run: str) -> TrustRun:
        """Withdraw a TrustRun, and delete its bundle."""
    def delete_webhook(self, webhook: str) -> Webhook:
        """Delete a webhook, with what has not yet been delivered to it."""
    def diff_releases(self, release: str, *, against: str | None = None) -> ReleaseDiff:
        """Say what changed between two releases."""
    def dismiss_test_feedback(self, *, ids: list[str]) -> SettledFeedback:
        """Close feedback and leave its suite as it is."""
    def edit_arena_preset(
        self,
        preset: str,
        *,
        suite: str | None = None,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        daily_answer_budget_usd: float = 10.0,
        daily_judge_budget_usd: float = 1.0,
        wait_seconds: float = 60,
        prefilter_keep: int = 3,
        auto_demote: bool = True,
        incumbent: str | None = None,
        variants: list[str] | None = None,
    ) -> PresetView:
        """Change a preset's variants or settings. What is left out stays."""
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
    def ensure_signing_key(self) -> SigningKey:
        """Give the public key that TrustRuns are signed with, making it if there is none yet."""
    def erase_end_user_text(
        self, *, end_user: str | None = None, impression_ids: list[str] = ...
    ) -> Erasure:
        """Erase an end user's text for good: from impressions, promoted tests, results and caches."""
    def estimate_arena_run(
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
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        repeats: int = 1,
        limit: int | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        background: bool = False,
        max_tests: int | None = None,
        preset: str | None = None,
    ) -> Estimate:
        """Say what running a suite against a preset's variants would cost, without making a call."""
    def estimate_quick_start(
        self,
        *,
        name: str | None = None,
        count: int = 50,
        model: str | None = None,
        extractive: bool = False,
        max_iterations: int = 3,
        max_cost_usd: float | None = None,
        confirm_cost: bool = False,
        review: bool = False,
        seed: int = 0,
        collection: str,
    ) -> EscrowCalculation:
        """Say what quick-start on a collection would cost, without making a call."""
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
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        repeats: int = 1,
        limit: int | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        background: bool = False,
        max_tests: int | None = None,
        release_id: str | None = None,
    ) -> Estimate:
        """Say what running a stored suite would cost, without making a call."""
    def export_calibration_ratings(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater_id: str | None = None,
    ) -> str:
        """Write ratings, stale ones included, as a CSV file."""
    def export_preference_pairs(self, *, preset: str | None = None) -> TrainingSet:
        """Make a training set of the arena's picks, each as a chosen and a rejected answer."""
    def export_run_to_sft(
        self,
        run: str,
        *,
        min_score: float = 0.7,
        hold_out: float = 0.2,
        include_contexts: bool = False,
        prompt: str | None = None,
        seed: int = 0,
    ) -> TrainingSet:
        """Make a training set of a run's best answers, keeping some tests out for the gate."""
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
    def generate_tests(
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
    def get_active_release(self, *, model: str | None = None) -> Release:
        """Read the configuration of the release that the chat endpoint would answer with."""
    def get_arena_leaderboard(self, preset: str) -> Leaderboard:
        """Rate a preset's variants from all its picks, with intervals and a check for position bias."""
    def get_arena_preset(self, preset: str) -> PresetView:
        """Read a preset, with how far its impressions have been scored."""
    def get_arena_savings(self, preset: str) -> Savings:
        """Say how many generations, and how much money, the prefilter has saved a preset."""
    def get_audit(self, audit: str) -> Audit:
        """Read the chunks that an audit flagged, each with its document, position and evidence."""
    def get_auto_fix_loop(self, loop: str) -> AutoFixLoop:
        """Read a loop: its iterations, patches, flagged chunks, escrow and held-out result."""
    def get_autorag_cycle(self, search: str) -> Search:
        """Read a search's trials, its frontier, its best settings and their held-out gain."""
    def get_calibration_agreement(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        worst: int = 10,
    ) -> ScorerAgreement:
        """Say how far each judge agrees with people under one scorer, and which is nominated."""
    def get_calibration_report(self, suite: str) -> CalibrationReport:
        """Read a suite's latest scores beside each scorer's agreement with people."""
    def get_document(self, collection: str, document: str) -> str:
        """Read a document's text, in which tests' and contexts' spans count."""
    def get_external_run(self, run: str) -> ExternalRun:
        """Read an external run's status, score and provenance."""
    def get_external_use(self, suite: str, *, start: int = 0, limit: int = 100) -> ExternalUse:
        """Read whether a suite's questions may be sent to a third party, and who said so."""
    def get_finetune(self, finetune: str) -> Finetune:
        """Read a fine-tune: its data, its progress, and its gate's verdict."""
    def get_finetune_choices(self) -> FinetuneChoices:
        """List the base models, training back ends and launchers that the operator configured."""
    def get_finetune_gate(self, gate: str) -> FinetuneGate:
        """Read a gate's progress and verdict."""
    def get_flagged_chunks(
        self, loop: str, *, start: int = 0, limit: int = 100
    ) -> FlaggedChunkList:
        """List the chunks that a loop has found behind wrong answers."""
    def get_impression(self, impression: str) -> ImpressionView:
        """Read an impression or a logged conversation."""
    def get_inter_rater_agreement(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
    ) -> ScorerInterRater:
        """Say how far the raters agree with each other under one scorer."""
    def get_judge_improvement(self, improvement: str) -> JudgeImprovement:
        """Show a proposed rubric, its agreement on held-out ratings, and whether it was adopted."""
    def get_rating_sheet(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater_id: str | None = None,
        limit: int = 60,
    ) -> str:
        """Write what a person should rate next as a blind CSV file, for them to fill in."""
    def get_redaction(self) -> Redaction:
        """Read what is redacted from end users' text as it comes in."""
    def get_release(self, release: str) -> Release:
        """Read a release's configuration."""
    def get_run(self, run: str) -> RunSummary:
        """Read a run's status, score and counts."""
    def get_suite(self, suite: str) -> SuiteView:
        """Read a suite's definition."""
    def get_task(self, task: str) -> Task:
        """Read a task's status, activity and escrow."""
    def get_training_set_file(
        self, training_set: str, *, part: Literal["examples", "provenance"] = "examples"
    ) -> str:
        """Read a training set's examples, or their provenance, as JSON Lines."""
    def get_trust_run(self, trust_run: str) -> TrustRun:
        """Read what a TrustRun attests, and whether it is public."""
    def get_trust_run_exposure(self, trust_run: str) -> Exposure:
        """Say what making a TrustRun public would reveal."""
    def get_trust_run_file(self, trust_run: str, file: str) -> str:
        """Download one file of a TrustRun's bundle."""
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
        resume: bool = False,
        background: bool = False,
        gate_later: bool = False,
        until_decided: bool = False,
        seed: int = 0,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        repeats: int = 1,
        limit: int | None = None,
        columns: Mapping[str, str] = ...,
        by: str | None = None,
        rows: Sequence[Mapping[str, Any]],
        name: str = "answers",
    ) -> Outcome:
        """Grade rows that already hold answers. The runs come back best first."""
    def graduate_to_arena(
        self,
        suite: str,
        *,
        fail_under: float | None = None,
        margin: float | None = None,
        release: str | None = None,
        mode: Literal["dry-run", "apply"] = "dry-run",
        allow_uncalibrated: bool = False,
        preset: str | None = None,
        max_cost_usd: float | None = None,
    ) -> Graduation:
        """Show whether a release has beaten a preset's incumbent; in `apply` mode, put it live."""
    def import_calibration_ratings(
        self,
        *,
        content: str | None = None,
        rows: Sequence[SheetRow | Mapping[str, Any]] | None = None,
        scale: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater: Rater | Mapping[str, Any] | None = None,
    ) -> ImportedRatings:
        """Take in a spreadsheet of ratings, such as a filled-in rating sheet."""
    def import_conversations(
        self, *, conversations: Sequence[Conversation | Mapping[str, Any]], redact: bool = False
    ) -> ImportedImpressions:
        """Record ordinary conversations, with or without a thumbs-down, so they can be promoted."""
    def import_picks(
        self,
        *,
        preset: str | None = None,
        impressions: Sequence[LoggedImpression | Mapping[str, Any]],
        redact: bool = False,
    ) -> ImportedImpressions:
        """Record many earlier comparisons and their picks, all or none."""
    def import_report(self, *, content: str) -> ImportedRuns:
        """Take in the runs of a JSON report, to serve as baselines. They keep their ids."""
    def import_suite(
        self, *, format: Literal["yaml", "json"], content: str, replace: bool | None = None
    ) -> SuiteView:
        """Store a suite given as YAML or JSON."""
    def improve_judge(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        judge: str | None = None,
        proposer: str | None = None,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
        review: bool = False,
        background: bool = False,
    ) -> JudgeImprovement:
        """Propose a rubric from the disagreements, and adopt it if held-out ratings agree more."""
    def judge_impressions(
        self, preset: str, *, limit: int = 100, retry_failed: bool = False
    ) -> JudgingReport:
        """Score waiting impressions now, within the preset's daily budget. Workers do it unasked."""
    def list_arena_changes(
        self, *, start: int = 0, limit: int = 100, preset: str | None = None
    ) -> ChangeList:
        """List graduations, demotions and rollbacks with their evidence, newest first."""
    def list_arena_presets(self, *, start: int = 0, limit: int = 100) -> PresetList:
        """List the arena's presets."""
    def list_calibration_ratings(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater_id: str | None = None,
        stale: bool | None = None,
    ) -> RatingList:
        """List ratings, oldest first."""
    def list_calibration_triples(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater_id: str | None = None,
    ) -> Triples:
        """List the latest answers, each with its question and references, and no system or score."""
    def list_candidate_references(
        self, suite: str, *, start: int = 0, limit: int = 100
    ) -> CandidateReferenceList:
        """List a suite's promoted tests that wait for someone to confirm or write their reference."""
    def list_collections(self, *, start: int = 0, limit: int = 100) -> CollectionList:
        """List the workspace's collections of documents."""
    def list_conversations(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        feedback: Literal["up", "down"] | None = None,
        end_user: str | None = None,
    ) -> ImpressionList:
        """List logged conversations, newest first."""
    def list_default_judges(self, *, start: int = 0, limit: int = 100) -> DefaultJudges:
        """List the nominated judges, which runs use unless another is pinned."""
    def list_documents(self, collection: str, *, start: int = 0, limit: int = 100) -> DocumentList:
        """List a collection's documents."""
    def list_external_runs(
        self, suite: str, *, start: int = 0, limit: int = 100
    ) -> ExternalRunList:
        """List a suite's external runs, newest first."""
    def list_external_targets(self, *, start: int = 0, limit: int = 100) -> TargetList:
        """List the registered targets, and the terms that registering one acknowledges."""
    def list_finetune_gates(self, *, start: int = 0, limit: int = 100) -> GateList:
        """List the gates that were run apart from a fine-tune, newest first."""
    def list_finetunes(self, *, start: int = 0, limit: int = 100) -> FinetuneList:
        """List fine-tunes, newest first."""
    def list_impressions(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        preset: str | None = None,
        picked: bool | None = None,
        end_user: str | None = None,
    ) -> ImpressionList:
        """List a preset's impressions, newest first."""
    def list_invitations(self, *, start: int = 0, limit: int = 100) -> InvitationList:
        """List who has been invited to the web app, newest first."""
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
    def list_signing_keys(self, *, start: int = 0, limit: int = 100) -> SigningKeyList:
        """List the workspace's public keys, newest first, retired ones included."""
    def list_suites(self, *, start: int = 0, limit: int = 100) -> SuiteList:
        """List the workspace's suites."""
    def list_tasks(
        self, *, start: int = 0, limit: int = 100, kind: str | None = None, suite: str | None = None
    ) -> TaskList:
        """List tuning loops, searches, fine-tunes and other long work, newest first."""
    def list_test_feedback(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        suite_id: str | None = None,
        status: Literal["open", "accepted", "dismissed"] | None = None,
    ) -> FeedbackList:
        """List what raters have said about tests, oldest first."""
    def list_tests(self, suite: str, *, start: int = 0, limit: int = 100) -> TestList:
        """Read a page of a suite's tests."""
    def list_training_sets(self, *, start: int = 0, limit: int = 100) -> TrainingSetList:
        """List training sets, newest first."""
    def list_trust_runs(self, *, start: int = 0, limit: int = 100) -> TrustRunList:
        """List TrustRuns, newest first."""
    def list_webhook_deliveries(
        self, webhook: str, *, start: int = 0, limit: int = 100
    ) -> DeliveryList:
        """List a webhook's deliveries of the last 30 days, newest first."""
    def list_webhooks(self, *, start: int = 0, limit: int = 100) -> WebhookList:
        """List webhooks, oldest first."""
    def log_impression(
        self,
        *,
        preset: str | None = None,
        question: str | Sequence[Mapping[str, Any]] | Mapping[str, Any],
        external_id: str | None = None,
        end_user: str | None = None,
        metadata: Mapping[str, Any] = ...,
        answers: Sequence[LoggedAnswer | Mapping[str, Any]],
        winner: str | None = None,
        outcome: Literal["winner", "tie", "both-bad"] | None = None,
        picked_by: str | None = None,
    ) -> ImpressionView:
        """Record answers that your own application showed, with the pick if there is one yet."""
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
        resume: bool = False,
        background: bool = False,
        gate_later: bool = False,
        until_decided: bool = False,
        seed: int = 0,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        repeats: int = 1,
        limit: int | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        max_tests: int | None = None,
        release_id: str | None = None,
    ) -> RunOutcome:
        """Run a stored suite against its systems, or against some releases."""
    def next_priority_for_calibration(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater_id: str | None = None,
        limit: int = 20,
    ) -> PriorityCards:
        """Choose what a person should rate next: half at random, and half where it tells most."""
    def pick_answer(
        self,
        impression: str,
        *,
        winner: str | None = None,
        outcome: Literal["winner", "tie", "both-bad"] = "winner",
    ) -> ImpressionView:
        """Record a person's pick: a winner, a tie or both bad. It is final, and ends the blinding."""
    def ping_webhook(self, webhook: str) -> Ping:
        """Queue a `webhook.ping` event, to try a receiver out."""
    def post_finetune_qa(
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
        fail_under: float | None = None,
        baseline: str | None = None,
        margin: float = 0.1,
        system: str | None = None,
        launcher: str | None = None,
        activate: bool = False,
        graduate_to: str | None = None,
        allow_uncalibrated: bool = False,
        served_as: str | None = None,
        background: bool = False,
        suite: str,
        finetune: str | None = None,
        weights: str | None = None,
        model: str | None = None,
        release: str | None = None,
        trained_on: list[str] | None = None,
        trained_digests: list[str] = ...,
    ) -> FinetuneGate:
        """Gate a tuned model on tests that it was not trained on. Read it until it has ended."""
    def promote_from_arena(
        self, suite: str, *, impression_id: str | None = None, impression_ids: list[str] = ...
    ) -> Promotion:
        """Turn picks or logged conversations into tests, once each, and queue their answers to rate."""
    def publish_to_trust(self, run: str, *, acknowledge_third_party: bool = False) -> TrustRun:
        """Sign a completed run's evidence, and store it as a private TrustRun."""
    def quick_start_auto_fix(
        self,
        *,
        name: str | None = None,
        count: int = 50,
        model: str | None = None,
        extractive: bool = False,
        max_iterations: int = 3,
        max_cost_usd: float | None = None,
        confirm_cost: bool = False,
        review: bool = False,
        seed: int = 0,
        documents: Sequence[Upload | Mapping[str, Any]] = ...,
        collection: str | None = None,
    ) -> QuickStart:
        """Make a suite with tests written from documents, and start a loop on a default assistant."""
    def rank_matchups(self, *, matchups: Sequence[Matchup | Mapping[str, Any]]) -> Leaderboard:
        """Rate systems from picks between their answers, storing nothing."""
    def reject_reference(self, suite: str, test: str) -> PromotedCase:
        """Say that the picked answer is not right. The test stays, without a reference."""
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
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        replace: bool = False,
        suite: str | None = None,
        like: str | None = None,
    ) -> Outcome:
        """Grade a run's stored answers in a new run, paying only for scores that it lacks."""
    def resolve_escrow_failure(
        self,
        loop: str,
        *,
        add_funds_usd: float | None = None,
        background: bool = False,
        end: bool = False,
    ) -> AutoFixLoop:
        """Add funds to a loop whose escrow has run out, or end it."""
    def resume_task(
        self, task: str, *, add_funds_usd: float | None = None, background: bool = False
    ) -> Task:
        """Go on with a paused or interrupted task, with more money if it ran out."""
    def retract_calibration_rating(self, rating: str) -> Retracted:
        """Take back a rating or a skip. The result is offered again."""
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
        background: bool = False,
    ) -> Outcome:
        """Do what runs lack: tests not reached, errors, and failed scores."""
    def review_auto_fix_loop(
        self,
        loop: str,
        *,
        guidelines: str | None = None,
        accept: list[str] = ...,
        reject: list[str] = ...,
        more_iterations: int = 0,
        finish: bool = False,
        add_funds_usd: float | None = None,
        background: bool = False,
    ) -> AutoFixLoop:
        """Answer a loop that waits for review: give guidelines, accept or reject patches, resume."""
    def revoke_invitation(self, invitation: str) -> Invitation:
        """Make a link useless, and sign out whoever came in by it. Their ratings stay."""
    def roll_back_arena_preset(self, preset: str, *, change: str | None = None) -> PresetChange:
        """Undo a preset's latest graduation or demotion, and the routing that it changed."""
    def roll_back_release(self, release: str) -> Release:
        """Go back to the release that was active before."""
    def rotate_signing_key(self) -> SigningKey:
        """Sign with a new key from now on. What the old one signed still verifies."""
    def route_performance(self, suite: str, *, limit: int = 20) -> RoutePerformance:
        """Group a suite's scores by index group, index and release, and say which regressed."""
    def set_external_use(
        self, suite: str, *, allowed: bool, note: str | None = None
    ) -> ExternalUse:
        """Record or withdraw the owner's consent that a suite's questions go to a third party."""
    def set_redaction(
        self,
        *,
        details: Sequence[Literal["email", "phone", "card"]] = ...,
        patterns: list[str] = ...,
    ) -> Redaction:
        """Say what is redacted from end users' text from now on. It replaces the earlier policy."""
    def share_trust_run(self, trust_run: str, *, confirmation: str) -> TrustRun:
        """Make a TrustRun public: anyone with its URL can read every question and answer."""
    def skip_calibration_item(
        self,
        *,
        test_result_id: str,
        scorer_key: str | None = None,
        rater: Rater | Mapping[str, Any] | None = None,
        shown_rubric_version: str | None = None,
    ) -> Skip:
        """Pass over a result, so that this rater is not offered it again."""
    def start_audit(
        self,
        suite: str,
        *,
        system: str | None = None,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
        rpm: float | None = None,
        background: bool = False,
    ) -> Audit:
        """Flag the chunks behind a `rag` system's wrong answers. Read the audit until it has ended."""
    def start_auto_fix_loop(
        self,
        *,
        system: str | None = None,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
        rpm: float | None = None,
        background: bool = False,
        proposer: str | None = None,
        max_iterations: int = 3,
        target_score: float = 0.95,
        guidelines: str | None = None,
        review: bool = True,
        seed: int = 0,
        confirm_cost: bool = False,
        suite: str,
        release_id: str | None = None,
    ) -> AutoFixLoop:
        """Start a loop that patches a system's prompt and chunks. Read it by its id until it stops."""
    def start_autorag_cycle(
        self,
        *,
        system: str | None = None,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
        rpm: float | None = None,
        background: bool = False,
        trials: int = 30,
        method: Literal["bayesian", "grid"] = "bayesian",
        seed: int = 0,
        max_context_chars: int | None = None,
        max_answer_cost_usd: float | None = None,
        vary: Mapping[str, Sequence[bool | int | float | str]] = ...,
        suite: str,
        release_id: str | None = None,
    ) -> Search:
        """Search a system's retrieval settings or parameters. Read the search until it has ended."""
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
    def suggest_fixes(self, run: str, *, model: str | None = None) -> SuggestedFixes:
        """Merge the reasoning on a run's failures into suggested fixes, and keep them in its report."""
    def summarize_runs(self, *, runs: list[str]) -> Outcome:
        """Read several runs side by side, with the comparisons between them."""
    def train_from_qa(
        self,
        run: str,
        *,
        epochs: float = 3,
        learning_rate: float = 0.0002,
        batch_size: int = 4,
        rank: int = 16,
        max_length: int = 4096,
        min_score: float = 0.7,
        hold_out: float = 0.2,
        include_contexts: bool = False,
        prompt: str | None = None,
        seed: int = 0,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        fail_under: float | None = None,
        baseline: str | None = None,
        margin: float = 0.1,
        system: str | None = None,
        launcher: str | None = None,
        activate: bool = False,
        graduate_to: str | None = None,
        allow_uncalibrated: bool = False,
        served_as: str | None = None,
        background: bool = False,
        base_model: str | None = None,
        backend: str | None = None,
        gate: bool = True,
        suite: str | None = None,
    ) -> Finetune:
        """Train a LoRA adapter on a run's best answers, then gate it. Read it until it has ended."""
    def upload_documents(
        self, collection: str, *, documents: Sequence[Upload | Mapping[str, Any]]
    ) -> UploadedCollection:
        """Add or replace documents in a collection, which a rag system names as `collection:NAME`."""
    def verify_trust_run(self, trust_run: str) -> Verification:
        """Check that a TrustRun's stored bundle is still as it was signed."""
    def withdraw_trust_run(self, trust_run: str) -> TrustRun:
        """Take a TrustRun's public page down. Its private bundle stays."""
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
    async def accept_test_feedback(self, *, ids: list[str]) -> SettledFeedback:
        """Take raters' corrections into their suite's next version."""
    async def activate_release(self, release: str) -> Release:
        """Make a release the one that answers for its system."""
    async def active_learning_candidates(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        preset: str | None = None,
        suite: str | None = None,
    ) -> CandidateList:
        """Rank picks by how far the judge preferred an answer that the person rejected."""
    async def add_judges(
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
        judges: list[str],
        scorer_key: str | None = None,
    ) -> Outcome:
        """Have more judges score a run's stored answers, each in a new run that shares its ratings."""
    async def add_tests(self, suite: str, *, tests: Sequence[Mapping[str, Any]]) -> SuiteView:
        """Add tests to a suite: all of them, or none."""
    async def apply_auto_fix_loop(self, loop: str) -> Release:
        """Activate the release that a completed loop made. Rolling the release back undoes that."""
    async def apply_autorag_trial(self, search: str, *, trial: int | None = None) -> Release:
        """Make a trial's settings the active release. It can be rolled back."""
    async def arena_prefilter(
        self,
        suite: str,
        *,
        preset: str | None = None,
        question: str | Sequence[Mapping[str, Any]] | Mapping[str, Any] | None = None,
        variants: list[str] = ...,
        top_k: int | None = None,
    ) -> Prefilter:
        """Predict variants' scores from their history, with no model call, and say which to keep."""
    async def arena_run(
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
        resume: bool = False,
        background: bool = False,
        gate_later: bool = False,
        until_decided: bool = False,
        seed: int = 0,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        repeats: int = 1,
        limit: int | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        max_tests: int | None = None,
        preset: str | None = None,
    ) -> RunOutcome:
        """Run a suite against every variant of a preset; comparisons are corrected for their number."""
    async def ask_arena(
        self,
        *,
        preset: str | None = None,
        question: str | Sequence[Mapping[str, Any]] | Mapping[str, Any],
        external_id: str | None = None,
        end_user: str | None = None,
        metadata: Mapping[str, Any] = ...,
    ) -> ImpressionView:
        """Put a question to a preset's variants, and get their answers blind and shuffled."""
    async def ask_release(
        self,
        *,
        question: str | Sequence[Mapping[str, Any]] | Mapping[str, Any],
        release: str | None = None,
    ) -> Reply:
        """Put one question to a release. Nothing is graded or stored."""
    async def calculate_escrow(
        self,
        *,
        system: str | None = None,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
        rpm: float | None = None,
        background: bool = False,
        proposer: str | None = None,
        max_iterations: int = 3,
        target_score: float = 0.95,
        guidelines: str | None = None,
        review: bool = True,
        seed: int = 0,
        confirm_cost: bool = False,
        suite: str,
        release_id: str | None = None,
    ) -> EscrowCalculation:
        """Say what a loop would cost, usually and at worst, without making a call."""
    async def calibrate(
        self,
        *,
        scale: str | None = None,
        judge_scale: str | None = None,
        human: list[str] = ...,
        judges: list[str] = ...,
        by: str | None = None,
        probability: str | None = None,
        next: int = 0,
        rows: Sequence[Mapping[str, Any]],
    ) -> TableReport:
        """Measure judges against people's ratings in a table, and correct their scores."""
    async def cancel_auto_fix_loop(self, loop: str) -> AutoFixLoop:
        """End a loop. Its patches are kept, and what is left of its escrow is released."""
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
    async def confirm_reference(
        self, suite: str, test: str, *, reference: str | None = None
    ) -> PromotedCase:
        """Make the picked answer, or a text of your own, a promoted test's reference."""
    async def copy_suite(
        self, *, suite: str, source_workspace: str | None = None, name: str | None = None
    ) -> SuiteView:
        """Copy a suite and its tests into this workspace."""
    async def create_arena_preset(
        self,
        *,
        suite: str | None = None,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        daily_answer_budget_usd: float = 10.0,
        daily_judge_budget_usd: float = 1.0,
        wait_seconds: float = 60,
        prefilter_keep: int = 3,
        auto_demote: bool = True,
        incumbent: str | None = None,
        name: str,
        variants: list[str] = ...,
    ) -> PresetView:
        """Name the releases that people will compare."""
    async def create_calibration_rating(
        self,
        *,
        test_result_id: str,
        scorer_key: str | None = None,
        rater: Rater | Mapping[str, Any] | None = None,
        shown_rubric_version: str | None = None,
        score: float,
        reasoning: str | None = None,
        duration_ms: float | None = None,
        id: Any = None,
        workspace: Any = None,
        rubric_version: Any = None,
        created_at: Any = None,
    ) -> Rating:
        """Record a person's score for a result, in place of any that they gave it under this rubric."""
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
    async def create_invitation(
        self,
        *,
        user: str,
        role: Literal["rater", "viewer", "editor", "admin"] = "rater",
        suite: str | None = None,
        days: float = 30,
    ) -> NewInvitation:
        """Make a link that signs one person in to the web app."""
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
    async def create_suite_releases(
        self, suite: str, *, systems: list[str] = ..., activate: bool = False
    ) -> ReleaseList:
        """Release a stored suite's systems as they are now, without running them."""
    async def create_test_feedback(
        self,
        *,
        test_result_id: str,
        kind: Literal["wrong-reference", "bad-question"],
        corrected_references: list[str] = ...,
        corrected_question: str | None = None,
        comment: str | None = None,
        rater: Rater | Mapping[str, Any] | None = None,
    ) -> Feedback:
        """Correct a test's reference or flag its question, for the suite's owner to decide on."""
    async def create_webhook(
        self,
        *,
        url: str,
        events: Sequence[
            Literal[
                "run.completed",
                "run.decided",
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
    async def delete_arena_preset(self, preset: str) -> PresetView:
        """Delete a preset with its impressions and picks. Tests promoted from them stay."""
    async def delete_collection(self, collection: str) -> DocumentCollection:
        """Delete a collection. Releases that hold its documents keep them."""
    async def delete_document(self, collection: str, document: str) -> StoredDocument:
        """Take a document out of its collection. Releases that hold it keep it."""
    async def delete_external_target(self, target_id: str) -> Target:
        """Delete a target and its key. Its runs stay, and one that is still asking it stops."""
    async def delete_run(self, run: str) -> RunSummary:
        """Delete a run and its results, and their ratings unless another run has the same answers."""
    async def delete_suite(self, suite: str) -> SuiteView:
        """Delete a suite and its versions. Its runs stay."""
    async def delete_training_set(self, training_set: str) -> TrainingSet:
        """Delete a training set's files. A gate can then no longer tell which tests it held."""
    async def delete_trust_run(self, trust_run: str) -> TrustRun:
        """Withdraw a TrustRun, and delete its bundle."""
    async def delete_webhook(self, webhook: str) -> Webhook:
        """Delete a webhook, with what has not yet been delivered to it."""
    async def diff_releases(self, release: str, *, against: str | None = None) -> ReleaseDiff:
        """Say what changed between two releases."""
    async def dismiss_test_feedback(self, *, ids: list[str]) -> SettledFeedback:
        """Close feedback and leave its suite as it is."""
    async def edit_arena_preset(
        self,
        preset: str,
        *,
        suite: str | None = None,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        daily_answer_budget_usd: float = 10.0,
        daily_judge_budget_usd: float = 1.0,
        wait_seconds: float = 60,
        prefilter_keep: int = 3,
        auto_demote: bool = True,
        incumbent: str | None = None,
        variants: list[str] | None = None,
    ) -> PresetView:
        """Change a preset's variants or settings. What is left out stays."""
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
    async def ensure_signing_key(self) -> SigningKey:
        """Give the public key that TrustRuns are signed with, making it if there is none yet."""
    async def erase_end_user_text(
        self, *, end_user: str | None = None, impression_ids: list[str] = ...
    ) -> Erasure:
        """Erase an end user's text for good: from impressions, promoted tests, results and caches."""
    async def estimate_arena_run(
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
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        repeats: int = 1,
        limit: int | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        background: bool = False,
        max_tests: int | None = None,
        preset: str | None = None,
    ) -> Estimate:
        """Say what running a suite against a preset's variants would cost, without making a call."""
    async def estimate_quick_start(
        self,
        *,
        name: str | None = None,
        count: int = 50,
        model: str | None = None,
        extractive: bool = False,
        max_iterations: int = 3,
        max_cost_usd: float | None = None,
        confirm_cost: bool = False,
        review: bool = False,
        seed: int = 0,
        collection: str,
    ) -> EscrowCalculation:
        """Say what quick-start on a collection would cost, without making a call."""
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
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        repeats: int = 1,
        limit: int | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        background: bool = False,
        max_tests: int | None = None,
        release_id: str | None = None,
    ) -> Estimate:
        """Say what running a stored suite would cost, without making a call."""
    async def export_calibration_ratings(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater_id: str | None = None,
    ) -> str:
        """Write ratings, stale ones included, as a CSV file."""
    async def export_preference_pairs(self, *, preset: str | None = None) -> TrainingSet:
        """Make a training set of the arena's picks, each as a chosen and a rejected answer."""
    async def export_run_to_sft(
        self,
        run: str,
        *,
        min_score: float = 0.7,
        hold_out: float = 0.2,
        include_contexts: bool = False,
        prompt: str | None = None,
        seed: int = 0,
    ) -> TrainingSet:
        """Make a training set of a run's best answers, keeping some tests out for the gate."""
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
    async def generate_tests(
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
    async def get_active_release(self, *, model: str | None = None) -> Release:
        """Read the configuration of the release that the chat endpoint would answer with."""
    async def get_arena_leaderboard(self, preset: str) -> Leaderboard:
        """Rate a preset's variants from all its picks, with intervals and a check for position bias."""
    async def get_arena_preset(self, preset: str) -> PresetView:
        """Read a preset, with how far its impressions have been scored."""
    async def get_arena_savings(self, preset: str) -> Savings:
        """Say how many generations, and how much money, the prefilter has saved a preset."""
    async def get_audit(self, audit: str) -> Audit:
        """Read the chunks that an audit flagged, each with its document, position and evidence."""
    async def get_auto_fix_loop(self, loop: str) -> AutoFixLoop:
        """Read a loop: its iterations, patches, flagged chunks, escrow and held-out result."""
    async def get_autorag_cycle(self, search: str) -> Search:
        """Read a search's trials, its frontier, its best settings and their held-out gain."""
    async def get_calibration_agreement(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        worst: int = 10,
    ) -> ScorerAgreement:
        """Say how far each judge agrees with people under one scorer, and which is nominated."""
    async def get_calibration_report(self, suite: str) -> CalibrationReport:
        """Read a suite's latest scores beside each scorer's agreement with people."""
    async def get_document(self, collection: str, document: str) -> str:
        """Read a document's text, in which tests' and contexts' spans count."""
    async def get_external_run(self, run: str) -> ExternalRun:
        """Read an external run's status, score and provenance."""
    async def get_external_use(
        self, suite: str, *, start: int = 0, limit: int = 100
    ) -> ExternalUse:
        """Read whether a suite's questions may be sent to a third party, and who said so."""
    async def get_finetune(self, finetune: str) -> Finetune:
        """Read a fine-tune: its data, its progress, and its gate's verdict."""
    async def get_finetune_choices(self) -> FinetuneChoices:
        """List the base models, training back ends and launchers that the operator configured."""
    async def get_finetune_gate(self, gate: str) -> FinetuneGate:
        """Read a gate's progress and verdict."""
    async def get_flagged_chunks(
        self, loop: str, *, start: int = 0, limit: int = 100
    ) -> FlaggedChunkList:
        """List the chunks that a loop has found behind wrong answers."""
    async def get_impression(self, impression: str) -> ImpressionView:
        """Read an impression or a logged conversation."""
    async def get_inter_rater_agreement(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
    ) -> ScorerInterRater:
        """Say how far the raters agree with each other under one scorer."""
    async def get_judge_improvement(self, improvement: str) -> JudgeImprovement:
        """Show a proposed rubric, its agreement on held-out ratings, and whether it was adopted."""
    async def get_rating_sheet(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater_id: str | None = None,
        limit: int = 60,
    ) -> str:
        """Write what a person should rate next as a blind CSV file, for them to fill in."""
    async def get_redaction(self) -> Redaction:
        """Read what is redacted from end users' text as it comes in."""
    async def get_release(self, release: str) -> Release:
        """Read a release's configuration."""
    async def get_run(self, run: str) -> RunSummary:
        """Read a run's status, score and counts."""
    async def get_suite(self, suite: str) -> SuiteView:
        """Read a suite's definition."""
    async def get_task(self, task: str) -> Task:
        """Read a task's status, activity and escrow."""
    async def get_training_set_file(
        self, training_set: str, *, part: Literal["examples", "provenance"] = "examples"
    ) -> str:
        """Read a training set's examples, or their provenance, as JSON Lines."""
    async def get_trust_run(self, trust_run: str) -> TrustRun:
        """Read what a TrustRun attests, and whether it is public."""
    async def get_trust_run_exposure(self, trust_run: str) -> Exposure:
        """Say what making a TrustRun public would reveal."""
    async def get_trust_run_file(self, trust_run: str, file: str) -> str:
        """Download one file of a TrustRun's bundle."""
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
        resume: bool = False,
        background: bool = False,
        gate_later: bool = False,
        until_decided: bool = False,
        seed: int = 0,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        repeats: int = 1,
        limit: int | None = None,
        columns: Mapping[str, str] = ...,
        by: str | None = None,
        rows: Sequence[Mapping[str, Any]],
        name: str = "answers",
    ) -> Outcome:
        """Grade rows that already hold answers. The runs come back best first."""
    async def graduate_to_arena(
        self,
        suite: str,
        *,
        fail_under: float | None = None,
        margin: float | None = None,
        release: str | None = None,
        mode: Literal["dry-run", "apply"] = "dry-run",
        allow_uncalibrated: bool = False,
        preset: str | None = None,
        max_cost_usd: float | None = None,
    ) -> Graduation:
        """Show whether a release has beaten a preset's incumbent; in `apply` mode, put it live."""
    async def import_calibration_ratings(
        self,
        *,
        content: str | None = None,
        rows: Sequence[SheetRow | Mapping[str, Any]] | None = None,
        scale: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater: Rater | Mapping[str, Any] | None = None,
    ) -> ImportedRatings:
        """Take in a spreadsheet of ratings, such as a filled-in rating sheet."""
    async def import_conversations(
        self, *, conversations: Sequence[Conversation | Mapping[str, Any]], redact: bool = False
    ) -> ImportedImpressions:
        """Record ordinary conversations, with or without a thumbs-down, so they can be promoted."""
    async def import_picks(
        self,
        *,
        preset: str | None = None,
        impressions: Sequence[LoggedImpression | Mapping[str, Any]],
        redact: bool = False,
    ) -> ImportedImpressions:
        """Record many earlier comparisons and their picks, all or none."""
    async def import_report(self, *, content: str) -> ImportedRuns:
        """Take in the runs of a JSON report, to serve as baselines. They keep their ids."""
    async def import_suite(
        self, *, format: Literal["yaml", "json"], content: str, replace: bool | None = None
    ) -> SuiteView:
        """Store a suite given as YAML or JSON."""
    async def improve_judge(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        judge: str | None = None,
        proposer: str | None = None,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
        review: bool = False,
        background: bool = False,
    ) -> JudgeImprovement:
        """Propose a rubric from the disagreements, and adopt it if held-out ratings agree more."""
    async def judge_impressions(
        self, preset: str, *, limit: int = 100, retry_failed: bool = False
    ) -> JudgingReport:
        """Score waiting impressions now, within the preset's daily budget. Workers do it unasked."""
    async def list_arena_changes(
        self, *, start: int = 0, limit: int = 100, preset: str | None = None
    ) -> ChangeList:
        """List graduations, demotions and rollbacks with their evidence, newest first."""
    async def list_arena_presets(self, *, start: int = 0, limit: int = 100) -> PresetList:
        """List the arena's presets."""
    async def list_calibration_ratings(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater_id: str | None = None,
        stale: bool | None = None,
    ) -> RatingList:
        """List ratings, oldest first."""
    async def list_calibration_triples(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater_id: str | None = None,
    ) -> Triples:
        """List the latest answers, each with its question and references, and no system or score."""
    async def list_candidate_references(
        self, suite: str, *, start: int = 0, limit: int = 100
    ) -> CandidateReferenceList:
        """List a suite's promoted tests that wait for someone to confirm or write their reference."""
    async def list_collections(self, *, start: int = 0, limit: int = 100) -> CollectionList:
        """List the workspace's collections of documents."""
    async def list_conversations(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        feedback: Literal["up", "down"] | None = None,
        end_user: str | None = None,
    ) -> ImpressionList:
        """List logged conversations, newest first."""
    async def list_default_judges(self, *, start: int = 0, limit: int = 100) -> DefaultJudges:
        """List the nominated judges, which runs use unless another is pinned."""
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
    async def list_finetune_gates(self, *, start: int = 0, limit: int = 100) -> GateList:
        """List the gates that were run apart from a fine-tune, newest first."""
    async def list_finetunes(self, *, start: int = 0, limit: int = 100) -> FinetuneList:
        """List fine-tunes, newest first."""
    async def list_impressions(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        preset: str | None = None,
        picked: bool | None = None,
        end_user: str | None = None,
    ) -> ImpressionList:
        """List a preset's impressions, newest first."""
    async def list_invitations(self, *, start: int = 0, limit: int = 100) -> InvitationList:
        """List who has been invited to the web app, newest first."""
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
    async def list_signing_keys(self, *, start: int = 0, limit: int = 100) -> SigningKeyList:
        """List the workspace's public keys, newest first, retired ones included."""
    async def list_suites(self, *, start: int = 0, limit: int = 100) -> SuiteList:
        """List the workspace's suites."""
    async def list_tasks(
        self, *, start: int = 0, limit: int = 100, kind: str | None = None, suite: str | None = None
    ) -> TaskList:
        """List tuning loops, searches, fine-tunes and other long work, newest first."""
    async def list_test_feedback(
        self,
        *,
        start: int = 0,
        limit: int = 100,
        suite_id: str | None = None,
        status: Literal["open", "accepted", "dismissed"] | None = None,
    ) -> FeedbackList:
        """List what raters have said about tests, oldest first."""
    async def list_tests(self, suite: str, *, start: int = 0, limit: int = 100) -> TestList:
        """Read a page of a suite's tests."""
    async def list_training_sets(self, *, start: int = 0, limit: int = 100) -> TrainingSetList:
        """List training sets, newest first."""
    async def list_trust_runs(self, *, start: int = 0, limit: int = 100) -> TrustRunList:
        """List TrustRuns, newest first."""
    async def list_webhook_deliveries(
        self, webhook: str, *, start: int = 0, limit: int = 100
    ) -> DeliveryList:
        """List a webhook's deliveries of the last 30 days, newest first."""
    async def list_webhooks(self, *, start: int = 0, limit: int = 100) -> WebhookList:
        """List webhooks, oldest first."""
    async def log_impression(
        self,
        *,
        preset: str | None = None,
        question: str | Sequence[Mapping[str, Any]] | Mapping[str, Any],
        external_id: str | None = None,
        end_user: str | None = None,
        metadata: Mapping[str, Any] = ...,
        answers: Sequence[LoggedAnswer | Mapping[str, Any]],
        winner: str | None = None,
        outcome: Literal["winner", "tie", "both-bad"] | None = None,
        picked_by: str | None = None,
    ) -> ImpressionView:
        """Record answers that your own application showed, with the pick if there is one yet."""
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
        resume: bool = False,
        background: bool = False,
        gate_later: bool = False,
        until_decided: bool = False,
        seed: int = 0,
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        repeats: int = 1,
        limit: int | None = None,
        systems: list[str] = ...,
        releases: list[str] = ...,
        test_ids: list[str] | None = None,
        tags: list[str] = ...,
        exclude_tags: list[str] = ...,
        max_tests: int | None = None,
        release_id: str | None = None,
    ) -> RunOutcome:
        """Run a stored suite against its systems, or against some releases."""
    async def next_priority_for_calibration(
        self,
        *,
        suite_id: str | None = None,
        run_id: str | None = None,
        scorer_key: str | None = None,
        rater_id: str | None = None,
        limit: int = 20,
    ) -> PriorityCards:
        """Choose what a person should rate next: half at random, and half where it tells most."""
    async def pick_answer(
        self,
        impression: str,
        *,
        winner: str | None = None,
        outcome: Literal["winner", "tie", "both-bad"] = "winner",
    ) -> ImpressionView:
        """Record a person's pick: a winner, a tie or both bad. It is final, and ends the blinding."""
    async def ping_webhook(self, webhook: str) -> Ping:
        """Queue a `webhook.ping` event, to try a receiver out."""
    async def post_finetune_qa(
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
        fail_under: float | None = None,
        baseline: str | None = None,
        margin: float = 0.1,
        system: str | None = None,
        launcher: str | None = None,
        activate: bool = False,
        graduate_to: str | None = None,
        allow_uncalibrated: bool = False,
        served_as: str | None = None,
        background: bool = False,
        suite: str,
        finetune: str | None = None,
        weights: str | None = None,
        model: str | None = None,
        release: str | None = None,
        trained_on: list[str] | None = None,
        trained_digests: list[str] = ...,
    ) -> FinetuneGate:
        """Gate a tuned model on tests that it was not trained on. Read it until it has ended."""
    async def promote_from_arena(
        self, suite: str, *, impression_id: str | None = None, impression_ids: list[str] = ...
    ) -> Promotion:
        """Turn picks or logged conversations into tests, once each, and queue their answers to rate."""
    async def publish_to_trust(
        self, run: str, *, acknowledge_third_party: bool = False
    ) -> TrustRun:
        """Sign a completed run's evidence, and store it as a private TrustRun."""
    async def quick_start_auto_fix(
        self,
        *,
        name: str | None = None,
        count: int = 50,
        model: str | None = None,
        extractive: bool = False,
        max_iterations: int = 3,
        max_cost_usd: float | None = None,
        confirm_cost: bool = False,
        review: bool = False,
        seed: int = 0,
        documents: Sequence[Upload | Mapping[str, Any]] = ...,
        collection: str | None = None,
    ) -> QuickStart:
        """Make a suite with tests written from documents, and start a loop on a default assistant."""
    async def rank_matchups(
        self, *, matchups: Sequence[Matchup | Mapping[str, Any]]
    ) -> Leaderboard:
        """Rate systems from picks between their answers, storing nothing."""
    async def reject_reference(self, suite: str, test: str) -> PromotedCase:
        """Say that the picked answer is not right. The test stays, without a reference."""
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
        scorers: Sequence[ScorerSpec | Mapping[str, Any] | str] = ...,
        judge: str | None = None,
        threshold: float | None = None,
        allow_unscorable: bool = False,
        replace: bool = False,
        suite: str | None = None,
        like: str | None = None,
    ) -> Outcome:
        """Grade a run's stored answers in a new run, paying only for scores that it lacks."""
    async def resolve_escrow_failure(
        self,
        loop: str,
        *,
        add_funds_usd: float | None = None,
        background: bool = False,
        end: bool = False,
    ) -> AutoFixLoop:
        """Add funds to a loop whose escrow has run out, or end it."""
    async def resume_task(
        self, task: str, *, add_funds_usd: float | None = None, background: bool = False
    ) -> Task:
        """Go on with a paused or interrupted task, with more money if it ran out."""
    async def retract_calibration_rating(self, rating: str) -> Retracted:
        """Take back a rating or a skip. The result is offered again."""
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
        background: bool = False,
    ) -> Outcome:
        """Do what runs lack: tests not reached, errors, and failed scores."""
    async def review_auto_fix_loop(
        self,
        loop: str,
        *,
        guidelines: str | None = None,
        accept: list[str] = ...,
        reject: list[str] = ...,
        more_iterations: int = 0,
        finish: bool = False,
        add_funds_usd: float | None = None,
        background: bool = False,
    ) -> AutoFixLoop:
        """Answer a loop that waits for review: give guidelines, accept or reject patches, resume."""
    async def revoke_invitation(self, invitation: str) -> Invitation:
        """Make a link useless, and sign out whoever came in by it. Their ratings stay."""
    async def roll_back_arena_preset(
        self, preset: str, *, change: str | None = None
    ) -> PresetChange:
        """Undo a preset's latest graduation or demotion, and the routing that it changed."""
    async def roll_back_release(self, release: str) -> Release:
        """Go back to the release that was active before."""
    async def rotate_signing_key(self) -> SigningKey:
        """Sign with a new key from now on. What the old one signed still verifies."""
    async def route_performance(self, suite: str, *, limit: int = 20) -> RoutePerformance:
        """Group a suite's scores by index group, index and release, and say which regressed."""
    async def set_external_use(
        self, suite: str, *, allowed: bool, note: str | None = None
    ) -> ExternalUse:
        """Record or withdraw the owner's consent that a suite's questions go to a third party."""
    async def set_redaction(
        self,
        *,
        details: Sequence[Literal["email", "phone", "card"]] = ...,
        patterns: list[str] = ...,
    ) -> Redaction:
        """Say what is redacted from end users' text from now on. It replaces the earlier policy."""
    async def share_trust_run(self, trust_run: str, *, confirmation: str) -> TrustRun:
        """Make a TrustRun public: anyone with its URL can read every question and answer."""
    async def skip_calibration_item(
        self,
        *,
        test_result_id: str,
        scorer_key: str | None = None,
        rater: Rater | Mapping[str, Any] | None = None,
        shown_rubric_version: str | None = None,
    ) -> Skip:
        """Pass over a result, so that this rater is not offered it again."""
    async def start_audit(
        self,
        suite: str,
        *,
        system: str | None = None,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
        rpm: float | None = None,
        background: bool = False,
    ) -> Audit:
        """Flag the chunks behind a `rag` system's wrong answers. Read the audit until it has ended."""
    async def start_auto_fix_loop(
        self,
        *,
        system: str | None = None,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
        rpm: float | None = None,
        background: bool = False,
        proposer: str | None = None,
        max_iterations: int = 3,
        target_score: float = 0.95,
        guidelines: str | None = None,
        review: bool = True,
        seed: int = 0,
        confirm_cost: bool = False,
        suite: str,
        release_id: str | None = None,
    ) -> AutoFixLoop:
        """Start a loop that patches a system's prompt and chunks. Read it by its id until it stops."""
    async def start_autorag_cycle(
        self,
        *,
        system: str | None = None,
        max_cost_usd: float | None = None,
        concurrency: int = 16,
        rpm: float | None = None,
        background: bool = False,
        trials: int = 30,
        method: Literal["bayesian", "grid"] = "bayesian",
        seed: int = 0,
        max_context_chars: int | None = None,
        max_answer_cost_usd: float | None = None,
        vary: Mapping[str, Sequence[bool | int | float | str]] = ...,
        suite: str,
        release_id: str | None = None,
    ) -> Search:
        """Search a system's retrieval settings or parameters. Read the search until it has ended."""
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
    async def suggest_fixes(self, run: str, *, model: str | None = None) -> SuggestedFixes:
        """Merge the reasoning on a run's failures into suggested fixes, and keep them in its report."""
    async def summarize_runs(self, *, runs: list[str]) -> Outcome:
        """Read several runs side by side, with the comparisons between them."""
    async def train_from_qa(
        self,
        run: str,
        *,
        epochs: float = 3,
        learning_rate: float = 0.0002,
        batch_size: int = 4,
        rank: int = 16,
        max_length: int = 4096,
        min_score: float = 0.7,
        hold_out: float = 0.2,
        include_contexts: bool = False,
        prompt: str | None = None,
        seed: int = 0,
        concurrency: int = 16,
        cache: bool = True,
        cache_answers: bool = False,
        batch: bool | None = None,
        max_cost_usd: float | None = None,
        timeout: float | None = None,
        tries: int | None = None,
        rpm: float | None = None,
        fail_under: float | None = None,
        baseline: str | None = None,
        margin: float = 0.1,
        system: str | None = None,
        launcher: str | None = None,
        activate: bool = False,
        graduate_to: str | None = None,
        allow_uncalibrated: bool = False,
        served_as: str | None = None,
        background: bool = False,
        base_model: str | None = None,
        backend: str | None = None,
        gate: bool = True,
        suite: str | None = None,
    ) -> Finetune:
        """Train a LoRA adapter on a run's best answers, then gate it. Read it until it has ended."""
    async def upload_documents(
        self, collection: str, *, documents: Sequence[Upload | Mapping[str, Any]]
    ) -> UploadedCollection:
        """Add or replace documents in a collection, which a rag system names as `collection:NAME`."""
    async def verify_trust_run(self, trust_run: str) -> Verification:
        """Check that a TrustRun's stored bundle is still as it was signed."""
    async def withdraw_trust_run(self, trust_run: str) -> TrustRun:
        """Take a TrustRun's public page down. Its private bundle stays."""
    async def write_report(
        self,
        *,
        runs: list[str] = ...,
        format: Literal["html", "markdown", "csv", "json", "junit"] = "html",
        gates: Sequence[GateVerdict | Mapping[str, Any]] = ...,
    ) -> str:
        """Report on one run, or on several side by side."""
