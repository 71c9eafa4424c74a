"""From a system's configuration to something that answers."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from calibrant.domain.system import ChatSpec, HttpSpec, PythonSpec
from calibrant.errors import InputError
from calibrant.files.user_code import load_object
from calibrant.llm.pool import ModelPool
from calibrant.net.client import HttpClient
from calibrant.systems.base import System
from calibrant.systems.chat import ChatSystem
from calibrant.systems.function import FunctionSystem
from calibrant.systems.http import HttpSystem

_USUAL_METHODS = ("invoke", "query", "chat", "retrieve")


def build_system(
    spec: ChatSpec | PythonSpec | HttpSpec,
    *,
    name: str,
    pool: ModelPool,
    http: HttpClient,
    folder: Path | None,
) -> System:
    """Raises `InputError` for all that can be found wrong without a call, but a model's key."""
    if isinstance(spec, HttpSpec):
        return HttpSystem(spec, name, http)
    try:
        if isinstance(spec, ChatSpec):
            return ChatSystem(spec, pool.get(spec.model))
        function = _load_function(spec.target, spec.values, folder)
        if spec.parameters:
            function = partial(function, **spec.values)
        return FunctionSystem(function, spec.timeout, spec.rpm)
    except InputError as error:
        raise InputError(
            f"System {name!r}: {error.message}", field=error.field or f"systems.{name}"
        ) from error


def _load_function(target: str, values: dict[str, Any], folder: Path | None) -> Callable[..., Any]:
    function: Callable[..., Any] = load_object(target, folder)
    if not callable(function) or inspect.isclass(function):
        method = next((name for name in _USUAL_METHODS if hasattr(function, name)), None)
        example = f"{target}.{method}" if method and not callable(function) else "bot:chain.invoke"
        raise InputError(
            f"{target!r} is not a function. Name a function, or an object's method such as "
            f"{example}."
        )
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (ValueError, TypeError):  # Compiled functions may not tell.
        return function
    try:
        signature.bind("question", **values)
    except TypeError:
        wanted = f"and then {', '.join(values)} by name" if values else "as its one argument"
        raise InputError(
            f"{target!r} must take the question {wanted}, but takes {signature}."
        ) from None
    return function
