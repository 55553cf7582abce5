"""Users, tokens, managers and receipts, for the HTTP server."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_identity_tables()
    _create_receipts()
    op.add_column("jobs", sa.Column("origin", sa.Text(), nullable=False, server_default="direct"))
    op.add_column("platforms", sa.Column("open_to_users", sa.Boolean()))


def _create_identity_tables() -> None:
    op.create_table(
        "users",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("disabled", sa.Boolean(), nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("oidc_subject", sa.Text()),
        sa.CheckConstraint(
            "role IN ('user', 'viewer', 'service', 'operator')", name=op.f("users_role_ck")
        ),
        sa.PrimaryKeyConstraint("name", name=op.f("users_pk")),
        sa.UniqueConstraint("folded_name", name=op.f("users_folded_name_uq")),
        sa.UniqueConstraint("oidc_subject", name=op.f("users_oidc_subject_uq")),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("description", sa.Text()),
        sa.Column("from_sign_in", sa.Boolean(), nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("expires_at", _TIME, nullable=False),
        sa.Column("revoked_at", _TIME),
        sa.ForeignKeyConstraint(["user"], ["users.name"], name=op.f("tokens_user_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("tokens_pk")),
        sa.UniqueConstraint("digest", name=op.f("tokens_digest_uq")),
    )
    op.create_index("tokens_by_user", "tokens", ["user"])
    op.create_table(
        "managers",
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("org", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["org"], ["orgs.name"], name=op.f("managers_org_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("user", "org", name=op.f("managers_pk")),
    )
    op.add_column("audit", sa.Column("on_behalf_of", sa.Text()))


def _create_receipts() -> None:
    op.create_table(
        "receipts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("at", _TIME, nullable=False),
        sa.Column("status", sa.Integer(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("receipts_pk")),
    )
    op.create_index("receipts_by_age", "receipts", ["at"])
