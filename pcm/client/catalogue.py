"""The catalogue of specs."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import TypeVar

from pcm import arguments
from pcm.client.connection import Connection, actor
from pcm.domain.audit import AuditEntry
from pcm.domain.catalogue.spec_forms import NewSpec, SpecFilter
from pcm.domain.catalogue.specs import Queue, Spec
from pcm.domain.parsing.fields import Form
from pcm.domain.parsing.validation import Origin
from pcm.domain.platforms.state import SyncReport
from pcm.services.catalogue import admin

F = TypeVar("F", bound=Form)
Price = Decimal | str | int


class Catalogue(Connection):
    def specs(
        self,
        *,
        user: str | None = None,
        kind: str | None = None,
        id: int | None = None,
        platform: str | None = None,
        centre: str | None = None,
        queue: str | None = None,
        source_id: str | None = None,
        status: str | None = None,
        accelerator: str | None = None,
        card: str | None = None,
        cards: int | None = None,
        cpu: float | str | None = None,
        memory: str | None = None,
        card_memory: str | None = None,
        shared_memory: str | None = None,
        internet: bool | None = None,
    ) -> list[Spec]:
        """The specs that have all these values. `user` keeps only what that user may use now."""
        return admin.list_specs(self._context, _form(SpecFilter, locals()))

    def queues(self, platform: str | None = None) -> list[Queue]:
        return admin.list_queues(self._context, platform)

    def sync_specs(
        self, platform: str | None = None, *, timeout: float | None = 60
    ) -> list[SyncReport]:
        """Sync one platform's specs or everyone's, and wait for the reports."""
        return admin.sync(self._context, platform, arguments.seconds("timeout", timeout))

    def add_spec(
        self,
        platform: str,
        source_id: str,
        *,
        kinds: Iterable[str] = (),
        centre: str | None = None,
        queue: str | None = None,
        accelerator: str | None = None,
        card: str | None = None,
        cards: int | None = None,
        cpu: float | str | None = None,
        memory: str | None = None,
        card_memory: str | None = None,
        shared_memory: str | None = None,
        internet: bool | None = None,
        max_nodes: int | None = None,
        detail: Mapping[str, str] | None = None,
        price: Price | None = None,
        reason: str | None = None,
        by: str | None = None,
    ) -> Spec:
        """Add a size that the platform's feed lacks. It is unverified until it is shelved."""
        price = None if price is None else f"{arguments.amount('price', price):f}"
        form = _form(NewSpec, locals())
        return admin.add(self._context, form, actor(by), _reason(reason))

    def price_spec(
        self, spec_id: int, price: Price, *, reason: str | None = None, by: str | None = None
    ) -> Spec:
        """Set the price of a node for an hour. Attempts placed earlier keep theirs."""
        number, amount = arguments.count("spec", spec_id), arguments.amount("price", price)
        return admin.set_price(self._context, number, amount, actor(by), _reason(reason))

    def shelve(
        self,
        spec_id: int,
        *,
        price: Price | None = None,
        reason: str | None = None,
        by: str | None = None,
    ) -> Spec:
        """Offer a spec to jobs, at this price or else at the one that it has."""
        number = arguments.count("spec", spec_id)
        amount = None if price is None else arguments.amount("price", price)
        return admin.shelve(self._context, number, amount, actor(by), _reason(reason))

    def unshelve(self, spec_id: int, *, reason: str | None = None, by: str | None = None) -> Spec:
        """Place no more jobs on a spec. Those that have been placed go on."""
        number = arguments.count("spec", spec_id)
        return admin.unshelve(self._context, number, actor(by), _reason(reason))

    def spec_history(
        self, spec_id: int | None = None, *, limit: int | None = None
    ) -> list[AuditEntry]:
        """The last `limit` changes of one spec or of all, the oldest first."""
        if spec_id is not None:
            admin.get(self._context, arguments.count("spec", spec_id))
        return self.audit("spec", None if spec_id is None else str(spec_id), limit=limit)

    def audit(
        self, topic: str | None = None, subject: str | None = None, *, limit: int | None = None
    ) -> list[AuditEntry]:
        """The last `limit` changes, the oldest first. Topics include `spec`, `org` and `scene`."""
        return admin.history(
            self._context,
            arguments.optional_label("topic", topic),
            arguments.optional_label("subject", subject),
            None if limit is None else arguments.count("limit", limit),
        )


def _form(form: type[F], given: Mapping[str, object]) -> F:
    """Check the arguments that have the names of the form's keys."""
    try:
        return form.model_validate({name: given[name] for name in form.key_names()})
    except ValueError as error:
        raise Origin().refusal(error) from None


def _reason(text: str | None) -> str | None:
    return arguments.optional_label("reason", text)
