"""Specs, who may use them, named data and imported history."""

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
from pcm.store.columns import Choice, Money, SafeText, Serial, TypedJson, UtcDateTime
from pcm.store.tables.base import json_objects, metadata, partial_index, required

# A name that is absent is empty, since a unique constraint takes any two nulls to differ.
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

specs = Table(
    "specs",
    metadata,
    Column("id", Serial, primary_key=True),
    required("platform", ForeignKey("platforms.name")),
    required("centre", SafeText),
    required("queue", SafeText),
    required("source_id", SafeText),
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
    Column("price", TypedJson(Decimal)),
    required("detail", JSON),
    required("status", Choice(Shelf)),
    required("available", Boolean),
    Column("unit_price", Money),
    required("priced_by_operator", Boolean),
    required("synced", Boolean),
    required("queue_id", ForeignKey("queues.id")),
    *json_objects("detail"),
    UniqueConstraint("platform", "centre", "queue", "source_id"),
)

orgs = Table("orgs", metadata, Column("name", Text, primary_key=True))

members = Table(
    "members",
    metadata,
    Column("user", Text, primary_key=True),
    Column("org", ForeignKey("orgs.name"), primary_key=True),
)

scenes = Table(
    "scenes",
    metadata,
    Column("name", Text, primary_key=True),
    required("kind", Choice(Kind)),
)

scene_specs = Table(
    "scene_specs",
    metadata,
    Column("scene", ForeignKey("scenes.name", ondelete="CASCADE"), primary_key=True),
    Column("spec_id", ForeignKey("specs.id"), primary_key=True),
)

scene_orgs = Table(
    "scene_orgs",
    metadata,
    Column("scene", ForeignKey("scenes.name", ondelete="CASCADE"), primary_key=True),
    Column("org", ForeignKey("orgs.name"), primary_key=True),
)

copies = Table(
    "copies",
    metadata,
    Column("type", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("platform", Text, primary_key=True),
    required("reference", Text),
)

# Stands in for the attempt of a job from an earlier system. Only a backfill works on it.
imported = Table(
    "imported",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    required("platform", ForeignKey("platforms.name")),
    required("earlier_id", Text),
    required("past", TypedJson(ImportedJob)),
    Column("spec", TypedJson(Spec)),
    Column("problem", SafeText),
    required("tries", Integer),
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    UniqueConstraint("platform", "earlier_id"),
    partial_index("imported_due", "platform", "due_at", where="due_at IS NOT NULL"),
)
