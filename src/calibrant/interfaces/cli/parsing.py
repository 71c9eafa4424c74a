"""How a command reads its arguments and lays out its help, where Typer's way is not ours."""

from itertools import pairwise
from typing import Any

from typer.core import TyperCommand, TyperGroup

# A long list of options is shown under these headings, in this order, after the command's own.
_HEADINGS = {
    "Grading": "--scorer --judge --threshold --allow-unscorable",
    "Calls and cost": "--max-cost --confirm-cost --estimate --concurrency --rpm --timeout --tries "
    "--batch --no-cache --cache-answers",
    "Gate": "--fail-under --baseline --margin",
    "Place and output": "--report --push-metrics --workspace --server --json -h",
}
_FEW_OPTIONS = 14
# What other tools call an option, and what we may call it.
_OUR_OPTIONS = {
    "--out": ["--report"],
    "--output": ["--out", "--report"],
    "-o": ["--out", "--report"],
    "--report": ["--out"],
    "--model": ["--system", "--judge"],
    "--metric": ["--scorer"],
    "--budget": ["--max-cost"],
}


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # Typer keeps the class of an unknown option to itself.
            ours = {flag for parameter in self.params for flag in parameter.opts}
            meant = _OUR_OPTIONS.get(getattr(error, "option_name", ""), [])
            if flags := [flag for flag in meant if flag in ours]:
                error.possibilities = flags  # type: ignore[attr-defined]
            raise

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *map(_argument_name, self._of_type("argument", ctx))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = self._of_type("argument", ctx)
        sections = {"Arguments": [(_argument_name(each), _help(each)) for each in arguments]}
        for heading, options in _by_heading(self._of_type("option", ctx)).items():
            sections[heading] = [(each.get_help_record(ctx)[0], _help(each)) for each in options]
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def _of_type(self, kind: str, ctx: Any) -> list[Any]:
        return [each for each in self.get_params(ctx) if each.param_type_name == kind]


class Group(TyperGroup):
    """`calibrant runs` is short for `calibrant runs list`, and so for every group with a list."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        names_nothing = not args or (args[0][:1] == "-" and args[0] not in ctx.help_option_names)
        if names_nothing and "list" in self.commands:
            if misplaced := _command_among(args, self):
                ctx.fail(f"Put the options after `{self.name} {misplaced}`.")
            args = ["list", *args]
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Typer would cut each summary off at the end of the line."""
        rows = [(name, summary(command.help)) for name, command in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


def summary(text: str | None) -> str:
    return (text or "").partition("\n")[0]


def _command_among(args: list[str], group: Group) -> str | None:
    options: list[Any] = group.commands["list"].params
    with_values = {flag for each in options if not each.is_flag for flag in each.opts}
    words = (word for before, word in pairwise(args) if before not in with_values)
    return next((word for word in words if word in group.commands), None)


def _by_heading(options: list[Any]) -> dict[str, list[Any]]:
    if len(options) <= _FEW_OPTIONS:
        return {"Options": options}
    own = {min(option.opts, key=len): option for option in options}
    shared = {
        heading: [own.pop(flag) for flag in flags.split() if flag in own]
        for heading, flags in _HEADINGS.items()
    }
    return {"Options": list(own.values())} | shared


def _argument_name(argument: Any) -> str:
    name: str = argument.metavar
    return name if argument.required or "[" in name else f"[{name}]"


def _help(parameter: Any) -> str:
    """Without Typer's types and ranges: a value out of range is told its bounds."""
    text: str = parameter.help
    default = parameter.default
    if parameter.required:
        return f"{text} Required." if parameter.param_type_name == "option" else text
    if default is None or isinstance(default, bool) or default == "":
        return text
    return f"{text.removesuffix('.')} (default {default})."
