"""Operations that take end users' questions into suites, and their text out again."""

from typing import Self

from pydantic import Field, model_validator

from calibrant.domain.arena import Feedback
from calibrant.domain.end_users import Conversation, Redaction
from calibrant.domain.record import Record, Text
from calibrant.features.arena import erasing, intake, promoting, redacting, references
from calibrant.features.arena.active_learning import Candidate, rank_candidates
from calibrant.features.arena.presets import find_preset
from calibrant.features.arena.view import ImpressionView
from calibrant.features.suites.loading import find_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.arena import MOST_IMPORTED, AnyPresetRequest, ImpressionList
from calibrant.operations.operation import Nothing, operation
from calibrant.operations.paging import Page, PageRequest
from calibrant.store.arena.end_users import redaction_of

MOST_PROMOTED = 100


class ListCandidates(AnyPresetRequest, PageRequest):
    suite: str | None = None
    """Leave out only what was promoted to this suite, and not to any."""


class PromoteFromArena(Record):
    suite: str
    impression_id: str | None = None
    """An impression with a pick, or a logged conversation."""
    impression_ids: list[str] = Field(default_factory=list, max_length=MOST_PROMOTED)
    """Several, in one new version of the suite."""

    @model_validator(mode="after")
    def _names_some(self) -> Self:
        if not (self.impression_id or self.impression_ids):
            raise ValueError("give an `impressionId`, or several as `impressionIds`")
        return self


class ListCandidateReferences(PageRequest):
    suite: str


class PromotedTestRequest(Record):
    suite: str
    test: str


class ConfirmReference(PromotedTestRequest):
    reference: Text | None = None
    """The right answer, in place of the candidate."""


class ImportConversations(Record):
    conversations: list[Conversation] = Field(min_length=1, max_length=MOST_IMPORTED)
    redact: bool = False
    """Redact e-mail addresses, phone and card numbers, whatever the workspace's policy."""


class ListConversations(PageRequest):
    feedback: Feedback | None = None
    end_user: str | None = None


class Erase(Record):
    end_user: str | None = None
    """All that was sent with this `endUser`."""
    impression_ids: list[str] = Field(default_factory=list, max_length=1000)

    @model_validator(mode="after")
    def _names_some(self) -> Self:
        if not (self.end_user or self.impression_ids):
            raise ValueError("give an `endUser`, or `impressionIds`")
        return self


class CandidateList(Page):
    candidates: list[Candidate]
    unjudged_count: int
    """Picks with a winner that cannot be ranked, since the judge has not scored their answers."""


class CandidateReferenceList(Page):
    tests: list[references.PromotedCase]


@operation("GET arena/active-learning-candidates", "read")
def active_learning_candidates(caller: Caller, request: ListCandidates) -> CandidateList:
    """Rank picks by how far the judge preferred an answer that the person rejected."""
    workspace = caller.workspace
    preset = find_preset(workspace, request.preset)
    suite_id = None if request.suite is None else find_suite(workspace, request.suite).id
    ranked, unjudged_count = rank_candidates(workspace, preset, suite_id)
    page, next_start = request.cut(ranked)
    return CandidateList(candidates=page, unjudged_count=unjudged_count, next_start=next_start)


@operation("POST suites/{suite}/promote-from-arena", "write", spends_money=True)
def promote_from_arena(caller: Caller, request: PromoteFromArena) -> promoting.Promotion:
    """Turn picks or logged conversations into tests, once each, and queue their answers to rate."""
    ids = [*filter(None, [request.impression_id]), *request.impression_ids]
    return promoting.promote(caller, request.suite, ids)


@operation("GET suites/{suite}/candidate-references", "read")
def list_candidate_references(
    caller: Caller, request: ListCandidateReferences
) -> CandidateReferenceList:
    """List a suite's promoted tests that wait for someone to confirm or write their reference."""
    suite = find_suite(caller.workspace, request.suite)
    page, next_start = request.cut(references.awaiting_reference(caller.workspace, suite))
    return CandidateReferenceList(tests=page, next_start=next_start)


@operation("POST suites/{suite}/candidate-references/{test}/confirm", "write", spends_money=True)
def confirm_reference(caller: Caller, request: ConfirmReference) -> references.PromotedCase:
    """Make the picked answer, or a text of your own, a promoted test's reference."""
    return references.confirm_reference(caller, request.suite, request.test, request.reference)


@operation("POST suites/{suite}/candidate-references/{test}/reject", "write")
def reject_reference(caller: Caller, request: PromotedTestRequest) -> references.PromotedCase:
    """Say that the picked answer is not right. The test stays, without a reference."""
    return references.reject_reference(caller, request.suite, request.test)


@operation("POST arena/conversations", "write")
def import_conversations(
    caller: Caller, request: ImportConversations
) -> intake.ImportedImpressions:
    """Record ordinary conversations, with or without a thumbs-down, so they can be promoted."""
    return intake.import_conversations(caller, request.conversations, redact=request.redact)


@operation("GET arena/conversations", "read")
def list_conversations(caller: Caller, request: ListConversations) -> ImpressionList:
    """List logged conversations, newest first."""
    found = caller.workspace.impressions.page(
        None, request.start, request.limit + 1, feedback=request.feedback, end_user=request.end_user
    )
    page, next_start = request.take(map(ImpressionView.of, found))
    return ImpressionList(impressions=page, next_start=next_start)


@operation("GET arena/redaction", "read")
def get_redaction(caller: Caller, request: Nothing) -> Redaction:
    """Read what is redacted from end users' text as it comes in."""
    return redaction_of(caller.workspace)


@operation("PUT arena/redaction", "critical")
def set_redaction(caller: Caller, request: Redaction) -> Redaction:
    """Say what is redacted from end users' text from now on. It replaces the earlier policy."""
    redacting.set_redaction(caller, request)
    return request


@operation("POST arena/erase", "destroy")
def erase_end_user_text(caller: Caller, request: Erase) -> erasing.Erasure:
    """Erase an end user's text for good: from impressions, promoted tests, results and caches."""
    return erasing.erase(caller, request.impression_ids, request.end_user)
