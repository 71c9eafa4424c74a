"""The OpenAPI description of the catalogue."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core.core_schema import ModelSchema

from calibrant.domain.field_notes import field_notes
from calibrant.interfaces.server.replies import ErrorReply
from calibrant.interfaces.server.routes import PREFIXES, Route
from calibrant.operations.operation import Document

Schema = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_DOCUMENT_TYPES = (
    "application/json",
    "application/yaml",
    "application/xml",
    "text/html",
    "text/markdown",
    "text/csv",
    "text/plain",
)
_ERRORS = {
    400: "A field is wrong, or names what a remote caller may not. Nothing has changed.",
    401: "The key is missing, unknown or revoked.",
    402: "The cost must be confirmed first.",
    403: "The key lacks the scope, or consent has not been given.",
    404: "There is no such record in this workspace.",
    409: "The name is taken, or the record's state does not allow it.",
    413: "The body is too large. Nothing has changed.",
    424: "A model or a system failed, or a cap was reached.",
    500: "The server failed, or a stored secret cannot be read.",
    503: "The store, or the storage of secrets, is unavailable.",
}
_ONLY_WHEN_SPENDING = (402, 424)


class _WithNotes(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> Schema:
        described, record = super().model_schema(schema), schema["cls"]
        for name, note in field_notes(record).items():
            if field := described.get("properties", {}).get(record.model_fields[name].alias):
                field.setdefault("description", note)
        return described


def describe(routes: Sequence[Route]) -> Schema:
    wanted: list[tuple[type, JsonSchemaMode]] = [(ErrorReply, "serialization")]
    wanted += [(route.operation.input, "validation") for route in routes]
    outputs = [route.operation.output for route in routes]
    wanted += [(output, "serialization") for output in outputs if output is not Document]
    references, definitions = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind, mode in wanted],
        ref_template=_SCHEMAS + "{model}",
        schema_generator=_WithNotes,
    )
    schemas = definitions["$defs"]
    paths: dict[str, Schema] = {}
    inlined = set()
    for route in sorted(routes, key=lambda route: route.path):
        name = references[route.operation.input, "validation"]["$ref"].removeprefix(_SCHEMAS)
        output = references.get((route.operation.output, "serialization"))
        entry = _operation(route, schemas[name], output)
        paths.setdefault(f"{PREFIXES[0]}/{route.path}", {})[route.method.lower()] = entry
        inlined.add(name)
    text = str([paths, schemas])
    unused = {name for name in inlined if f"{_SCHEMAS}{name}'" not in text}
    error = _json(references[ErrorReply, "serialization"])
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Calibrant",
            "version": version("calibrant"),
            "description": f"Every route under {PREFIXES[0]} also stands under {PREFIXES[1]}.",
        },
        "paths": paths | {"/healthz": {"get": _HEALTH}, "/metrics": {"get": _METRICS}},
        "components": {
            "schemas": {name: each for name, each in schemas.items() if name not in unused},
            "responses": {
                f"Error{status}": {"description": meaning, "content": error}
                for status, meaning in _ERRORS.items()
            },
            "securitySchemes": {"apiKey": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, input_schema: Schema, output: Schema | None) -> Schema:
    operation = route.operation
    fields = dict(input_schema.get("properties", {}))
    required = input_schema.get("required", [])
    parameters = [
        _parameter(name, "path", fields.pop(operation.input.model_fields[name].alias), True)
        for name in route.path_fields
    ]
    content = _json(output) if output else {kind: {} for kind in _DOCUMENT_TYPES}
    errors = [each for each in _ERRORS if operation.spends_money or each not in _ONLY_WHEN_SPENDING]
    entry = {
        "operationId": operation.name,
        "summary": operation.summary,
        "tags": [operation.area],
        "security": [{"apiKey": [operation.permission]}],
        "x-risk": operation.risk,
        "parameters": parameters,
        "responses": {"200": {"description": "Done.", "content": content}}
        | {str(status): {"$ref": f"#/components/responses/Error{status}"} for status in errors},
    }
    if not route.has_body:
        parameters += [_parameter(name, "query", s, name in required) for name, s in fields.items()]
        return entry
    needed = [name for name in required if name in fields]
    body = input_schema | {"properties": fields, "required": needed}
    return entry | {"requestBody": {"required": bool(needed), "content": _json(body)}}


def _parameter(name: str, place: str, schema: Schema, is_required: bool) -> Schema:
    # A URL cannot spell null: such a parameter is left out instead.
    kinds = [each for each in schema.get("anyOf", []) if each != {"type": "null"}]
    if len(kinds) == 1:
        rest = {key: value for key, value in schema.items() if key != "anyOf" and value is not None}
        schema = rest | kinds[0]
    return {"name": name, "in": place, "required": is_required, "schema": schema}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


_HEALTH = {
    "operationId": "health",
    "summary": "Say that the server is up. It needs no key.",
    "responses": {
        "200": {
            "description": "It is.",
            "content": _json({"type": "object", "properties": {"status": {"const": "ok"}}}),
        }
    },
}
_METRICS = {
    "operationId": "metrics",
    "summary": "Read the workspace's metrics, in Prometheus's format.",
    "security": [{"apiKey": ["qa:read"]}],
    "responses": {"200": {"description": "Done.", "content": {"text/plain": {}}}}
    | {str(status): {"$ref": f"#/components/responses/Error{status}"} for status in (401, 403)},
}
