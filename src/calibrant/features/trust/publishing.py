"""Signing a completed run, and keeping its bundle in storage."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from calibrant.domain.run import Run
from calibrant.domain.trust import Attestation, Headline, SignedScorer, TrustRun
from calibrant.errors import ConflictError, InputError, NotFoundError, choices_hint
from calibrant.features.calibration.evidence import calibration_of
from calibrant.features.reports.outcome import summary_of
from calibrant.features.trust.bundling import BundleWriter
from calibrant.features.trust.keys import private_key
from calibrant.features.trust.manifest import (
    CALIBRATION_FILE,
    MANIFEST_FILE,
    PAYLOAD_TYPE,
    Statement,
)
from calibrant.features.trust.places import Places
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.storage import open_storage
from calibrant.scorers.judged.base import JudgedScorer
from calibrant.scorers.registry import scorer_to_read
from calibrant.settings import Settings
from calibrant.store.runs import StoredRun
from calibrant.store.trust.records import StoredTrustRun, TrustRuns
from calibrant.store.workspaces import Workspace

PAGE_FILE = "index.html"
THIRD_PARTY_TERMS = (
    "This score is a claim about someone else's product. To publish it, confirm that the owner of "
    "the questions has cleared them, that the system's terms allow benchmarking and publication, "
    "and that a lawyer has read whatever names a company."
)
_UNKNOWN_ORIGIN = (
    "This run re-scores one that was deleted, so its answers count as a third party's. If they are "
    "your own, grade them anew. "
)


def publish(caller: Caller, stored: StoredRun, *, acknowledges_third_party: bool) -> TrustRun:
    workspace, run = caller.workspace, stored.run
    _require_publishable(stored)
    origin = _origin(workspace, stored)
    is_third_party = _check_third_party(workspace, run, origin, acknowledges_third_party)
    summary = summary_of(workspace, stored)
    if summary.score is None:
        raise ConflictError(f"Run {run.id} has no score to sign: none of its results was scored.")
    key, storage, records = private_key(workspace), open_storage(), records_of(workspace)
    # Its address is all that guards a public page, so this id cannot be guessed.
    trust_run_id = f"trust_{secrets.token_hex(12)}"
    places = Places(caller)
    places.note_models(scorer.judge for scorer in run.scorers)
    calibration = calibration_of(workspace, stored)
    places.note_models(each.judge for each in calibration.scorers)
    scorers, suite_test_count = _scorers(run, places), _suite_test_count(workspace, run)
    with TemporaryDirectory() as folder:
        bundle = BundleWriter(Path(folder), caller, stored, places)
        bundle.write_samples()
        bundle.write_results(summary, scorers, _rubrics(stored), suite_test_count)
        bundle.write_json(CALIBRATION_FILE, calibration)
        _require_unchanged(workspace, stored)
        attestation = Attestation(
            **run.model_dump(include=_FROM_THE_RUN, by_alias=False),
            trust_run_id=trust_run_id,
            workspace_id=workspace.id,
            run_id=run.id,
            suite_test_count=suite_test_count,
            models=_models(origin),
            answer_source="external" if is_third_party else _answer_source(origin),
            is_third_party=is_third_party,
            scorers=scorers,
            headline=Headline.taken_from(summary),
            other_runs=records.other_runs(run),
            samples_file=bundle.samples_file,
            results_file=bundle.results_file,
            published_at=datetime.now(UTC),
            calibrant_version=version("calibrant"),
        )
        statement = Statement.over(bundle.digests, attestation).model_dump_json(indent=2)
        bundle.write(MANIFEST_FILE, [key.envelope(PAYLOAD_TYPE, statement.encode()).encode()])
        for name in bundle.digests:
            storage.put(f"{folder_of(workspace, trust_run_id)}/{name}", Path(folder, name))
    trust_run = TrustRun(
        id=trust_run_id,
        url="",
        attestation=attestation,
        key_id=key.public.id,
        files=list(bundle.digests),
        published_by=caller.user,
    )
    records.add(StoredTrustRun(trust_run, run.suite_id, bundle.contents.model_dump_json()))
    return with_url(trust_run)


def records_of(workspace: Workspace) -> TrustRuns:
    return TrustRuns(workspace.database, workspace.id)


def find_trust_run(workspace: Workspace, reference: str) -> StoredTrustRun:
    """By its id, or `last`."""
    records = records_of(workspace)
    stored = next(iter(records.latest(1)), None) if reference == "last" else records.get(reference)
    if stored is None:
        raise NotFoundError(
            f"There is no TrustRun {reference!r}. `calibrant trust list` lists them.",
            field="trustRun",
        )
    return stored._replace(trust_run=with_url(stored.trust_run))


def with_url(trust_run: TrustRun) -> TrustRun:
    """Not stored, so that it follows the settings."""
    settings = Settings.from_environment()
    base = settings.public_storage_url or f"{settings.public_url.rstrip('/')}/trust"
    return trust_run.model_copy(update={"url": f"{base.rstrip('/')}/{trust_run.id}/{PAGE_FILE}"})


def folder_of(workspace: Workspace, trust_run_id: str) -> str:
    return f"trust/{workspace.id}/{trust_run_id}"


def read_file(workspace: Workspace, trust_run: TrustRun, name: str) -> Iterator[bytes]:
    if name not in trust_run.files:
        hint = choices_hint(name, trust_run.files)
        raise NotFoundError(f"{trust_run.id} has no file {name!r}. {hint}", field="file")
    return open_storage().read(f"{folder_of(workspace, trust_run.id)}/{name}")


_FROM_THE_RUN = {
    *("suite", "suite_version", "test_count", "repeats", "system", "release", "rescored_from"),
    *("threshold", "finished_at"),
}


def _require_publishable(stored: StoredRun) -> None:
    run = stored.run
    if run.status != "completed":
        raise ConflictError(
            f"Run {run.id} is {run.status}, and only a completed run can be published. "
            f"`calibrant retry {run.id}` does what it lacks."
        )
    if not stored.plan.scorers:
        raise ConflictError(
            f"Run {run.id} was imported from a report, so this workspace cannot vouch for it. "
            "Publish it where it was made."
        )
    if stored.trial_of:
        raise ConflictError(
            f"Run {run.id} is one of a tuner's many trials. Run the suite on the release that it "
            "chose, and publish that."
        )


def _require_unchanged(workspace: Workspace, stored: StoredRun) -> None:
    now = workspace.runs.get(stored.run.id)
    if now is None or now.attempt != stored.attempt:
        raise ConflictError(f"Run {stored.run.id} changed while it was being read. Try again.")


def _check_third_party(
    workspace: Workspace, run: Run, origin: StoredRun | None, is_acknowledged: bool
) -> bool:
    """Whether the answers are, or may be, a third party's."""
    # Only a release shows that the answers of a deleted run were the workspace's own.
    is_third_party = bool(workspace.external.provenance(origin) if origin else not run.release)
    if is_third_party and not is_acknowledged:
        doubt = "" if origin else _UNKNOWN_ORIGIN
        raise InputError(
            f"{doubt}{THIRD_PARTY_TERMS} Then add --acknowledge-third-party.",
            field="acknowledgeThirdParty",
        )
    return is_third_party


def _origin(workspace: Workspace, stored: StoredRun | None) -> StoredRun | None:
    """The run that got the answers, unless it was deleted. Re-scoring changes nothing of that."""
    while stored and stored.run.rescored_from and not workspace.external.provenance(stored):
        stored = workspace.runs.get(stored.run.rescored_from)
    return stored


def _scorers(run: Run, places: Places) -> list[SignedScorer]:
    return [
        SignedScorer(
            key=scorer.key,
            # A user's own scorer may be named by its path.
            type=scorer.type.replace("\\", "/").rpartition("/")[2],
            weight=scorer.weight,
            threshold=scorer.threshold,
            rubric_version=scorer.version,
            judge=places.hidden(scorer.judge),
        )
        for scorer in run.scorers
    ]


def _rubrics(stored: StoredRun) -> dict[str, str]:
    """What its judges were told. A rubric that a later Calibrant has reworded is left out."""
    versions = {scorer.key: scorer.version for scorer in stored.run.scorers}
    scorers = {spec.reported_key: scorer_to_read(spec) for spec in stored.plan.scorers}
    return {
        key: scorer.prompt
        for key, scorer in scorers.items()
        if isinstance(scorer, JudgedScorer) and scorer.version == versions.get(key)
    }


def _suite_test_count(workspace: Workspace, run: Run) -> int | None:
    suite = workspace.suites.find(run.suite_id, run.suite_version) if run.suite_id else None
    return suite.test_count if suite else None


def _models(origin: StoredRun | None) -> list[str]:
    setup = origin.plan.system if origin else None
    return sorted({Path(spec.model).name for spec in setup.models.values()}) if setup else []


def _answer_source(origin: StoredRun | None) -> str:
    if origin is None:
        return "unknown"
    plan = origin.plan
    if plan.is_function:
        return "python"
    is_asked = plan.system and plan.system.spec.type != "recorded"
    return plan.system.spec.type if plan.system and is_asked else "handed-over"
