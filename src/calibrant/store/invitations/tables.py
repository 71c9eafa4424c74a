"""Of a link's token and a browser's cookie, only the digest is kept."""

from sqlalchemy import Column, ForeignKey, Index, Table

from calibrant.store.tables import Moment, Text, metadata, workspace_column

invitations = Table(
    "invitations",
    metadata,
    Column("id", Text, primary_key=True),
    workspace_column(),
    Column("digest", Text, nullable=False, unique=True),
    Column("user_name", Text, nullable=False),
    Column("role", Text, nullable=False),
    # No foreign key: a graded table has none, and deleting a suite must not open up the others.
    Column("suite_id", Text),
    Column("created_by", Text, nullable=False),
    # Of the API key that made it, with which it is revoked.
    Column("key_id", Text),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False),
    # Set for a link that a server printed: it works once, and only until then.
    Column("once_until", Moment),
    Column("used_at", Moment),
    Column("revoked_at", Moment),
    Index(None, "workspace_id", "created_at"),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("invitation_id", ForeignKey("invitations.id", ondelete="CASCADE"), nullable=False),
    Index(None, "invitation_id"),
)
