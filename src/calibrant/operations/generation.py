"""Operations that write tests."""

from pathlib import Path

from calibrant.features.generation.generating import generate
from calibrant.features.generation.records import Generation, GenerationOptions
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import operation
from calibrant.rag.documents import read_documents


class GenerateTests(GenerationOptions):
    documents: Path
    """A folder or a file."""


@operation(None, "spend")
def generate_tests(caller: Caller, request: GenerateTests) -> Generation:
    """Write tests from documents, each with a reference and the span that holds it."""
    documents = read_documents(request.documents, caller.listener, caller.workspace.shelf)
    return generate(caller, documents.texts, request)
