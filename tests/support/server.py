"""A real Calibrant server on loopback, in a thread, on the store that the environment names."""

import http.client
import json
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from calibrant.domain.access import SCOPES
from calibrant.features.workspaces.keys import create_key
from calibrant.features.workspaces.opening import open_workspace
from calibrant.interfaces.server.app import create_app
from calibrant.interfaces.server.serving import listen, server_for
from calibrant.store.workspaces import ensure_workspace
from tests.support.project import wait_until

PREFIX = "/api/v1/qa/"


class Reply(NamedTuple):
    status: int
    text: str
    headers: Any

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def error(self):
        return self.json["error"]


class Server(ExitStack):
    """`with Server(folder) as server`. `folder` is where the operator's calibrant.toml stands."""

    def __init__(self, folder=None, *, worker=False, **settings):
        super().__init__()
        self.folder = Path(folder or Path.cwd())
        self._has_worker = worker
        self._settings = settings

    def __enter__(self):
        super().__enter__()
        self.database = self.enter_context(open_workspace()).database
        if self._has_worker:
            from calibrant.jobs.worker import Worker

            self.enter_context(Worker(self.database, self.folder))
        listener = self.enter_context(listen("127.0.0.1", 0))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.app = create_app(self.database, self.folder, **self._settings)
        server = server_for(self.app)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        self.callback(thread.join)
        self.callback(setattr, server, "should_exit", True)
        wait_until(lambda: server.started)
        return self

    def workspace(self, name="default"):
        return ensure_workspace(self.database, name)

    def key(self, workspace="default", scopes=SCOPES, user=None):
        return create_key(self.workspace(workspace), scopes, user).key

    def request(self, method, path, body=None, *, key=None, headers=None):
        """`path` is under /api/v1/qa unless it starts with a slash. Bytes are sent as they are."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        sent = {"Content-Type": "application/json"} | (headers or {})
        if key:
            sent["Authorization"] = f"Bearer {key}"
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path if path.startswith("/") else PREFIX + path, body, sent)
            response = connection.getresponse()
            return Reply(response.status, response.read().decode(), response.headers)
        finally:
            connection.close()

    def session(self, workspace="default", **key):
        """`call("POST suites", {...})` gives the reply's JSON, having checked its status."""
        secret = self.key(workspace, **key)

        def call(route, body=None, *, status=200):
            reply = self.request(*route.split(" ", 1), body, key=secret)
            assert reply.status == status, reply.text
            is_json = reply.headers.get_content_type() == "application/json"
            return reply.json if is_json else reply.text

        return call
