"""The group of all commands. One is imported and built only when it is used."""

import inspect
import os
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from calibrant.domain.secrets import masked
from calibrant.interfaces.cli.commands import SECTIONS
from calibrant.interfaces.cli.invocation import add_command, new_app
from calibrant.interfaces.cli.parsing import summary

_PLACES = {name: place for section in SECTIONS.values() for name, place in section.items()}
_FIRST_STEPS = {
    "calibrant init": "Write a starter suite to edit.",
    "calibrant run suite.yaml": "Ask your system, and score its answers.",
    "calibrant grade answers.xlsx": "Or score answers that you already have.",
    "calibrant view": "Read results, and rate answers, in a browser.",
    "calibrant COMMAND --help": "See a command's options.",
}
# What newcomers try, and what does it here.
_INSTEAD = {
    "eval": "run SUITE",
    "evaluate": "run SUITE",
    "test": "run SUITE",
    "score": "grade FILE",
    "ui": "view",
    "rate": "view",
    "list": "runs",
    "version": "--version",
}


class Commands(TyperGroup):
    """Building them all would take longer than a small run does."""

    def __init__(self, **settings: Any) -> None:
        settings["commands"] = dict.fromkeys(_PLACES)  # Their names, for "Did you mean".
        super().__init__(**settings)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _PLACES:
            return None
        found, holder = _load(cmd_name), new_app("")
        if isinstance(found, typer.Typer):
            holder.add_typer(found, name=cmd_name)
        else:
            add_command(holder, cmd_name, found)
        return get_group(holder).commands[cmd_name]

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:  # A usage error quotes what was typed.
            error.message = masked(error.message)
            raise

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args[:1] == ["qa"]:  # As docs/compatibility.md promises.
            args = args[1:]
        first = args[0] if args else ""
        if first == "help":
            args = [*args[1:], "--help"]
        elif first in _INSTEAD:
            ctx.fail(f"No such command {first!r}. Try `calibrant {_INSTEAD[first]}`.")
        elif first not in _PLACES and os.path.lexists(first):
            ctx.fail("Put a command before the file: `run` for a suite, `grade` for answers.")
        elif first.partition("=")[0] in ("--json", "--workspace", "--server"):
            ctx.fail("Put the options after the command, as in `calibrant runs --json`.")
        return super().parse_args(ctx, args)

    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.section("Start here"):
            formatter.write_dl(list(_FIRST_STEPS.items()))

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _PLACES))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), _summary(name)) for name in section])


def _load(name: str) -> typer.Typer | Callable[..., None]:
    found: typer.Typer | Callable[..., None] = resolve_name(
        f"{__package__}.commands.{_PLACES[name]}"
    )
    return found


def _summary(name: str) -> str:
    found = _load(name)
    return summary(found.info.help if isinstance(found, typer.Typer) else inspect.getdoc(found))
