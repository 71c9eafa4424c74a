"""A bundle's manifest: an in-toto statement over its files' digests."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from calibrant.domain.trust import Attestation

MANIFEST_FILE = "manifest.dsse.json"
CALIBRATION_FILE = "calibration.json"
ARCHIVE_FILE = "bundle.zip"
PAYLOAD_TYPE = "application/vnd.in-toto+json"


class Digest(BaseModel):
    sha256: str


class Subject(BaseModel):
    name: str
    digest: Digest


class Statement(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    type: Literal["https://in-toto.io/Statement/v1"] = Field(alias="_type")
    subject: list[Subject]
    predicate_type: Literal["urn:calibrant:trust-run:v1"] = Field(alias="predicateType")
    predicate: Attestation

    @classmethod
    def over(cls, digests: Mapping[str, str], attestation: Attestation) -> Self:
        return cls.model_validate(
            {
                "_type": "https://in-toto.io/Statement/v1",
                "subject": [
                    {"name": name, "digest": {"sha256": digest}} for name, digest in digests.items()
                ],
                "predicateType": "urn:calibrant:trust-run:v1",
                "predicate": attestation,
            }
        )


def stays_inside(name: str) -> bool:
    """Whether a file of this name lies within its bundle's folder, on any system."""
    is_plain = name.isprintable() and not any(mark in name for mark in "\\:")
    return is_plain and all(part.strip(". ") for part in name.split("/"))
