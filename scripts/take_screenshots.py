"""Makes the pictures in docs/images from the demo: python scripts/take_screenshots.py.

It needs Chromium on PATH, and the `dev` extra.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
IMAGES = ROOT / "docs" / "images"
CALIBRANT = [sys.executable, "-m", "calibrant"]


def output_of(*arguments):
    return json.loads(subprocess.check_output([*CALIBRANT, *arguments, "--json"]))


def photograph(browser, url, runs):
    page = browser.new_page(base_url=url, viewport={"width": 1280, "height": 934})
    page.goto(output_of("invitations", "create", "demo", "--role", "admin")["path"])
    page.wait_for_url("/runs")
    page.goto(f"/compare?run={runs[1]['id']}&against={runs[0]['id']}")
    page.screenshot(path=IMAGES / "comparison.png")

    page = browser.new_page(
        base_url=url, viewport={"width": 1100, "height": 780}, color_scheme="dark"
    )
    page.goto(output_of("invitations", "create", "expert")["path"])
    page.get_by_role("button", name="Skip").click()
    page.get_by_text("All saved").wait_for()
    page.mouse.move(0, 0)
    page.screenshot(path=IMAGES / "rating.png")


def main():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    for name in [name for name in os.environ if name.startswith("CALIBRANT_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        os.environ["CALIBRANT_HOME"] = home
        runs = output_of("run", str(ROOT / "examples" / "demo" / "suite.yaml"))["runs"]
        command = [*CALIBRANT, "serve", "--port", "0", "--no-worker"]
        os.environ["CALIBRANT_LOG_LEVEL"] = "warning"
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[-1].partition("/sign-in")[0]
                photograph(playwright.chromium.launch(executable_path=chromium), url, runs)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
