"""The table of pipelines. Each step is run by a job whose `pipeline_id` refers here."""

from sqlalchemy import JSON, Column, Index, Table, Text, UniqueConstraint

from pcm.store.columns import SafeText, Serial, UtcDateTime
from pcm.store.tables.base import json_objects, metadata, partial_index, required

pipelines = Table(
    "pipelines",
    metadata,
    # The order of arrival.
    Column("seq", Serial, primary_key=True),
    required("id", SafeText),
    required("user", SafeText),
    # The organisation that pays for every step, if any.
    Column("org", Text),
    # The user's idempotency key. Submitting it again returns this pipeline.
    Column("key", Text),
    Column("name", Text),
    # A `PipelineSpec`. It is read only to compare it with a later submit under the same key.
    required("document", JSON),
    # The names of the steps that each step waits for.
    required("graph", JSON),
    required("created_at", UtcDateTime),
    *json_objects("document", "graph"),
    UniqueConstraint("id"),
    UniqueConstraint("user", "key"),
    Index("pipelines_by_user", "user", "seq"),
    partial_index("pipelines_by_org", "org", "seq", where="org IS NOT NULL"),
)
