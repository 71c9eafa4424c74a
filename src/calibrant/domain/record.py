"""The two kinds of model in Calibrant, and the field types that they share."""

import hashlib
import json
import secrets
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from calibrant.domain.field_notes import field_notes


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON can spell but UTF-8 cannot store."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode("utf-8")


def text_digest(text: str) -> str:
    """The first 16 hex digits of the SHA-256 of `text`."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16]


def digest(value: Any) -> str:
    """A digest of plain data that does not depend on the order of keys."""
    return text_digest(json.dumps(value, sort_keys=True, ensure_ascii=False, default=str))


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(6)}"


def _json_name(name: str) -> str:
    return to_camel(name).replace("Usd", "USD")


def _describe_fields(schema: dict[str, Any], spec: type[BaseModel]) -> None:
    for name, note in field_notes(spec).items():
        field = schema["properties"][spec.model_fields[name].alias or name]
        field.setdefault("description", note)


Text = Annotated[str, AfterValidator(well_formed)]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Interval = tuple[float, float]
"""Low and high, at 95%."""


class Record(BaseModel):
    """What Calibrant stores and reports. Its JSON keys are camelCase."""

    # Building schemas on first use keeps start-up short: a command touches few of the models.
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=_json_name,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    @classmethod
    def taken_from(cls, wider: "Record", **changes: Any) -> Self:
        """The fields that this kind has, out of a record that has more, such as a request."""
        return cls(**{name: getattr(wider, name) for name in cls.model_fields} | changes)


class Spec(BaseModel):
    """What a user configures. Its keys are spelled as in a suite file."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        json_schema_extra=_describe_fields,
        defer_build=True,
    )
