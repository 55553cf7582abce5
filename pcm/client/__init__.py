"""The producer: writes requests to the database, and sends a wake-up where it can."""

from pcm.client.access import Organisations
from pcm.client.billing import Billing
from pcm.client.catalogue import Catalogue
from pcm.client.imported_jobs import Past
from pcm.client.inquiries import Inquiries
from pcm.client.jobs import Jobs
from pcm.client.monitoring import Monitoring
from pcm.client.platforms import Platforms
from pcm.client.recovery import Recovery
from pcm.client.sweeps import Sweeps
from pcm.client.webhooks import Webhooks


class Client(
    Jobs,
    Sweeps,
    Catalogue,
    Organisations,
    Past,
    Billing,
    Platforms,
    Inquiries,
    Webhooks,
    Recovery,
    Monitoring,
):
    """Submits and follows jobs. It is safe to share between threads, and connects on first use.

    With no arguments it finds its settings as the `pcm` command does.
    """
