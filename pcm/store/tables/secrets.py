"""Tables for users' secrets. `pcm/services/shared/secret_keys.py` describes what is `sealed`."""

from sqlalchemy import Column, ForeignKey, Index, Table, Text

from pcm.store.columns import UtcDateTime
from pcm.store.tables.base import metadata, required

secrets = Table(
    "secrets",
    metadata,
    Column("user", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    # A random id, which is new each time that the user sets the value.
    required("version", Text),
    required("sealed", Text),
    required("set_at", UtcDateTime),
)

# A copy of each value that a job was sent with. A log is fetched only when somebody reads it, which
# may be long after the secret was changed or removed, and the value must still be masked then.
sent_secrets = Table(
    "sent_secrets",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    Column("version", Text, primary_key=True),
    required("user", Text),
    required("name", Text),
    required("sealed", Text),
    Index("sent_secrets_by_version", "version"),
)
