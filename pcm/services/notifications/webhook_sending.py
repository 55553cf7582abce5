"""Sending webhooks: claim, call, write back. Each receiver has threads of its own."""

import logging
import random
import secrets
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from datetime import timedelta

from pcm.domain.webhooks import WIDTH, Delivery, signature
from pcm.platforms import BadCredentials, PlatformError, Site, Throttled
from pcm.platforms.http import HttpClient
from pcm.platforms.messages import Prepared, Request
from pcm.services.notifications import outbox
from pcm.services.shared.context import Context
from pcm.store import webhooks

log = logging.getLogger(__name__)

# While a slow receiver keeps the duty going, new work for the others is looked for this often.
_LOOK_SECONDS = 0.25
# How long a finished call waits for others, to share one transaction.
_LINGER_SECONDS = 0.02


def notify_due(context: Context, leaving: threading.Event) -> Counter[str]:
    """Work until nothing is due or in flight. Once `leaving` is set, nothing more is claimed."""
    counts: Counter[str] = Counter()
    names = list(context.config.webhooks)
    with ExitStack() as stack:
        couriers = {name: stack.enter_context(closing(_Courier(context, name))) for name in names}
        while True:
            filled = not leaving.is_set() and _top_up(context, couriers)
            flying = [future for courier in couriers.values() for future in courier.flying]
            if not flying and not filled:
                return counts
            if not filled and wait(flying, _LOOK_SECONDS, FIRST_COMPLETED).done:
                wait(flying, _LINGER_SECONDS)
            for courier in couriers.values():
                counts += courier.write_back()


def _top_up(context: Context, couriers: dict[str, "_Courier"]) -> bool:
    """Returns whether any outbox took in events."""
    with context.db.read() as tx:
        behind, ready = webhooks.behind(tx, list(couriers)), webhooks.ready(tx, list(couriers))
    for name in ready:
        couriers[name].dispatch()
    filled = [name for name, cursor in behind.items() if outbox.fill(context, name, cursor)]
    return bool(filled)


class _Courier:
    def __init__(self, context: Context, name: str) -> None:
        self.flying: dict[Future[PlatformError | None], tuple[Delivery, str]] = {}
        self._context = context
        self._name = name
        self._settings = context.config.webhooks[name]
        site = Site(name=name, prefix="", home=context.config.home)
        self._http = HttpClient(self._settings, site, sign=self._sign)
        self._threads = ThreadPoolExecutor(WIDTH, thread_name_prefix=f"pcm-webhook-{name}")

    def dispatch(self) -> None:
        if len(self.flying) == WIDTH:
            return
        lease = secrets.token_hex(8)
        with self._context.db.write() as tx:
            webhook = webhooks.lock(tx, self._name)
            room = max(webhook.width(tx.now) - len(self.flying), 0) if webhook else 0
            # No call outlasts its time-out, so this lease needs no renewing.
            until = tx.now + self._settings.request_timeout + self._context.config.lease
            claimed = webhooks.claim(tx, self._name, lease=lease, until=until, limit=room)
        for delivery in claimed:
            self.flying[self._threads.submit(self._send, delivery)] = (delivery, lease)

    def write_back(self) -> Counter[str]:
        done = [future for future in self.flying if future.done()]
        results = [(*self.flying.pop(future), future.result()) for future in done]
        if not results:
            return Counter()
        with self._context.db.write() as tx:
            if (old := webhooks.lock(tx, self._name)) is None:
                return Counter()
            webhook, tried, patience = old, [], self._settings.give_up_after
            for delivery, lease, error in results:
                if error is None:
                    webhook, after = webhook.answered(), delivery.delivered(tx.now)
                else:
                    problem = str(error).removeprefix("POST : ")
                    asked = error.retry_after if isinstance(error, Throttled) else None
                    webhook = webhook.failed(problem, tx.now, timedelta(seconds=asked or 0))
                    after = delivery.bounced(problem, tx.now, patience, random.random())
                tried.append((after, lease))
            webhooks.settle(tx, self._name, tried)
            webhooks.save(tx, old, webhook)
        if webhook.problem and not old.problem:
            log.warning("the webhook %s is failing: %s", self._name, webhook.problem)
        return Counter(each.state.value if each.ended_at else "to retry" for each, _ in tried)

    def close(self) -> None:
        self._threads.shutdown()
        self._http.close()

    def _send(self, delivery: Delivery) -> PlatformError | None:
        headers = {"webhook-id": f"evt_{self._context.installation}_{delivery.event_id}"}
        try:
            status = self._http.send(Request("POST", "", {}, headers, delivery.payload)).status
        except PlatformError as error:
            return error
        return None if status < 300 else PlatformError(f"HTTP {status}")

    def _sign(self, request: Prepared) -> dict[str, str]:
        now, secret = int(time.time()), self._settings.secret.reveal()
        try:
            signed = signature(secret, request.headers["webhook-id"], now, request.body)
        except ValueError as error:
            raise BadCredentials(str(error)) from None
        return {"webhook-timestamp": str(now), "webhook-signature": signed}
