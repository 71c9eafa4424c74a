"""An index of documents, and the edits that it applies to them."""

from posixpath import normpath
from typing import Annotated

from pydantic import AfterValidator, Field

from calibrant.domain.case import Span, checked_span
from calibrant.domain.record import Record, Spec, Text


def as_indexed(doc: str) -> str:
    """A document's name in the one spelling by which exclusions and patches find it."""
    return normpath(doc.replace("\\", "/"))


_Doc = Annotated[Text, AfterValidator(as_indexed)]
_OrderedSpan = Annotated[Span, AfterValidator(checked_span)]


class Exclusion(Spec):
    doc: _Doc
    """Relative to `documents`."""
    span: _OrderedSpan | None = None
    """[start, end) in code points. Left out, the whole document."""

    def touches(self, span: Span) -> bool:
        return self.span is None or (self.span[0] < span[1] and span[0] < self.span[1])


class Patch(Spec):
    doc: _Doc
    """Relative to `documents`."""
    span: _OrderedSpan
    """[start, end) in code points of the document as it is, whatever other patches it has."""
    text: Text
    """What stands in that span's place."""


class SkippedFile(Record):
    doc: Text
    reason: Text


class IndexInfo(Record):
    id: str
    source: Text
    """As spelled under `documents`."""
    document_count: int
    chunk_count: int
    skipped: list[SkippedFile] = Field(default_factory=list)
    changed_count: int = 0
    """The documents that had to be read or chunked anew."""
    chunk_size: int
    chunk_overlap: int
