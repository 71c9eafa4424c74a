"""A snapshot of each public surface, as it is now."""

import dataclasses
import inspect
import os
import re
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import get_args, get_origin
from unittest.mock import Mock, patch

from pydantic import BaseModel
from typer.main import get_command

import calibrant
from calibrant.domain.metrics import METRICS
from calibrant.domain.project import ProjectSpec
from calibrant.domain.record import digest, text_digest
from calibrant.domain.webhook import EventType
from calibrant.files.suite_schema import suite_json_schema
from calibrant.interfaces import pytest_plugin
from calibrant.interfaces.cli.invocation import ExitCode, add_command
from calibrant.interfaces.cli.main import app
from calibrant.interfaces.client.methods import ROUTES
from calibrant.interfaces.mcp import tools
from calibrant.interfaces.server.app import create_app
from calibrant.interfaces.server.openapi import describe
from calibrant.llm.chat import ChatModel
from calibrant.llm.presets import PRESETS, resolve_model
from calibrant.llm.structured import cache_key
from calibrant.operations.areas import AREAS
from calibrant.scorers import registry
from calibrant.scorers.options import option_parameters
from calibrant.settings import Settings
from calibrant.store.batches import Order
from calibrant.store.cases import tag_key
from calibrant.store.queue import Ticket
from calibrant.store.results import Tally
from calibrant.store.tasks import TaskTicket
from scripts.snapshots.printed import added_keys, unrouted_records
from scripts.snapshots.replays import workflow_steps
from scripts.snapshots.shapes import (
    Shapes,
    either,
    marked,
    name_of_type,
    plain,
    shape_of_parameters,
    shapes_of_records,
)

PUBLIC_MODULES = ("calibrant", "calibrant.errors", "calibrant.harness", "calibrant.stats")

_NEVER_BUILT_BY_USERS = ("Evaluation",)
_PRIVATE_MEMBERS = ("connected", "scorer_type", "from_case", "to_case")
_PROTOCOL_METHODS = ("__init__", "__call__", "__enter__", "__exit__", "__aenter__", "__aexit__")
_OTHER_ROUTES = ("/v1/", "/api/", "/scored-qa/", "/trust/", "/.well-known/", "/openapi.json")

# Every kind of record that is stored as JSON, apart from those inside these.
STORED_RECORDS = (
    *("Attestation", "Brief", "CallOptions", "Case", "Consent", "Contents", "DefaultJudge"),
    *("ExampleOrigin", "Feedback", "FinetuneOrder", "FinetuneState", "GateOrder", "GateState"),
    *("Impression", "Improvement", "LoopRequest", "LoopState", "Origin", "Outline", "Plan"),
    *("Preset", "PresetChange", "Provenance", "Rating", "Redaction", "Result", "Run"),
    *("RunSummary", "Sample", "SearchRequest", "SearchState", "Setup", "Statement"),
    *("Suggestion", "SuiteSpec", "Target", "TrainingSet", "TrustRun", "_Findings", "_Kept"),
    *("_ReportFile", "_Request"),
)


def rest():
    document = describe(list(ROUTES.values()))
    definitions = document["components"]["schemas"]
    inputs, outputs = Shapes(definitions, is_input=True), Shapes(definitions, is_input=False)
    error = _schema_in(document["components"]["responses"]["Error400"])
    snapshot = {"an error": {"gives": outputs.of(error)}}
    for path, methods in document["paths"].items():
        for method, entry in methods.items():
            body, listed = _schema_in(entry.get("requestBody")) or {}, entry.get("parameters", [])
            fields = body.get("properties", {}) | {p["name"]: p["schema"] for p in listed}
            needed = body.get("required", []) + [p["name"] for p in listed if p["required"]]
            request = {"type": "object", "properties": fields, "required": needed}
            [scope] = entry.get("security", [{"apiKey": [None]}])[0]["apiKey"]
            snapshot[f"{method.upper()} {path}"] = {
                "is": {"name": entry["operationId"], "scope": scope},
                "takes": inputs.of(request | {"additionalProperties": False}),
                "gives": outputs.of(_schema_in(entry["responses"]["200"]) or {"type": "text"}),
            }
    for route in create_app(None, Path()).routes:
        if route.path.startswith(_OTHER_ROUTES):
            snapshot[route.path] = {"has": _listed(route.methods)}
    return snapshot | inputs.named | outputs.named


def _schema_in(message):
    return (message or {}).get("content", {}).get("application/json", {}).get("schema")


def mcp():
    """Each tool's types are those of its operation's route."""
    return {
        name: {
            "is": {"operation": operation.name, "risk": operation.risk, "set": operation.area},
            "has": _listed(tools.describe(name, operation).input_schema["properties"]),
        }
        for name, operation in tools.TOOLS.items()
    } | {"sets of tools": {"has": _listed(AREAS)}}


def commands():
    codes = {"exit codes": {"is": {code.name: code.value for code in ExitCode}}}
    return {name: {"takes": _options_of(each)} for name, each in _commands().items()} | codes


@cache
def _commands():
    def under(name, command):
        yield name, command
        for word in getattr(command, "commands", ()):
            yield from under(f"{name} {word}", command.get_command(None, word))

    return dict(under("calibrant", get_command(app)))


def _options_of(command):
    properties, arguments = {}, []
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            arguments.append(parameter)
            spellings = [f"argument {len(arguments)}"]
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
        properties |= dict.fromkeys(spellings, _shape_of_option(parameter))
    return {"type": "object", "properties": dict(sorted(properties.items()))}


def _shape_of_option(parameter):
    kind = parameter.type_descriptor.annotation
    shape = "str" if kind is Path else name_of_type(kind)
    if get_origin(kind) is list:  # Once is as good as before.
        shape = f"{name_of_type(*get_args(kind))}|repeated"
    return marked(
        shape,
        minimum=plain(parameter.min),
        maximum=plain(parameter.max),
        required=parameter.required or None,
        default=None if parameter.default is False else plain(parameter.default),
        variable=parameter.envvar,
    )


def printed_json():
    """The rest of what commands print is what their routes give."""
    functions = {name: each.callback for name, each in _commands().items() if each.callback}
    records = {name: unrouted_records(name, function) for name, function in functions.items()}
    kinds = dict.fromkeys(kind for each in records.values() for kind in each)
    shapes, snapshot = shapes_of_records(kinds, is_input=False)
    for name, function in (functions | {"a command that fails": add_command}).items():
        entry = {
            "has": _listed(added_keys(function)),
            "gives": either([shapes[kind] for kind in records.get(name, ())]),
        }
        if any(entry.values()):
            snapshot[name] = {side: value for side, value in entry.items() if value}
    return snapshot


def pytest_options():
    parser = Mock()
    parser.getgroup.return_value = parser
    pytest_plugin.pytest_addoption(parser)
    return {
        name: {
            "is": {
                key: name_of_type(value) if callable(value) else value
                for key, value in ({"default": None} | call.kwargs).items()
                if key not in ("help", "metavar")
            }
        }
        for call in (*parser.addini.call_args_list, *parser.addoption.call_args_list)
        for name in call.args
        if " " not in name  # Not its help.
    }


def python():
    snapshot, records = {}, {}
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            snapshot |= _class(path, value) if isinstance(value, type) else {path: _function(value)}
            if isinstance(value, type) and issubclass(value, BaseModel):
                records[path] = value
    built = {p: kind for p, kind in records.items() if kind.__name__ not in _NEVER_BUILT_BY_USERS}
    for side, kinds in (("takes", built), ("gives", records)):
        shapes, named = shapes_of_records(kinds.values(), is_input=side == "takes", by_alias=False)
        for path, kind in kinds.items():
            snapshot[path][side] = shapes[kind]
        snapshot |= named
    return snapshot


def _class(path, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("calibrant")]
    entry = {"is": {"abstract": _listed(getattr(kind, "__abstractmethods__", ()))}}
    if issubclass(kind, calibrant.CalibrantError):
        facts = {"code": kind.code, "status": kind.status}
        return {path: {"is": facts, "has": _listed(base.__name__ for base in kind.__mro__)}}
    if dataclasses.is_dataclass(kind):
        fields = {field.name: name_of_type(field.type) for field in dataclasses.fields(kind)}
        entry["gives"] = {"type": "object", "properties": fields}
    entries = {path: entry}
    # The methods of the domain's records are for Calibrant's own use.
    for base in reversed([base for base in own if ".domain." not in base.__module__]):
        for name, member in vars(base).items():
            is_hidden = name.startswith(("_", "model_")) and name not in _PROTOCOL_METHODS
            if is_hidden or name in _PRIVATE_MEMBERS:
                continue
            if name in ROUTES and kind is calibrant.AsyncClient:
                entry["has"] = _listed(ROUTES)  # They are made with the same signatures.
            elif name in ROUTES:
                entries[f"{path}.{name}"] = _client_method(member)
            elif isinstance(member, property | cached_property):
                entries[f"{path}.{name}"] = {}
            elif not callable(function := getattr(kind, name)):
                entries[f"{path}.{name}"] = {"is": {"value": plain(function)}}
            elif function.__module__.startswith("calibrant") and "gives" not in entry:
                entries[f"{path}.{name}"] = _function(function)
    return entries


def _function(function):
    signature = inspect.signature(function)
    return {
        "is": {"async": inspect.iscoroutinefunction(function)},
        "takes": shape_of_parameters(signature.parameters.values()),
        "gives": name_of_type(signature.return_annotation),
    }


def _client_method(method):
    """Its types are those of its route."""
    _, *parameters = inspect.signature(method).parameters.values()
    names = [
        each.name if each.kind is each.KEYWORD_ONLY else f"{position}:{each.name}"
        for position, each in enumerate(parameters)
    ]
    return {"has": _listed(names)}


def suite_files():
    schema = suite_json_schema()
    shapes = Shapes(schema["$defs"], is_input=True)
    snapshot = {"a suite file": {"takes": shapes.of(schema)}} | shapes.named
    for name in built_in_scorers():
        scorer = registry._built_in(name)
        options = option_parameters(scorer, without=registry._NOT_OPTIONS).values()
        by_keyword = [option.replace(kind=option.KEYWORD_ONLY) for option in options]
        snapshot[f"the scorer {name}"] = {"takes": shape_of_parameters(by_keyword)}
    return snapshot | {"other names of scorers": {"is": registry._ALIASES}}


def built_in_scorers():
    return [each.type for each in registry.describe_scorers() if registry.is_built_in(each.type)]


def operating():
    shapes, snapshot = shapes_of_records([Settings, ProjectSpec], is_input=True)
    source = "".join(path.read_text("utf-8") for path in source_files())
    variables = {f"CALIBRANT_{name.upper()}" for name in Settings.model_fields}
    variables |= set(re.findall(r'"(CALIBRANT_[A-Z_]+)"', source))
    for metric in METRICS:
        snapshot[f"the metric {metric.name}"] = {
            "is": {"kind": metric.kind, "labels": list(metric.labels)},
            "has": " ".join(map(str, metric.buckets)),
        }
    return snapshot | {
        "calibrant.toml": {"takes": shapes[ProjectSpec]},
        "settings": {"takes": shapes[Settings], "has": _listed(variables)},
        "webhook events": {"has": _listed(get_args(EventType))},
    }


def stored_records():
    """What was stored must still be taken, and a field that it left out must mean the same."""
    modules = {}
    for path in source_files():
        parts = path.relative_to(Path(calibrant.__file__).parents[1]).with_suffix("").parts
        for name in re.findall(r"^class (\w+)\(", path.read_text("utf-8"), re.MULTILINE):
            modules.setdefault(name, []).append(".".join(parts))
    kinds = {}
    for name in STORED_RECORDS:
        found = [getattr(import_module(module), name) for module in modules.get(name, ())]
        for count, kind in enumerate(each for each in found if issubclass(each, BaseModel)):
            kinds[f"{name} {count + 1}" if count else name] = kind
    shapes, named = shapes_of_records(kinds.values(), is_input=True)
    return {name: {"takes": shapes[kind]} for name, kind in kinds.items()} | named


def queued_jobs():
    """What a job that an earlier version left in the queue is taken up by."""
    source = "".join(path.read_text("utf-8") for path in source_files() if "jobs" in path.parts)
    patterns = {
        "workflows": r'@DBOS\.workflow\(name="(\w+)"',
        "steps": r'@DBOS\.step\(name="(\w+)"',
        "queues": r'_QUEUE = "(\w+)"',
        "the version of the workflows": r'WORKFLOW_VERSION = "(\w+)"',
    }
    snapshot = {name: {"has": _listed(re.findall(each, source))} for name, each in patterns.items()}
    return snapshot | _stored_as_lists({"a run's ticket": Ticket, "a task's ticket": TaskTicket})


def stored_values():
    """What is found again by a digest, or read back by its position."""
    digests = {
        "of a text": text_digest("Naïve 東京"),
        "of data": digest({"b": [1, 0.5, None], "a": "東京"}),
        "of a tag": tag_key("Größe"),
    }
    lists = {"a line of a batch": Order, "a run's tally": Tally}
    found_by = {"the digest": {"is": digests}, "a reply's cache key": {"is": _keys_by_preset()}}
    return found_by | _stored_as_lists(lists)


def _keys_by_preset():
    """A preset's address and defaults are part of the key. `cached.py` covers all the rest."""
    addresses = {each.url_env: each.base_url or "http://127.0.0.1:9" for each in PRESETS.values()}
    with patch.dict(os.environ, addresses):
        models = {name: ChatModel(resolve_model(f"{name}:m", {}), None) for name in PRESETS}
    question = [{"role": "user", "content": "Where?"}]
    return {f"value for {name}": cache_key(each, question, 0)[:16] for name, each in models.items()}


def _stored_as_lists(kinds):
    return {
        name: {"takes": shape_of_parameters(inspect.signature(kind).parameters.values())}
        for name, kind in kinds.items()
    }


def source_files():
    return sorted(Path(calibrant.__file__).parent.rglob("*.py"))


def _listed(names):
    return " ".join(sorted(names))


SURFACES = {
    surface.__name__: surface
    for surface in (
        *(rest, mcp, commands, printed_json, pytest_options, python, suite_files, operating),
        *(stored_records, stored_values, queued_jobs, workflow_steps),
    )
}
