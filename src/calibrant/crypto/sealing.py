"""Secrets at rest: AES-256-GCM under a master key."""

import os

from calibrant.errors import UnreadableSecretError

KEY_BYTES = 32

_FORMAT = b"\x01"
_NONCE_BYTES = 12


class Sealer:
    """A sealed secret is a format byte, a random nonce, the ciphertext and its tag.

    `context` names the record that the secret belongs to. It is authenticated but not stored, so
    a secret that is moved to another row or workspace does not open there.
    """

    def __init__(self, master_key: bytes) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        if len(master_key) != KEY_BYTES:
            raise ValueError(f"a master key is {KEY_BYTES} bytes long")
        self._cipher = AESGCM(master_key)

    def seal(self, text: str, context: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return _FORMAT + nonce + self._cipher.encrypt(nonce, text.encode(), context.encode())

    def open(self, sealed: bytes, context: str) -> str:
        from cryptography.exceptions import InvalidTag

        body = sealed[len(_FORMAT) :]
        nonce, ciphertext = body[:_NONCE_BYTES], body[_NONCE_BYTES:]
        if sealed.startswith(_FORMAT) and ciphertext:
            try:
                return self._cipher.decrypt(nonce, ciphertext, context.encode()).decode()
            except InvalidTag:
                pass
        raise UnreadableSecretError(
            "A stored secret cannot be read: it was sealed under another master key, or has been "
            "altered. Restore the master key, or enter the secret again."
        )
