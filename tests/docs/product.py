"""Holding what a page names to the product, without running it."""

import ast
import json
import re
import shlex
import tomllib
from functools import cache
from importlib.util import find_spec

import yaml
from typer.main import get_command

from calibrant.domain.project import ProjectSpec
from calibrant.files.suite_file import parse_suite
from calibrant.interfaces.cli.commands import SECTIONS
from calibrant.interfaces.cli.main import app
from calibrant.interfaces.mcp.tools import TOOLS
from calibrant.interfaces.server.routes import routes_of
from calibrant.operations.catalogue import CATALOGUE
from calibrant.scorers.registry import is_built_in, scorer_to_read
from calibrant.settings import Settings
from scripts.write_reference import OTHER_VARIABLES
from tests.docs.pages import ROOT

COMMANDS = [name for section in SECTIONS.values() for name in section]
VARIABLES = {
    *(f"CALIBRANT_{name.upper()}" for name in Settings.model_fields),
    *OTHER_VARIABLES,
    *re.findall(r"CALIBRANT_\w+", (ROOT / "deploy/compose.yaml").read_text(encoding="utf-8")),
}
_SUITE_KEYS = {"systems", "scorers", "models", "judge", "suggestion_generation"}


def check_block(block):
    _check_benchmarks(block.text)
    for line in re.findall(r"\bcalibrant ([a-z][^\n#|<>)]*)", block.text.replace("\\\n", "")):
        if block.language in ("sh", "yaml"):
            check_command(shlex.split(line))
    if block.language == "python":
        ast.parse(block.text)
    elif block.language == "json":
        json.loads(block.text)
    elif block.language == "toml":
        document = tomllib.loads(block.text)
        if document.keys() & {*_SUITE_KEYS, "finetune"}:
            ProjectSpec.model_validate(document)
    elif block.language == "yaml" and _SUITE_KEYS & set(map(str, yaml.safe_load(block.text))):
        _check_suite(block.text)


def _check_suite(text):
    for scorer in parse_suite(text, "yaml", source="example.yaml", folder=ROOT).spec.scorers:
        is_users_own = ":" in scorer.type
        assert is_users_own or scorer_to_read(scorer), f"{scorer} cannot be built."


def check_span(span):
    """Whatever in running text looks like one of our commands, options, routes or names."""
    words = span.split()
    if words[0] == "calibrant" and len(words) > 1:
        check_command(words[1:])
    elif words[0] in COMMANDS and len(words) > 1:
        check_command(words)
    elif words[0].startswith("--"):
        for flag in _flags(words):
            assert flag in _every_flag(), f"No command has {flag}."
    elif route := re.fullmatch(r"(GET|POST|PUT|PATCH|DELETE) ([a-z][^\s?]*)\S*", span):
        routes = (each for each in routes_of(CATALOGUE.values()) if each.method == route[1])
        assert any(each.match(route[2].split("/")) is not None for each in routes), "No such route."
    elif re.fullmatch(r"\w+/[\w/]+\.py", span) and not span.startswith("path/"):
        assert any(path.endswith(f"/{span}") for path in _source_files()), "No such file."
    elif re.fullmatch(r"qa_[a-z_]+", span):
        assert span in TOOLS, "No such tool."
    elif re.fullmatch(r"llm-[a-z-]+", span):
        assert is_built_in(span), "No such scorer."
    for name in re.findall(r"CALIBRANT_[A-Z_]+", span):
        assert name in VARIABLES, f"Nothing reads {name}."
    _check_benchmarks(span)


def _check_benchmarks(text):
    for module in re.findall(r"python -m (benchmarks\.[a-z][\w.]*)", text):
        assert find_spec(module), f"There is no {module}."


def check_command(words):
    """`words` follow `calibrant`. One in capitals stands for any value."""
    if words[0].isupper() or words[0].startswith("-"):
        return
    assert words[0] in COMMANDS, f"There is no command {words[0]}."
    command, rest = _command(words[0]), words[1:]
    while rest and hasattr(command, "commands") and rest[0][0].islower():
        assert rest[0] in command.commands, f"{command.name} has no command {rest[0]}."
        command, rest = command.commands[rest[0]], rest[1:]
    command = getattr(command, "commands", {}).get("list", command)  # A group by itself lists.
    for flag in _flags(rest):
        assert flag in _flags_of(command), f"{command.name} has no {flag}."


@cache
def _source_files():
    folders = ("src", "tests", "scripts", "benchmarks")
    return [path.as_posix() for folder in folders for path in (ROOT / folder).rglob("*.py")]


def _flags(words):
    return [found[1] for word in words if (found := re.match(r"\[?(--[a-z][a-z-]*)", word))]


@cache
def _command(name):
    return get_command(app).get_command(None, name)


def _flags_of(command):
    return {"--help", *(flag for p in command.params for flag in (*p.opts, *p.secondary_opts))}


@cache
def _every_flag():
    def under(command):
        return _flags_of(command).union(*map(under, getattr(command, "commands", {}).values()))

    plugin = (ROOT / "src/calibrant/interfaces/pytest_plugin.py").read_text(encoding="utf-8")
    return {"--version", *re.findall(r"--[a-z-]+", plugin)}.union(
        *(under(_command(n)) for n in COMMANDS)
    )
