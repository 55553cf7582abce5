"""Tables about the installation itself: its identity, metrics, audit trail and recovery."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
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

# A single row of values that apply to the whole installation.
installation = Table(
    "installation",
    metadata,
    # This is part of every remote job's name, so that installations can share an account.
    Column("id", Text, primary_key=True),
    # The time zone of billing months. It is stored because producers also charge and report, and
    # they may have no configuration file.
    Column("timezone", Text),
    # The highest id of any pruned event. A reader whose cursor is lower has missed events.
    Column("pruned_to", BigInteger),
    # The control workers' `require_org`, which also binds producers that have no such setting.
    Column("require_org", Boolean),
    # The public half of the workers' `secret_key`, with which producers encrypt users' secrets.
    Column("public_key", Text),
)

# Running totals for the metrics. A label that does not apply is stored as "".
counters = Table(
    "counters",
    metadata,
    Column("metric", Text, primary_key=True),
    Column("platform", Text, primary_key=True),
    Column("operation", Text, primary_key=True),
    # A call's outcome, a job's final state, or a histogram's bucket or sum.
    Column("part", Text, primary_key=True),
    required("total", Double),
)

# The audit trail: who changed what, and when.
audit = Table(
    "audit",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", UtcDateTime),
    required("actor", Text),
    # The type of thing that was changed, such as "spec" or "quota". `subject` says which one.
    required("topic", Text),
    required("subject", SafeText),
    required("action", Text),
    # The values before the change, and (in `new`) after it.
    Column("old", JSON(none_as_null=True)),
    Column("new", JSON(none_as_null=True)),
    Column("reason", SafeText),
    # The user for whom the actor, such as a portal, made the change.
    Column("on_behalf_of", Text),
    *json_objects("old", "new"),
    Index("audit_by_subject", "topic", "subject", "id"),
)

# The listing of each platform that a restore requires. Rows exist only from `pcm db restored` until
# work resumes, and work is suspended while there are any.
surveys = Table(
    "surveys",
    metadata,
    Column("platform", Text, primary_key=True),
    # When the restore was reported.
    required("began_at", UtcDateTime),
    # The listing must cover the remote jobs created after this time.
    required("since", UtcDateTime),
    required("state", Choice(SurveyState)),
    # Why the survey is still waiting.
    Column("problem", SafeText),
)

# The remote jobs that surveys found for restored jobs. A row is deleted when its job has been
# brought up to date.
findings = Table(
    "findings",
    metadata,
    Column("id", Serial, primary_key=True),
    required("job_id", Text),
    required("platform", Text),
    # The platform's status report on the remote job.
    required("sighting", TypedJson(Sighting)),
    # Where on the platform it was found. See `attempts.scope`.
    required("scope", JSON),
    *json_objects("scope"),
    Index("findings_by_job", "job_id"),
)
