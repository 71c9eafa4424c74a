import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from calibrant.crypto.sealing import Sealer
from calibrant.errors import UnreadableSecretError

KEY = bytes(range(32))


def test_a_secret_is_sealed_with_aes_256_gcm_under_a_fresh_nonce():
    sealed, again = (Sealer(KEY).seal("sk-sécret", "ws/a") for _ in range(2))
    assert sealed[1:13] != again[1:13]
    assert AESGCM(KEY).decrypt(sealed[1:13], sealed[13:], b"ws/a") == "sk-sécret".encode()
    assert Sealer(KEY).open(again, "ws/a") == "sk-sécret"


def test_it_opens_only_whole_under_its_own_key_and_for_its_own_record():
    sealer = Sealer(KEY)
    sealed = sealer.seal("sk-secret", "ws/a")
    attempts = [(sealer, sealed, "ws/b"), (Sealer(bytes(32)), sealed, "ws/a")]
    for at in range(len(sealed)):
        flipped = sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :]
        attempts += [(sealer, flipped, "ws/a"), (sealer, sealed[:at], "ws/a")]
    for opener, content, context in attempts:
        with pytest.raises(UnreadableSecretError):
            opener.open(content, context)


def test_a_shorter_key_is_refused():
    with pytest.raises(ValueError, match="32 bytes"):
        Sealer(bytes(16))
