"""Operations on uploaded documents."""

from pydantic import Field

from calibrant.domain.collection import DocumentCollection, StoredDocument, UploadedCollection
from calibrant.domain.record import Record
from calibrant.features.releases import collections
from calibrant.features.releases.collections import Upload
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import Document, operation
from calibrant.operations.paging import Page, PageRequest


class CollectionRequest(Record):
    collection: str = Field(min_length=1)


class UploadDocuments(CollectionRequest):
    documents: list[Upload] = Field(min_length=1, max_length=1000)


class ListDocuments(CollectionRequest, PageRequest):
    pass


class DocumentRequest(CollectionRequest):
    document: str


class CollectionList(Page):
    collections: list[DocumentCollection]


class DocumentList(Page):
    documents: list[StoredDocument]


@operation("POST collections/{collection}/documents", "write")
def upload_documents(caller: Caller, request: UploadDocuments) -> UploadedCollection:
    """Add or replace documents in a collection, which a rag system names as `collection:NAME`."""
    return collections.add_documents(caller.workspace, request.collection, request.documents)


@operation("GET collections", "read")
def list_collections(caller: Caller, request: PageRequest) -> CollectionList:
    """List the workspace's collections of documents."""
    page, next_start = request.cut(caller.workspace.collections.all())
    return CollectionList(collections=page, next_start=next_start)


@operation("GET collections/{collection}/documents", "read")
def list_documents(caller: Caller, request: ListDocuments) -> DocumentList:
    """List a collection's documents."""
    collection = collections.find_collection(caller.workspace, request.collection)
    page, next_start = request.cut(caller.workspace.collections.documents(collection.id))
    return DocumentList(documents=page, next_start=next_start)


@operation("GET collections/{collection}/documents/{document}", "read")
def get_document(caller: Caller, request: DocumentRequest) -> Document:
    """Read a document's text, in which tests' and contexts' spans count."""
    document = collections.find_document(caller.workspace, request.collection, request.document)
    texts = caller.workspace.collections.texts(request.collection, document.id)
    return Document(texts.values(), "text/plain")


@operation("DELETE collections/{collection}/documents/{document}", "destroy")
def delete_document(caller: Caller, request: DocumentRequest) -> StoredDocument:
    """Take a document out of its collection. Releases that hold it keep it."""
    document = collections.find_document(caller.workspace, request.collection, request.document)
    caller.workspace.collections.delete(request.collection, document.id)
    return document


@operation("DELETE collections/{collection}", "destroy")
def delete_collection(caller: Caller, request: CollectionRequest) -> DocumentCollection:
    """Delete a collection. Releases that hold its documents keep them."""
    collection = collections.find_collection(caller.workspace, request.collection)
    caller.workspace.collections.delete(collection.id)
    return collection
