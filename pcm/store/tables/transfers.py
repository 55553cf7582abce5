"""Tables for the files that are sent to platforms and collected from them."""

from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Index, Integer, Table, Text

from pcm.domain.catalogue.specs import UNKNOWN_SPEC, Spec
from pcm.domain.transfers.outputs import Folder, OutputState
from pcm.store.columns import Choice, SafeText, TypedJson, UtcDateTime
from pcm.store.tables.base import json_objects, metadata, one_of, partial_index, required

# What a platform has been sent for one run of one replica. Attempts that the platform refuses use
# up no run, so they share a row, and the files are sent once.
stagings = Table(
    "stagings",
    metadata,
    Column("platform", SafeText, primary_key=True),
    # See `names.run_name`.
    Column("name", Text, primary_key=True),
    required("job_id", ForeignKey("jobs.id")),
    required("replica", Integer),
    required("run", Integer),
    # The spec and the `@names` of the first attempt, and where on the platform the files went.
    required("spec", TypedJson(Spec, UNKNOWN_SPEC)),
    required("copies", JSON),
    required("scope", JSON),
    required("began_at", UtcDateTime),
    # What `Adapter.stage` returned. Null until the files are all in place.
    Column("notes", JSON(none_as_null=True)),
    # How many tries in a row have failed, to send the files or later to discard them.
    required("tries", Integer),
    # When to discard the files. Under a lease, when the lease runs out.
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    Column("discarded_at", UtcDateTime),
    *json_objects("copies", "scope", "notes"),
    Index("stagings_by_job", "job_id"),
    partial_index("stagings_due", "platform", "due_at", where="due_at IS NOT NULL"),
)

# The copying of one folder of one ended attempt into storage. `Collection` describes the columns.
collections = Table(
    "collections",
    metadata,
    Column("attempt", ForeignKey("attempts.remote_name"), primary_key=True),
    Column("folder", Choice(Folder), primary_key=True),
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
