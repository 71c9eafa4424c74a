"""Checking a bundle: its signature, its files, and its score. It needs no store."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from calibrant.crypto.signing import Envelope, PublicKey
from calibrant.domain.phrases import counted
from calibrant.domain.progress import Listener
from calibrant.domain.trust import Attestation, Verification
from calibrant.errors import InputError
from calibrant.features.trust.bundles import (
    Bundle,
    UnreadableError,
    first_fault,
    open_bundle,
    whole_document,
)
from calibrant.features.trust.figures import Figures
from calibrant.features.trust.manifest import MANIFEST_FILE, PAYLOAD_TYPE, Statement, stays_inside
from calibrant.files.limits import MAX_DOCUMENT_BYTES
from calibrant.files.text import reading

MOST_SIGNATURES = 100

_OWN_KEY = (
    "A key that comes with a bundle proves nothing, since a forger would include their own. "
    "Get the publisher's public key from them, or from their server, and give it with --key."
)


def verify_at(place: str, key_files: Sequence[Path], listener: Listener) -> Verification:
    keys = [key for path in key_files for key in _keys_in(path)]
    problems = [
        f"The key {path} lies inside the bundle. {_OWN_KEY}"
        for path in key_files
        if path.resolve().is_relative_to(Path(place).resolve())
    ]
    try:
        with open_bundle(place) as bundle:
            bundle.problems.extend(problems)
            return verify(bundle, keys, listener)
    except UnreadableError as error:
        return Verification(valid=False, problems=[str(error)])


def verify(bundle: Bundle, keys: Sequence[PublicKey], listener: Listener) -> Verification:
    problems = list(bundle.problems)
    try:
        envelope = _envelope(bundle)
        signer = envelope.signer_among(keys)
        if not keys:
            problems.append(f"The signature is unchecked, as no key was given. {_OWN_KEY}")
        elif signer is None:
            problems.append(
                "The signature is not that of the key given: another key signed this bundle, or "
                f"{MANIFEST_FILE} was changed afterwards."
            )
        statement = _statement(envelope)
    except UnreadableError as error:
        return Verification(valid=False, problems=[*problems, str(error)])
    problems += _file_problems(bundle, statement, listener)
    if problems or signer is None:
        return Verification(valid=False, problems=problems, key_id=signer and signer.id)
    attestation = statement.predicate
    return Verification(
        valid=True,
        problems=[],
        key_id=signer.id,
        attestation=attestation,
        caveats=caveats_of(attestation),
    )


def caveats_of(attestation: Attestation) -> list[str]:
    others, subject = attestation.other_runs, attestation.release or attestation.system
    caveats = [
        "A signature shows who published these files, and that they have not changed since. It "
        "does not show that the system really gave these answers, that the questions are fair, "
        "that the system had never seen them, or that the judge is right.",
        f"The publisher's workspace had {counted(others.of_this_suite_version, 'other run')} of "
        f"{subject} on this version of the suite, and {others.of_any_suite_version:,} on any. "
        "The best of many looks better than it is. Runs made elsewhere are not counted.",
    ]
    if (attestation.suite_test_count or 0) > attestation.test_count:
        caveats.append(
            f"The run took {attestation.test_count:,} of the suite's "
            f"{attestation.suite_test_count:,} tests."
        )
    if left_out := attestation.headline.result_count - attestation.headline.scored_count:
        caveats.append(f"The score leaves out {counted(left_out, 'result')} that had no score.")
    if attestation.answer_source == "handed-over":
        caveats.append("The answers were handed to Calibrant, which asked no system for them.")
    if attestation.answer_source == "unknown":
        caveats.append("It re-scores a run that was deleted, so how its answers came is not known.")
    return caveats


def _keys_in(path: Path) -> list[PublicKey]:
    with reading(path, MAX_DOCUMENT_BYTES):
        # PEM is ASCII, which Windows PowerShell's `>` writes as UTF-16.
        text = path.read_bytes().replace(b"\0", b"").decode("ascii", "ignore")
    # In JSON, as `trust key --json` and the well-known route give it, line breaks are escaped.
    if keys := PublicKey.all_in(text.replace("\\n", "\n")):
        return keys
    raise InputError(
        f"{path} holds no Ed25519 public key in PEM form. The publisher gets theirs with "
        "`calibrant trust key`.",
        field="key",
    )


def _envelope(bundle: Bundle) -> Envelope:
    if MANIFEST_FILE not in bundle.names:
        raise UnreadableError(f"{MANIFEST_FILE} is missing: nothing here is signed.")
    try:
        envelope = Envelope.parse(whole_document(bundle.read(MANIFEST_FILE)))
    except (ValueError, UnreadableError) as error:
        raise UnreadableError(f"{MANIFEST_FILE} is no DSSE envelope: {error}.") from None
    if len(envelope.signatures) > MOST_SIGNATURES:
        raise UnreadableError(f"{MANIFEST_FILE} has over {MOST_SIGNATURES} signatures.")
    return envelope


def _statement(envelope: Envelope) -> Statement:
    if envelope.payload_type != PAYLOAD_TYPE:
        raise UnreadableError(f"{MANIFEST_FILE} holds no in-toto statement.")
    try:
        return Statement.model_validate_json(envelope.payload)
    except ValidationError as error:
        raise UnreadableError(
            f"{MANIFEST_FILE} is not the manifest of a TrustRun, or is that of a later "
            f"Calibrant: {first_fault(error)}. Upgrade Calibrant, and verify it again."
        ) from None


def _file_problems(bundle: Bundle, statement: Statement, listener: Listener) -> Iterator[str]:
    attestation, present = statement.predicate, set(bundle.names)
    listed = {subject.name for subject in statement.subject}
    for name in sorted(present - listed - {MANIFEST_FILE}):
        yield f"{name!r} was added: the manifest does not list it."
    for name in sorted({attestation.samples_file, attestation.results_file} - listed):
        yield f"The score rests on {name!r}, which the manifest does not sign."
    checked: set[str] = set()
    figures = Figures(attestation, listener)
    for subject in sorted(
        statement.subject, key=lambda each: each.name != attestation.samples_file
    ):
        name = subject.name
        if not stays_inside(name):
            yield f"The path {name!r} points outside the bundle's folder. It was not opened."
        elif name not in present:
            yield f"{name!r} is missing: the manifest lists it."
        elif name in checked:
            yield f"The manifest lists {name!r} twice."
        else:
            checked.add(name)
            try:
                yield from _check_file(bundle, name, subject.digest.sha256, figures)
            except UnreadableError as error:
                yield f"{name!r} was changed or damaged: {error}."


def _check_file(bundle: Bundle, name: str, signed_digest: str, figures: Figures) -> list[str]:
    """Read once, so that what is hashed is what is counted."""
    digest = hashlib.sha256()

    def hashed() -> Iterator[bytes]:
        for chunk in bundle.read(name):
            digest.update(chunk)
            yield chunk

    chunks = hashed()
    problems = figures.problems_in(name, chunks)
    for _ in chunks:
        pass
    if digest.hexdigest() != signed_digest:
        figures.forget()
        return [f"{name!r} was changed: its SHA-256 digest is not the one that was signed."]
    return problems
