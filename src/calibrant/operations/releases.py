"""Operations on releases and their indexes."""

from pathlib import Path

from pydantic import Field, ValidationError

from calibrant.domain.answer import Context, Route
from calibrant.domain.case import Case, Question, ToolCall
from calibrant.domain.index import IndexInfo
from calibrant.domain.record import Record
from calibrant.domain.release import Release
from calibrant.domain.system import RagSpec, SystemSpec
from calibrant.errors import InputError
from calibrant.features.arena.chatting import answer_once
from calibrant.features.releases import versions
from calibrant.features.releases.diff import ReleaseDiff
from calibrant.features.releases.diff import diff_releases as diff
from calibrant.features.releases.setups import build_indexes, set_up, system_names
from calibrant.features.suites.loading import LoadedSuite, load_file, load_stored
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.concealing import concealed
from calibrant.files.validation import explain
from calibrant.operations.operation import operation
from calibrant.operations.paging import Page, PageRequest


class ListReleases(PageRequest):
    slug: str | None = None


class ReleaseRequest(Record):
    release: str
    """`slug@version`, or a slug alone for its active release."""


class DiffReleases(ReleaseRequest):
    against: str | None = None
    """The earlier side. By default the active release or, for that one, the version before it."""


class CreateRelease(Record):
    slug: str = Field(min_length=1)
    system: SystemSpec | None = None
    """Left out, the system that `calibrant.toml` calls by the slug."""
    activate: bool = False


class NewReleases(Record):
    systems: list[str] = Field(default_factory=list)
    activate: bool = False


class CreateReleases(NewReleases):
    suite: str


class CreateReleasesFile(NewReleases):
    path: Path


class AskRelease(Record):
    question: Question
    release: str | None = None
    """May be left out where the workspace has one system."""


class IndexDocuments(Record):
    path: Path
    chunk_size: int | None = None
    chunk_overlap: int | None = None


class ReleaseList(Page):
    releases: list[Release]


class Reply(Route):
    answer: str
    contexts: list[Context]
    tool_calls: list[ToolCall]
    latency_ms: float | None
    cost_usd: float | None


@operation("GET releases", "read")
def list_releases(caller: Caller, request: ListReleases) -> ReleaseList:
    """List releases, oldest first."""
    slug = request.slug and versions.find_release(caller.workspace, request.slug).slug
    page, next_start = request.cut(caller.workspace.releases.all(slug or None))
    return ReleaseList(releases=page, next_start=next_start)


@operation("GET releases/{release}", "read")
def get_release(caller: Caller, request: ReleaseRequest) -> Release:
    """Read a release's configuration."""
    return versions.find_release(caller.workspace, request.release)


@operation("POST releases", "write")
def create_release(caller: Caller, request: CreateRelease) -> Release:
    """Release a system as it is now. A slug's first release becomes its active one."""
    release = versions.release_system(caller, request.slug, request.system or request.slug)
    return versions.activate(caller.workspace, release.id) if request.activate else release


@operation("POST suites/{suite}/releases", "write")
def create_suite_releases(caller: Caller, request: CreateReleases) -> ReleaseList:
    """Release a stored suite's systems as they are now, without running them."""
    return _release(caller, load_stored(caller, request.suite), request)


@operation(None, "write")
def create_suite_releases_file(caller: Caller, request: CreateReleasesFile) -> ReleaseList:
    """Release a suite file's systems as they are now, without running them."""
    return _release(caller, load_file(caller, request.path, {}), request)


@operation("GET releases/{release}/diff", "read")
def diff_releases(caller: Caller, request: DiffReleases) -> ReleaseDiff:
    """Say what changed between two releases."""
    after = versions.find_release(caller.workspace, request.release)
    against = request.against
    if against is None and after.is_active and after.version == 1:
        raise InputError(
            f"{after.id} has no version before it. Name two releases.", field="against"
        )
    if against is None:
        against = f"{after.slug}@{after.version - 1}" if after.is_active else after.slug
    before = versions.find_release(caller.workspace, against)
    return diff(caller, concealed(caller, before), concealed(caller, after))


@operation("POST releases/{release}/activate", "write")
def activate_release(caller: Caller, request: ReleaseRequest) -> Release:
    """Make a release the one that answers for its system."""
    return versions.activate(caller.workspace, request.release)


@operation("POST releases/{release}/rollback", "write")
def roll_back_release(caller: Caller, request: ReleaseRequest) -> Release:
    """Go back to the release that was active before."""
    return versions.roll_back(caller.workspace, request.release)


@operation("POST ask", "spend", is_live=True)
def ask_release(caller: Caller, request: AskRelease) -> Reply:
    """Put one question to a release. Nothing is graded or stored."""
    try:
        case = Case(question=request.question)
    except ValidationError as error:
        raise explain(error, "ask") from None
    reference = request.release or versions.only_slug(caller.workspace)
    if request.release is None and request.question == reference:
        raise InputError(f'Add the question: calibrant ask {reference} "..."', field="question")
    release = versions.find_usable_release(caller.workspace, reference)
    newest = caller.workspace.releases.all(release.slug)[-1]
    if reference == release.slug and newest.version > release.version:
        caller.listener.notice(
            f"{release.id} answers, as the active release. {newest.id} is newer: "
            f"`calibrant releases activate {newest.id}`."
        )
    answer = answer_once(caller, release, case)
    return Reply(
        **dict(answer.route or {}),
        answer=answer.text,
        contexts=answer.contexts or [],
        tool_calls=answer.tool_calls,
        latency_ms=answer.latency_ms,
        cost_usd=answer.cost_usd,
    )


@operation(None, "write")
def index_documents(caller: Caller, request: IndexDocuments) -> IndexInfo:
    """Index a folder of documents, and say what could not be read."""
    settings = request.model_dump(exclude={"path"}, exclude_none=True, by_alias=False)
    try:
        spec = RagSpec(type="rag", documents=str(request.path), **settings)
    except ValidationError as error:
        raise explain(error, "index") from None
    [index] = build_indexes(caller, spec, caller.folder)
    return index


def _release(caller: Caller, suite: LoadedSuite, request: NewReleases) -> ReleaseList:
    workspace = caller.workspace
    setups = {
        name: set_up(caller, suite, name) for name in request.systems or system_names(caller, suite)
    }
    made = (versions.release_of(workspace, name, setup) for name, setup in setups.items())
    releases = [release for release in made if release]
    if not releases:
        raise InputError(f"{suite.source} has only recorded answers, which cannot be released.")
    if request.activate:
        releases = [versions.activate(workspace, release.id) for release in releases]
    return ReleaseList(releases=releases)
