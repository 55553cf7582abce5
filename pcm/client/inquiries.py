"""What only a platform knows. Each method waits for that platform's worker to ask it."""

from pcm import arguments
from pcm.client.connection import Connection
from pcm.domain.platforms.inquiries import Asset, Listing
from pcm.domain.platforms.overview import Overview
from pcm.services.jobs import inquiries


class Inquiries(Connection):
    def address(self, job_id: str, *, timeout: float | None = 30) -> str:
        """Where a running service or notebook opens. A notebook's includes its secret token."""
        seconds = arguments.seconds("timeout", timeout)
        return inquiries.address(self._context, arguments.job_id(job_id), seconds)

    def overview(self, platform: str, *, timeout: float | None = 10) -> Overview:
        """One platform in full. If it does not answer, what is stored, and the `problem`."""
        seconds = arguments.seconds("timeout", timeout)
        return inquiries.get_overview(self._context, _name(platform), seconds)

    def images(self, platform: str, *, timeout: float | None = 60) -> list[Asset]:
        return self._assets(platform, "images", timeout)

    def datasets(self, platform: str, *, timeout: float | None = 60) -> list[Asset]:
        return self._assets(platform, "datasets", timeout)

    def algorithms(self, platform: str, *, timeout: float | None = 60) -> list[Asset]:
        return self._assets(platform, "algorithms", timeout)

    def _assets(self, platform: str, listing: Listing, timeout: float | None) -> list[Asset]:
        seconds = arguments.seconds("timeout", timeout)
        return inquiries.assets(self._context, _name(platform), listing, seconds)


def _name(platform: object) -> str:
    return arguments.optional_label("platform", platform) or ""
