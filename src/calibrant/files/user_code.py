"""Importing the functions that a suite names."""

import importlib
import importlib.machinery
import importlib.util
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from calibrant.domain.record import text_digest
from calibrant.domain.secrets import masked
from calibrant.errors import InputError, choices_hint

_import_lock = threading.RLock()
_modules_by_folder: dict[Path, dict[str, ModuleType]] = {}
"""What each suite's folder has supplied, kept while another's namesakes are in `sys.modules`."""
_added_to_path: set[str] = set()


def load_object(target: str, folder: Path | None) -> Any:
    """The object named by `module:name` or `path/file.py:name`.

    The module is looked for in `folder`, in the working folder, then among installed packages.
    """
    source, _, attributes = target.strip().rpartition(":")
    if not source or not attributes or (source.startswith(".") and not source.endswith(".py")):
        raise InputError(f"{target!r} is not an import path. Write module:name, as in bot:answer.")
    folders = [each.resolve() for each in (folder, Path.cwd()) if each is not None]
    module_name = source
    if source.endswith(".py"):
        file = (folders[0] / source).resolve()
        if not file.is_file():
            raise InputError(f"Cannot load {target!r}: there is no file {file}.")
        module_name = file.stem
        folders.insert(0, file.parent)
    found: Any = _import(module_name, list(dict.fromkeys(folders)), target)
    for attribute in attributes.split("."):
        if not hasattr(found, attribute):
            public = [name for name in dir(found) if not name.startswith("_")]
            raise InputError(
                f"Cannot load {target!r}: {source} has no {attribute!r}. "
                + choices_hint(attribute, public)
            )
        found = getattr(found, attribute)
    return found


def _import(name: str, folders: list[Path], target: str) -> ModuleType:
    try:
        with _import_lock, _importing_from(folders):
            return importlib.import_module(_own_name(name, folders))
    except (Exception, SystemExit) as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing and f"{name}.".startswith(f"{missing}."):
            raise InputError(
                f"Cannot load {target!r}: there is no module {name!r} in {folders[0]}, and none "
                "is installed. Put it beside the suite file, or install it in this environment."
            ) from error
        raise InputError(
            f"Cannot load {target!r}: importing {name} raised {describe_exception(error)}. "
            "Fix that, so that the module imports on its own."
        ) from error


@contextmanager
def _importing_from(folders: list[Path]) -> Iterator[None]:
    """Let imports see these folders first, and no other suite's."""
    hidden = _hide_other_suites(folders)
    for folder in reversed(folders):
        sys.modules.update(_modules_by_folder.setdefault(folder, {}))
        _modules_by_folder[folder].clear()
    first = [str(folder) for folder in folders]
    _added_to_path.update(entry for entry in first if entry not in sys.path)
    others = [entry for entry in sys.path if entry in _added_to_path and entry not in first]
    sys.path[:] = first + [entry for entry in sys.path if entry not in _added_to_path]
    importlib.invalidate_caches()
    try:
        yield
    finally:
        for entry in first:
            with suppress(ValueError):
                sys.path.remove(entry)
        # The folders stay for imports made inside functions, but last, where a user's
        # `email.py` cannot take the place of a library that is imported later.
        sys.path.extend([entry for entry in first if entry in _added_to_path] + others)
        taken = set(sys.modules)
        for name, (home, module) in hidden.items():
            top = name.partition(".")[0]
            if top in taken or _holder(top, folders):
                _modules_by_folder[home][name] = module
            else:
                sys.modules[name] = module


def _hide_other_suites(folders: list[Path]) -> dict[str, tuple[Path, ModuleType]]:
    others = {str(folder) for folder in _modules_by_folder if folder not in folders}
    if not others:
        return {}
    homes = {
        name: Path(home)
        for name, module in list(sys.modules.items())
        if "." not in name
        and (home := _home(module)) in others
        and (home in _added_to_path or _holder(name, folders))
    }
    return {
        name: (homes[top], sys.modules.pop(name))
        for name in list(sys.modules)
        if (top := name.partition(".")[0]) in homes
    }


def _home(module: ModuleType) -> str:
    """The entry of `sys.path` that a top-level module came from."""
    spec = getattr(module, "__spec__", None)
    if spec is None:
        return ""
    location = next(iter(spec.submodule_search_locations or ()), spec.origin)
    return str(Path(location).parent) if location else ""


def _holder(top: str, folders: list[Path]) -> Path | None:
    for folder in folders:
        if (folder / f"{top}.py").is_file() or (folder / top / "__init__.py").is_file():
            return folder
    return None


def _own_name(name: str, folders: list[Path]) -> str:
    """The name to import: a private one where the user's module has a library's name."""
    top, dot, rest = name.partition(".")
    folder = _holder(top, folders)
    if folder is None:
        return name
    if top in sys.modules:
        if Path(_home(sys.modules[top])).resolve() == folder:
            return name
    elif top not in sys.stdlib_module_names:
        return name
    private = f"_calibrant_{text_digest(str(folder))}_{top}"
    if private not in sys.modules:
        found = importlib.machinery.PathFinder.find_spec(top, [str(folder)])
        spec = found and importlib.util.spec_from_file_location(private, found.origin)
        assert spec and spec.loader
        module = sys.modules[private] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[private]
            raise
    return private + dot + rest


def describe_exception(error: BaseException) -> str:
    """An exception from a user's code, in one line with the place that raised it."""
    text = masked(f"{type(error).__name__}: {error}")[:1000].removesuffix(": ")
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace is None or isinstance(error, SyntaxError):
        return text
    return f"{text} ({Path(trace.tb_frame.f_code.co_filename).name}, line {trace.tb_lineno})"
