import stat
from base64 import b64encode, urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from calibrant.crypto.sealing import Sealer
from calibrant.errors import SecretStorageError
from calibrant.features.workspaces.sealing import sealer

KEY = bytes(range(224, 256))


@pytest.fixture(autouse=True)
def _no_key_given(monkeypatch):
    monkeypatch.delenv("CALIBRANT_MASTER_KEY", raising=False)
    monkeypatch.delenv("CALIBRANT_MASTER_KEY_FILE", raising=False)


def test_those_who_start_together_agree_on_one_private_file(tmp_path):
    together = Barrier(8)

    def seal(_):
        together.wait()
        return sealer().seal("secret", "here")

    with ThreadPoolExecutor(8) as threads:
        sealed = list(threads.map(seal, range(8)))
    assert {sealer().open(each, "here") for each in sealed} == {"secret"}
    (file,) = (tmp_path / ".calibrant").iterdir()
    assert (file.name, stat.S_IMODE(file.stat().st_mode)) == ("master.key", 0o600)


@pytest.mark.parametrize(
    "spelled", [b64encode(KEY).decode(), urlsafe_b64encode(KEY).decode(), f" {KEY.hex()}\n"]
)
def test_the_environment_comes_first(spelled, monkeypatch, tmp_path):
    monkeypatch.setenv("CALIBRANT_MASTER_KEY", spelled)
    assert Sealer(KEY).open(sealer().seal("secret", "here"), "here") == "secret"
    assert not (tmp_path / ".calibrant").exists()


def test_a_bad_master_key_is_named_but_not_shown(monkeypatch):
    monkeypatch.setenv("CALIBRANT_MASTER_KEY", "correct-horse")
    with pytest.raises(SecretStorageError, match="CALIBRANT_MASTER_KEY must hold") as refusal:
        sealer()
    assert "horse" not in refusal.value.message
    assert refusal.value.status == 503


def test_a_damaged_file_is_not_replaced(monkeypatch, tmp_path):
    path = tmp_path / "key"
    path.write_bytes(b"\xff")
    monkeypatch.setenv("CALIBRANT_MASTER_KEY_FILE", str(path))
    with pytest.raises(SecretStorageError, match="must hold"):
        sealer()
    assert path.read_bytes() == b"\xff"
    monkeypatch.setenv("CALIBRANT_MASTER_KEY_FILE", str(path / "below"))
    with pytest.raises(SecretStorageError, match="cannot be used"):
        sealer()
