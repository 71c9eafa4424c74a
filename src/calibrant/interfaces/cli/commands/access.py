"""Commands that let people and programs in: keys, members and invitations."""

from typing import Annotated

from typer import Argument, Option

from calibrant.defaults import DEFAULT_URL
from calibrant.interfaces.cli.invocation import Common, add_command, new_app
from calibrant.interfaces.cli.references import suite_name

UserArgument = Annotated[str, Argument(metavar="USER", help="Their name.")]


def create_key(
    *,
    scope: Annotated[
        list[str] | None,
        Option("--scope", metavar="SCOPE", help="qa:read or qa:write; both by default."),
    ] = None,
    user: Annotated[
        str | None,
        Option("--user", metavar="USER", help="Its owner; by default, one of this workspace only."),
    ] = None,
    common: Common,
) -> None:
    """Make an API key. It is shown only now."""
    from calibrant.interfaces.cli.output import print_json, say, tell
    from calibrant.operations import access

    with common.caller() as caller:
        key = access.create_key(caller, user=user, **({"scopes": scope} if scope else {}))
    tell(
        f"Made {key.id} for the workspace {key.workspace!r}, with {' and '.join(key.scopes)}. "
        "Keep it now: it cannot be shown again."
    )
    print_json(key) if common.json else say(key.key)


def list_keys(common: Common) -> None:
    """List the workspace's keys."""
    from calibrant.interfaces.cli.layout import TableRow, moment, show_list
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations import access

    with common.caller() as caller:
        listed = access.list_keys(caller)
    rows: list[TableRow] = [["Key", "Ends in", "User", "Scopes", "Made", "Revoked"]]
    for key in listed.keys:
        times = [moment(when) if when else "" for when in (key.created_at, key.revoked_at)]
        rows.append([key.id, key.last_characters, key.user, " ".join(key.scopes), *times])
    print_json(listed) if common.json else show_list(rows, "keys create")


def revoke_key(
    key: Annotated[str, Argument(metavar="KEY", help="Its id, or the key itself.")], common: Common
) -> None:
    """Make a key useless, at once."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations import access

    with common.caller() as caller:
        revoked = access.revoke_key(caller, key=key)
    print_json(revoked) if common.json else say(f"Revoked {revoked.id}.")


def add_member(user: UserArgument, common: Common) -> None:
    """Make a user a member of the workspace."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations import access

    with common.caller() as caller:
        member = access.add_member(caller, user=user)
    print_json(member) if common.json else say(f"{member.user} is a member.")


def list_members(common: Common) -> None:
    """List the workspace's members."""
    from calibrant.interfaces.cli.layout import TableRow, moment, show_list
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations import access

    with common.caller() as caller:
        listed = access.list_members(caller)
    rows: list[TableRow] = [[member.user, moment(member.created_at)] for member in listed.members]
    print_json(listed) if common.json else show_list([["User", "Since"], *rows], "members add USER")


def remove_member(user: UserArgument, common: Common) -> None:
    """Take a user out of the workspace, and revoke their keys to it."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations import access

    with common.caller() as caller:
        member = access.remove_member(caller, user=user)
    print_json(member) if common.json else say(f"Removed {member.user}, and revoked their keys.")


def create_invitation(
    user: UserArgument,
    *,
    role: Annotated[
        str, Option("--role", metavar="ROLE", help="rater, viewer, editor or admin.")
    ] = "rater",
    suite: Annotated[
        str | None,
        Option("--suite", metavar="SUITE", help="Offer this rater only that suite's answers."),
    ] = None,
    days: Annotated[float, Option(metavar="N", help="How many days it lasts.")] = 30,
    url: Annotated[
        str | None,
        Option(
            "--url",
            metavar="URL",
            envvar="CALIBRANT_PUBLIC_URL",
            help=f"Where browsers reach the server; by default --server, or {DEFAULT_URL}.",
        ),
    ] = None,
    common: Common,
) -> None:
    """Make a link that signs one person in. It is shown only now."""
    from calibrant.interfaces.cli.layout import moment
    from calibrant.interfaces.cli.output import print_json, say, tell
    from calibrant.operations import invitations

    with common.caller() as caller:
        made = invitations.create_invitation(
            caller, user=user, role=role, suite=suite and suite_name(suite), days=days
        )
    link = (url or common.server_url() or DEFAULT_URL).rstrip("/") + made.path
    tell(f"Made {made.id} for {made.user}, as {made.role}, until {moment(made.expires_at)}.")
    if link.startswith(("http://127.", "http://localhost")):
        tell(
            "Note: The link opens only on this machine, while `calibrant view` or `serve` runs. "
            "For another, use `calibrant serve --host 0.0.0.0`, and give its address as --url."
        )
    print_json(made.model_dump(mode="json") | {"url": link}) if common.json else say(link)


def list_invitations(common: Common) -> None:
    """List who has been invited."""
    from calibrant.interfaces.cli.layout import TableRow, moment, show_list
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations import invitations
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        listed = all_pages(invitations.list_invitations, caller)
    rows: list[TableRow] = [["Invitation", "Name", "Role", "Status", "Last signed in", "Until"]]
    for each in listed.invitations:
        times = [moment(when) if when else "" for when in (each.used_at, each.expires_at)]
        role = f"{each.role} of {each.suite_id}" if each.suite_id else each.role
        rows.append([each.id, each.user, role, each.status, *times])
    print_json(listed) if common.json else show_list(rows, "invitations create USER")


def revoke_invitation(
    invitation: Annotated[str, Argument(metavar="INVITATION", help="Its id.")], common: Common
) -> None:
    """Make a link useless, and sign out whoever came in by it."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations import invitations

    with common.caller() as caller:
        revoked = invitations.revoke_invitation(caller, invitation=invitation)
    print_json(revoked) if common.json else say(f"Revoked {revoked.id}, of {revoked.user}.")


keys_app = new_app("List, make and revoke the server's API keys.")
add_command(keys_app, "list", list_keys)
add_command(keys_app, "create", create_key)
add_command(keys_app, "revoke", revoke_key)

members_app = new_app("List, add and remove the users of a workspace.")
add_command(members_app, "list", list_members)
add_command(members_app, "add", add_member)
add_command(members_app, "remove", remove_member)

invitations_app = new_app("List, make and revoke sign-in links to the web app.")
add_command(invitations_app, "list", list_invitations)
add_command(invitations_app, "create", create_invitation)
add_command(invitations_app, "revoke", revoke_invitation)
