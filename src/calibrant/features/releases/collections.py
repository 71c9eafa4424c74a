"""Collections: documents that come over the network, in place of a folder."""

import base64
from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from calibrant.domain.collection import DocumentCollection, StoredDocument, UploadedCollection
from calibrant.domain.index import as_indexed
from calibrant.domain.record import Record, Text
from calibrant.errors import InputError, NotFoundError, choices_hint
from calibrant.store.names import LONGEST_NAME, check_name
from calibrant.store.workspaces import Workspace

MOST_CHARACTERS = 100_000_000
"""In one collection, since indexing holds all its text at once."""

_HINTED_NAMES = 20


class Upload(Record):
    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    """Such as `billing/plans.md`. Its ending tells the format."""
    text: Text | None = None
    """Markdown, plain text or HTML."""
    base64: str | None = None
    """The bytes of a file: PDF, docx, or any of the above."""

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if (self.text is None) == (self.base64 is None):
            raise ValueError("give either `text` or `base64`")
        return self


def add_documents(
    workspace: Workspace, collection: str, uploads: Sequence[Upload]
) -> UploadedCollection:
    """All of them or, if one cannot be read, none."""
    check_name(collection, "collection")
    texts: dict[str, str] = {}
    notices = []
    for number, upload in enumerate(uploads):
        field = f"documents[{number}]"
        name = as_indexed(upload.name)
        if name in texts:
            raise InputError(f"{field}: {name!r} is given twice.", field=f"{field}.name")
        texts[name], omission = _read(upload, field)
        if omission:
            notices.append(f"{name} is read in part: {omission}.")
        _check_size(sum(map(len, texts.values())))
    kept = (each for each in workspace.collections.documents(collection) if each.id not in texts)
    _check_size(sum(each.character_count for each in kept) + sum(map(len, texts.values())))
    workspace.collections.put(collection, texts)
    return UploadedCollection(**dict(find_collection(workspace, collection)), notices=notices)


def find_collection(workspace: Workspace, name: str) -> DocumentCollection:
    known = {collection.id: collection for collection in workspace.collections.all()}
    if name not in known:
        raise NotFoundError(
            f"There is no collection {name!r}. {choices_hint(name, known)}", field="collection"
        )
    return known[name]


def find_document(workspace: Workspace, collection: str, name: str) -> StoredDocument:
    find_collection(workspace, collection)
    known = {document.id: document for document in workspace.collections.documents(collection)}
    if name not in known:
        hint = choices_hint(name, known) if len(known) <= _HINTED_NAMES else "List its documents."
        raise NotFoundError(f"{collection!r} has no document {name!r}. {hint}", field="document")
    return known[name]


def texts_of(workspace: Workspace, collection: str) -> dict[str, str]:
    return workspace.collections.texts(find_collection(workspace, collection).id)


def _read(upload: Upload, field: str) -> tuple[str, str]:
    """Its text, and what that leaves out."""
    from calibrant.rag.documents import read_upload
    from calibrant.rag.extraction import UnreadableError

    field = f"{field}.{'base64' if upload.text is None else 'text'}"
    try:
        if upload.text is not None:
            return read_upload(upload.name, upload.text.encode(), is_text=True)
        content = base64.b64decode("".join((upload.base64 or "").split()), validate=True)
        return read_upload(upload.name, content, is_text=False)
    except ValueError:
        raise InputError(f"{field}: This is not base64.", field=field) from None
    except UnreadableError as error:
        message = f"{field}: {upload.name!r} cannot be used: {error.message}."
        raise InputError(message, field=field) from None


def _check_size(characters: int) -> None:
    if characters > MOST_CHARACTERS:
        raise InputError(
            f"A collection holds at most {MOST_CHARACTERS:,} characters. Start another.",
            field="documents",
        )
