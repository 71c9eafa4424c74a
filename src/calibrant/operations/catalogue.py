"""Every operation, by name. Defining one in a module of this package is enough to list it."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from calibrant import operations
from calibrant.operations.operation import Operation

CATALOGUE: dict[str, Operation[Any, Any]] = {
    entry.name: entry
    for module in iter_modules(operations.__path__, f"{operations.__name__}.")
    if module.name != __name__
    for entry in vars(import_module(module.name)).values()
    if isinstance(entry, Operation)
}
