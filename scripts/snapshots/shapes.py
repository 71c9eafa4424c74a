"""Shapes, from JSON Schemas and from Python's signatures."""

import inspect
import types
import typing
from datetime import datetime

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, NoDefault
from pydantic_core import to_jsonable_python

FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


class Shapes:
    """Keeps what a program can depend on, and drops titles, help and a library's habits."""

    def __init__(self, definitions, *, is_input):
        self._definitions, self._is_input = definitions, is_input
        self.named = {}

    def of(self, schema):
        if not isinstance(schema, dict):
            return "any"
        shape = {"type": self._type_of(schema)}
        if "const" in schema or "enum" in schema:
            shape["enum"] = sorted(schema.get("enum") or [schema["const"]], key=str)
        if "properties" in schema:
            needed = schema.get("required", ()) if self._is_input else ()
            shape["properties"] = {
                name: marked(self.of(each), required=True) if name in needed else self.of(each)
                for name, each in sorted(schema["properties"].items())
            }
            if self._is_input and schema.get("additionalProperties") is not False:
                shape["open"] = True
        elif isinstance(schema.get("additionalProperties"), dict):
            shape["values"] = self.of(schema["additionalProperties"])
        if schema.get("items"):
            shape["items"] = self.of(schema["items"])
        if "prefixItems" in schema:
            shape["items"] = either(list(map(self.of, schema["prefixItems"])))
        if self._is_input:
            kept = (*FLOORS, *CEILINGS, "pattern", "default")
            shape |= {key: _whole(schema[key]) for key in kept if schema.get(key) is not None}
        return shape["type"] if len(shape) == 1 else shape

    def _type_of(self, schema):
        if "$ref" in schema:
            return self._name(schema["$ref"].rpartition("/")[2])
        if "type" in schema:
            kind = schema["type"]
            return kind if isinstance(kind, str) else either(kind)
        members = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
        return either(list(map(self.of, members))) if members else "any"

    def _name(self, definition):
        name = definition.removesuffix("-Input").removesuffix("-Output")
        name = "#" + ".".join(name.split("__")[-2:]) + ("" if self._is_input else ".out")
        if name not in self.named:
            self.named[name] = None  # It may hold itself.
            self.named[name] = self.of(self._definitions[definition])
        return name


def either(shapes):
    if all(isinstance(shape, str) for shape in shapes):
        return "|".join(sorted(set(shapes)))
    return shapes


def marked(shape, **marks):
    """With such as `required` or `default`. A default of None goes without saying."""
    marks = {key: value for key, value in marks.items() if value is not None}
    if not marks:
        return shape
    return (shape if isinstance(shape, dict) else {"type": shape}) | marks


def _whole(value):
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _WithEveryDefault(GenerateJsonSchema):
    ignored_warning_kinds = frozenset({"skipped-choice", "non-serializable-default"})

    def get_default_value(self, schema):
        if "default_factory" not in schema:
            return super().get_default_value(schema)
        value = schema["default_factory"]()
        is_steady = not isinstance(value, datetime) and value == schema["default_factory"]()
        return value if is_steady and value not in ([], {}) else NoDefault

    def handle_invalid_for_json_schema(self, schema, error_info):
        return {}


def shapes_of_records(kinds, *, is_input, by_alias=True):
    """A shape for each, and those that they name."""
    mode = "validation" if is_input else "serialization"
    schemas, shared = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind in kinds],
        by_alias=by_alias,
        schema_generator=_WithEveryDefault,
    )
    shapes = Shapes(shared.get("$defs", {}), is_input=is_input)
    return {kind: shapes.of(schemas[kind, mode]) for kind in kinds}, shapes.named


def shape_of_parameters(parameters):
    """One that can be given by position keeps its `position`."""
    properties, is_open = {}, False
    for position, each in enumerate(p for p in parameters if p.name not in ("self", "cls")):
        if typing.get_origin(each.annotation) is typing.Unpack:
            hints = typing.get_type_hints(*typing.get_args(each.annotation))
            properties |= {name: name_of_type(hint) for name, hint in hints.items()}
        elif each.kind is each.VAR_KEYWORD:
            is_open = True
        else:
            is_rest, has_default = each.kind is each.VAR_POSITIONAL, each.default is not each.empty
            properties["*" if is_rest else each.name] = marked(
                name_of_type(each.annotation),
                position=None if each.kind is each.KEYWORD_ONLY else position,
                required=not (has_default or is_rest) or None,
                default=plain(each.default) if has_default else None,
            )
    return marked({"type": "object", "properties": properties}, open=is_open or None)


def name_of_type(kind):
    """Without modules, which are private, and in one spelling for every version of Python."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return either(list(map(name_of_type, arguments)))
    if origin is typing.Literal:
        return either(list(map(repr, arguments)))
    if origin is typing.Annotated:
        return name_of_type(arguments[0])
    if isinstance(kind, list):
        return f"[{', '.join(map(name_of_type, kind))}]"
    if origin and arguments:
        return name_of_type(origin) + name_of_type(list(arguments)).replace("|", " or ")
    if kind is inspect.Parameter.empty or kind is typing.Any:
        return "any"
    if kind is None or kind is types.NoneType:
        return "null"
    return getattr(kind, "__name__", None) or getattr(kind, "__forward_arg__", str(kind))


def plain(value):
    return _whole(to_jsonable_python(value, fallback=lambda other: type(other).__name__))
