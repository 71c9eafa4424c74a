"""Operations that write tests."""

from pathlib import Path

from pydantic import Field

from calibrant.features.generation.generating import generate
from calibrant.features.generation.records import Generation, GenerationOptions
from calibrant.features.releases.collections import texts_of
from calibrant.features.workspaces.boundary import check_alias
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import operation
from calibrant.rag.documents import read_documents


class GenerateTestsFolder(GenerationOptions):
    documents: Path
    """A folder or a file."""


class GenerateTests(GenerationOptions):
    collection: str
    count: int = Field(50, ge=1, le=500)


@operation(None, "spend")
def generate_tests_folder(caller: Caller, request: GenerateTestsFolder) -> Generation:
    """Write tests from documents, each with a reference and the span that holds it."""
    documents = read_documents(request.documents, caller.listener, caller.workspace.shelf)
    return generate(caller, documents.texts, request)


@operation("POST collections/{collection}/generate-tests", "spend")
def generate_tests(caller: Caller, request: GenerateTests) -> Generation:
    """Write tests from a collection's documents. They are returned, and not stored."""
    check_alias(caller, request.model, "model")
    return generate(caller, texts_of(caller.workspace, request.collection), request)
