"""The installation itself: its identity, its totals, its audit trail and its recovery."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    Index,
    Table,
    Text,
)

from pcm.domain.jobs.recovery import SurveyState
from pcm.domain.platforms.remote import Sighting
from pcm.store.columns import Choice, SafeText, Serial, TypedJson, UtcDateTime
from pcm.store.tables.base import json_objects, metadata, required

installation = Table(
    "installation",
    metadata,
    Column("id", Text, primary_key=True),
    # Stored, because producers charge and report too, and they may have no configuration file.
    Column("timezone", Text),
    # The highest id of any pruned event. A feed's cursor below it has missed some.
    Column("pruned_to", BigInteger),
)

# Running totals for the metrics. An absent name is empty.
counters = Table(
    "counters",
    metadata,
    Column("metric", Text, primary_key=True),
    Column("platform", Text, primary_key=True),
    Column("operation", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    required("total", Double),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", UtcDateTime),
    required("actor", Text),
    required("topic", Text),
    required("subject", SafeText),
    required("action", Text),
    Column("old", JSON(none_as_null=True)),
    Column("new", JSON(none_as_null=True)),
    Column("reason", SafeText),
    *json_objects("old", "new"),
    Index("audit_by_subject", "topic", "subject", "id"),
)

# These two have rows only from `pcm db restored` until work resumes.
surveys = Table(
    "surveys",
    metadata,
    Column("platform", Text, primary_key=True),
    required("began_at", UtcDateTime),
    required("since", UtcDateTime),
    required("state", Choice(SurveyState)),
    Column("problem", SafeText),
)

findings = Table(
    "findings",
    metadata,
    Column("id", Serial, primary_key=True),
    required("job_id", Text),
    required("platform", Text),
    required("sighting", TypedJson(Sighting)),
    required("scope", JSON),
    *json_objects("scope"),
    Index("findings_by_job", "job_id"),
)
