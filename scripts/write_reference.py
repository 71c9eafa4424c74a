"""Write the reference pages of the manual from the code: `python scripts/write_reference.py`."""

import inspect
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from typer.main import get_command

from calibrant import errors
from calibrant.domain.field_notes import field_notes
from calibrant.domain.finetune_settings import FinetuneSettings
from calibrant.domain.parameter import Parameter
from calibrant.files.suite_schema import suite_json_schema
from calibrant.interfaces.cli.commands import SECTIONS
from calibrant.interfaces.cli.main import app
from calibrant.interfaces.mcp.tools import TOOLS
from calibrant.interfaces.server.routes import routes_of
from calibrant.llm.presets import PRESETS
from calibrant.operations.areas import AREAS
from calibrant.operations.catalogue import CATALOGUE
from calibrant.operations.operation import Risk
from calibrant.scorers.registry import ScorerDescription, _built_in, describe_scorers
from calibrant.settings import Settings

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- Written by scripts/write_reference.py. Run that, rather than edit this. -->"

Paragraphs = Iterator[str]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        tidy = (" ".join(cell.split()).replace("|", r"\|").removesuffix(".") for cell in cells)
        return f"| {' | '.join(tidy)} |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def literal(value: Any) -> str:
    """A default as a user would type it. Nothing for one that only means "not given"."""
    if value is None or value is False or value in ("", [], {}):
        return ""
    return f"`{value if isinstance(value, str | Path) else json.dumps(value)}`"


def commands() -> Paragraphs:
    root = get_command(app)
    sections = {
        title: [each for name in names for each in _under(name, root.get_command(None, name))]
        for title, names in SECTIONS.items()
    }
    uses = Counter(
        option for found in sections.values() for _, one in found for option in _options(one)
    )
    # An option is given once, in its commonest wording, if three commands or more share that.
    shared = {flag: text for (flag, text), count in reversed(uses.most_common()) if count >= 3}
    everywhere = {
        flag for flag in shared if flag.split()[0] in ("--workspace", "--server", "--json")
    }

    yield "# Commands"
    yield (
        "`calibrant COMMAND --help` says the same at the terminal. Unless its entry says "
        "otherwise, a command takes `--workspace`, `--server` and `--json`. With `--json`, "
        "standard output is one JSON document, and progress and notes go to standard error. "
        "A group by itself lists: `calibrant runs` is `calibrant runs list`."
    )
    yield table(
        ["Exit code", "Meaning"],
        [
            ["0", "Done. Failing tests alone do not change this: ask for a gate"],
            ["1", "A gate or a verification failed"],
            ["2", "Bad input or usage. `--json` then prints `{error: {code, message, field}}`"],
            ["3", "The work stopped early, or nothing could be scored"],
        ],
    )
    yield "## Shared options"
    yield "Where a command's entry only names an option, this is what it does."
    yield table(["Option", "Does"], ([f"`{flag}`", shared[flag]] for flag in sorted(shared)))
    for title, found in sections.items():
        yield f"## {title}"
        entries = []
        for name, command in found:
            options = _options(command)
            own = [(flag, text) for flag, text in options if shared.get(flag) != text]
            also = [o[0].split()[0] for o in options if o not in own and o[0] not in everywhere]
            lacks = sorted({f.split()[0] for f in everywhere} - {f.split()[0] for f, _ in options})
            arguments = [_argument(p) for p in command.params if p.param_type_name == "argument"]
            entry = f"- **`{' '.join([name, *arguments])}`** {' '.join(command.help.split())}"
            entry += f" Takes {listed(also)}." * bool(also)
            entry += f" Has no {listed(lacks)}." * bool(lacks)
            entries += [entry, *(f"  - `{flag}` {text}".rstrip() for flag, text in own)]
        yield "\n".join(entries)


def _under(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    children = getattr(command, "commands", {})
    if not children:
        yield name, command
    for child_name, child in children.items():
        if not child.hidden:
            yield from _under(f"{name} {child_name}", child)


def _argument(parameter: Any) -> str:
    name = parameter.metavar or parameter.name.upper()
    return name if parameter.required or "[" in name else f"[{name}]"


def _options(command: Any) -> list[tuple[str, str]]:
    options = []
    for option in command.params:
        if option.param_type_name != "option" or option.hidden:
            continue
        flag = " / ".join([*option.opts, *option.secondary_opts])
        text = option.help or ""
        if not option.is_flag:
            flag += f" {option.metavar or option.name.upper()}"
            text += f" Default {literal(option.default)}." * bool(literal(option.default))
        options.append((flag, (text + " Required." * option.required).strip()))
    return options


def rest_api() -> Paragraphs:
    yield "# REST routes"
    yield (
        "Each route stands under both `/api/v1/qa/` and `/scored-qa/`, and is a method of the "
        "[Python client](../how-to/use-the-client.md). A server's `/openapi.json` gives every "
        "field. [Use the REST API](../how-to/use-the-rest-api.md) has the conventions and limits. "
        "A `$` marks a route that may call a paid model."
    )
    routes = sorted(routes_of(CATALOGUE.values()), key=lambda route: (route.path, route.method))
    for area in AREAS:
        yield f"## {area.capitalize()}"
        yield table(
            ["Route", "Scope", "Client method", "Does"],
            (
                [
                    f"`{route.method} {route.path}`",
                    f"`{route.operation.permission}`" + " $" * route.operation.spends_money,
                    f"`{route.operation.name}`",
                    route.operation.summary,
                ]
                for route in routes
                if route.operation.area == area
            ),
        )


def mcp_tools() -> Paragraphs:
    yield "# MCP tools"
    yield (
        "A tool is the [REST route](rest-api.md) whose client method follows `qa_` in its name, "
        "and takes the same fields. `calibrant mcp --tools SET` offers only the set that a heading "
        "below names, with `tasks` where that set starts any. "
        "[Use MCP](../how-to/use-mcp.md) explains the risks."
    )
    for area in AREAS:
        by_risk = defaultdict(list)
        for name, operation in sorted(TOOLS.items()):
            method = "" if name == f"qa_{operation.name}" else f" (`{operation.name}`)"
            if operation.area == area:
                by_risk[operation.risk].append(f"`{name}`{method}")
        yield f"## {area}"
        risks = get_args(Risk)
        yield table(["Risk", "Tools"], ([r, ", ".join(by_risk[r])] for r in risks if r in by_risk))
    toolless = [o.name for o in CATALOGUE.values() if o.route and o not in TOOLS.values()]
    yield "## Routes with no tool"
    yield f"{listed(sorted(toolless))}."


def suite_file() -> Paragraphs:
    schema = suite_json_schema()
    kinds = schema["$defs"]
    yield "# Keys of a suite file"
    yield (
        "[Write a suite](../how-to/write-a-suite.md) shows them in use, and `calibrant schema` "
        "prints them as a JSON Schema. `models`, `judge` and `systems` may also stand in "
        "`calibrant.toml`."
    )
    yield _keys(schema, without="$schema")
    mapping = schema["properties"]["systems"]["additionalProperties"]["discriminator"]["mapping"]
    sections = {
        "A test": kinds["Test"],
        "A scorer": kinds["ScorerSpec"],
        "A model": kinds["ModelSpec"],
        "A model's `price`": kinds["Price"],
        "A model's `vertex`": kinds["VertexSpec"],
        **{f"`type: {name}`": kinds[place.rpartition("/")[2]] for name, place in mapping.items()},
        "An entry of `exclusions`": kinds["Exclusion"],
        "An entry of `patches`": kinds["Patch"],
        "An entry of `parameters`": _with_notes(Parameter),
    }
    for title, kind in sections.items():
        yield f"## {title}"
        yield _keys(kind, without="type" if title.startswith("`type") else None)


def _with_notes(record: type[BaseModel]) -> dict[str, Any]:
    schema = record.model_json_schema()
    for name, note in field_notes(record).items():
        schema["properties"][name]["description"] = note
    return schema


def _keys(kind: Mapping[str, Any], without: str | None = None) -> str:
    rows = []
    for name, key in kind["properties"].items():
        default = "required" if name in kind.get("required", ()) else literal(key.get("default"))
        choices = f" One of {listed(key['enum'])}." if "enum" in key else ""
        if name != without:
            rows.append([f"`{name}`", default, key.get("description", "") + choices])
    return table(["Key", "Default", "Meaning"], rows)


def scorers() -> Paragraphs:
    yield "# Scorers"
    yield (
        "Beside its options, each takes the [keys of any scorer](suite-file.md#a-scorer). Their "
        "rules are in [Rules of the scorers](scorer-rules.md) and "
        "[Use a judge](../how-to/use-a-judge.md)."
    )
    built_in = [each for each in describe_scorers() if not each.summary.startswith("Installed:")]
    for title, needs_judge in (("With no model", False), ("With a judge", True)):
        yield f"## {title}"
        yield table(
            ["Type", "Scores", "Options (default)"],
            (
                [f"`{scorer.type}`", scorer.summary, _options_of(scorer)]
                for scorer in built_in
                if scorer.needs_judge is needs_judge
            ),
        )


def _options_of(scorer: ScorerDescription) -> str:
    parameters = inspect.signature(_built_in(scorer.type)).parameters

    def described(name: str) -> str:
        default = parameters[name].default
        if default is inspect.Parameter.empty:
            return f"`{name}` (required)"
        return f"`{name}`" if default in (None, ()) else f"`{name}` ({json.dumps(default)})"

    return ", ".join(map(described, scorer.options))


# Read by the command line and the client themselves, and so not among `Settings`.
OTHER_VARIABLES = {
    "CALIBRANT_SERVER": "Commands and the client work on this server",
    "CALIBRANT_API_KEY": "The key to that server",
    "CALIBRANT_DEBUG": "Set to 1, it shows the traceback of an unforeseen failure",
}


def settings() -> Paragraphs:
    notes = field_notes(Settings)
    rows = {name: ["", note] for name, note in OTHER_VARIABLES.items()} | {
        f"CALIBRANT_{name.upper()}": [
            literal(None if field.default_factory else field.default),
            notes.get(name, ""),
        ]
        for name, field in Settings.model_fields.items()
    }
    yield "# Settings"
    yield "## Environment variables"
    yield table(["Variable", "Default", "Meaning"], ([f"`{n}`", *rows[n]] for n in sorted(rows)))
    yield "## Model presets"
    yield "[Connect a model](../how-to/connect-a-model.md) shows them in use."
    yield table(
        ["Prefix", "Key", "Address", "Variable that moves it"],
        (
            [
                f"`{name}:`",
                f"`{preset.key_env}`" + ", if set" * preset.is_self_hosted,
                literal(preset.base_url),
                f"`{preset.url_env}`",
            ]
            for name, preset in PRESETS.items()
        ),
    )
    yield "## calibrant.toml"
    yield (
        "It holds `models`, `judge` and `systems` [as a suite file does](suite-file.md), and under "
        "`finetune` the settings for [fine-tuning](fine-tuning.md#configuration):"
    )
    schema = _with_notes(FinetuneSettings)
    for key in schema["properties"].values():
        key.pop("default", None)
    yield _keys(schema)
    for name in schema["$defs"]:
        kind = _with_notes(getattr(import_module(FinetuneSettings.__module__), name))
        role = "back end" if name.endswith("Backend") else "launcher"
        yield f'### A {role} of `type = "{kind["properties"]["type"]["const"]}"`'
        yield _keys(kind, without="type")


def python() -> Paragraphs:
    yield "# Python names"
    yield (
        "These are the public names; anything else may change. See "
        "[Evaluate from Python](../how-to/evaluate-from-python.md), and for the client's methods "
        "the [REST routes](rest-api.md)."
    )
    for name in ("calibrant", "calibrant.stats", "calibrant.harness"):
        module = import_module(name)
        yield f"## {name}"
        yield "\n".join(_entry(each, getattr(module, each)) for each in sorted(module.__all__))
    yield "## calibrant.errors"
    yield table(
        ["Class", "Is a", "`code`", "HTTP status"],
        (
            [f"`{name}`", f"`{kind.__base__.__name__}`", f"`{kind.code}`", str(kind.status)]
            for name, kind in vars(errors).items()
            if isinstance(kind, type) and issubclass(kind, errors.CalibrantError)
        ),
    )


def _entry(name: str, thing: Any) -> str:
    is_record = isinstance(thing, type) and issubclass(thing, BaseModel)
    # Not `inspect.getdoc`, which would give a record the docstring of its base class.
    summary = " ".join(inspect.cleandoc(thing.__doc__ or "").partition("\n\n")[0].split())
    if summary.startswith(f"{name}("):  # What a dataclass has for want of a docstring.
        summary = ""
    if is_record:
        return f"- **`{name}`** {summary} Fields: {listed(thing.model_fields)}.".replace("  ", " ")
    return f"- **`{name}{_signature(thing)}`** {summary}".rstrip()


def _signature(thing: Any) -> str:
    if isinstance(thing, type) and (
        getattr(thing, "_is_protocol", False) or not inspect.isfunction(thing.__init__)
    ):
        return ""
    signature = inspect.signature(thing)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    written = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return re.sub(r"<[^>]*>", "…", written)


PAGES: dict[str, Callable[[], Paragraphs]] = {
    "commands.md": commands,
    "rest-api.md": rest_api,
    "mcp-tools.md": mcp_tools,
    "suite-file.md": suite_file,
    "scorers.md": scorers,
    "settings.md": settings,
    "python.md": python,
}


def page_text(name: str) -> str:
    title, *rest = PAGES[name]()
    return "\n\n".join([title, NOTICE, *rest]) + "\n"


if __name__ == "__main__":
    for name in PAGES:
        (FOLDER / name).write_text(page_text(name), encoding="utf-8")
    print(f"Wrote {len(PAGES)} pages in {FOLDER}")
