"""All the commands side by side, and what newcomers type."""

import re
from collections import defaultdict
from pathlib import Path

import pytest
from typer.main import get_command

from calibrant.interfaces.cli.commands.tasks import SHOWN_BY
from calibrant.interfaces.cli.main import app
from calibrant.jobs.task_kinds import KINDS

SOURCE = Path(__file__).parents[3] / "src" / "calibrant"


def under(group, path=()):
    for name in group.commands:
        command = group.get_command(None, name)
        if hasattr(command, "commands"):
            yield from under(command, (*path, name))
        else:
            yield " ".join([*path, name]), command


@pytest.fixture(scope="module")
def commands():
    return dict(under(get_command(app)))


def test_every_command_ends_in_json_but_the_one_that_speaks_mcp(commands):
    last = {name: command.params[-1].opts for name, command in commands.items()}
    assert [name for name, flags in last.items() if flags != ["--json"]] == ["mcp"]


def test_every_argument_and_option_is_described(commands):
    assert [
        (name, parameter.name)
        for name, command in commands.items()
        for parameter in command.params
        if not parameter.help or (parameter.param_type_name == "argument" and not parameter.metavar)
    ] == []


def test_a_flag_takes_one_kind_of_value_everywhere(commands):
    values = defaultdict(set)
    for command in commands.values():
        for option in (each for each in command.params if each.param_type_name == "option"):
            values[option.opts[0]].add(option.metavar)
    assert {flag: kinds for flag, kinds in values.items() if len(kinds) > 1} == {
        "--judge": {"MODEL", "COLUMN", "NAME"},  # In a table of scores, a judge is a column.
        "--out": {"FILE", "FOLDER"},
        "--reject": {"PATCH", None},
    }


def test_every_kind_of_task_has_a_command_that_shows_it(commands):
    assert SHOWN_BY.keys() == KINDS.keys()
    assert all(words.removesuffix(" --show") in commands for words in SHOWN_BY.values())


def test_help_leads_to_the_first_steps_and_sorts_many_options(project):
    listed = project.cli("--help").out
    assert listed.index("calibrant grade answers.xlsx") < listed.index("Evaluate:")
    shown = project.cli("help", "run").out
    assert shown.startswith("Usage: root run [OPTIONS] SUITE\n")
    assert shown.index("Gate:") < shown.index("--fail-under") < shown.index("--help")
    assert "<" not in shown
    assert "..." not in project.cli("loops", "--help").out.partition("Commands:")[2]


@pytest.mark.parametrize("group", ["runs", "suites", "keys", "loops", "arena presets"])
def test_a_group_by_itself_lists(project, group):
    assert project.json(*group.split()) == project.json(*group.split(), "list")
    assert " yet. " in project.cli(*group.split()).out


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("eval suite.yaml", "`calibrant run SUITE`"),
        ("suite.yaml", "Put a command before the file"),
        ("run absent.yaml", "`calibrant init`"),
        ("--json runs", "after the command"),
        ("runs --json show last", "after `runs show`"),
        ("run suite.yaml --output r.html", "--report"),
        ("grade a.csv --model gpt-5", "--judge"),
    ],
)
def test_a_slip_is_told_what_to_type(project, typed, advice):
    project.write("suite.yaml", "")
    assert advice in project.cli(*typed.split(), code=2).err


def test_a_suite_is_known_by_its_file_and_the_last_run_needs_no_name(project):
    project.cli("init")
    run = project.run()
    assert project.json("runs", "--suite", "suite.yaml")["runs"][0]["id"] == run["id"]
    assert project.json("runs", "--system", "show")["runs"] == []
    assert project.json("suites", "show", "suite.yaml")["name"] == "starter"
    assert project.json("ratings", "next", "--suite", "suite.yaml")["items"]
    assert project.json("runs", "show")["id"] == run["id"]
    assert len(project.json("results")["results"]) == 6


def test_every_command_that_a_message_names_exists_with_those_flags(commands):
    sources = (path for path in SOURCE.rglob("*") if path.suffix in (".py", ".html", ".js"))
    text = "\n".join(path.read_text(encoding="utf-8") for path in sources)
    wrong = []
    for advice in set(re.findall(r'(?:`|<code>)calibrant ([a-z][^`"<\n]*)', text)):
        meant = [name for name in commands if f"{advice} ".startswith(f"{name} ")]
        group = re.split(" [-{]", advice)[0].strip()
        meant += [name for name in commands if name.startswith(f"{group} ")]
        options = [each for name in meant for each in commands[name].params]
        flags = {flag for each in options for flag in (*each.opts, *each.secondary_opts)}
        if not (meant and flags.issuperset(re.findall(r"--[a-z-]+", advice))):
            wrong.append(advice)
    assert wrong == []


@pytest.mark.parametrize("command", ["run", "estimate", "autofix"])
def test_a_column_for_a_stored_suite_is_refused_and_not_ignored(project, command):
    ended = project.cli(command, "support", "--column", "question=Query", code=2)
    assert "--column is for a file" in ended.err
