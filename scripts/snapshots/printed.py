"""What commands print with `--json` beyond the reply of a route, found by reading their source."""

import ast
import inspect
from functools import cache
from importlib import import_module
from pkgutil import resolve_name
from textwrap import dedent
from typing import get_type_hints

from calibrant.interfaces.client.methods import ROUTES
from calibrant.operations.catalogue import CATALOGUE

_PACKAGE = "calibrant.interfaces.cli"
# It imports the files that arguments name, and prints nothing of them.
_NOT_READ = f"{_PACKAGE}.references"
# These need no workspace, and so call no operation.
_WORKED_OUT_BY = {
    "calibrant calibrate": "calibrant.features.calibration.score_table:calibrate_table",
    "calibrant verify": "calibrant.features.trust.verifying:verify_at",
}


def added_keys(function):
    """Those spelled out in a call of `print_json`, by the function or by one that it uses."""
    return {
        key.value
        for node in _nodes_reached(function)
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "print_json"
        for inner in ast.walk(node)
        if isinstance(inner, ast.Dict)
        for key in inner.keys
        if isinstance(key, ast.Constant) and "_" not in key.value  # Else it names a record's field.
    }


def unrouted_records(command, function):
    """The kinds of record that it gets from elsewhere than a route."""
    if command in _WORKED_OUT_BY:
        return [get_type_hints(resolve_name(_WORKED_OUT_BY[command]))["return"]]
    names = {getattr(n, "id", None) or getattr(n, "attr", None) for n in _nodes_reached(function)}
    return [CATALOGUE[name].output for name in sorted(names & CATALOGUE.keys() - ROUTES.keys())]


def _nodes_reached(function):
    waiting, seen = [inspect.unwrap(function)], set()
    while waiting:
        if (current := waiting.pop()) not in seen:
            seen.add(current)
            nodes, helpers = _read(current)
            yield from nodes
            waiting += helpers


@cache
def _read(function):
    """Its syntax, and the command line's other functions that it names."""
    nodes = list(ast.walk(ast.parse(dedent(inspect.getsource(function)))))
    named = [function.__globals__.get(node.id) for node in nodes if isinstance(node, ast.Name)]
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith(_PACKAGE):
            named += [getattr(import_module(node.module), each.name, None) for each in node.names]
    functions = map(inspect.unwrap, filter(inspect.isfunction, named))
    own = [each for each in functions if each.__module__.startswith(_PACKAGE)]
    return nodes, [each for each in own if each.__module__ != _NOT_READ]
