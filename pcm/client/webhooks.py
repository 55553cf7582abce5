"""The client's methods for webhooks and their deliveries."""

from collections.abc import Iterable

from pcm import arguments
from pcm.client.connection import Connection, collect, services
from pcm.client.operations import operation
from pcm.domain.errors import InvalidInput
from pcm.domain.paging import DEFAULT_PAGE_SIZE, Page
from pcm.domain.webhooks import Delivery, DeliveryState, Webhook


class Webhooks(Connection):
    @operation("GET /v1/webhooks")
    def webhooks(self) -> list[Webhook]:
        """Return each `Webhook` that a control worker has registered, with its backlog.

        Raises only the errors that every method can raise.
        """
        return services.outbox.list_webhooks(self._context)

    def deliveries(
        self,
        *,
        webhook: str | None = None,
        job_id: str | None = None,
        state: str | None = None,
        limit: int | None = 100,
    ) -> list[Delivery]:
        """Return a `Delivery` for each of the last `limit` that match, oldest first.

        `state` is `pending`, `delivered` or `failed`.

        Raises `NotFound` if there is no such webhook or job.
        """
        return collect(lambda *page: self._deliveries(webhook, job_id, state, *page), limit)[::-1]

    @operation("GET /v1/deliveries")
    def _deliveries(
        self,
        webhook: str | None = None,
        job_id: str | None = None,
        state: str | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
        cursor: str | None = None,
    ) -> Page[Delivery]:
        """Return the webhooks' deliveries that match, the newest first."""
        return services.outbox.list_deliveries(
            self._context,
            arguments.optional_label("webhook", webhook),
            None if job_id is None else arguments.job_id(job_id),
            None if state is None else arguments.member("state", state, DeliveryState),
            arguments.page_size(limit),
            arguments.numeric_cursor(cursor),
        )

    @operation("POST /v1/resends", once=True)
    def resend_deliveries(self, delivery_ids: Iterable[int]) -> list[Delivery]:
        """Queue these deliveries again, and return each `Delivery` without waiting.

        They keep their message ids and bodies. Any pause of their webhooks ends.

        Raises `NotFound` if an id names no delivery, and then queues none.
        """
        if isinstance(delivery_ids, str) or not isinstance(delivery_ids, Iterable):
            raise InvalidInput("delivery_ids: expected a list of ids")
        ids = [arguments.count("delivery_ids", each) for each in delivery_ids]
        return services.outbox.resend(self._context, ids)

    @operation("DELETE /v1/webhooks/{name}", once=True)
    def forget_webhook(self, name: str, *, by: str | None = None) -> None:
        """Delete a webhook that is no longer configured, with its sent and unsent deliveries.

        Returns None. Raises `Refused` if this client's configuration still has the webhook, and
        `NotFound` if no control worker has registered it.
        """
        services.outbox.forget(self._context, arguments.label("name", name), self._actor(by))
