import pytest
from sqlalchemy import update

from calibrant.errors import InputError, UnreadableSecretError
from calibrant.features.external.targets import key_of
from calibrant.operations import external
from calibrant.store.tables import external_targets
from calibrant.store.workspaces import ensure_workspace
from tests.support.external import KEY, registration


def register(bench, **changes):
    return external.create_external_target(bench.caller, **registration(**changes))


def test_the_key_is_sealed_and_goes_with_its_target(bench):
    url = "https://api.example.com/chat?api-version=2026-01-01"
    target = register(bench, url=url, apiKey=f" {KEY}\n")
    listed = external.list_external_targets(bench.caller)
    assert listed.targets == [target]
    assert (target.url, target.rpm_cap, target.timeout_ms) == (url, 20, 60_000)
    assert KEY not in listed.model_dump_json()
    assert KEY.encode() not in bench.stored_bytes()
    assert key_of(bench.workspace, target) == KEY
    external.delete_external_target(bench.caller, target_id=target.id)
    assert bench.workspace.external.sealed_key(target.id) is None


def test_a_sealed_key_opens_only_for_its_own_workspace_record_and_url(bench):
    target, other = register(bench), register(bench, name="other", apiKey="sk-another-key")
    with pytest.raises(UnreadableSecretError):
        key_of(bench.workspace, target.model_copy(update={"url": "https://else.example.com/"}))
    sealed, elsewhere = (
        bench.workspace.external.sealed_key(target.id),
        ensure_workspace(bench.workspace.database, "elsewhere"),
    )
    with bench.workspace.database.write() as connection:
        edit = update(external_targets)
        connection.execute(edit.filter_by(id=other.id).values(sealed_key=sealed))
        connection.execute(edit.filter_by(id=target.id).values(workspace_id=elsewhere.id))
    for workspace, moved in ((bench.workspace, other), (elsewhere, target)):
        with pytest.raises(UnreadableSecretError, match="register it again"):
            key_of(workspace, moved)


def test_a_bad_registration_names_its_field_and_never_the_key(bench):
    for field, value in [
        ("url", "http://api.example.com/"),
        ("url", f"https://me:{KEY}@api.example.com/"),
        ("url", f"https://api.example.com/?k={KEY}"),
        ("url", "https://api.example.com/?api_key=another"),
        ("name", KEY),
        ("name", " "),
        ("model", "a\nb"),
        ("apiKey", f"{KEY}\r\nX-Other: 1"),
        ("apiKey", KEY * 400),
        ("apiKey", [KEY]),
        ("apiKey", ""),
        ("rpmCap", 0),
        ("rpmCap", 601),
        ("timeoutMs", 999),
        ("timeoutMs", 300_001),
        ("acknowledgeTerms", False),
        ("acknowledgeTerms", "yes"),
        ("termsVersion", "0"),
    ]:
        with pytest.raises(InputError) as refusal:
            register(bench, **{field: value})
        assert (refusal.value.field, refusal.value.status) == (field, 400)
        assert KEY not in refusal.value.message
    assert bench.workspace.external.targets() == []
