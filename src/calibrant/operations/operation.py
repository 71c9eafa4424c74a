"""One entry of the catalogue."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar, get_type_hints

from pydantic import ValidationError

from calibrant.domain.access import Scope
from calibrant.domain.progress import Listener
from calibrant.domain.record import Record
from calibrant.errors import CalibrantError, ForbiddenError
from calibrant.features.calibration.nominating import refresh_default_judges
from calibrant.features.workspaces.caller import Caller
from calibrant.files.validation import explain
from calibrant.operations.areas import area_of
from calibrant.operations.spellings import as_declared

Input = TypeVar("Input", bound=Record)
Output = TypeVar("Output")

Risk = Literal["read", "write", "spend", "destroy", "critical"]
"""`critical`: it changes consent, or sends data to a third party."""


class Nothing(Record):
    """The input of an operation that takes none."""


@dataclass(frozen=True)
class Document:
    """Text that may be too long to hold at once."""

    chunks: Iterable[str]
    media_type: str


class Relay(Caller, ABC):
    """A caller who has operations done elsewhere, and so holds no workspace."""

    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.is_remote = True

    @abstractmethod
    def perform(self, operation: "Operation[Any, Output]", fields: Mapping[str, Any]) -> Output: ...


@dataclass(frozen=True)
class Operation(Generic[Input, Output]):
    handler: Callable[[Caller, Input], Output]
    route: str | None
    """`METHOD path`. None for what no remote caller may do, such as naming a file."""
    risk: Risk
    tool: str | bool = True
    """Its name over MCP: by default `qa_` and its own. False where it must have no tool."""
    spends_money: bool = False
    is_live: bool = False
    """It answers a waiting user's question, so nothing else is done on the way."""

    @property
    def name(self) -> str:
        return self.handler.__name__

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.handler) or "").partition("\n")[0]

    @property
    def area(self) -> str:
        return area_of(self.handler.__module__)

    @property
    def permission(self) -> Scope:
        return "qa:read" if self.risk == "read" else "qa:write"

    @cached_property
    def input(self) -> type[Input]:
        kind: type[Input] = get_type_hints(self.handler)["request"]
        return kind

    @cached_property
    def output(self) -> type[Output]:
        kind: type[Output] = get_type_hints(self.handler)["return"]
        return kind

    def __call__(self, caller: Caller, /, **fields: Any) -> Output:
        fields = as_declared(self.input, fields)
        if isinstance(caller, Relay):
            return caller.perform(self, fields)
        if caller.is_remote:
            return self._across_the_boundary(caller, fields)
        return self._perform(caller, self._request(fields))

    def _perform(self, caller: Caller, request: Input) -> Output:
        if self.spends_money and not self.is_live:  # It may be about to choose a judge.
            refresh_default_judges(caller.workspace)
        return self.handler(caller, request)

    def _request(self, fields: dict[str, Any]) -> Input:
        try:
            return self.input.model_validate(fields)
        except ValidationError as error:
            raise explain(error, self.name.replace("_", " ")) from None

    def _across_the_boundary(self, caller: Caller, fields: dict[str, Any]) -> Output:
        from calibrant.features.workspaces.admission import check_plain, check_request
        from calibrant.features.workspaces.concealing import concealed, without_paths

        if self.route is None:
            raise ForbiddenError(f"{self.name} can be done only on the server's own machine.")
        try:
            check_plain(fields)
            request = self._request(fields)
            check_request(caller, request)
            return concealed(caller, self._perform(caller, request))
        except CalibrantError as error:
            error.message = without_paths(caller, error.message)
            error.args = (error.message,)
            raise


def operation(
    route: str | None,
    risk: Risk,
    *,
    tool: str | bool = True,
    spends_money: bool = False,
    is_live: bool = False,
) -> Callable[[Callable[[Caller, Input], Output]], Operation[Input, Output]]:
    """The handler's name, docstring and annotations give the rest of the entry."""
    return lambda handler: Operation(
        handler, route, risk, tool, spends_money or risk == "spend", is_live
    )
