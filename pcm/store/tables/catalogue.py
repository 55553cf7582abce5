"""Tables for specs, who may use them, named data and imported jobs."""

from decimal import Decimal

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from pcm.domain.catalogue.imported_jobs import ImportedJob
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.kinds import Kind
from pcm.store.columns import Choice, Interval, Money, SafeText, Serial, TypedJson, UtcDateTime
from pcm.store.tables.base import json_objects, metadata, partial_index, required

# A platform's own queues (not Celery's): one pool of one card at one centre. A missing name is
# stored as "" and not as null, because a unique constraint treats any two nulls as different.
queues = Table(
    "queues",
    metadata,
    Column("id", Serial, primary_key=True),
    required("platform", ForeignKey("platforms.name")),
    required("centre", SafeText),
    required("queue", SafeText),
    required("accelerator", SafeText),
    required("card", SafeText),
    UniqueConstraint("platform", "centre", "queue", "accelerator", "card"),
)

# The machine sizes that platforms offer. Sizes are those of one node, and null means unknown.
specs = Table(
    "specs",
    metadata,
    Column("id", Serial, primary_key=True),
    required("platform", ForeignKey("platforms.name")),
    required("centre", SafeText),
    required("queue", SafeText),
    # The platform's own id for the spec.
    required("source_id", SafeText),
    # The kinds of job that may run on it.
    required("kinds", TypedJson(frozenset[Kind])),
    Column("accelerator", SafeText),
    Column("card", SafeText),
    required("cards", Integer),
    Column("cpu", Double),
    Column("memory_bytes", BigInteger),
    Column("card_memory_bytes", BigInteger),
    Column("shared_memory_bytes", BigInteger),
    Column("internet", Boolean),
    Column("max_nodes", BigInteger),
    # The price as the platform quotes it. Jobs are charged `unit_price`.
    Column("price", TypedJson(Decimal)),
    # Extra values that the platform's adapter needs in order to create a job on this spec.
    required("detail", JSON),
    # Whether the spec is unverified, on the shelf (usable for jobs) or off the shelf.
    required("status", Choice(Shelf)),
    # False once the platform no longer offers it.
    required("available", Boolean),
    # The price of one node for one hour, in the installation's unit. Null is unknown, not free.
    Column("unit_price", Money),
    # True if an operator set `unit_price`, which a sync then leaves alone.
    required("priced_by_operator", Boolean),
    # True if it comes from the platform's spec list. A sync withdraws only such specs.
    required("synced", Boolean),
    required("queue_id", ForeignKey("queues.id")),
    # The longest that its queue lets a job run.
    Column("max_runtime", Interval),
    # What a job gets if it names no size. They are null if every job gets the whole spec.
    Column("default_cpu", Double),
    Column("default_memory_bytes", BigInteger),
    Column("default_memory_per_cpu_bytes", BigInteger),
    # A job's cores are rounded up to a multiple of this.
    Column("cpu_step", Double),
    *json_objects("detail"),
    UniqueConstraint("platform", "centre", "queue", "source_id"),
)

# Organisations, which pay for their members' jobs and may be given access to specs.
orgs = Table("orgs", metadata, Column("name", Text, primary_key=True))

# Which users belong to which organisations.
members = Table(
    "members",
    metadata,
    Column("user", Text, primary_key=True),
    Column("org", ForeignKey("orgs.name"), primary_key=True),
)

# A scene offers a set of specs for one kind of job. A spec that is in no scene is open to everyone;
# one that is in a scene can be used only through its scenes.
scenes = Table(
    "scenes",
    metadata,
    Column("name", Text, primary_key=True),
    required("kind", Choice(Kind)),
)

# The specs that each scene offers.
scene_specs = Table(
    "scene_specs",
    metadata,
    Column("scene", ForeignKey("scenes.name", ondelete="CASCADE"), primary_key=True),
    Column("spec_id", ForeignKey("specs.id"), primary_key=True),
)

# The organisations whose members may use each scene. A scene with no rows here is public.
scene_orgs = Table(
    "scene_orgs",
    metadata,
    Column("scene", ForeignKey("scenes.name", ondelete="CASCADE"), primary_key=True),
    Column("org", ForeignKey("orgs.name"), primary_key=True),
)

# Copies of named data: what `@name` in a job stands for on each platform.
copies = Table(
    "copies",
    metadata,
    # The type of data, such as a dataset or an image.
    Column("type", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("platform", Text, primary_key=True),
    # The platform's own id or path for the data.
    required("reference", Text),
)

# One row for each imported job, which has a row in `jobs` but no attempt. A backfill is the only
# duty that works on these rows.
imported = Table(
    "imported",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    required("platform", ForeignKey("platforms.name")),
    # The job's id in the earlier system.
    required("earlier_id", Text),
    # The job as it was read from the import file.
    required("past", TypedJson(ImportedJob)),
    # A snapshot, without a price, of the spec that it ran on. Null until a backfill finds it.
    Column("spec", TypedJson(Spec)),
    # Why the last backfill found no spec.
    Column("problem", SafeText),
    # How many calls about this job have failed in the current backfill.
    required("tries", Integer),
    # When a worker should look for its spec. Under a lease, when the lease runs out.
    Column("due_at", UtcDateTime),
    # A random token that identifies a worker's claim. See `pcm.store.leases`.
    Column("lease", Text),
    UniqueConstraint("platform", "earlier_id"),
    partial_index("imported_due", "platform", "due_at", where="due_at IS NOT NULL"),
)
