"""The table of recurring jobs. `ScheduleRecord` describes the columns."""

from sqlalchemy import JSON, Column, Table, Text

from pcm.domain.schedules.records import OccurrenceOutcome, Overlap, Rights
from pcm.store.columns import Choice, SafeText, UtcDateTime
from pcm.store.tables.base import json_objects, metadata, one_of, partial_index, required

schedules = Table(
    "schedules",
    metadata,
    Column("user", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    required("cron", Text),
    required("timezone", Text),
    required("overlap", Choice(Overlap)),
    required("document", JSON),
    Column("folder", SafeText),
    required("rights", Choice(Rights)),
    required("created_at", UtcDateTime),
    # Null while the schedule is paused.
    Column("next_at", UtcDateTime),
    required("planned_at", UtcDateTime),
    Column("restored_at", UtcDateTime),
    Column("last_at", UtcDateTime),
    Column("last_outcome", Choice(OccurrenceOutcome)),
    Column("last_message", SafeText),
    Column("last_run", Text),
    one_of("overlap", Overlap),
    one_of("rights", Rights),
    one_of("last_outcome", OccurrenceOutcome),
    *json_objects("document"),
    partial_index("schedules_due", "next_at", where="next_at IS NOT NULL"),
    partial_index("schedules_planned", "planned_at", where="next_at IS NOT NULL"),
)
