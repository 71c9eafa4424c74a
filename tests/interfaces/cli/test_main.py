"""The program as a process: its streams, its locale and what it loads."""

import json
import os
import pty
import subprocess
import sys

import pytest

from calibrant.interfaces.cli.commands import SECTIONS
from tests.support.model_server import Reply
from tests.support.project import finish, numbered_tests, well_behaved

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def python_suite(project, code, tests):
    project.write("bot.py", code)
    suite = {"tests": tests, "systems": {"bot": {"type": "python", "target": "bot:answer"}}}
    project.write("suite.yaml", json.dumps(suite, ensure_ascii=False))


def modules_loaded_by(project, *arguments):
    ended = finish(project.spawn(*arguments, PYTHONPROFILEIMPORTTIME="1"))
    assert ended.code == 0
    return {line.rpartition("|")[2].strip() for line in ended.err.splitlines()}


def test_help_loads_nothing_heavy(project):
    loaded = modules_loaded_by(project, "--help")
    assert "typer" in loaded
    assert not loaded & {"pydantic", "sqlalchemy", "aiohttp", "rich.console", "asyncio"}


def test_every_command_has_its_help_and_a_slip_gets_a_suggestion(project):
    listed = project.cli("--help").out
    for name in (name for section in SECTIONS.values() for name in section):
        assert f"  {name}  " in listed
        assert f" {name} [OPTIONS]" in project.cli(name, "--help").out
    assert "Did you mean 'compare'" in project.cli("compar", code=2).err


def test_a_run_loads_only_what_it_uses(project):
    project.serve()
    project.judged_suite(1)
    loaded = modules_loaded_by(project, "run", "suite.yaml")
    assert "httptools" in loaded
    assert not loaded & {
        "aiohttp",
        "alembic",
        "numpy",
        "genai_prices",
        "jinja2",
        "prometheus_client",
        "sqlalchemy.dialects.postgresql",
        "torch",
    }


def test_json_is_alone_on_standard_output_whatever_a_system_prints(project):
    code = "import os\nprint('loading')\ndef answer(q):\n    return str(os.system('echo child'))\n"
    python_suite(project, code, numbered_tests(2))
    ended = finish(project.spawn("run", "suite.yaml", "--json"))
    assert ended.run["scoredCount"] == 2
    assert {"loading", "child"} <= set(ended.err.split())


def test_a_hung_function_does_not_hold_up_the_exit(project):
    code = "import time\ndef answer(q):\n    time.sleep(600 if '1' in q else 0)\n    return q\n"
    python_suite(project, code, numbered_tests(2))
    ended = finish(project.spawn("run", "suite.yaml", "--timeout", 1, "--json"))
    assert (ended.code, ended.run["errorCount"]) == (0, 1)


@pytest.mark.parametrize("locale", [ASCII_LOCALE, {"PYTHONIOENCODING": "cp1252:strict"}])
def test_a_utf_8_suite_works_under_any_locale(project, locale):
    tests = [{"question": "商店几点开门？", "references": ["九点"]}]
    python_suite(project, "def answer(q):\n    return q + '\\x1b[2J'\n", tests)
    process = project.spawn("run", "suite.yaml", "--report", "r.md", **locale)
    process.stdout.reconfigure(errors="replace")
    ended = finish(process)
    assert ended.code == 0
    assert "\x1b" not in ended.out
    assert "九点" in (project.folder / "r.md").read_text(encoding="utf-8")
    assert "九点" in finish(project.spawn("suites", "export", "suite", **locale)).out


def test_a_terminal_gets_a_live_bar_with_score_cost_and_time_left(project):
    project.serve(lambda request: Reply(well_behaved(request), delay=0.05))
    project.judged_suite(12)
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "calibrant", "run", "suite.yaml", "--concurrency", "1"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "TTY_INTERACTIVE": "1"}
    shown = b""
    with subprocess.Popen(command, stderr=terminal, stdout=subprocess.DEVNULL, env=environment):
        os.close(terminal)
        with os.fdopen(screen, "rb", 0) as frames, pytest.raises(OSError):  # At its end.
            while frame := frames.read(4096):
                shown += frame
    assert all(part in shown for part in (b"/12", b"score 1.000", b"cost $0.000", b"left"))


def test_an_unforeseen_failure_shows_no_traceback(project, monkeypatch):
    monkeypatch.delenv("CALIBRANT_DEBUG")
    monkeypatch.setattr("calibrant.store.runs.Runs.page", lambda *_, **__: 1 / 0)
    ended = project.cli("runs", "--json", code=3)
    assert "ZeroDivisionError" in ended.json["error"]["message"]


def test_reports_go_to_a_file_or_to_standard_output(project):
    project.cli("init")
    run = project.run()
    project.cli("report")
    assert "<html" in (project.folder / "report.html").read_text(encoding="utf-8")
    assert project.cli("report", run["id"][:9], "--format", "csv").out.count("\n") == 7
    assert project.json("report", "assistant")["runs"][0]["id"] == run["id"]
    assert run["id"] in project.cli("runs").out
    assert "llm-rubric (needs a judge)" in project.cli("scorers").out


def test_a_usage_error_is_a_json_document_too(project):
    ended = finish(project.spawn("run", "suite.yaml", "--fail-under", 80, "--json"))
    assert ended.code == 2
    assert "--fail-under" in ended.json["error"]["message"]
