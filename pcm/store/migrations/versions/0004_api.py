"""Users, tokens, managers and receipts, for the HTTP server."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_TIME = sa.DateTime(timezone=True)
_BYTEWISE = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_ADD_TERMS = 'INSERT INTO job_terms (term, seq, "user", org)'


def upgrade() -> None:
    _create_identity_tables()
    _create_receipts()
    _create_search_tables()
    _fill_search_tables()
    _create_search_indexes()
    _create_search_triggers()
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


def _create_search_tables() -> None:
    op.create_table(
        "job_entries",
        sa.Column("id", _BYTEWISE, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("user", _BYTEWISE, nullable=False),
        sa.Column("org", _BYTEWISE),
        sa.Column("created_at", _TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("job_entries_pk")),
    )
    op.create_table(
        "job_terms",
        sa.Column("term", _BYTEWISE, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("user", _BYTEWISE, nullable=False),
        sa.Column("org", _BYTEWISE),
        sa.PrimaryKeyConstraint("term", "seq", name=op.f("job_terms_pk")),
    )


def _fill_search_tables() -> None:
    # Dropping the index locks `jobs`, so no job is added between this copy and the triggers.
    op.drop_index("jobs_by_user", "jobs")
    if op.get_bind().dialect.name == "postgresql":
        op.execute("LOCK TABLE attempts, imported IN SHARE ROW EXCLUSIVE MODE")
    for statement in _index_jobs("jobs"):
        op.execute(statement)
    op.execute(_index_platforms("attempts", has_owner=True))
    op.execute(_index_platforms("imported", has_owner=False))


def _create_search_indexes() -> None:
    for name, table, columns in (
        ("jobs_by_user_and_state", "jobs", ["user", "state", "seq"]),
        ("jobs_by_org_and_state", "jobs", ["org", "state", "seq"]),
        ("job_entries_by_user_and_id", "job_entries", ["user", "id"]),
        ("job_entries_by_org_and_user", "job_entries", ["org", "user", "seq"]),
        ("job_entries_by_time", "job_entries", ["created_at", "seq"]),
        ("job_entries_by_user_and_time", "job_entries", ["user", "created_at", "seq"]),
        ("job_entries_by_org_and_time", "job_entries", ["org", "created_at", "seq"]),
        ("job_terms_by_user", "job_terms", ["user", "term", "seq"]),
        ("job_terms_by_org", "job_terms", ["org", "term", "seq"]),
    ):
        where = sa.text("org IS NOT NULL") if "org" in columns else None
        op.create_index(name, table, columns, postgresql_where=where, sqlite_where=where)


def _create_search_triggers() -> None:
    """Create the triggers. PostgreSQL's run once for each statement, and SQLite's for each row."""
    is_postgres = op.get_bind().dialect.name == "postgresql"
    if is_postgres:
        job = attempt = imported = dropped = "changed"
        # Few documents have labels, and searching the text is much faster than parsing it.
        labels = """json_each_text(CASE WHEN strpos(CAST(job.document AS text), '"labels"') > 0
            THEN job.document -> 'labels' END)"""
    else:
        job = "(SELECT * FROM jobs WHERE seq = NEW.seq)"
        attempt = "(SELECT * FROM attempts WHERE remote_name = NEW.remote_name)"
        imported = "(SELECT * FROM imported WHERE job_id = NEW.job_id)"
        dropped = "(SELECT OLD.job_id AS job_id, OLD.platform AS platform)"
        labels = "json_each(job.document, '$.labels')"
    index_labels = f"""{_ADD_TERMS}
        SELECT 'label=' || label.key || CASE WHEN has_value THEN '=' || label.value ELSE '' END,
            job.seq, job."user", job.org
        FROM {job} AS job, {labels} AS label,
            (SELECT true AS has_value UNION ALL SELECT false) AS form"""
    forget_platforms = f"""DELETE FROM job_terms WHERE (term, seq) IN (
        SELECT 'platform=' || run.platform, (SELECT seq FROM jobs WHERE id = run.job_id)
        FROM {dropped} AS run WHERE NOT EXISTS (
            SELECT 1 FROM attempts WHERE job_id = run.job_id AND platform = run.platform))"""
    for table, event, statements in (
        ("jobs", "INSERT", [*_index_jobs(job), index_labels]),
        ("attempts", "INSERT", [_index_platforms(attempt, has_owner=True)]),
        ("attempts", "DELETE", [forget_platforms]),
        ("imported", "INSERT", [_index_platforms(imported, has_owner=False)]),
    ):
        name, body = f"{table}_index_{event.lower()}", f"BEGIN {'; '.join(statements)};"
        trigger = f"CREATE TRIGGER {name} AFTER {event} ON {table}"
        if is_postgres:
            op.execute(
                f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql"
                f" AS $$ {body} RETURN NULL; END $$"
            )
            rows = "NEW" if event == "INSERT" else "OLD"
            op.execute(f"{trigger} REFERENCING {rows} TABLE AS changed EXECUTE FUNCTION {name}()")
        else:
            op.execute(f"{trigger} {body} END")


def _index_jobs(source: str) -> list[str]:
    terms = " UNION ALL ".join(
        f"""SELECT '{name}=' || job.{name}, seq, "user", org
        FROM {source} AS job WHERE job.{name} IS NOT NULL"""
        for name in ("kind", "name", "key")
    )
    columns = 'id, seq, "user", org, created_at'
    return [
        f"INSERT INTO job_entries ({columns}) SELECT {columns} FROM {source} AS job",
        f"{_ADD_TERMS} {terms}",
    ]


def _index_platforms(source: str, *, has_owner: bool) -> str:
    # A trigger keeps its first plan. With a join, one that was made while `jobs` was small could
    # read the whole table ever after, so each value is looked up by itself.
    seq, user, org = (
        f"(SELECT jobs.{name} FROM jobs WHERE id = run.job_id)" for name in ("seq", '"user"', "org")
    )
    owner = 'run."user", run.org' if has_owner else f"{user}, {org}"
    # SQLite needs a WHERE before ON CONFLICT, to tell it from the ON of a join.
    return f"""{_ADD_TERMS} SELECT 'platform=' || run.platform, {seq}, {owner}
        FROM {source} AS run WHERE true ON CONFLICT DO NOTHING"""
