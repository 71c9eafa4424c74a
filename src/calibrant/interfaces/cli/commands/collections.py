"""`calibrant collections`: the documents that were uploaded to the store."""

from typing import Annotated

from typer import Argument

from calibrant.interfaces.cli.invocation import Common, add_commands, new_app

CollectionArgument = Annotated[str, Argument(metavar="COLLECTION", help="Its name.")]


def list_(common: Common) -> None:
    """List the workspace's collections."""
    from calibrant.interfaces.cli.layout import TableRow, show_table
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.documents import list_collections
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        listed = all_pages(list_collections, caller)
    rows: list[TableRow] = [
        [each.id, f"{each.document_count:,}", f"{each.character_count:,}"]
        for each in listed.collections
    ]
    if common.json:
        print_json(listed)
    elif rows:
        show_table([["Collection", "Documents", "Characters"], *rows])
    else:
        say("No collections. Running a rag system with --server uploads its documents as one.")


def show(collection: CollectionArgument, common: Common) -> None:
    """List a collection's documents."""
    from calibrant.interfaces.cli.layout import TableRow, moment, show_table
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations.documents import list_documents
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        listed = all_pages(list_documents, caller, collection=collection)
    rows: list[TableRow] = [
        [each.id, f"{each.character_count:,}", moment(each.created_at)] for each in listed.documents
    ]
    if common.json:
        print_json(listed)
    else:
        show_table([["Document", "Characters", "Uploaded"], *rows])


def delete(collection: CollectionArgument, common: Common) -> None:
    """Delete a collection. Releases that hold its documents keep them."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.documents import delete_collection

    with common.caller() as caller:
        deleted = delete_collection(caller, collection=collection)
    print_json(deleted) if common.json else say(f"Deleted {deleted.id}.")


app = new_app("List and delete uploaded documents.")
add_commands(app, list_, show, delete)
