"""The catalogue of specs."""

from decimal import Decimal

from pcm import arguments
from pcm.client.connection import Connection
from pcm.domain.cards import identify_accelerator, identify_card
from pcm.domain.specs import Shelf, Spec
from pcm.domain.standing import SyncReport
from pcm.services import catalogue


class Catalogue(Connection):
    def specs(
        self,
        *,
        platform: str | None = None,
        status: str | None = None,
        accelerator: str | None = None,
        card: str | None = None,
    ) -> list[Spec]:
        return catalogue.list_specs(
            self._context,
            platform=platform,
            status=None if status is None else arguments.member("status", status, Shelf),
            accelerator=accelerator and identify_accelerator(accelerator),
            card=card and identify_card(card).name,
        )

    def sync_specs(
        self, platform: str | None = None, *, timeout: float | None = 60
    ) -> list[SyncReport]:
        """Sync one platform's specs or everyone's, and wait for the reports."""
        return catalogue.sync(self._context, platform, arguments.seconds("timeout", timeout))

    def shelve(self, spec_id: int, *, price: Decimal | str | int | None = None) -> Spec:
        """Offer a spec to jobs, at this price or else at the one that it has."""
        amount = None if price is None else arguments.amount("price", price)
        return catalogue.shelve(self._context, arguments.count("spec", spec_id), amount)
