"""Making a TrustRun public, and taking it back. Public means: its pages are in public storage."""

import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from calibrant.crypto.signing import PublicKey
from calibrant.domain.phrases import counted
from calibrant.domain.progress import Listener
from calibrant.domain.record import digest
from calibrant.domain.trust import Exposure, TrustRun, Verification
from calibrant.errors import ConflictError, InputError
from calibrant.features.external.consent import require_consent
from calibrant.features.trust.bundles import Bundle
from calibrant.features.trust.bundling import Contents
from calibrant.features.trust.keys import public_keys
from calibrant.features.trust.manifest import ARCHIVE_FILE
from calibrant.features.trust.pages import render_pages
from calibrant.features.trust.publishing import (
    THIRD_PARTY_TERMS,
    find_trust_run,
    folder_of,
    read_file,
    records_of,
)
from calibrant.features.trust.verifying import verify
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.storage import open_public_storage, open_storage
from calibrant.store.trust.records import StoredTrustRun
from calibrant.store.workspaces import Workspace

HTML = "text/html; charset=utf-8"
ZIP = "application/zip"


def exposure_of(stored: StoredTrustRun) -> Exposure:
    attestation = stored.trust_run.attestation
    contents = Contents.model_validate_json(stored.contents)
    names = [attestation.suite, attestation.release or attestation.system, *attestation.models]
    names += filter(None, (scorer.judge for scorer in attestation.scorers))
    reveals = [
        f"{counted(attestation.test_count, 'question')} with their tags, and the reference "
        f"answers of {contents.reference_count:,}",
        f"{counted(attestation.headline.result_count, 'result')}: each answer, its scores, the "
        "judge's reasoning, and any error message",
        "The rubrics, and how well the judges agree with your raters, who are not named",
        f"The names {', '.join(dict.fromkeys(names))}",
    ]
    if contents.context_count:
        among = f", such as {', '.join(contents.documents)}" if contents.documents else ""
        source = f" from {counted(contents.document_count, 'document')}" if among else ""
        passages = counted(contents.context_count, "retrieved passage")
        reveals.insert(2, f"{passages}, word for word{source}{among}")
    warnings = [
        "Public questions can end up in training data, and then no longer test anything.",
        "Withdrawing removes the page, but not the copies that people have made.",
    ]
    if contents.promoted_count:
        warnings.append(f"End users wrote {contents.promoted_count:,} of the questions.")
    if attestation.is_third_party:
        warnings.append(THIRD_PARTY_TERMS)
    confirmation = digest([stored.trust_run.id, reveals, warnings])
    return Exposure(reveals=reveals, warnings=warnings, confirmation=confirmation)


def make_public(caller: Caller, stored: StoredTrustRun, confirmation: str) -> TrustRun:
    workspace, trust_run = caller.workspace, stored.trust_run
    if confirmation != exposure_of(stored).confirmation:
        raise InputError(
            f"First read what {trust_run.id} would reveal, at `trust-runs/{trust_run.id}/exposure`"
            ", and send back the `confirmation` given there.",
            field="confirmation",
        )
    if trust_run.attestation.is_third_party:
        require_consent(workspace, stored.suite_id, trust_run.attestation.suite)
    if problems := verify_stored(workspace, trust_run, caller.listener).problems:
        raise ConflictError(f"The stored bundle of {trust_run.id} is damaged. {problems[0]}")
    public = open_public_storage()
    # Marked first, so that nothing is ever public unknown to the workspace.
    records_of(workspace).mark_public(trust_run.id)
    with TemporaryDirectory() as folder:
        scratch, archive = Path(folder, "page"), Path(folder, ARCHIVE_FILE)
        _pack(workspace, trust_run, archive)
        public.put(f"{trust_run.id}/{ARCHIVE_FILE}", archive, ZIP)
        with zipfile.ZipFile(archive) as bundle:
            for name, page in render_pages(trust_run, bundle, caller.listener):
                scratch.write_text(page, encoding="utf-8", errors="replace")
                public.put(f"{trust_run.id}/{name}", scratch, HTML)
    now = records_of(workspace).get(trust_run.id)
    if now is None or now.trust_run.public_since is None:  # It was withdrawn meanwhile.
        public.delete(trust_run.id)
    return find_trust_run(workspace, trust_run.id).trust_run


def withdraw(workspace: Workspace, trust_run: TrustRun) -> TrustRun:
    public = open_public_storage()
    public.delete(trust_run.id)
    if trust_run.public_since:
        records_of(workspace).mark_withdrawn(trust_run.id)
        public.delete(trust_run.id)  # Pages that were still on their way.
    return find_trust_run(workspace, trust_run.id).trust_run


def delete(workspace: Workspace, trust_run: TrustRun) -> None:
    withdraw(workspace, trust_run)
    open_storage().delete(folder_of(workspace, trust_run.id))
    records_of(workspace).delete(trust_run.id)


def verify_stored(workspace: Workspace, trust_run: TrustRun, listener: Listener) -> Verification:
    """The copy in storage, against the workspace's own keys."""
    storage, folder = open_storage(), folder_of(workspace, trust_run.id)
    names = [key.removeprefix(f"{folder}/") for key in storage.keys(folder)]
    keys = PublicKey.all_in("".join(key.public_key for key in public_keys(workspace)))
    return verify(Bundle(names, lambda name: storage.read(f"{folder}/{name}")), keys, listener)


def _pack(workspace: Workspace, trust_run: TrustRun, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in trust_run.files:
            with archive.open(name, "w", force_zip64=True) as entry:
                entry.writelines(read_file(workspace, trust_run, name))
