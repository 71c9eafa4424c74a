"""Write the static types of the client's methods, from the catalogue of operations."""

import subprocess
import sys
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, SecretStr

from calibrant.domain.suite import ScorerSpec
from calibrant.interfaces.client import methods
from calibrant.interfaces.server.routes import Route
from calibrant.operations.operation import Document

STUB = Path(methods.__file__).with_suffix(".pyi")

OPENING = """\
# Written by scripts/write_client_stub.py. Run that, rather than edit this.
# ruff: noqa: E501

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from calibrant.interfaces.server.routes import Route
"""


class Stub:
    def __init__(self) -> None:
        self._homes: dict[str, str] = {"Route": Route.__module__}
        self._imports: set[str] = set()

    def text(self) -> str:
        classes = self._class("Methods", "def") + self._class("AsyncMethods", "async def")
        names = "ROUTES: dict[str, Route]\ndef signature_of(route: Route) -> inspect.Signature: ..."
        return "\n".join([OPENING, *sorted(self._imports), names, *classes])

    def _class(self, name: str, keyword: str) -> list[str]:
        lines = [
            f"class {name}:",
            f"    {keyword} _perform(self, route: Route, fields: Mapping[str, Any]) -> Any: ...",
        ]
        for operation_name, route in sorted(methods.ROUTES.items()):
            operation = route.operation
            output = "str" if operation.output is Document else self._name(operation.output)
            lines += [
                f"    {keyword} {operation_name}({self._parameters(route)}) -> {output}:",
                f'        """{operation.summary}"""',
            ]
        return lines

    def _parameters(self, route: Route) -> str:
        written = ["self"]
        for name, parameter in list(methods.signature_of(route).parameters.items())[1:]:
            if parameter.kind is parameter.KEYWORD_ONLY and "*" not in written:
                written.append("*")
            kind = self._accepted(route.operation.input.model_fields[name].annotation)
            default = parameter.default
            shown = repr(default) if isinstance(default, str | int | float | None) else "..."
            written.append(f"{name}: {kind}" + ("" if default is parameter.empty else f"={shown}"))
        return ", ".join(written)

    def _accepted(self, kind: Any) -> str:
        return " | ".join(sorted(dict.fromkeys(self._choices(kind)), key="None".__eq__))

    def _choices(self, kind: Any) -> list[str]:
        """Where a record is wanted, plain data will do."""
        origin, inner = get_origin(kind), get_args(kind)
        if origin is Annotated:
            return self._choices(inner[0])
        if origin in (Union, UnionType):
            return [choice for member in inner for choice in self._choices(member)]
        if origin is Literal:
            return [f"Literal{list(inner)}"]
        if origin is list:
            item = self._accepted(inner[0])
            # A str is a sequence of str, and that slip is worth catching.
            return ["list[str]" if item == "str" else f"Sequence[{item}]"]
        if origin is dict:
            return [f"Mapping[{self._accepted(inner[0])}, {self._accepted(inner[1])}]"]
        if origin is tuple:
            return [f"tuple[{', '.join(map(self._accepted, inner))}]"]
        if kind in (NoneType, Any, SecretStr):
            return [{NoneType: "None", Any: "Any", SecretStr: "str"}[kind]]
        if issubclass(kind, BaseModel):
            return [self._name(kind), "Mapping[str, Any]", *["str"] * (kind is ScorerSpec)]
        return [self._name(kind)]

    def _name(self, kind: type) -> str:
        name, module = kind.__name__, kind.__module__
        if module == "builtins":
            return name
        if self._homes.setdefault(name, module) != module:
            self._imports.add(f"import {module}")
            return f"{module}.{name}"
        self._imports.add(f"from {module} import {name}")
        return name


def stub_text() -> str:
    text = Stub().text()
    for task in (["check", "--select=I", "--fix-only", "--quiet"], ["format"]):
        command = [sys.executable, "-m", "ruff", *task, f"--stdin-filename={STUB}"]
        text = subprocess.check_output(
            command, input=text, encoding="utf-8", cwd=Path(__file__).parents[1]
        )
    return text


if __name__ == "__main__":
    STUB.write_text(stub_text(), encoding="utf-8")
    print(f"Wrote {STUB}")
