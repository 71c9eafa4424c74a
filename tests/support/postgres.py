"""A private PostgreSQL cluster on loopback, made from the installed binaries."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from calibrant.store.database import Database
from calibrant.store.schema import ensure_current
from tests.support.requirements import missing

# Without fsync a commit still survives the server's death, though not the machine's.
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "full_page_writes": "off",
    "shared_buffers": "32MB",
    "max_connections": "200",
    "timezone": "Asia/Kolkata",  # So that no query comes to rely on a server in UTC.
}


def binaries():
    """Debian keeps the server's programs off the PATH."""
    on_path = shutil.which("initdb")
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(debian)
    if not found:
        missing("PostgreSQL is not installed")
    return found[-1].parent


class Postgres:
    """A context manager. `url` names an empty database."""

    def __init__(self):
        self.binaries = binaries()
        self.password = secrets.token_hex(8)
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._has_template = False
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = self.url_of("postgres")

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="calibrant-postgres-"))
        (self._folder / "password").write_text(self.password)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, self._user)
        options = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=password"]
        owner = ["--username=calibrant", "--pwfile=password"]
        if self._spawn("initdb", *options, *owner, "data").wait():
            raise RuntimeError(self._log())
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self._folder)

    def url_of(self, name):
        return f"postgresql://calibrant:{self.password}@127.0.0.1:{self.port}/{name}"

    def start(self):
        settings = [f"--{name}={value}" for name, value in SETTINGS.items()]
        self._server = self._spawn("postgres", "-D", "data", "-p", str(self.port), *settings)
        deadline = time.monotonic() + 60
        while True:
            try:
                return self._execute("SELECT 1")
            except psycopg.OperationalError:
                if self._server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(self._log()) from None
                time.sleep(0.02)

    def stop(self, how=signal.SIGINT):
        """Drops every connection. With SIGQUIT it is a crash, and the next start recovers."""
        self._server.send_signal(how)
        self._server.wait()

    def restart(self, down_seconds=0):
        self.stop()
        time.sleep(down_seconds)
        self.start()

    @contextmanager
    def empty_database(self, template="template0"):
        name = f"test_{secrets.token_hex(6)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield self.url_of(name)
        finally:
            self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def fresh_store(self):
        """A database that has the schema and no rows."""
        if not self._has_template:
            self._execute("CREATE DATABASE store")
            with closing(Database(self.url_of("store"))) as database:
                ensure_current(database)
            self._has_template = True
        return self.empty_database("store")

    def _execute(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(statement)

    def _spawn(self, program, *arguments):
        with (self._folder / "log").open("a") as log:
            return subprocess.Popen(
                [self.binaries / program, *arguments],
                cwd=self._folder,
                user=self._user,
                stdout=log,
                stderr=log,
            )

    def _log(self):
        return (self._folder / "log").read_text()
