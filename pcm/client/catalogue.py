"""The client's methods for the catalogue of specs, and for the audit trail."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import TypeVar

from pcm import arguments
from pcm.client.connection import Connection, collect, services
from pcm.client.operations import operation
from pcm.domain.audit import AuditEntry, AuditFilter
from pcm.domain.catalogue.spec_forms import NewSpec, SpecFilter
from pcm.domain.catalogue.specs import Queue, Spec
from pcm.domain.identity.policy import Action
from pcm.domain.paging import DEFAULT_PAGE_SIZE, Page
from pcm.domain.parsing.fields import Form
from pcm.domain.parsing.validation import InputSource
from pcm.domain.platforms.state import SyncReport

AnyForm = TypeVar("AnyForm", bound=Form)
Price = Decimal | str | int


class Catalogue(Connection):
    @operation("GET /v1/specs", Action.READ_SPECS)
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
        """Return each `Spec` that has all of the given values, in the order of their ids.

        With `user`, it returns only the specs that this user may use now, ordered by card and size.
        If a platform offers the same size in several queues, it then keeps only the one that
        placement prefers.

        Raises `NotFound` if there is no such platform.
        """
        return services.admin.list_specs(self._context, _fill_form(SpecFilter, locals()))

    @operation("GET /v1/queues", Action.READ_CATALOGUE)
    def queues(self, platform: str | None = None) -> list[Queue]:
        """Return each `Queue` of one platform or of all, with counts of its specs.

        Raises `NotFound` if there is no such platform.
        """
        return services.admin.list_queues(self._context, platform)

    @operation("POST /v1/syncs")
    def sync_specs(
        self, platform: str | None = None, *, timeout: float | None = 60
    ) -> list[SyncReport]:
        """Have the workers sync one platform's specs or all, and return each `SyncReport`.

        A sync that fails is not an error here: its report has the `error`.

        Raises `NotFound` if there is no such platform, and `WaitTimeout` if a sync has not ended
        after `timeout` seconds.
        """
        seconds = arguments.seconds("timeout", timeout)
        return self._wait_for(services.admin.sync(self._context, platform, seconds))

    @operation("POST /v1/specs", creates=True, once=True)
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
        """Add a size that the platform's spec list lacks, and return the new `Spec`.

        It is unverified, and gets no jobs, until it is shelved. `kinds` defaults to all that the
        platform runs.

        Raises `NotFound` if there is no such platform, and `InvalidInput` if the values contradict
        one another. Raises `Refused` if the platform does not run one of the kinds, or if the queue
        has this `source_id` already.
        """
        price = None if price is None else f"{arguments.amount('price', price):f}"
        form = _fill_form(NewSpec, locals())
        return services.admin.add(self._context, form, self._actor(by), _reason(reason))

    @operation("PUT /v1/specs/{id}/price")
    def price_spec(
        self, spec_id: int, price: Price, *, reason: str | None = None, by: str | None = None
    ) -> Spec:
        """Set the price of one node for an hour, and return the changed `Spec`.

        Attempts that were placed earlier keep their price.

        Raises `NotFound` if there is no such spec.
        """
        number, amount = arguments.count("spec", spec_id), arguments.amount("price", price)
        return services.shelving.set_price(
            self._context, [number], amount, self._actor(by), _reason(reason)
        )[0]

    @operation("POST /v1/specs/{id}/shelve")
    def shelve(
        self,
        spec_id: int,
        *,
        price: Price | None = None,
        reason: str | None = None,
        by: str | None = None,
    ) -> Spec:
        """Offer a spec to jobs, and return the changed `Spec`.

        Without a `price`, it keeps the one that it has.

        Raises `NotFound` if there is no such spec, and `Refused` if its platform no longer offers
        it.
        """
        number = arguments.count("spec", spec_id)
        amount = None if price is None else arguments.amount("price", price)
        return services.shelving.shelve(
            self._context, [number], amount, self._actor(by), _reason(reason)
        )[0]

    @operation("POST /v1/specs/{id}/unshelve")
    def unshelve(self, spec_id: int, *, reason: str | None = None, by: str | None = None) -> Spec:
        """Place no more jobs on a spec, and return the changed `Spec`.

        Jobs that have been placed on it go on.

        Raises `NotFound` if there is no such spec.
        """
        number = arguments.count("spec", spec_id)
        return services.shelving.unshelve(
            self._context, [number], self._actor(by), _reason(reason)
        )[0]

    def spec_history(
        self, spec_id: int | None = None, *, limit: int | None = None
    ) -> list[AuditEntry]:
        """Return an `AuditEntry` for each of the last `limit` changes to specs, oldest first.

        `spec_id` selects one spec's changes.

        Raises `NotFound` if there is no such spec.
        """
        return collect(lambda size, at: self._spec_history(spec_id, size, at), limit)[::-1]

    def audit(
        self, topic: str | None = None, subject: str | None = None, *, limit: int | None = None
    ) -> list[AuditEntry]:
        """Return an `AuditEntry` for each of the last `limit` changes of any kind, oldest first.

        `topic`, such as `spec`, `org` or `quota`, and `subject` must match exactly. An unknown one
        gives an empty list.

        Raises only the errors that every method can raise.
        """
        return collect(lambda size, at: self._audit(topic, subject, size, at), limit)[::-1]

    @operation("GET /v1/spec-changes", Action.READ_CATALOGUE)
    def _spec_history(
        self, spec_id: int | None = None, limit: int = DEFAULT_PAGE_SIZE, cursor: str | None = None
    ) -> Page[AuditEntry]:
        """Return the changes to one spec or to all, the newest first."""
        number = None if spec_id is None else arguments.count("spec", spec_id)
        paging = arguments.page_size(limit), arguments.numeric_cursor(cursor)
        return services.admin.spec_changes(self._context, number, *paging)

    @operation("GET /v1/audit-entries")
    def _audit(
        self,
        topic: str | None = None,
        subject: str | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
        cursor: str | None = None,
    ) -> Page[AuditEntry]:
        """Return the audit trail, the newest entry first."""
        return services.admin.audit_entries(
            self._context,
            AuditFilter(
                arguments.optional_label("topic", topic),
                arguments.optional_label("subject", subject),
            ),
            arguments.page_size(limit),
            arguments.numeric_cursor(cursor),
        )


def _fill_form(form: type[AnyForm], given: Mapping[str, object]) -> AnyForm:
    """Build a form from the arguments that are named like its keys, or raise `InvalidInput`."""
    try:
        return form.model_validate({name: given[name] for name in form.key_names()})
    except ValueError as error:
        raise InputSource().invalid_input(error) from None


def _reason(text: str | None) -> str | None:
    return arguments.optional_label("reason", text)
