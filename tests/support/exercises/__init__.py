"""How to call each operation, gathered from this package's modules.

An entry takes the team's server and a furnished workspace, makes whatever else it needs there, and
gives the fields of a request that succeeds. It stands in `NAMING_A_RECORD` if the request is a 404
in another workspace, and otherwise in `NAMING_NONE`.
"""

from importlib import import_module
from pkgutil import iter_modules

NAMING_A_RECORD, NAMING_NONE = {}, {}
for found in iter_modules(__path__, f"{__name__}."):
    module = import_module(found.name)
    NAMING_A_RECORD |= getattr(module, "NAMING_A_RECORD", {})
    NAMING_NONE |= getattr(module, "NAMING_NONE", {})
EXERCISES = NAMING_A_RECORD | NAMING_NONE
