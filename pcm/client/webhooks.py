"""The client's methods for webhooks and their deliveries."""

from collections.abc import Iterable

from pcm import arguments
from pcm.client.connection import Connection, actor
from pcm.domain.errors import InvalidInput
from pcm.domain.webhooks import Delivery, DeliveryState, Webhook
from pcm.services.notifications import outbox


class Webhooks(Connection):
    def webhooks(self) -> list[Webhook]:
        """Return each `Webhook` that a control worker has registered, with its backlog.

        Raises only the errors that every method can raise.
        """
        return outbox.list_webhooks(self._context)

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
        return outbox.list_deliveries(
            self._context,
            arguments.optional_label("webhook", webhook),
            None if job_id is None else arguments.job_id(job_id),
            None if state is None else arguments.member("state", state, DeliveryState),
            None if limit is None else arguments.count("limit", limit),
        )

    def resend_deliveries(self, delivery_ids: Iterable[int]) -> list[Delivery]:
        """Queue these deliveries again, and return each `Delivery` without waiting.

        They keep their message ids and bodies. Any pause of their webhooks ends.

        Raises `NotFound` if an id names no delivery, and then queues none.
        """
        if isinstance(delivery_ids, str) or not isinstance(delivery_ids, Iterable):
            raise InvalidInput("delivery_ids: expected a list of ids")
        ids = [arguments.count("delivery_ids", each) for each in delivery_ids]
        return outbox.resend(self._context, ids)

    def forget_webhook(self, name: str, *, by: str | None = None) -> None:
        """Delete a webhook that is no longer configured, with its sent and unsent deliveries.

        Returns None. Raises `Refused` if this client's configuration still has the webhook, and
        `NotFound` if no control worker has registered it.
        """
        outbox.forget(self._context, arguments.label("name", name), actor(by))
