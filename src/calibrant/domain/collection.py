"""Documents that were uploaded, and are kept in the store under a collection's name."""

from datetime import datetime

from calibrant.domain.record import Record

COLLECTION_PREFIX = "collection:"
"""Marks a collection where a `rag` system's `documents` would otherwise name a path."""


class DocumentCollection(Record):
    id: str
    """Its name."""
    document_count: int
    character_count: int


class UploadedCollection(DocumentCollection):
    notices: list[str]
    """What the uploaded documents' text leaves out, such as a PDF's scanned pages."""


class StoredDocument(Record):
    id: str
    """Its name, which contexts and tests give as `doc`."""
    character_count: int
    created_at: datetime
