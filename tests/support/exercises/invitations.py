from calibrant.operations.invitations import create_invitation


def invitation(team, own):
    return {"invitation": create_invitation(team.operator(own.workspace), user="ada").id}


NAMING_A_RECORD = {"revoke_invitation": invitation}
NAMING_NONE = {
    "create_invitation": lambda team, own: {"user": "ada"},
    "list_invitations": lambda team, own: {},
}
