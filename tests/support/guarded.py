"""An HTTPS server on loopback, and a guard that takes it for a public host.

with public_server(script, monkeypatch) as server:
    url = f"{server.url}/v1/chat/completions"

The guard's resolver is a fake, and its policy allows 127.0.0.1 and that one port alone.
"""

import ssl
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from calibrant.net import guard
from tests.support.model_server import ModelServer

HOST = "target.example.com"
LOOPBACK = "127.0.0.1"


@cache
def key_and_certificate():
    """For `HOST`, as PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, HOST)])
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private, certificate


@cache
def tls_contexts():
    """A server's context with that certificate, and a client's that trusts only that."""
    private, certificate = key_and_certificate()
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "server.pem")
        path.write_bytes(certificate + private)
        server.load_cert_chain(path)
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client.load_verify_locations(cadata=certificate.decode())
    return server, client


@contextmanager
def public_server(script, monkeypatch):
    """A `ModelServer`. Its `guard` is the default one; `lookups` lists the names resolved."""
    server_context, client_context = tls_contexts()
    with ModelServer(script, server_context) as server:
        server.url = f"https://{HOST}:{server.port}"
        server.base_url = f"{server.url}/v1"
        server.lookups = []

        async def resolver(host):
            server.lookups.append(host)
            return [LOOPBACK]

        server.guard = guard.Guard(
            resolver=resolver,
            is_allowed=lambda address: address == LOOPBACK,
            ssl_context=client_context,
            ports=(server.port,),
        )
        monkeypatch.setattr(guard, "default_guard", server.guard)
        yield server
