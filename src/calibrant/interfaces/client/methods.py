"""A method for each operation that has a route.

Their static types are in methods.pyi, which `scripts/write_client_stub.py` writes.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from calibrant.interfaces.server.routes import Route, routes_of
from calibrant.operations.catalogue import CATALOGUE
from calibrant.operations.operation import Document
from calibrant.operations.spellings import as_declared

ROUTES = {route.operation.name: route for route in routes_of(CATALOGUE.values())}


class Methods:
    def _perform(self, route: Route, fields: Mapping[str, Any]) -> Any:
        raise NotImplementedError


class AsyncMethods:
    async def _perform(self, route: Route, fields: Mapping[str, Any]) -> Any:
        raise NotImplementedError


def signature_of(route: Route) -> inspect.Signature:
    """The path's fields come first, and the rest are keywords."""
    fields = route.operation.input.model_fields
    names = [*route.path_fields, *(name for name in fields if name not in route.path_fields)]
    kind = inspect.Parameter
    parameters = [
        kind(
            name,
            kind.POSITIONAL_OR_KEYWORD if name in route.path_fields else kind.KEYWORD_ONLY,
            default=kind.empty
            if fields[name].is_required() or name in route.path_fields
            else fields[name].get_default(call_default_factory=True),
        )
        for name in names
    ]
    return inspect.Signature([kind("self", kind.POSITIONAL_OR_KEYWORD), *parameters])


def _add_methods(route: Route) -> None:
    signature = signature_of(route)

    def fields_of(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        keywords = as_declared(route.operation.input, keywords)
        try:
            bound = signature.bind(None, *arguments, **keywords).arguments
        except TypeError as error:
            raise TypeError(f"{route.operation.name}(): {error}") from None
        return {name: value for name, value in bound.items() if name != "self"}

    def method(self: Methods, /, *arguments: Any, **keywords: Any) -> Any:
        return _as_returned(self._perform(route, fields_of(arguments, keywords)))

    async def async_method(self: AsyncMethods, /, *arguments: Any, **keywords: Any) -> Any:
        return _as_returned(await self._perform(route, fields_of(arguments, keywords)))

    made: dict[type, Callable[..., Any]] = {Methods: method, AsyncMethods: async_method}
    for owner, function in made.items():
        function.__name__ = function.__qualname__ = route.operation.name
        function.__doc__ = route.operation.summary
        vars(function)["__signature__"] = signature
        setattr(owner, route.operation.name, function)


def _as_returned(output: Any) -> Any:
    return "".join(output.chunks) if isinstance(output, Document) else output


for _route in ROUTES.values():
    _add_methods(_route)
