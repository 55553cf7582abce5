"""The users: they submit, release and stop on time, and repeat whatever was not confirmed."""

import base64
import heapq
import json
import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

import redis

from benchmarks.chaos.evidence import Receipt
from benchmarks.chaos.load import Order
from pcm import Client, DatabaseUnavailable
from pcm.domain.duties import CONTROL_QUEUE
from pcm.domain.errors import Refused

_PAUSE_SECONDS = 0.25
_RESEND_SECONDS = 5


class Verb(StrEnum):
    SUBMIT = "pcm.schedule"
    RELEASE = "pcm.release"
    STOP = "pcm.stop"


class Errand(NamedTuple):
    due_at: float
    number: int
    verb: Verb


class Sender(ABC):
    def __init__(self, orders: Iterable[Order]) -> None:
        self.orders = {order.number: order for order in orders}
        self.receipts: dict[int, Receipt] = {}
        self._errands: list[Errand] = []
        self._due: dict[Errand, float] = {}

    @abstractmethod
    def deliver(self, errands: Sequence[Errand]) -> None:
        """Try each once, and `confirm` those that PCM has answered."""

    def run(self, began_at: float, ending: threading.Event) -> None:
        self._errands = [Errand(began_at + x.at, n, Verb.SUBMIT) for n, x in self.orders.items()]
        while (self._errands or self._due) and not ending.wait(_PAUSE_SECONDS):
            while self._errands and self._errands[0].due_at <= (now := time.time()):
                errand = heapq.heappop(self._errands)
                self._due[errand] = now
                if errand.verb is Verb.RELEASE:
                    self.receipts[errand.number].release_sent_at = now
                elif errand.verb is Verb.STOP:
                    self.receipts[errand.number].stop_sent_at = now
            with suppress(DatabaseUnavailable, redis.ConnectionError, redis.TimeoutError):
                self.deliver(list(self._due))

    def confirm(self, errand: Errand, job_id: str) -> None:
        now, order = time.time(), self.orders[errand.number]
        sent_at = self._due.pop(errand)
        if errand.verb is Verb.SUBMIT:
            self.receipts[order.number] = Receipt(job_id, sent_at)
            later = {Verb.RELEASE: order.release_after, Verb.STOP: order.stop_after}
            for verb, wait in later.items():
                if wait is not None:
                    heapq.heappush(self._errands, Errand(now + wait, order.number, verb))


class ClientSender(Sender):
    def __init__(self, orders: Iterable[Order], client: Client) -> None:
        super().__init__(orders)
        self._client = client

    def deliver(self, errands: Sequence[Errand]) -> None:
        if new := [errand for errand in errands if errand.verb is Verb.SUBMIT]:
            jobs = self._client.submit_many(self.orders[each.number].document() for each in new)
            for errand, job in zip(new, jobs, strict=True):
                self.confirm(errand, job.id)
        for errand in (each for each in errands if each.verb is not Verb.SUBMIT):
            job_id = self.receipts[errand.number].job_id
            if errand.verb is Verb.STOP:
                self._client.stop(job_id)
            else:
                # Its stop may have come first.
                with suppress(Refused):
                    self._client.release(job_id, {})
            self.confirm(errand, job_id)


class MessageSender(Sender):
    """A service that has only a Redis client."""

    def __init__(self, orders: Iterable[Order], broker: redis.Redis) -> None:
        super().__init__(orders)
        self.recent: deque[str] = deque(maxlen=40)
        self._broker = broker
        self._sent: dict[Errand, tuple[str, float]] = {}

    def deliver(self, errands: Sequence[Errand]) -> None:
        for errand in errands:
            task_id, sent_at = self._sent.get(errand, ("", 0))
            if job_id := self._answer(errand, task_id):
                self.confirm(errand, job_id)
            elif time.time() > sent_at + _RESEND_SECONDS:
                self._send(errand)

    def _answer(self, errand: Errand, task_id: str) -> str | None:
        stored = self._broker.get(f"celery-task-meta-{task_id}")
        if not isinstance(stored, bytes):
            return None
        result = json.loads(stored)["result"]
        code = result.get("error", {}).get("code")
        if code == DatabaseUnavailable.code or result.get("exc_module") == "redis.exceptions":
            return None
        if code == Refused.code and errand.verb is Verb.RELEASE:
            return self.receipts[errand.number].job_id
        if "id" not in result:
            raise RuntimeError(f"{errand.verb} of order {errand.number} was answered {result}")
        return str(result["id"])

    def _send(self, errand: Errand) -> None:
        task_id, number = str(uuid.uuid4()), errand.number
        new = errand.verb is Verb.SUBMIT
        argument = self.orders[number].document() if new else self.receipts[number].job_id
        text = message(errand.verb, [argument], task_id)
        self._broker.lpush(CONTROL_QUEUE, text)
        self._sent[errand] = (task_id, time.time())
        self.recent.append(text)


def message(task: str, arguments: Sequence[object], task_id: str) -> str:
    body = base64.b64encode(json.dumps([arguments, {}, {}]).encode()).decode()
    delivery = {"exchange": "", "routing_key": CONTROL_QUEUE}
    properties = {"body_encoding": "base64", "delivery_tag": task_id, "delivery_info": delivery}
    return json.dumps(
        {
            "body": body,
            "content-type": "application/json",
            "content-encoding": "utf-8",
            "headers": {"task": task, "id": task_id},
            "properties": properties,
        }
    )
