"""What every command shares: groups of options, the workspace, errors and exit codes."""

import dataclasses
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from enum import IntEnum
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from calibrant.domain.disk import no_room
from calibrant.errors import CalibrantError, InputError
from calibrant.interfaces.cli.parsing import Command, Group
from calibrant.interfaces.cli.signals import interrupt_unwrapped
from calibrant.interfaces.cli.unforeseen import briefly, wants_tracebacks

if TYPE_CHECKING:
    from calibrant.features.workspaces.caller import Caller


class ExitCode(IntEnum):
    DONE = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    STOPPED_EARLY = 3


WorkspaceOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Work in this workspace; made on first use.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
ServerOption = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Work on this server, with the key in CALIBRANT_API_KEY."),
]


@dataclasses.dataclass(frozen=True)
class Common:
    workspace: WorkspaceOption = None
    server: ServerOption = None
    json: JsonOption = False

    def server_url(self) -> str | None:
        """An empty `--server` overrules the environment."""
        url = os.environ.get("CALIBRANT_SERVER") if self.server is None else self.server
        if url and self.workspace is not None:
            raise InputError(
                "On a server, the API key decides the workspace. Leave out --workspace; or, to "
                "work here, leave out --server and unset CALIBRANT_SERVER.",
                field="workspace",
            )
        return url or None

    @contextmanager
    def caller(self, *, runs_users_code: bool = False) -> Iterator["Caller"]:
        """What users' code prints goes to standard error: standard output is for results."""
        if url := self.server_url():
            from calibrant.interfaces.cli.remote import server_caller

            with server_caller(url) as relay:
                yield relay
            return

        from calibrant.features.workspaces.caller import Caller
        from calibrant.features.workspaces.opening import open_workspace
        from calibrant.interfaces.cli.progress import TerminalListener

        prints_go_to = sys.stderr if runs_users_code else sys.stdout
        with open_workspace(self.workspace) as workspace, redirect_stdout(prints_go_to):
            yield Caller(workspace, TerminalListener())


@contextmanager
def until_stopped() -> Iterator[None]:
    """Decorates a command that has no other end. Ctrl-C is then no failure, at start-up either."""
    with suppress(KeyboardInterrupt), interrupt_unwrapped():
        yield


def new_app(description: str) -> typer.Typer:
    # Plain help: drawing it with Rich would double the time that `--help` takes.
    return typer.Typer(
        help=description,
        cls=Group,
        no_args_is_help=True,
        rich_markup_mode=None,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def add_commands(app: typer.Typer, *functions: Callable[..., None]) -> None:
    for function in functions:
        add_command(app, function.__name__.rstrip("_").replace("_", "-"), function)


def add_command(app: typer.Typer, name: str, function: Callable[..., None]) -> None:
    app.command(name, cls=Command)(_as_command(function))


def _as_command(function: Callable[..., None]) -> Callable[..., None]:
    """A parameter whose type is a dataclass stands for all of that class's fields, as options."""
    own = inspect.signature(function).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in own.items()
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
    }
    flattened = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in own.items()
        for member in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]
        )
    ]

    @wraps(function)
    def command(**values: Any) -> None:
        with _failures_explained(as_json=values.get("json", False)):
            for name, group in groups.items():
                members = {
                    field.name: values.pop(field.name) for field in dataclasses.fields(group)
                }
                values[name] = group(**members)
            function(**values)

    command.__signature__ = inspect.Signature(flattened)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in flattened}
    return command


@contextmanager
def _failures_explained(*, as_json: bool) -> Iterator[None]:
    try:
        with interrupt_unwrapped():
            yield
    except (typer.Exit, typer.Abort):
        raise
    except KeyboardInterrupt:
        _fail(CalibrantError("Interrupted. What was finished is kept."), as_json)
    except CalibrantError as error:
        _fail(error, as_json)
    except Exception as error:
        if full := no_room(error):
            _fail(full, as_json)
        if wants_tracebacks():
            raise
        _fail(CalibrantError(briefly(error)), as_json)


def _fail(error: CalibrantError, as_json: bool) -> NoReturn:
    from calibrant.interfaces.cli.output import print_json, tell

    tell(f"Error: {error.message}")
    if as_json:
        print_json({"error": {"code": error.code, "message": error.message, "field": error.field}})
    raise typer.Exit(
        ExitCode.BAD_INPUT if isinstance(error, InputError) else ExitCode.STOPPED_EARLY
    )
