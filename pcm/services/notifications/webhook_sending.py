"""Sends webhook deliveries: claims them, calls the receiver, and stores the results.

Each webhook has its own threads, so a slow receiver does not delay the others.
"""

import logging
import random
import secrets
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from datetime import timedelta

from pcm.domain.webhooks import MAX_CALLS_IN_FLIGHT, Delivery, signature
from pcm.platforms import BadCredentials, PlatformError, Site, Throttled
from pcm.platforms.http import HttpClient
from pcm.platforms.messages import Prepared, Request
from pcm.services.notifications import outbox
from pcm.services.shared.context import Context
from pcm.store import webhooks

log = logging.getLogger(__name__)

# How often to look for new work while calls to a slow receiver are still in flight.
_POLL_SECONDS = 0.25
# How long a finished call waits for others, so that their results are stored in one transaction.
_BATCH_WAIT_SECONDS = 0.02


def notify_due(context: Context, shutting_down: threading.Event) -> Counter[str]:
    """Send deliveries until none is due or in flight, and return the counts by result.

    Once `shutting_down` is set, the calls in flight are finished and no more are started.
    """
    counts: Counter[str] = Counter()
    names = list(context.config.webhooks)
    with ExitStack() as stack:
        senders = {name: stack.enter_context(closing(_Sender(context, name))) for name in names}
        while True:
            filled = not shutting_down.is_set() and _send_and_fill_outboxes(context, senders)
            in_flight = [future for sender in senders.values() for future in sender.in_flight]
            if not in_flight and not filled:
                return counts
            if not filled and wait(in_flight, _POLL_SECONDS, FIRST_COMPLETED).done:
                wait(in_flight, _BATCH_WAIT_SECONDS)
            for sender in senders.values():
                counts += sender.write_back()


def _send_and_fill_outboxes(context: Context, senders: dict[str, "_Sender"]) -> bool:
    """Start the deliveries that are due, and queue new events. Return whether any were read."""
    with context.db.read() as tx:
        behind, ready = (
            webhooks.with_unread_events(tx, list(senders)),
            webhooks.with_due_deliveries(tx, list(senders)),
        )
    for name in ready:
        senders[name].claim_and_send()
    filled = [name for name, cursor in behind.items() if outbox.fill(context, name, cursor)]
    return bool(filled)


class _Sender:
    """Sends the deliveries of one webhook, at most `MAX_CALLS_IN_FLIGHT` at a time."""

    def __init__(self, context: Context, name: str) -> None:
        self.in_flight: dict[Future[PlatformError | None], tuple[Delivery, str]] = {}
        self._context = context
        self._name = name
        self._settings = context.config.webhooks[name]
        site = Site(name=name, prefix="", home=context.config.home)
        self._http = HttpClient(self._settings, site, sign=self._sign)
        self._threads = ThreadPoolExecutor(
            MAX_CALLS_IN_FLIGHT, thread_name_prefix=f"pcm-webhook-{name}"
        )

    def claim_and_send(self) -> None:
        """Lease as many due deliveries as there is room for, and start a call for each."""
        if len(self.in_flight) == MAX_CALLS_IN_FLIGHT:
            return
        lease = secrets.token_hex(8)
        with self._context.db.write() as tx:
            webhook = webhooks.lock(tx, self._name)
            free_slots = (
                max(webhook.calls_allowed(tx.now) - len(self.in_flight), 0) if webhook else 0
            )
            # The lease is longer than the request time-out, so it never needs renewing.
            until = tx.now + self._settings.request_timeout + self._context.config.lease
            claimed = webhooks.claim(tx, self._name, lease=lease, until=until, limit=free_slots)
        for delivery in claimed:
            self.in_flight[self._threads.submit(self._send, delivery)] = (delivery, lease)

    def write_back(self) -> Counter[str]:
        """Store the results of the calls that have finished, and return their counts."""
        done = [future for future in self.in_flight if future.done()]
        results = [(*self.in_flight.pop(future), future.result()) for future in done]
        if not results:
            return Counter()
        with self._context.db.write() as tx:
            if (old := webhooks.lock(tx, self._name)) is None:
                return Counter()
            webhook, tried, give_up_after = old, [], self._settings.give_up_after
            for delivery, lease, error in results:
                if error is None:
                    webhook, updated = webhook.answered(), delivery.delivered(tx.now)
                else:
                    # The HTTP client starts its errors with the method and the path, which is empty
                    # here.
                    problem = str(error).removeprefix("POST : ")
                    retry_after = error.retry_after if isinstance(error, Throttled) else None
                    webhook = webhook.failed(problem, tx.now, timedelta(seconds=retry_after or 0))
                    updated = delivery.bounced(problem, tx.now, give_up_after, random.random())
                tried.append((updated, lease))
            webhooks.save_results(tx, self._name, tried)
            webhooks.save(tx, old, webhook)
        if webhook.problem and not old.problem:
            log.warning("the webhook %s is failing: %s", self._name, webhook.problem)
        return Counter(each.state.value if each.ended_at else "to retry" for each, _ in tried)

    def close(self) -> None:
        self._threads.shutdown()
        self._http.close()

    def _send(self, delivery: Delivery) -> PlatformError | None:
        """Post one delivery. Return the error, or None if the receiver accepted it."""
        headers = {"webhook-id": f"evt_{self._context.installation}_{delivery.event_id}"}
        try:
            status = self._http.send(Request("POST", "", {}, headers, delivery.payload)).status
        except PlatformError as error:
            return error
        return None if status < 300 else PlatformError(f"HTTP {status}")

    def _sign(self, request: Prepared) -> dict[str, str]:
        """Return the Standard Webhooks timestamp and signature headers for a request."""
        now, secret = int(time.time()), self._settings.secret.reveal()
        try:
            signed = signature(secret, request.headers["webhook-id"], now, request.body)
        except ValueError as error:
            raise BadCredentials(str(error)) from None
        return {"webhook-timestamp": str(now), "webhook-signature": signed}
