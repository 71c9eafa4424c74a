"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "paces",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("free_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_paces")),
    )
    op.create_table(
        "users",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_users")),
    )
    op.create_table(
        "workers",
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("holder", name=op.f("pk_workers")),
    )
    op.create_table(
        "workspaces",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_workspaces")),
        sa.UniqueConstraint("name", name=op.f("uq_workspaces_name")),
    )
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("last_characters", sa.Text(), nullable=False),
        sa.Column("scopes", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["user_name"], ["users.name"], name=op.f("fk_api_keys_user_name")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_api_keys_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_api_keys")),
        sa.UniqueConstraint("digest", name=op.f("uq_api_keys_digest")),
    )
    op.create_table(
        "archive",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_archive_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", "key", name=op.f("pk_archive")),
    )
    op.create_table(
        "arena_presets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("judging_stop_reason", sa.Text(), nullable=True),
        sa.Column("judging_resumes_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_arena_presets_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_arena_presets")),
        sa.UniqueConstraint(
            "workspace_id", "name", name=op.f("uq_arena_presets_workspace_id_name")
        ),
    )
    op.create_table(
        "budgets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("cap", sa.BigInteger(), nullable=True),
        sa.Column("drawn", sa.BigInteger(), nullable=False),
        sa.Column("escrow_start", sa.BigInteger(), nullable=True),
        sa.Column("frozen", sa.BigInteger(), nullable=True),
        sa.Column("escrow_spent", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_budgets_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_budgets")),
    )
    op.create_table(
        "cache",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_cache_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", "key", name=op.f("pk_cache")),
    )
    op.create_table(
        "default_judges",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_default_judges_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", name=op.f("pk_default_judges")),
    )
    op.create_table(
        "deleted_runs",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("suite", sa.Text(), nullable=False),
        sa.Column("suite_version", sa.Integer(), nullable=True),
        sa.Column("system", sa.Text(), nullable=False),
        sa.Column("release", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_deleted_runs_workspace_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_deleted_runs")),
    )
    op.create_index(
        op.f("ix_deleted_runs_workspace_id_suite"),
        "deleted_runs",
        ["workspace_id", "suite"],
        unique=False,
    )
    op.create_table(
        "documents",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("character_count", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("text", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_documents_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", "collection", "name", name=op.f("pk_documents")),
    )
    op.create_table(
        "external_targets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("sealed_key", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_external_targets_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_external_targets")),
        sa.UniqueConstraint(
            "workspace_id", "name", name=op.f("uq_external_targets_workspace_id_name")
        ),
    )
    op.create_table(
        "invitations",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("suite_id", sa.Text(), nullable=True),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("once_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_invitations_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_invitations")),
        sa.UniqueConstraint("digest", name=op.f("uq_invitations_digest")),
    )
    op.create_index(
        op.f("ix_invitations_workspace_id_created_at"),
        "invitations",
        ["workspace_id", "created_at"],
        unique=False,
    )
    op.create_table(
        "members",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["user_name"], ["users.name"], name=op.f("fk_members_user_name")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_members_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", "user_name", name=op.f("pk_members")),
    )
    op.create_table(
        "metric_series",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("labels", sa.Text(), nullable=False),
        sa.Column("numbers", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_metric_series_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", "key", name=op.f("pk_metric_series")),
    )
    op.create_table(
        "preset_changes",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("preset_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("activation", sa.Integer(), nullable=True),
        sa.Column("undone_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("is_announced", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_preset_changes_workspace_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_preset_changes")),
        sa.UniqueConstraint("id", name=op.f("uq_preset_changes_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_preset_changes_is_announced"), "preset_changes", ["is_announced"], unique=False
    )
    op.create_index(
        op.f("ix_preset_changes_workspace_id_preset_id"),
        "preset_changes",
        ["workspace_id", "preset_id"],
        unique=False,
    )
    op.create_table(
        "promotions",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("impression_id", sa.Text(), nullable=False),
        sa.Column("suite_id", sa.Text(), nullable=False),
        sa.Column("end_user", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_promotions_workspace_id")
        ),
        sa.PrimaryKeyConstraint(
            "workspace_id", "impression_id", "suite_id", name=op.f("pk_promotions")
        ),
    )
    op.create_index(
        op.f("ix_promotions_workspace_id_end_user"),
        "promotions",
        ["workspace_id", "end_user"],
        unique=False,
    )
    op.create_table(
        "rating_stamps",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("answer_set", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_rating_stamps_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", "answer_set", name=op.f("pk_rating_stamps")),
    )
    op.create_table(
        "ratings",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("answer_set", sa.Text(), nullable=False),
        sa.Column("scorer_key", sa.Text(), nullable=False),
        sa.Column("rubric_version", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("rater_id", sa.Text(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("offer", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_ratings_workspace_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_ratings")),
        sa.UniqueConstraint("id", name=op.f("uq_ratings_id")),
        sa.UniqueConstraint(
            "workspace_id",
            "answer_set",
            "scorer_key",
            "rubric_version",
            "answer",
            "rater_id",
            name="uq_ratings_rater",
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "redactions",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_redactions_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", name=op.f("pk_redactions")),
    )
    op.create_table(
        "releases",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("setup", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_releases_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", "slug", "version", name=op.f("pk_releases")),
        sa.UniqueConstraint(
            "workspace_id", "slug", "digest", name=op.f("uq_releases_workspace_id_slug_digest")
        ),
    )
    op.create_table(
        "shelf",
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_shelf_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", "key", name=op.f("pk_shelf")),
    )
    op.create_table(
        "signing_keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("public_key", sa.Text(), nullable=False),
        sa.Column("sealed_key", sa.LargeBinary(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("retired_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_signing_keys_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_signing_keys")),
    )
    op.create_table(
        "suites",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_suites_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_suites")),
        sa.UniqueConstraint("workspace_id", "name", name=op.f("uq_suites_workspace_id_name")),
    )
    op.create_table(
        "test_sets",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("test_count", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_test_sets_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_test_sets")),
        sa.UniqueConstraint(
            "workspace_id", "digest", name=op.f("uq_test_sets_workspace_id_digest")
        ),
    )
    op.create_table(
        "training_sets",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("suite", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_training_sets_workspace_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_training_sets")),
        sa.UniqueConstraint("id", name=op.f("uq_training_sets_id")),
    )
    op.create_index(
        op.f("ix_training_sets_workspace_id_number"),
        "training_sets",
        ["workspace_id", "number"],
        unique=False,
    )
    op.create_table(
        "trust_runs",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("suite_id", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("contents", sa.Text(), nullable=False),
        sa.Column("public_since", sa.DateTime(timezone=True), nullable=True),
        sa.Column("withdrawn_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_trust_runs_workspace_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_trust_runs")),
        sa.UniqueConstraint("id", name=op.f("uq_trust_runs_id")),
    )
    op.create_index(
        op.f("ix_trust_runs_workspace_id_number"),
        "trust_runs",
        ["workspace_id", "number"],
        unique=False,
    )
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("events", sa.Text(), nullable=False),
        sa.Column("sealed_secret", sa.LargeBinary(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("disabled_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("held_until", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_webhooks_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_webhooks")),
    )
    op.create_table(
        "activations",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("undone_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id", "slug", "version"],
            ["releases.workspace_id", "releases.slug", "releases.version"],
            name=op.f("fk_activations_workspace_id"),
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_activations")),
    )
    op.create_index(
        op.f("ix_activations_workspace_id_slug_number"),
        "activations",
        ["workspace_id", "slug", "number"],
        unique=False,
    )
    op.create_table(
        "consents",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("suite_id", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["suite_id"], ["suites.id"], name=op.f("fk_consents_suite_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_consents_workspace_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_consents")),
    )
    op.create_index(
        op.f("ix_consents_suite_id_number"), "consents", ["suite_id", "number"], unique=False
    )
    op.create_table(
        "deliveries",
        sa.Column("webhook_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("attempt_count", sa.Integer(), nullable=False),
        sa.Column("last_outcome", sa.Text(), nullable=True),
        sa.Column("next_attempt_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["webhook_id"],
            ["webhooks.id"],
            name=op.f("fk_deliveries_webhook_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("webhook_id", "id", name=op.f("pk_deliveries")),
    )
    op.create_index(
        op.f("ix_deliveries_webhook_id_created_at"),
        "deliveries",
        ["webhook_id", "created_at"],
        unique=False,
    )
    op.create_index(
        op.f("ix_deliveries_webhook_id_next_attempt_at"),
        "deliveries",
        ["webhook_id", "next_attempt_at"],
        unique=False,
    )
    op.create_table(
        "holds",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("budget_id", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("granted", sa.BigInteger(), nullable=False),
        sa.Column("spent", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["budget_id"], ["budgets.id"], name=op.f("fk_holds_budget_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_holds")),
    )
    op.create_index(op.f("ix_holds_budget_id"), "holds", ["budget_id"], unique=False)
    op.create_table(
        "impressions",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("preset_id", sa.Text(), nullable=True),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("end_user", sa.Text(), nullable=True),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("question_digest", sa.Text(), nullable=False),
        sa.Column("feedback", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("needs_judging", sa.Boolean(), nullable=False),
        sa.Column("has_failed_score", sa.Boolean(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=True),
        sa.Column("heartbeat_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("erased_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["preset_id"],
            ["arena_presets.id"],
            name=op.f("fk_impressions_preset_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_impressions_workspace_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_impressions")),
        sa.UniqueConstraint("workspace_id", "id", name=op.f("uq_impressions_workspace_id_id")),
        sa.UniqueConstraint("workspace_id", "key", name=op.f("uq_impressions_workspace_id_key")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_impressions_preset_id_needs_judging_workspace_id_number"),
        "impressions",
        ["preset_id", "needs_judging", "workspace_id", "number"],
        unique=False,
    )
    op.create_index(
        op.f("ix_impressions_preset_id_workspace_id_number"),
        "impressions",
        ["preset_id", "workspace_id", "number"],
        unique=False,
    )
    op.create_index(
        op.f("ix_impressions_workspace_id_end_user"),
        "impressions",
        ["workspace_id", "end_user"],
        unique=False,
    )
    op.create_index(
        op.f("ix_impressions_workspace_id_number"),
        "impressions",
        ["workspace_id", "number"],
        unique=False,
    )
    op.create_table(
        "pick_tallies",
        sa.Column("preset_id", sa.Text(), nullable=False),
        sa.Column("last_pick", sa.Integer(), nullable=False),
        sa.Column("wins", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["preset_id"],
            ["arena_presets.id"],
            name=op.f("fk_pick_tallies_preset_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("preset_id", name=op.f("pk_pick_tallies")),
    )
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("invitation_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["invitation_id"],
            ["invitations.id"],
            name=op.f("fk_sign_ins_invitation_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_sign_ins")),
    )
    op.create_index(op.f("ix_sign_ins_invitation_id"), "sign_ins", ["invitation_id"], unique=False)
    op.create_table(
        "suite_versions",
        sa.Column("suite_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("folder", sa.Text(), nullable=True),
        sa.Column("test_set", sa.Integer(), nullable=False),
        sa.Column("base_version", sa.Integer(), nullable=False),
        sa.Column("position_count", sa.Integer(), nullable=False),
        sa.Column("test_count", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["suite_id"], ["suites.id"], name=op.f("fk_suite_versions_suite_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["test_set"], ["test_sets.id"], name=op.f("fk_suite_versions_test_set")
        ),
        sa.PrimaryKeyConstraint("suite_id", "version", name=op.f("pk_suite_versions")),
    )
    op.create_index(
        op.f("ix_suite_versions_test_set"), "suite_versions", ["test_set"], unique=False
    )
    op.create_table(
        "amendments",
        sa.Column("suite_id", sa.Text(), nullable=False),
        sa.Column("base_version", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("id_key", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["suite_id"], ["suites.id"], name=op.f("fk_amendments_suite_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(
            "suite_id", "base_version", "position", "version", name=op.f("pk_amendments")
        ),
    )
    op.create_index(
        op.f("ix_amendments_suite_id_base_version_id_key"),
        "amendments",
        ["suite_id", "base_version", "id_key"],
        unique=False,
    )
    op.create_table(
        "tasks",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("suite_id", sa.Text(), nullable=True),
        sa.Column("budget_id", sa.Text(), nullable=True),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("pause_cause", sa.Text(), nullable=True),
        sa.Column("stop_reason", sa.Text(), nullable=True),
        sa.Column("activity", sa.Text(), nullable=True),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("is_remote", sa.Boolean(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("crash_count", sa.Integer(), nullable=False),
        sa.Column("is_for_workers", sa.Boolean(), nullable=False),
        sa.Column("is_cancelling", sa.Boolean(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=True),
        sa.Column("heartbeat_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["budget_id"], ["budgets.id"], name=op.f("fk_tasks_budget_id")),
        sa.ForeignKeyConstraint(
            ["suite_id"], ["suites.id"], name=op.f("fk_tasks_suite_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_tasks_workspace_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_tasks")),
        sa.UniqueConstraint("id", name=op.f("uq_tasks_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_tasks_status"), "tasks", ["status"], unique=False)
    op.create_index(op.f("ix_tasks_suite_id"), "tasks", ["suite_id"], unique=False)
    op.create_index(
        op.f("ix_tasks_workspace_id_kind_number"),
        "tasks",
        ["workspace_id", "kind", "number"],
        unique=False,
    )
    op.create_index(
        op.f("ix_tasks_workspace_id_number"), "tasks", ["workspace_id", "number"], unique=False
    )
    op.create_table(
        "test_feedback",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("suite_id", sa.Text(), nullable=True),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["suite_id"], ["suites.id"], name=op.f("fk_test_feedback_suite_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_test_feedback_workspace_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_test_feedback")),
        sa.UniqueConstraint("id", name=op.f("uq_test_feedback_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_test_feedback_suite_id"), "test_feedback", ["suite_id"], unique=False)
    op.create_index(
        op.f("ix_test_feedback_workspace_id_status_number"),
        "test_feedback",
        ["workspace_id", "status", "number"],
        unique=False,
    )
    op.create_index(
        op.f("ix_test_feedback_workspace_id_topic_status"),
        "test_feedback",
        ["workspace_id", "topic", "status"],
        unique=False,
    )
    op.create_table(
        "test_tags",
        sa.Column("test_set", sa.Integer(), nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["test_set"], ["test_sets.id"], name=op.f("fk_test_tags_test_set"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("test_set", "tag", "position", name=op.f("pk_test_tags")),
    )
    op.create_table(
        "tests",
        sa.Column("test_set", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("id_key", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["test_set"], ["test_sets.id"], name=op.f("fk_tests_test_set"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("test_set", "position", name=op.f("pk_tests")),
    )
    op.create_index(op.f("ix_tests_test_set_id_key"), "tests", ["test_set", "id_key"], unique=False)
    op.create_table(
        "impression_answers",
        sa.Column("impression", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["impression"],
            ["impressions.number"],
            name=op.f("fk_impression_answers_impression"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("impression", "position", name=op.f("pk_impression_answers")),
    )
    op.create_table(
        "picks",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("impression", sa.Integer(), nullable=False),
        sa.Column("shown", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("winner", sa.Text(), nullable=True),
        sa.Column("picked_by", sa.Text(), nullable=False),
        sa.Column("picked_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["impression"],
            ["impressions.number"],
            name=op.f("fk_picks_impression"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_picks")),
        sa.UniqueConstraint("impression", name=op.f("uq_picks_impression")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "runs",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.Text(), nullable=False),
        sa.Column("launch_id", sa.Text(), nullable=False),
        sa.Column("budget_id", sa.Text(), nullable=True),
        sa.Column("suite", sa.Text(), nullable=False),
        sa.Column("suite_id", sa.Text(), nullable=True),
        sa.Column("suite_version", sa.Integer(), nullable=True),
        sa.Column("system", sa.Text(), nullable=False),
        sa.Column("release", sa.Text(), nullable=True),
        sa.Column("indexes", sa.Text(), nullable=False),
        sa.Column("plan", sa.Text(), nullable=False),
        sa.Column("scorers", sa.Text(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("test_set", sa.Integer(), nullable=False),
        sa.Column("test_count", sa.Integer(), nullable=False),
        sa.Column("repeats", sa.Integer(), nullable=False),
        sa.Column("rescored_from", sa.Text(), nullable=True),
        sa.Column("order_seed", sa.Integer(), nullable=True),
        sa.Column("answer_set", sa.Text(), nullable=False),
        sa.Column("is_incidental", sa.Boolean(), nullable=False),
        sa.Column("trial_of", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("stop_reason", sa.Text(), nullable=True),
        sa.Column("cost_usd", sa.Double(), nullable=True),
        sa.Column("summary", sa.Text(), nullable=True),
        sa.Column("corrections", sa.Text(), nullable=True),
        sa.Column("suggestions", sa.Text(), nullable=True),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("tally", sa.Text(), nullable=True),
        sa.Column("crash_count", sa.Integer(), nullable=False),
        sa.Column("stopping", sa.Text(), nullable=True),
        sa.Column("options", sa.Text(), nullable=True),
        sa.Column("queued_by", sa.Text(), nullable=True),
        sa.Column("queued_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("announced_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("announced_usd", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["budget_id"], ["budgets.id"], name=op.f("fk_runs_budget_id")),
        sa.ForeignKeyConstraint(
            ["suite_id"], ["suites.id"], name=op.f("fk_runs_suite_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["test_set"], ["test_sets.id"], name=op.f("fk_runs_test_set")),
        sa.ForeignKeyConstraint(
            ["trial_of"], ["tasks.id"], name=op.f("fk_runs_trial_of"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_runs_workspace_id")
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_runs")),
        sa.UniqueConstraint("workspace_id", "id", name=op.f("uq_runs_workspace_id_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_runs_announced_at"), "runs", ["announced_at"], unique=False)
    op.create_index(op.f("ix_runs_budget_id"), "runs", ["budget_id"], unique=False)
    op.create_index(op.f("ix_runs_launch_id"), "runs", ["launch_id"], unique=False)
    op.create_index(op.f("ix_runs_status"), "runs", ["status"], unique=False)
    op.create_index(
        op.f("ix_runs_suite_id_workspace_id_number"),
        "runs",
        ["suite_id", "workspace_id", "number"],
        unique=False,
    )
    op.create_index(op.f("ix_runs_test_set"), "runs", ["test_set"], unique=False)
    op.create_index(op.f("ix_runs_trial_of"), "runs", ["trial_of"], unique=False)
    op.create_index(
        op.f("ix_runs_workspace_id_answer_set_number"),
        "runs",
        ["workspace_id", "answer_set", "number"],
        unique=False,
    )
    op.create_index(
        op.f("ix_runs_workspace_id_number"), "runs", ["workspace_id", "number"], unique=False
    )
    op.create_index(
        op.f("ix_runs_workspace_id_suite_number"),
        "runs",
        ["workspace_id", "suite", "number"],
        unique=False,
    )
    op.create_index(
        op.f("ix_runs_workspace_id_system_number"),
        "runs",
        ["workspace_id", "system", "number"],
        unique=False,
    )
    op.create_table(
        "batches",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run", sa.Integer(), nullable=False),
        sa.Column("budget_id", sa.Text(), nullable=True),
        sa.Column("scorer", sa.Text(), nullable=False),
        sa.Column("line_count", sa.Integer(), nullable=False),
        sa.Column("held", sa.BigInteger(), nullable=False),
        sa.Column("upload", sa.Text(), nullable=True),
        sa.Column("provider_id", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("missed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("ending", sa.Text(), nullable=True),
        sa.Column("attempt", sa.Integer(), nullable=True),
        sa.Column("orders", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["budget_id"], ["budgets.id"], name=op.f("fk_batches_budget_id")),
        sa.ForeignKeyConstraint(
            ["run"], ["runs.number"], name=op.f("fk_batches_run"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_batches")),
    )
    op.create_index(op.f("ix_batches_ending"), "batches", ["ending"], unique=False)
    op.create_index(op.f("ix_batches_run"), "batches", ["run"], unique=False)
    op.create_table(
        "external_runs",
        sa.Column("run", sa.Integer(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run"], ["runs.number"], name=op.f("fk_external_runs_run"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run", name=op.f("pk_external_runs")),
    )
    op.create_table(
        "leases",
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("run", sa.Integer(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("heartbeat_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("cost_usd", sa.Double(), nullable=True),
        sa.Column("tally", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run"], ["runs.number"], name=op.f("fk_leases_run"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("token", name=op.f("pk_leases")),
    )
    op.create_index(op.f("ix_leases_run"), "leases", ["run"], unique=False)
    op.create_table(
        "rating_queue",
        sa.Column("run", sa.Integer(), nullable=False),
        sa.Column("result", sa.Integer(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["run"], ["runs.number"], name=op.f("fk_rating_queue_run"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run", "result", name=op.f("pk_rating_queue")),
    )
    op.create_table(
        "results",
        sa.Column("run", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("repeat", sa.Integer(), nullable=False),
        sa.Column("is_missing_work", sa.Boolean(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=True),
        sa.Column("is_error", sa.Boolean(), nullable=False),
        sa.Column("is_refusal", sa.Boolean(), nullable=False),
        sa.Column("is_truncated", sa.Boolean(), nullable=False),
        sa.Column("passed", sa.Boolean(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run"], ["runs.number"], name=op.f("fk_results_run"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run", "position", "repeat", name=op.f("pk_results")),
    )
    op.create_index(
        "ix_results_error",
        "results",
        ["run", "position"],
        unique=False,
        sqlite_where=sa.text("is_error"),
        postgresql_where=sa.text("is_error"),
    )
    op.create_index(
        "ix_results_failed",
        "results",
        ["run", "position"],
        unique=False,
        sqlite_where=sa.text("NOT passed"),
        postgresql_where=sa.text("NOT passed"),
    )
    op.create_index(
        "ix_results_passed",
        "results",
        ["run", "position"],
        unique=False,
        sqlite_where=sa.text("passed"),
        postgresql_where=sa.text("passed"),
    )
    op.create_index(
        "ix_results_refusal",
        "results",
        ["run", "position"],
        unique=False,
        sqlite_where=sa.text("is_refusal"),
        postgresql_where=sa.text("is_refusal"),
    )
    op.create_index(
        "ix_results_unscored",
        "results",
        ["run", "position"],
        unique=False,
        sqlite_where=sa.text("score IS NULL AND attempt IS NOT NULL AND NOT is_error"),
        postgresql_where=sa.text("score IS NULL AND attempt IS NOT NULL AND NOT is_error"),
    )
