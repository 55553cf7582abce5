"""The client's methods that have a platform's worker ask the platform, and wait for its answer."""

from pcm import arguments
from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.identity.policy import Action
from pcm.domain.platforms.inquiries import Asset, Listing
from pcm.domain.platforms.overview import Overview


class Inquiries(Connection):
    @operation("GET /v1/jobs/{id}/address", Action.OPEN_JOBS, reply_key="url")
    def address(self, job_id: str, *, timeout: float | None = 30) -> str:
        """Return the URL of a running service or notebook.

        A notebook's URL includes its secret token, which the platform's worker has to fetch. The
        wait for that lasts `timeout` seconds, and never more than 10 minutes.

        Raises `NotFound` if there is no such job, and `WaitTimeout` if the token does not come in
        time. Raises `Refused` if the job is of another kind, has no address yet, is stopping or has
        ended, or if the token cannot be fetched.
        """
        seconds = arguments.seconds("timeout", timeout)
        return self._wait_for(
            services.inquiries.address(self._context, arguments.job_id(job_id), seconds)
        )

    @operation("GET /v1/platforms/{name}", Action.MONITOR)
    def overview(self, platform: str, *, timeout: float | None = 10) -> Overview:
        """Return an `Overview` of one platform, with its current balance and load.

        If the platform cannot be asked, or does not answer within `timeout` seconds, the overview
        has what is stored and its `problem` says why.

        Raises `NotFound` if there is no such platform, or if it has left the configuration and has
        no active job.
        """
        seconds = arguments.seconds("timeout", timeout)
        return self._wait_for(
            services.inquiries.get_overview(self._context, _platform_name(platform), seconds)
        )

    @operation("GET /v1/platforms/{name}/images")
    def images(self, platform: str, *, timeout: float | None = 60) -> list[Asset]:
        """Return an `Asset` for each image that a platform lists.

        The platform's worker fetches the list. The wait lasts `timeout` seconds, and never more
        than 10 minutes.

        Raises `NotFound` if there is no such platform, and `WaitTimeout` if no answer comes in
        time. Raises `Refused` if the platform has no such list, is on hold or has no worker, or if
        the call to it fails.
        """
        return self._assets(platform, "images", timeout)

    @operation("GET /v1/platforms/{name}/datasets")
    def datasets(self, platform: str, *, timeout: float | None = 60) -> list[Asset]:
        """Return an `Asset` for each dataset that a platform lists.

        The platform's worker fetches the list. The wait lasts `timeout` seconds, and never more
        than 10 minutes.

        Raises `NotFound` if there is no such platform, and `WaitTimeout` if no answer comes in
        time. Raises `Refused` if the platform has no such list, is on hold or has no worker, or if
        the call to it fails.
        """
        return self._assets(platform, "datasets", timeout)

    @operation("GET /v1/platforms/{name}/algorithms")
    def algorithms(self, platform: str, *, timeout: float | None = 60) -> list[Asset]:
        """Return an `Asset` for each algorithm that a platform lists.

        The platform's worker fetches the list. The wait lasts `timeout` seconds, and never more
        than 10 minutes.

        Raises `NotFound` if there is no such platform, and `WaitTimeout` if no answer comes in
        time. Raises `Refused` if the platform has no such list, is on hold or has no worker, or if
        the call to it fails.
        """
        return self._assets(platform, "algorithms", timeout)

    def _assets(self, platform: str, listing: Listing, timeout: float | None) -> list[Asset]:
        seconds = arguments.seconds("timeout", timeout)
        return self._wait_for(
            services.inquiries.assets(self._context, _platform_name(platform), listing, seconds)
        )


def _platform_name(platform: object) -> str:
    return arguments.optional_label("platform", platform) or ""
