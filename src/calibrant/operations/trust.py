"""Operations on TrustRuns and signing keys."""

from codecs import iterdecode

from calibrant.domain.record import Record
from calibrant.domain.trust import Exposure, SigningKey, TrustRun, Verification
from calibrant.features.runs.lookup import find_run
from calibrant.features.trust import keys, publishing, sharing
from calibrant.features.trust.publishing import find_trust_run
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import Document, Nothing, operation
from calibrant.operations.paging import Page, PageRequest


class PublishTrustRun(Record):
    run: str
    acknowledge_third_party: bool = False
    """For an external system's score: its owner cleared the questions, its terms allow
    publication, and a lawyer has read whatever names a company."""


class TrustRunRequest(Record):
    trust_run: str
    """An id, or `last`."""


class TrustRunFile(TrustRunRequest):
    file: str
    """One of its `files`."""


class ShareTrustRun(TrustRunRequest):
    confirmation: str
    """From its exposure, which says what will be revealed."""


class TrustRunList(Page):
    trust_runs: list[TrustRun]


class SigningKeyList(Page):
    keys: list[SigningKey]


@operation("POST runs/{run}/publish-to-trust", "write")
def publish_to_trust(caller: Caller, request: PublishTrustRun) -> TrustRun:
    """Sign a completed run's evidence, and store it as a private TrustRun."""
    stored = find_run(caller.workspace, request.run)
    return publishing.publish(
        caller, stored, acknowledges_third_party=request.acknowledge_third_party
    )


@operation("GET trust-runs", "read")
def list_trust_runs(caller: Caller, request: PageRequest) -> TrustRunList:
    """List TrustRuns, newest first."""
    found = publishing.records_of(caller.workspace).latest(request.limit + 1, skip=request.start)
    page, next_start = request.take(publishing.with_url(stored.trust_run) for stored in found)
    return TrustRunList(trust_runs=page, next_start=next_start)


@operation("GET trust-runs/{trust_run}", "read")
def get_trust_run(caller: Caller, request: TrustRunRequest) -> TrustRun:
    """Read what a TrustRun attests, and whether it is public."""
    return find_trust_run(caller.workspace, request.trust_run).trust_run


@operation("GET trust-runs/{trust_run}/files/{file}", "read", tool=False)
def get_trust_run_file(caller: Caller, request: TrustRunFile) -> Document:
    """Download one file of a TrustRun's bundle."""
    trust_run = find_trust_run(caller.workspace, request.trust_run).trust_run
    chunks = publishing.read_file(caller.workspace, trust_run, request.file)
    return Document(iterdecode(chunks, "utf-8", "replace"), "text/plain")


@operation("GET trust-runs/{trust_run}/verification", "read")
def verify_trust_run(caller: Caller, request: TrustRunRequest) -> Verification:
    """Check that a TrustRun's stored bundle is still as it was signed."""
    trust_run = find_trust_run(caller.workspace, request.trust_run).trust_run
    return sharing.verify_stored(caller.workspace, trust_run, caller.listener)


@operation("GET trust-runs/{trust_run}/exposure", "read")
def get_trust_run_exposure(caller: Caller, request: TrustRunRequest) -> Exposure:
    """Say what making a TrustRun public would reveal."""
    return sharing.exposure_of(find_trust_run(caller.workspace, request.trust_run))


@operation("POST trust-runs/{trust_run}/share", "critical")
def share_trust_run(caller: Caller, request: ShareTrustRun) -> TrustRun:
    """Make a TrustRun public: anyone with its URL can read every question and answer."""
    stored = find_trust_run(caller.workspace, request.trust_run)
    return sharing.make_public(caller, stored, request.confirmation)


@operation("POST trust-runs/{trust_run}/withdraw", "write")
def withdraw_trust_run(caller: Caller, request: TrustRunRequest) -> TrustRun:
    """Take a TrustRun's public page down. Its private bundle stays."""
    trust_run = find_trust_run(caller.workspace, request.trust_run).trust_run
    return sharing.withdraw(caller.workspace, trust_run)


@operation("DELETE trust-runs/{trust_run}", "destroy")
def delete_trust_run(caller: Caller, request: TrustRunRequest) -> TrustRun:
    """Withdraw a TrustRun, and delete its bundle."""
    trust_run = find_trust_run(caller.workspace, request.trust_run).trust_run
    sharing.delete(caller.workspace, trust_run)
    return trust_run


@operation("GET signing-keys", "read")
def list_signing_keys(caller: Caller, request: PageRequest) -> SigningKeyList:
    """List the workspace's public keys, newest first, retired ones included."""
    page, next_start = request.cut(keys.public_keys(caller.workspace))
    return SigningKeyList(keys=page, next_start=next_start)


@operation("POST signing-keys", "write")
def ensure_signing_key(caller: Caller, request: Nothing) -> SigningKey:
    """Give the public key that TrustRuns are signed with, making it if there is none yet."""
    return keys.current_key(caller.workspace)


@operation("POST signing-keys/rotate", "destroy")
def rotate_signing_key(caller: Caller, request: Nothing) -> SigningKey:
    """Sign with a new key from now on. What the old one signed still verifies."""
    return keys.rotate_key(caller.workspace)
