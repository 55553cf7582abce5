"""Snapshots, transfers, secrets, pipelines and schedules."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_snapshot_tables()
    _create_transfer_tables()
    _create_secret_tables()
    _create_pipelines()
    _create_schedules()


def _create_snapshot_tables() -> None:
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("files", sa.Integer(), nullable=False),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        sa.Column("used_at", _TIME, nullable=False),
        sa.CheckConstraint(
            "state IN ('uploading', 'stored', 'expired')", name=op.f("snapshots_state_ck")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("snapshots_pk")),
    )
    op.create_index("snapshots_by_use", "snapshots", ["state", "used_at"])
    _partial_index(
        "snapshots_stored", "snapshots", ["user", "digest"], where="state = 'stored'", unique=True
    )
    op.create_table(
        "snapshot_jobs",
        sa.Column("snapshot_id", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("snapshot_jobs_job_id_fk")),
        sa.ForeignKeyConstraint(
            ["snapshot_id"],
            ["snapshots.id"],
            name=op.f("snapshot_jobs_snapshot_id_fk"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("snapshot_id", "job_id", name=op.f("snapshot_jobs_pk")),
    )
    op.create_table(
        "snapshot_pins",
        sa.Column("snapshot_id", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["snapshots.id"], name=op.f("snapshot_pins_snapshot_id_fk")
        ),
        sa.PrimaryKeyConstraint("snapshot_id", "holder", name=op.f("snapshot_pins_pk")),
    )
    op.create_index("snapshot_pins_by_holder", "snapshot_pins", ["holder"])


def _create_transfer_tables() -> None:
    op.create_table(
        "stagings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("replica", sa.Integer(), nullable=False),
        sa.Column("run", sa.Integer(), nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("copies", sa.JSON(), nullable=False),
        sa.Column("scope", sa.JSON(), nullable=False),
        sa.Column("began_at", _TIME, nullable=False),
        sa.Column("notes", sa.JSON()),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("due_at", _TIME),
        sa.Column("lease", sa.Text()),
        _json_object("stagings", "copies"),
        _json_object("stagings", "notes"),
        _json_object("stagings", "scope"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("stagings_job_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("stagings_pk")),
    )
    op.create_index("stagings_by_job", "stagings", ["job_id"])
    _partial_index("stagings_due", "stagings", ["platform", "due_at"], where="due_at IS NOT NULL")
    op.create_table(
        "collections",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("attempt", sa.Text(), nullable=False),
        sa.Column("folder", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("message", sa.Text()),
        sa.Column("files", sa.Integer(), nullable=False),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        sa.Column("metrics", sa.JSON(), nullable=False),
        sa.Column("manifest", sa.Text()),
        sa.Column("asked_at", _TIME, nullable=False),
        sa.Column("ready_at", _TIME),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("due_at", _TIME),
        sa.Column("lease", sa.Text()),
        sa.CheckConstraint(
            "folder IN ('output', 'checkpoint')", name=op.f("collections_folder_ck")
        ),
        _json_object("collections", "metrics"),
        sa.CheckConstraint(
            "state IN ('not_collected', 'collecting', 'ready', 'failed', 'unavailable', 'expired')",
            name=op.f("collections_state_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["attempt"], ["attempts.remote_name"], name=op.f("collections_attempt_fk")
        ),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("collections_job_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("collections_pk")),
    )
    op.create_index("collections_by_attempt", "collections", ["attempt"])
    op.create_index("collections_by_job", "collections", ["job_id"])
    _partial_index(
        "collections_due", "collections", ["platform", "due_at"], where="due_at IS NOT NULL"
    )
    _partial_index("collections_ready", "collections", ["ready_at"], where="ready_at IS NOT NULL")
    op.create_table(
        "sources",
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("sources_job_id_fk")),
        sa.ForeignKeyConstraint(["source_id"], ["jobs.id"], name=op.f("sources_source_id_fk")),
        sa.PrimaryKeyConstraint("source_id", "job_id", name=op.f("sources_pk")),
    )
    op.add_column("attempts", sa.Column("run", sa.Integer(), nullable=False, server_default="0"))
    # SQLite can add a constraint only as a part of a new column.
    op.execute(
        "ALTER TABLE attempts ADD COLUMN stage TEXT"
        " CONSTRAINT attempts_stage_ck CHECK (stage IN ('due', 'done'))"
    )
    op.add_column("attempts", _flag("collect"))


def _create_secret_tables() -> None:
    op.create_table(
        "secrets",
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=False),
        sa.Column("set_at", _TIME, nullable=False),
        sa.PrimaryKeyConstraint("user", "name", name=op.f("secrets_pk")),
    )
    op.create_table(
        "sent_secrets",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("sent_secrets_job_id_fk")),
        sa.PrimaryKeyConstraint("job_id", "version", name=op.f("sent_secrets_pk")),
    )
    op.create_index("sent_secrets_by_version", "sent_secrets", ["version"])
    op.add_column("installation", sa.Column("public_key", sa.Text()))
    op.add_column("jobs", _flag("has_secrets"))
    op.add_column("logs", sa.Column("held_back", sa.Text()))


def _create_pipelines() -> None:
    op.create_table(
        "pipelines",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("org", sa.Text()),
        sa.Column("key", sa.Text()),
        sa.Column("name", sa.Text()),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("graph", sa.JSON(), nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        _json_object("pipelines", "document"),
        _json_object("pipelines", "graph"),
        sa.PrimaryKeyConstraint("seq", name=op.f("pipelines_pk")),
        sa.UniqueConstraint("id", name=op.f("pipelines_id_uq")),
        sa.UniqueConstraint("user", "key", name=op.f("pipelines_user_key_uq")),
    )
    _partial_index("pipelines_by_org", "pipelines", ["org", "seq"], where="org IS NOT NULL")
    op.create_index("pipelines_by_user", "pipelines", ["user", "seq"])
    op.add_column("jobs", sa.Column("pipeline_id", sa.Text()))
    op.add_column("jobs", sa.Column("step", sa.Text()))
    _partial_index(
        "jobs_by_pipeline", "jobs", ["pipeline_id", "seq"], where="pipeline_id IS NOT NULL"
    )


def _create_schedules() -> None:
    op.create_table(
        "schedules",
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("cron", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("overlap", sa.Text(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("folder", sa.Text()),
        sa.Column("rights", sa.Text(), nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("next_at", _TIME),
        sa.Column("planned_at", _TIME, nullable=False),
        sa.Column("restored_at", _TIME),
        sa.Column("last_at", _TIME),
        sa.Column("last_outcome", sa.Text()),
        sa.Column("last_message", sa.Text()),
        sa.Column("last_run", sa.Text()),
        _json_object("schedules", "document"),
        sa.CheckConstraint(
            "last_outcome IN ('submitted', 'skipped', 'refused')",
            name=op.f("schedules_last_outcome_ck"),
        ),
        sa.CheckConstraint(
            "overlap IN ('skip', 'allow', 'replace')", name=op.f("schedules_overlap_ck")
        ),
        sa.CheckConstraint(
            "rights IN ('direct', 'owner', 'plain_user')", name=op.f("schedules_rights_ck")
        ),
        sa.PrimaryKeyConstraint("user", "name", name=op.f("schedules_pk")),
    )
    _partial_index("schedules_due", "schedules", ["next_at"], where="next_at IS NOT NULL")
    _partial_index("schedules_planned", "schedules", ["planned_at"], where="next_at IS NOT NULL")


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _partial_index(
    name: str, table: str, columns: list[str], *, where: str, unique: bool = False
) -> None:
    condition = sa.text(where)
    op.create_index(
        name, table, columns, unique=unique, postgresql_where=condition, sqlite_where=condition
    )


def _json_object(table: str, column: str) -> sa.CheckConstraint:
    if op.get_context().dialect.name == "postgresql":
        check = f"json_typeof({column}) = 'object'"
    else:
        check = f"json_valid({column}) AND json_type({column}) = 'object'"
    return sa.CheckConstraint(f"{column} IS NULL OR {check}", name=op.f(f"{table}_{column}_ck"))
