"""Operations that go from documents to a suite and a loop in one step."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from calibrant.domain.autofix import AutoFixLoop, EscrowCalculation
from calibrant.domain.collection import COLLECTION_PREFIX
from calibrant.domain.record import Record, digest
from calibrant.features.autofix.view import view_of
from calibrant.features.quickstart.wizard import QuickStartOptions, Wizard
from calibrant.features.releases.collections import Upload, add_documents, texts_of
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.task_kinds import set_going
from calibrant.operations.operation import operation
from calibrant.rag.documents import read_documents


class QuickStartCollection(QuickStartOptions):
    collection: str


class QuickStartRequest(QuickStartOptions):
    documents: list[Upload] = Field(default_factory=list, max_length=1000)
    """They become a new collection."""
    collection: str | None = None
    """One that was uploaded before, in place of `documents`."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.documents) == (self.collection is not None):
            raise ValueError("give either `documents` or `collection`")
        return self


class QuickStartFolder(QuickStartOptions):
    documents: Path
    """A folder or a file."""


class QuickStart(Record):
    suite_id: str
    suite: str
    test_count: int
    test_method: Literal["model", "extractive"]
    writing_cost_usd: float | None
    estimate: EscrowCalculation
    loop: AutoFixLoop | None
    """None if too few tests could be written for one."""
    notices: list[str]


@operation("POST quick-start", "spend")
def quick_start_auto_fix(caller: Caller, request: QuickStartRequest) -> QuickStart:
    """Make a suite with tests written from documents, and start a loop on a default assistant."""
    collection = request.collection
    if collection is None:
        # Named by its content, it replaces nobody's, and a confirmed request finds it again.
        content = digest([each.model_dump() for each in request.documents])
        collection = f"quick-start-{content[:12]}"
        added = add_documents(caller.workspace, collection, request.documents)
        caller.listener.notice_all(added.notices)
    return _carry_out(caller, _over_collection(caller, request, collection))


@operation(None, "spend")
def quick_start_folder(caller: Caller, request: QuickStartFolder) -> QuickStart:
    """The same, for a folder of documents."""
    return _carry_out(caller, _over_folder(caller, request))


@operation("POST quick-start/estimate", "read")
def estimate_quick_start(caller: Caller, request: QuickStartCollection) -> EscrowCalculation:
    """Say what quick-start on a collection would cost, without making a call."""
    return _over_collection(caller, request, request.collection).estimate


@operation(None, "read")
def estimate_quick_start_folder(caller: Caller, request: QuickStartFolder) -> EscrowCalculation:
    """Say what quick-start on a folder would cost."""
    return _over_folder(caller, request).estimate


def _over_collection(caller: Caller, options: QuickStartOptions, name: str) -> Wizard:
    texts = texts_of(caller.workspace, name)
    return Wizard(caller, options, name=name[:150], source=COLLECTION_PREFIX + name, texts=texts)


def _over_folder(caller: Caller, request: QuickStartFolder) -> Wizard:
    path = request.documents
    # By the path that the assistant reads them by, so that a notice about a file is given once.
    texts = read_documents(caller.folder / path, caller.listener, caller.workspace.shelf).texts
    name = path.resolve().stem[:150].replace("@", "-") or "documents"
    return Wizard(caller, request, name=name, source=path.as_posix(), texts=texts)


def _carry_out(caller: Caller, wizard: Wizard) -> QuickStart:
    wizard.require_funding()
    suite, made = wizard.write_suite()
    stored = wizard.create_loop(suite, made)
    return QuickStart(
        suite_id=suite.id,
        suite=suite.name,
        test_count=made.test_count,
        test_method=made.method,
        writing_cost_usd=made.cost_usd,
        estimate=wizard.estimate,
        loop=view_of(caller.workspace, set_going(caller, stored)) if stored else None,
        notices=caller.listener.notices,
    )
