"""Jobs, attempts, platforms, specs, events and logs."""

import secrets

import sqlalchemy as sa
from alembic import op

from pcm.domain import names

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
KINDS = "kind IN ('train', 'inference', 'benchmark', 'service', 'notebook')"


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("old", sa.JSON(none_as_null=True)),
        sa.Column("new", sa.JSON(none_as_null=True)),
        sa.Column("reason", sa.Text()),
        _json_object("audit", "old"),
        _json_object("audit", "new"),
        sa.PrimaryKeyConstraint("id", name="audit_pk"),
    )
    op.create_index("audit_by_subject", "audit", ["topic", "subject", "id"])
    op.create_table(
        "copies",
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("reference", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("type", "name", "platform", name="copies_pk"),
    )
    op.create_table(
        "counters",
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("operation", sa.Text(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("total", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("metric", "platform", "operation", "part", name="counters_pk"),
    )
    op.create_table(
        "duties",
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("duty", sa.Text(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("woken_at", sa.DateTime(timezone=True)),
        sa.Column("lease", sa.Text()),
        sa.Column("lease_until", sa.DateTime(timezone=True)),
        sa.Column("done_at", sa.DateTime(timezone=True)),
        sa.Column("served_until", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("platform", "duty", name="duties_pk"),
    )
    op.create_table(
        "events",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text()),
        sa.Column("state", sa.Text()),
        sa.Column("platform", sa.Text()),
        sa.Column("message", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="events_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("events_by_job", "events", ["job_id", "id"])
    op.create_table(
        "findings",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("sighting", sa.Text(), nullable=False),
        sa.Column("scope", sa.JSON(), nullable=False),
        _json_object("findings", "scope"),
        sa.PrimaryKeyConstraint("id", name="findings_pk"),
    )
    op.create_index("findings_by_job", "findings", ["job_id"])
    op.create_table(
        "inquiries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("attempt", sa.Text()),
        sa.Column("answer", sa.Text()),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("lease", sa.Text()),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="inquiries_pk"),
    )
    op.create_table(
        "installation",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text()),
        sa.Column("pruned_to", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id", name="installation_pk"),
    )
    op.create_table(
        "ledger",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("job_name", sa.Text()),
        sa.Column("attempt", sa.Text(), nullable=False),
        sa.Column("remote_id", sa.Text()),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("org", sa.Text()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("accelerator", sa.Text()),
        sa.Column("cards", sa.BigInteger(), nullable=False),
        sa.Column("nodes", sa.Integer(), nullable=False),
        sa.Column("unit_price", sa.BigInteger()),
        sa.Column("run_time", sa.BigInteger(), nullable=False),
        sa.Column("amount", sa.BigInteger()),
        sa.Column("estimated", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("actor", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="ledger_pk"),
    )
    op.create_index("ledger_by_job", "ledger", ["job_id"])
    op.create_index("ledger_by_month", "ledger", ["month"])
    op.create_index(
        "ledger_once",
        "ledger",
        ["attempt", "month"],
        unique=True,
        postgresql_where=sa.text("type = 'charge'"),
        sqlite_where=sa.text("type = 'charge'"),
    )
    op.create_table(
        "orgs",
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="orgs_pk"),
    )
    op.create_table(
        "platforms",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("cluster_id", sa.Text(), nullable=False),
        sa.Column("abilities", sa.Text()),
        sa.Column("max_active", sa.BigInteger()),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("served_until", sa.DateTime(timezone=True)),
        sa.Column("health", sa.Text(), nullable=False),
        sa.Column("health_message", sa.Text()),
        sa.Column("held_since", sa.DateTime(timezone=True)),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("polled_at", sa.DateTime(timezone=True)),
        sa.Column("synced_at", sa.DateTime(timezone=True)),
        sa.Column("last_sync", sa.Text()),
        sa.Column("balance", sa.Text()),
        sa.Column("cordon", sa.Text()),
        sa.Column("next_call_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("name", name="platforms_pk"),
    )
    op.create_table(
        "quotas",
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("narrowing", sa.Text(), nullable=False),
        sa.Column("temporary", sa.Boolean(), nullable=False),
        sa.Column("jobs", sa.BigInteger()),
        sa.Column("cards", sa.BigInteger()),
        sa.Column("budget", sa.BigInteger()),
        sa.Column("stop_running", sa.Boolean()),
        sa.Column("expires_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("scope", "subject", "narrowing", "temporary", name="quotas_pk"),
    )
    op.create_table(
        "scenes",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="scenes_pk"),
    )
    op.create_table(
        "shares",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("org", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("day", "org", "user", name="shares_pk"),
    )
    op.create_table(
        "spending",
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("org", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("accelerator", sa.Text(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint(
            "month", "user", "org", "kind", "platform", "accelerator", name="spending_pk"
        ),
    )
    op.create_table(
        "surveys",
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("began_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.PrimaryKeyConstraint("platform", name="surveys_pk"),
    )
    op.create_table(
        "sweeps",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("name", sa.Text()),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("max_parallel", sa.Integer()),
        sa.Column("pause_after_failures", sa.Integer()),
        sa.Column("failures_in_a_row", sa.Integer(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        _json_object("sweeps", "document"),
        sa.PrimaryKeyConstraint("id", name="sweeps_pk"),
        sa.UniqueConstraint("user", "key", name="sweeps_user_key_uq"),
    )
    op.create_table(
        "waits",
        sa.Column("shape", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("shape", name="waits_pk"),
    )
    op.create_table(
        "webhooks",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("cursor", sa.BigInteger(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("paused_until", sa.DateTime(timezone=True)),
        sa.Column("problem", sa.Text()),
        sa.PrimaryKeyConstraint("name", name="webhooks_pk"),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("webhook", sa.Text(), nullable=False),
        sa.Column("event_id", sa.BigInteger(), nullable=False),
        sa.Column("job_id", sa.Text()),
        sa.Column("payload", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.Column("queued_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
        sa.Column("lease", sa.Text()),
        sa.ForeignKeyConstraint(["webhook"], ["webhooks.name"], name="deliveries_webhook_fk"),
        _json_object("deliveries", "payload"),
        sa.PrimaryKeyConstraint("id", name="deliveries_pk"),
        sa.UniqueConstraint("event_id", "webhook", name="deliveries_event_id_webhook_uq"),
        sqlite_autoincrement=True,
    )
    op.create_index("deliveries_by_state", "deliveries", ["state", "ended_at"])
    op.create_index(
        "deliveries_due",
        "deliveries",
        ["webhook", "due_at", "id"],
        postgresql_where=sa.text("due_at IS NOT NULL"),
        sqlite_where=sa.text("due_at IS NOT NULL"),
    )
    op.create_index(
        "deliveries_pending",
        "deliveries",
        ["webhook", "job_id"],
        postgresql_where=sa.text("ended_at IS NULL"),
        sqlite_where=sa.text("ended_at IS NULL"),
    )
    op.create_table(
        "gates",
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("window", sa.Integer(), nullable=False),
        sa.Column("refusals", sa.Integer(), nullable=False),
        sa.Column("closed_until", sa.DateTime(timezone=True)),
        sa.Column("reason", sa.Text()),
        sa.ForeignKeyConstraint(["platform"], ["platforms.name"], name="gates_platform_fk"),
        sa.PrimaryKeyConstraint("platform", "kind", name="gates_pk"),
    )
    op.create_table(
        "jobs",
        sa.Column("seq", SERIAL, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("name", sa.Text()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("submitted", sa.JSON(none_as_null=True)),
        sa.Column("org", sa.Text()),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("sweep_id", sa.Text()),
        sa.Column("point", sa.Integer()),
        sa.Column("move_after", sa.BigInteger()),
        sa.Column("candidates", sa.Text()),
        sa.Column("left", sa.Text(), nullable=False),
        sa.Column("saved", sa.Boolean(), nullable=False),
        sa.Column("release", sa.Text()),
        sa.Column("blockers", sa.Integer(), nullable=False),
        sa.Column("folder", sa.Text()),
        sa.Column("shape", sa.Text(), nullable=False),
        sa.Column("replicas", sa.Integer(), nullable=False),
        sa.Column("nodes", sa.Integer(), nullable=False),
        sa.Column("retries", sa.Integer(), nullable=False),
        sa.Column("max_runtime", sa.BigInteger()),
        sa.Column("max_wait", sa.BigInteger()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("unplaced", sa.Integer(), nullable=False),
        sa.Column("rejections", sa.JSON(), nullable=False),
        sa.Column("halt", sa.Text()),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
        sa.Column("wait_until", sa.DateTime(timezone=True)),
        sa.Column("alarm_at", sa.DateTime(timezone=True)),
        sa.CheckConstraint(KINDS, name=op.f("jobs_kind_ck")),
        sa.CheckConstraint(
            "state IN ('saved', 'queued', 'submitting', 'pending', 'running', 'stopping',"
            " 'succeeded', 'failed', 'stopped')",
            name=op.f("jobs_state_ck"),
        ),
        sa.ForeignKeyConstraint(["sweep_id"], ["sweeps.id"], name="jobs_sweep_id_fk"),
        _json_object("jobs", "document"),
        _json_object("jobs", "submitted"),
        _json_object("jobs", "rejections"),
        sa.PrimaryKeyConstraint("seq", name="jobs_pk"),
        sa.UniqueConstraint("id", name="jobs_id_uq"),
        sa.UniqueConstraint("user", "key", name="jobs_user_key_uq"),
    )
    op.create_index(
        "jobs_alarms",
        "jobs",
        ["alarm_at"],
        postgresql_where=sa.text("alarm_at IS NOT NULL"),
        sqlite_where=sa.text("alarm_at IS NOT NULL"),
    )
    op.create_index("jobs_by_state", "jobs", ["state", "seq"])
    op.create_index(
        "jobs_by_sweep",
        "jobs",
        ["sweep_id", "seq"],
        postgresql_where=sa.text("sweep_id IS NOT NULL"),
        sqlite_where=sa.text("sweep_id IS NOT NULL"),
    )
    op.create_index("jobs_by_user", "jobs", ["user", "seq"])
    op.create_index(
        "jobs_failures",
        "jobs",
        ["state", "ended_at"],
        postgresql_where=sa.text("state = 'failed'"),
        sqlite_where=sa.text("state = 'failed'"),
    )
    op.create_index(
        "jobs_unplaced",
        "jobs",
        ["shape", "seq"],
        postgresql_where=sa.text("unplaced > 0"),
        sqlite_where=sa.text("unplaced > 0"),
    )
    op.create_table(
        "members",
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("org", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["org"], ["orgs.name"], name="members_org_fk"),
        sa.PrimaryKeyConstraint("user", "org", name="members_pk"),
    )
    op.create_table(
        "queues",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("centre", sa.Text(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("accelerator", sa.Text(), nullable=False),
        sa.Column("card", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["platform"], ["platforms.name"], name="queues_platform_fk"),
        sa.PrimaryKeyConstraint("id", name="queues_pk"),
        sa.UniqueConstraint(
            "platform",
            "centre",
            "queue",
            "accelerator",
            "card",
            name="queues_platform_centre_queue_accelerator_card_uq",
        ),
    )
    op.create_table(
        "scene_orgs",
        sa.Column("scene", sa.Text(), nullable=False),
        sa.Column("org", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["org"], ["orgs.name"], name="scene_orgs_org_fk"),
        sa.ForeignKeyConstraint(
            ["scene"], ["scenes.name"], name="scene_orgs_scene_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("scene", "org", name="scene_orgs_pk"),
    )
    op.create_table(
        "attempts",
        sa.Column("remote_name", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("replica", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("nodes", sa.Integer(), nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("remote_id", sa.Text()),
        sa.Column("remote_state", sa.Text()),
        sa.Column("exit_code", sa.BigInteger()),
        sa.Column("endpoint", sa.Text()),
        sa.Column("started_at", sa.DateTime(timezone=True)),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
        sa.Column("seen_at", sa.DateTime(timezone=True)),
        sa.Column("run_time", sa.BigInteger()),
        sa.Column("estimated", sa.Boolean(), nullable=False),
        sa.Column("deadline", sa.DateTime(timezone=True)),
        sa.Column("copies", sa.JSON(), nullable=False),
        sa.Column("move_at", sa.DateTime(timezone=True)),
        sa.Column("moving", sa.Text()),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("org", sa.Text()),
        sa.Column("sweep_id", sa.Text()),
        sa.Column("accelerator", sa.Text()),
        sa.Column("cards", sa.BigInteger(), nullable=False),
        sa.Column("unit_price", sa.BigInteger()),
        sa.Column("max_runtime", sa.BigInteger()),
        sa.Column("scope", sa.JSON(), nullable=False),
        sa.Column("sent_at", sa.DateTime(timezone=True)),
        sa.Column("doubt_until", sa.DateTime(timezone=True)),
        sa.Column("resend", sa.Boolean(), nullable=False),
        sa.Column("stopping", sa.Boolean(), nullable=False),
        sa.Column("stop_sent", sa.Boolean(), nullable=False),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.Column("misses", sa.Integer(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("trouble", sa.Text()),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("lease", sa.Text()),
        sa.CheckConstraint(KINDS, name=op.f("attempts_kind_ck")),
        sa.CheckConstraint(
            "state IN ('submitting', 'pending', 'running', 'succeeded', 'failed', 'stopped',"
            " 'lost', 'refused')",
            name=op.f("attempts_state_ck"),
        ),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="attempts_job_id_fk"),
        _json_object("attempts", "copies"),
        _json_object("attempts", "scope"),
        sa.PrimaryKeyConstraint("remote_name", name="attempts_pk"),
        sa.UniqueConstraint(
            "job_id", "replica", "number", name="attempts_job_id_replica_number_uq"
        ),
    )
    op.create_index(
        "attempts_due",
        "attempts",
        ["platform", "due_at"],
        postgresql_where=sa.text("due_at IS NOT NULL"),
        sqlite_where=sa.text("due_at IS NOT NULL"),
    )
    op.create_index(
        "attempts_live",
        "attempts",
        ["platform"],
        postgresql_where=sa.text("ended_at IS NULL"),
        sqlite_where=sa.text("ended_at IS NULL"),
    )
    op.create_index(
        "attempts_moves",
        "attempts",
        ["move_at"],
        postgresql_where=sa.text("move_at IS NOT NULL"),
        sqlite_where=sa.text("move_at IS NOT NULL"),
    )
    op.create_index(
        "attempts_one_live",
        "attempts",
        ["job_id", "replica"],
        unique=True,
        postgresql_where=sa.text("ended_at IS NULL"),
        sqlite_where=sa.text("ended_at IS NULL"),
    )
    op.create_table(
        "dependencies",
        sa.Column("after_id", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="dependencies_job_id_fk"),
        sa.PrimaryKeyConstraint("after_id", "job_id", name="dependencies_pk"),
    )
    op.create_table(
        "imported",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("earlier_id", sa.Text(), nullable=False),
        sa.Column("past", sa.Text(), nullable=False),
        sa.Column("spec", sa.Text()),
        sa.Column("problem", sa.Text()),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("lease", sa.Text()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="imported_job_id_fk"),
        sa.ForeignKeyConstraint(["platform"], ["platforms.name"], name="imported_platform_fk"),
        sa.PrimaryKeyConstraint("job_id", name="imported_pk"),
        sa.UniqueConstraint("platform", "earlier_id", name="imported_platform_earlier_id_uq"),
    )
    op.create_index(
        "imported_due",
        "imported",
        ["platform", "due_at"],
        postgresql_where=sa.text("due_at IS NOT NULL"),
        sqlite_where=sa.text("due_at IS NOT NULL"),
    )
    op.create_table(
        "restarts",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("origin_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="restarts_job_id_fk"),
        sa.ForeignKeyConstraint(["origin_id"], ["jobs.id"], name="restarts_origin_id_fk"),
        sa.PrimaryKeyConstraint("job_id", name="restarts_pk"),
    )
    op.create_index("restarts_by_origin", "restarts", ["origin_id"])
    op.create_table(
        "specs",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("centre", sa.Text(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("kinds", sa.Text(), nullable=False),
        sa.Column("accelerator", sa.Text()),
        sa.Column("card", sa.Text()),
        sa.Column("cards", sa.Integer(), nullable=False),
        sa.Column("cpu", sa.Double()),
        sa.Column("memory_bytes", sa.BigInteger()),
        sa.Column("card_memory_bytes", sa.BigInteger()),
        sa.Column("shared_memory_bytes", sa.BigInteger()),
        sa.Column("internet", sa.Boolean()),
        sa.Column("max_nodes", sa.BigInteger()),
        sa.Column("price", sa.Text()),
        sa.Column("detail", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("available", sa.Boolean(), nullable=False),
        sa.Column("unit_price", sa.BigInteger()),
        sa.Column("priced_by_operator", sa.Boolean(), nullable=False),
        sa.Column("synced", sa.Boolean(), nullable=False),
        sa.Column("queue_id", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(["platform"], ["platforms.name"], name="specs_platform_fk"),
        sa.ForeignKeyConstraint(["queue_id"], ["queues.id"], name="specs_queue_id_fk"),
        _json_object("specs", "detail"),
        sa.PrimaryKeyConstraint("id", name="specs_pk"),
        sa.UniqueConstraint(
            "platform",
            "centre",
            "queue",
            "source_id",
            name="specs_platform_centre_queue_source_id_uq",
        ),
    )
    op.create_table(
        "strays",
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("remote_id", sa.Text(), nullable=False),
        sa.Column("remote_name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text()),
        sa.Column("found_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("gone_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="strays_job_id_fk"),
        sa.PrimaryKeyConstraint("platform", "remote_id", name="strays_pk"),
    )
    op.create_table(
        "logs",
        sa.Column("attempt", sa.Text(), nullable=False),
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("cursor", sa.Text()),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.Column("fetched_at", sa.DateTime(timezone=True)),
        sa.Column("problem", sa.Text()),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("lease", sa.Text()),
        sa.ForeignKeyConstraint(["attempt"], ["attempts.remote_name"], name="logs_attempt_fk"),
        sa.PrimaryKeyConstraint("attempt", name="logs_pk"),
    )
    op.create_index(
        "logs_due",
        "logs",
        ["platform", "due_at"],
        postgresql_where=sa.text("due_at IS NOT NULL"),
        sqlite_where=sa.text("due_at IS NOT NULL"),
    )
    op.create_table(
        "scene_specs",
        sa.Column("scene", sa.Text(), nullable=False),
        sa.Column("spec_id", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(
            ["scene"], ["scenes.name"], name="scene_specs_scene_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["spec_id"], ["specs.id"], name="scene_specs_spec_id_fk"),
        sa.PrimaryKeyConstraint("scene", "spec_id", name="scene_specs_pk"),
    )
    op.create_table(
        "log_chunks",
        sa.Column("attempt", sa.Text(), nullable=False),
        sa.Column("upto", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["attempt"], ["logs.attempt"], name="log_chunks_attempt_fk"),
        sa.PrimaryKeyConstraint("attempt", "upto", name="log_chunks_pk"),
    )
    installation = sa.table("installation", sa.column("id"))
    op.execute(installation.insert().values(id=names.installation_id(secrets.randbits(64))))
    _make_ledger_append_only()


def _make_ledger_append_only() -> None:
    message = "the ledger is append-only: add a correction instead"
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE FUNCTION ledger_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
            f" RAISE integrity_constraint_violation USING MESSAGE = '{message}'; END $$"
        )
        op.execute(
            "CREATE TRIGGER ledger_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger"
            " FOR EACH STATEMENT EXECUTE FUNCTION ledger_refuse()"
        )
        return
    refuse = f"BEGIN SELECT RAISE(ABORT, '{message}'); END"
    op.execute(f"CREATE TRIGGER ledger_no_update BEFORE UPDATE ON ledger {refuse}")
    op.execute(f"CREATE TRIGGER ledger_no_delete BEFORE DELETE ON ledger {refuse}")
    # REPLACE deletes the rows in its way without firing a trigger for that.
    op.execute(
        "CREATE TRIGGER ledger_no_replace BEFORE INSERT ON ledger"
        " WHEN EXISTS (SELECT 1 FROM ledger WHERE id = NEW.id) OR (NEW.type = 'charge' AND EXISTS"
        " (SELECT 1 FROM ledger WHERE type = 'charge' AND attempt = NEW.attempt"
        f" AND month = NEW.month)) {refuse}"
    )


def _json_object(table: str, column: str) -> sa.CheckConstraint:
    if op.get_context().dialect.name == "postgresql":
        check = f"json_typeof({column}) = 'object'"
    else:
        check = f"json_valid({column}) AND json_type({column}) = 'object'"
    return sa.CheckConstraint(f"{column} IS NULL OR {check}", name=op.f(f"{table}_{column}_ck"))
