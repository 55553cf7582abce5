"""Tables for the files that are sent to platforms and collected from them."""

from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Index, Integer, Table, Text

from pcm.domain.catalogue.specs import UNKNOWN_SPEC, Spec
from pcm.domain.transfers.outputs import Folder, OutputState
from pcm.store.columns import Choice, SafeText, TypedJson, UtcDateTime
from pcm.store.tables.base import json_objects, metadata, one_of, partial_index, required

# What a platform has been sent for one run of one replica. `Staging` describes the columns.
stagings = Table(
    "stagings",
    metadata,
    Column("id", SafeText, primary_key=True),
    required("platform", SafeText),
    required("job_id", ForeignKey("jobs.id")),
    required("replica", Integer),
    required("run", Integer),
    required("spec", TypedJson(Spec, UNKNOWN_SPEC)),
    required("copies", JSON),
    required("scope", JSON),
    required("began_at", UtcDateTime),
    Column("notes", JSON(none_as_null=True)),
    required("tries", Integer),
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    *json_objects("copies", "scope", "notes"),
    Index("stagings_by_job", "job_id"),
    partial_index("stagings_due", "platform", "due_at", where="due_at IS NOT NULL"),
)

# The copying of one folder of one ended attempt into storage. `Collection` describes the columns.
collections = Table(
    "collections",
    metadata,
    Column("id", Text, primary_key=True),
    required("attempt", ForeignKey("attempts.remote_name")),
    required("folder", Choice(Folder)),
    required("job_id", ForeignKey("jobs.id")),
    required("platform", SafeText),
    required("state", Choice(OutputState)),
    Column("message", SafeText),
    required("files", Integer),
    required("bytes", BigInteger),
    required("metrics", JSON),
    Column("manifest", Text),
    required("asked_at", UtcDateTime),
    Column("ready_at", UtcDateTime),
    required("tries", Integer),
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    one_of("folder", Folder),
    one_of("state", OutputState),
    *json_objects("metrics"),
    Index("collections_by_job", "job_id"),
    # Deleting a refused attempt checks that nothing here refers to it.
    Index("collections_by_attempt", "attempt"),
    partial_index("collections_due", "platform", "due_at", where="due_at IS NOT NULL"),
    partial_index("collections_ready", "ready_at", where="ready_at IS NOT NULL"),
)

# The job `job_id` reads the outputs or the checkpoint of `source_id`, so those are kept for it.
sources = Table(
    "sources",
    metadata,
    Column("source_id", ForeignKey("jobs.id"), primary_key=True),
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
)
