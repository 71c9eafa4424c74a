"""The docstrings of records' fields. Pydantic could read them, but would slow every command."""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from pydantic import BaseModel


def field_notes(record: type) -> dict[str, str]:
    bases = [base for base in reversed(record.__mro__) if BaseModel in base.__mro__[1:]]
    return {name: note for base in bases for name, note in _own_notes(base).items()}


@cache
def _classes_in(module: str) -> dict[str, ast.ClassDef]:
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    return {each.name: each for each in statements if isinstance(each, ast.ClassDef)}


def _own_notes(record: type) -> dict[str, str]:
    definition = _classes_in(record.__module__)[record.__name__]
    notes = {}
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(note))):
                notes[name] = inspect.cleandoc(note)
    return notes
