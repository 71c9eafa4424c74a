"""Ed25519 keys, and statements signed in DSSE envelopes."""

import hashlib
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

_PUBLIC_PEM = re.compile(r"-----BEGIN PUBLIC KEY-----[A-Za-z0-9+/=\s]*-----END PUBLIC KEY-----")


@dataclass(frozen=True)
class PublicKey:
    _key: Ed25519PublicKey

    @classmethod
    def all_in(cls, text: str) -> list[Self]:
        """The Ed25519 keys among the PEM blocks of a text."""
        found = []
        for block in _PUBLIC_PEM.findall(text):
            with suppress(ValueError, UnsupportedAlgorithm):
                key = serialization.load_pem_public_key(block.encode())
                if isinstance(key, Ed25519PublicKey):
                    found.append(cls(key))
        return found

    @property
    def pem(self) -> str:
        return self._encoded(serialization.Encoding.PEM).decode()

    @property
    def id(self) -> str:
        """What `openssl pkey -pubin -outform DER | sha256sum` gives."""
        return hashlib.sha256(self._encoded(serialization.Encoding.DER)).hexdigest()

    def has_signed(self, message: bytes, signature: bytes) -> bool:
        try:
            self._key.verify(signature, message)
        except InvalidSignature:
            return False
        return True

    def _encoded(self, encoding: serialization.Encoding) -> bytes:
        return self._key.public_bytes(encoding, serialization.PublicFormat.SubjectPublicKeyInfo)


class PrivateKey:
    def __init__(self, secret: str | None = None) -> None:
        """A new key, or the one whose `secret` this is."""
        self._key = (
            Ed25519PrivateKey.generate()
            if secret is None
            else Ed25519PrivateKey.from_private_bytes(bytes.fromhex(secret))
        )
        self.public = PublicKey(self._key.public_key())

    @property
    def secret(self) -> str:
        return self._key.private_bytes_raw().hex()

    def envelope(self, payload_type: str, payload: bytes) -> str:
        signature = self._key.sign(_signed_bytes(payload_type, payload))
        fields = {
            "payloadType": payload_type,
            "payload": b64encode(payload).decode(),
            "signatures": [{"keyid": self.public.id, "sig": b64encode(signature).decode()}],
        }
        return json.dumps(fields, indent=2) + "\n"


@dataclass(frozen=True)
class Envelope:
    payload_type: str
    payload: bytes
    signatures: list[bytes]

    @classmethod
    def parse(cls, text: bytes) -> Self:
        """Raises `ValueError` if it is no envelope. A `keyid` is unsigned, and so is ignored."""
        try:
            fields = json.loads(text)
            signatures = [_decoded(each["sig"]) for each in fields["signatures"]]
            payload_type = fields["payloadType"].encode().decode()
            return cls(payload_type, _decoded(fields["payload"]), signatures)
        except (KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError("it lacks a payload, its type or its signatures") from error

    def signer_among(self, keys: Iterable[PublicKey]) -> PublicKey | None:
        message = _signed_bytes(self.payload_type, self.payload)
        signed = (key for key in keys for each in self.signatures if key.has_signed(message, each))
        return next(signed, None)


def _signed_bytes(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def _decoded(text: str) -> bytes:
    """DSSE allows both alphabets of base64."""
    return b64decode(text.replace("-", "+").replace("_", "/"), validate=True)
