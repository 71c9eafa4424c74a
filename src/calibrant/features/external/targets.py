"""Registering the endpoints that live runs ask, and keeping their keys."""

from datetime import UTC, datetime
from urllib.parse import unquote

from calibrant.domain.address import url_holds_secret
from calibrant.domain.external import NewTarget, Target, TargetSettings
from calibrant.domain.record import new_id
from calibrant.errors import InputError, NotFoundError, UnreadableSecretError, choices_hint
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.sealing import sealer
from calibrant.net.guard import check_url
from calibrant.store.workspaces import Workspace

TERMS = (
    "I am permitted to send questions to this system and to evaluate its answers, "
    "under its operator's terms of use."
)
TERMS_VERSION = "1"
"""Changes with `TERMS`, so that nobody acknowledges a wording that they have not seen."""

_SHORTEST_REAL_KEY = 8


def register_target(caller: Caller, new: NewTarget) -> Target:
    """The URL's form alone is checked: nothing is resolved or sent."""
    _check_terms(new)
    check_url(new.url)
    _check_key_is_apart(new)
    target = Target(
        **{name: getattr(new, name) for name in TargetSettings.model_fields},
        id=new_id("target"),
        terms_version=TERMS_VERSION,
        created_by=caller.user,
        created_at=datetime.now(UTC),
    )
    sealed = sealer().seal(new.api_key, _context(caller.workspace, target))
    caller.workspace.external.add_target(target, sealed)
    return target


def find_target(workspace: Workspace, reference: str) -> Target:
    """By id or name."""
    if target := workspace.external.target(reference):
        return target
    names = [known.name for known in workspace.external.targets()]
    raise NotFoundError(
        f"There is no external target {reference!r} in the workspace {workspace.name!r}. "
        + choices_hint(reference, names),
        field="targetId",
    )


def key_of(workspace: Workspace, target: Target) -> str:
    sealed = workspace.external.sealed_key(target.id) or b""
    try:
        return sealer().open(sealed, _context(workspace, target))
    except UnreadableSecretError:
        raise UnreadableSecretError(
            f"The stored key of the target {target.name!r} cannot be read: the master key is "
            "another than it was sealed under, or the record was altered. Restore the master "
            "key, or remove the target and register it again."
        ) from None


def _context(workspace: Workspace, target: Target) -> str:
    """With the URL, so that whoever can edit the database cannot point the key elsewhere."""
    return f"external-target {workspace.id} {target.id} {target.url}"


def _check_terms(new: NewTarget) -> None:
    if not new.acknowledge_terms:
        raise InputError(
            f'A target needs this statement: "{TERMS}" Make it with `acknowledgeTerms: true`, '
            "or at the command line with --i-may-send-these-questions.",
            field="acknowledgeTerms",
        )
    if new.terms_version != TERMS_VERSION:
        raise InputError(
            f'`termsVersion` is not the current one, which is "{TERMS_VERSION}": "{TERMS}"',
            field="termsVersion",
        )


def _check_key_is_apart(new: NewTarget) -> None:
    shown = {"url": unquote(new.url), "name": new.name, "model": new.model}
    holders = [field for field, text in shown.items() if new.api_key in text]
    if len(new.api_key) < _SHORTEST_REAL_KEY:
        holders = []
    if url_holds_secret(new.url):
        holders = ["url"]
    if holders:
        raise InputError(
            f"`{holders[0]}` holds a key, and is shown to everyone who lists the targets. "
            "Give the key in `apiKey` alone, which is sealed.",
            field=holders[0],
        )
