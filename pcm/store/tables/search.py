"""Tables that exist only so that jobs can be found quickly.

They repeat facts about a job that its changes of state leave alone. Indexes for those facts could
be put on `jobs`, but PostgreSQL would then add an entry to each of them at every change. The tables
have no foreign keys, because checking one costs more than adding the row, and no job is deleted.

Triggers on `jobs`, `attempts` and `imported` fill them. Migration 0004 has those. So a submit needs
no further statement, and a worker of an earlier release that is still running keeps them complete.

Most indexes come in three: for everybody's jobs, for one user's and for one organisation's.
"""

from sqlalchemy import BigInteger, Column, Index, Table, Text

from pcm.store.columns import UtcDateTime
from pcm.store.tables.base import metadata, partial_index, required

# Text that sorts by its bytes, as it always does on SQLite. Under a language's rules, the texts
# that start alike need not be next to one another, and comparing them is slower.
_BYTEWISE = Text().with_variant(Text(collation="C"), "postgresql")
_HAS_ORG = "org IS NOT NULL"

# One row for each job, to find it by its time, by the start of its id, or by its user and payer.
job_entries = Table(
    "job_entries",
    metadata,
    Column("id", _BYTEWISE, primary_key=True),
    required("seq", BigInteger),
    required("user", _BYTEWISE),
    Column("org", _BYTEWISE),
    required("created_at", UtcDateTime),
    Index("job_entries_by_user_and_id", "user", "id"),
    partial_index("job_entries_by_org_and_user", "org", "user", "seq", where=_HAS_ORG),
    Index("job_entries_by_time", "created_at", "seq"),
    Index("job_entries_by_user_and_time", "user", "created_at", "seq"),
    partial_index("job_entries_by_org_and_time", "org", "created_at", "seq", where=_HAS_ORG),
)

# One row for each term of each job. A job has a term for its kind, its name, its key and each
# platform that it has an attempt on, such as `kind=train`. Each label gives it two: `label=team`
# and `label=team=vision`.
job_terms = Table(
    "job_terms",
    metadata,
    Column("term", _BYTEWISE, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    required("user", _BYTEWISE),
    Column("org", _BYTEWISE),
    Index("job_terms_by_user", "user", "term", "seq"),
    partial_index("job_terms_by_org", "org", "term", "seq", where=_HAS_ORG),
)
