"""Defines `Client`, which joins one class of methods for each subject.

A client stores each request in the database, and then sends the workers a wake-up if it can reach
the broker. It never calls a platform itself. A client with a `url` has a server do the same for it:
see `operations`.
"""

from pcm.client.access import Organisations
from pcm.client.billing import Billing
from pcm.client.catalogue import Catalogue
from pcm.client.declaration import Declarations
from pcm.client.imported_jobs import ImportedJobs
from pcm.client.inquiries import Inquiries
from pcm.client.job_search import JobSearch
from pcm.client.jobs import Jobs
from pcm.client.logs_and_events import LogsAndEvents
from pcm.client.monitoring import Monitoring
from pcm.client.outputs import JobOutputs
from pcm.client.pipelines import Pipelines
from pcm.client.platforms import Platforms
from pcm.client.recovery import Recovery
from pcm.client.schedules import Schedules
from pcm.client.submitting import Submitting
from pcm.client.sweeps import Sweeps
from pcm.client.user_secrets import Secrets
from pcm.client.users import Users
from pcm.client.webhooks import Webhooks


class Client(
    Submitting,
    Jobs,
    JobSearch,
    LogsAndEvents,
    JobOutputs,
    Sweeps,
    Schedules,
    Pipelines,
    Catalogue,
    Organisations,
    Users,
    Secrets,
    ImportedJobs,
    Billing,
    Declarations,
    Platforms,
    Inquiries,
    Webhooks,
    Recovery,
    Monitoring,
):
    """Submits and follows jobs, and administers an installation.

    With no arguments, a client finds its settings as the `pcm` command does. `config` names a
    configuration file, and `database_url` and `broker_url` override that file. Malformed settings
    raise `InvalidInput` at once. The client connects on first use, and threads may share it.

    With a `url` and a `token`, the client uses a server, and may do what the token's role allows. A
    service names the user that it acts for in `on_behalf_of`. A request whose reply is lost is
    repeated, and takes effect once. `by` is ignored, and one `timeout` lasts 10 minutes at most,
    except in `wait`, `wait_many` and `backfill`.

    Every method but `close` can raise these errors, besides those in its own docstring:

    - `InvalidInput`, if an argument is malformed. An argument that is not of its annotated type
      may raise Python's own `TypeError` or `AttributeError` instead.
    - `DatabaseUnavailable`, if the database cannot be reached, or cannot be written to. A change
      may or may not have been stored.
    - `SchemaMismatch`, if the database needs `pcm db upgrade`, is newer than this program, or
      belongs to another program.
    - On a server: `Unauthorized` if the token is not accepted, `Forbidden` if its role does not
      allow the call, `TooLarge`, and `ServerUnavailable` or `RateLimited`, which are kinds of
      `DatabaseUnavailable`.

    All of PCM's errors derive from `PcmError`. An unreachable broker is not an error: the workers
    find the request once the broker is back.

    `by` says who makes a change, for events and the audit trail, and defaults to the login name.
    `reason` is recorded with it. A `timeout` is in seconds, and a `limit` of None means no limit.
    """
