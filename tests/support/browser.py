"""Real Chromium, and people signed in to the web app, with or without it."""

import re
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode

from calibrant.operations.invitations import create_invitation
from tests.support.project import wait_until
from tests.support.requirements import program

# A page that tells its user of a refusal is working. A missing script or a crash is not.
_EXPECTED = re.compile(r"Failed to load resource: (.* status of 4\d\d|net::ERR_)")


@contextmanager
def running_chromium(folder):
    """Gives the address to connect to."""
    command = [program("chromium", "chromium-browser"), "--headless", "--no-sandbox"]
    command += ["--remote-debugging-port=0", f"--user-data-dir={folder}", "--no-startup-window"]
    command += ["--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking"]
    command += ["--disable-component-update", "--disable-extensions", "--no-first-run"]
    command += ["--no-proxy-server", "--hide-scrollbars", "--disable-features=BackForwardCache"]
    announcement = folder / "DevToolsActivePort"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: announcement.exists() and "\n" in announcement.read_text())
            port, path = announcement.read_text().split()
            yield f"ws://127.0.0.1:{port}{path}"
        finally:
            process.terminate()


@contextmanager
def watched_page(browser, url, **options):
    """Any script error, breach of the content policy or server failure fails the test."""
    problems = []

    def note(message):
        if not _EXPECTED.match(message.text) or "/static/" in message.location["url"]:
            problems.append(f"{message.text} at {message.location['url']}")

    with browser.new_context(base_url=url, **options) as context:
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", problems.append)
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert problems == []


class Person:
    """Signed in without a browser, which is a hundred times cheaper."""

    def __init__(self, team, workspace, role="admin", user="ada", **fields):
        self.team = team
        self.invitation = create_invitation(
            team.operator(workspace), user=user, role=role, **fields
        )
        token = self.invitation.path.partition("#")[2]
        signed_in = team.request("POST", "/sign-in", token.encode())
        self.cookie = signed_in.headers["Set-Cookie"].partition(";")[0]
        self.csrf_token = re.search('data-csrf="(.+?)"', self.get("/no-such-page").text)[1]

    def get(self, path):
        return self.team.request(
            "GET", path, headers={"Cookie": self.cookie, "Accept": "text/html"}
        )

    def post(self, path, json=None, **form):
        headers = {"Cookie": self.cookie, "X-CSRF-Token": self.csrf_token}
        if json is None:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        body = urlencode(form, doseq=True).encode() if json is None else json
        return self.team.request("POST", path, body, headers=headers)
