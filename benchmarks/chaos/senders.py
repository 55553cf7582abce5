"""Simulates the users, who submit, release and stop jobs, and repeat unconfirmed requests."""

import base64
import heapq
import json
import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import redis

from benchmarks.chaos.evidence import Receipt
from benchmarks.chaos.load import PlannedJob, pipeline_document, sweep_document
from pcm import Client, DatabaseUnavailable
from pcm.domain.duties import CONTROL_QUEUE
from pcm.domain.errors import Refused, StorageUnavailable

_PAUSE_SECONDS = 0.25
_RESEND_SECONDS = 5


class Action(StrEnum):
    SUBMIT = "pcm.schedule"
    RELEASE = "pcm.release"
    STOP = "pcm.stop"


class UserRequest(NamedTuple):
    due_at: float
    number: int
    action: Action


class Sender(ABC):
    def __init__(self, planned_jobs: Iterable[PlannedJob]) -> None:
        self.planned_jobs = {planned.number: planned for planned in planned_jobs}
        self.receipts: dict[int, Receipt] = {}
        self._upcoming: list[UserRequest] = []
        self._unconfirmed: dict[UserRequest, float] = {}

    @abstractmethod
    def deliver(self, requests: Sequence[UserRequest]) -> None:
        """Try each request once, and call `confirm` for those that PCM has answered."""

    def run(self, began_at: float, ending: threading.Event) -> None:
        self._upcoming = [
            UserRequest(began_at + x.at, n, Action.SUBMIT) for n, x in self.planned_jobs.items()
        ]
        while (self._upcoming or self._unconfirmed) and not ending.wait(_PAUSE_SECONDS):
            while self._upcoming and self._upcoming[0].due_at <= (now := time.time()):
                request = heapq.heappop(self._upcoming)
                self._unconfirmed[request] = now
                if request.action is Action.RELEASE:
                    self.receipts[request.number].release_sent_at = now
                elif request.action is Action.STOP:
                    self.receipts[request.number].stop_sent_at = now
            with suppress(DatabaseUnavailable, redis.ConnectionError, redis.TimeoutError):
                self.deliver(list(self._unconfirmed))

    def confirm(self, request: UserRequest, job_id: str) -> None:
        now, planned = time.time(), self.planned_jobs[request.number]
        sent_at = self._unconfirmed.pop(request)
        if request.action is Action.SUBMIT:
            self.receipts[planned.number] = Receipt(job_id, sent_at)
            later = {Action.RELEASE: planned.release_after, Action.STOP: planned.stop_after}
            for action, wait in later.items():
                if wait is not None:
                    heapq.heappush(self._upcoming, UserRequest(now + wait, planned.number, action))


class ClientSender(Sender):
    """Sends requests by calling the methods of a `Client`. `projects` has their folders."""

    def __init__(self, planned_jobs: Iterable[PlannedJob], projects: Path) -> None:
        super().__init__(planned_jobs)
        self._projects = projects

    @abstractmethod
    def call(self, batch: Sequence[UserRequest]) -> None:
        """Choose a client for the batch, and `perform` it."""

    def batch_of(self, planned: PlannedJob) -> str:
        """Return a name that is the same for all jobs that may be submitted in one call."""
        # A job with files goes alone, as it does from `pcm submit`.
        return planned.sweep or planned.pipeline or (str(planned.number) if planned.project else "")

    def deliver(self, requests: Sequence[UserRequest]) -> None:
        submits = defaultdict(list)
        for request in (each for each in requests if each.action is Action.SUBMIT):
            planned = self.planned_jobs[request.number]
            if planned.after is None or planned.pipeline or planned.after in self.receipts:
                submits[self.batch_of(planned)].append(request)
        others = ([each] for each in requests if each.action is not Action.SUBMIT)
        for batch in (*submits.values(), *others):
            self.call(batch)

    def perform(self, client: Client, batch: Sequence[UserRequest]) -> None:
        """Make one call, for a batch of submits or for one other request, and confirm them."""
        planned_jobs = [self.planned_jobs[each.number] for each in batch]
        first = planned_jobs[0]
        job_ids: Sequence[str]
        match batch[0].action:
            case Action.SUBMIT if first.sweep:
                job_ids = client.submit_sweep(sweep_document(planned_jobs)).jobs
            case Action.SUBMIT if first.pipeline:
                document = pipeline_document(planned_jobs, self._projects)
                job_ids = client.submit_pipeline(document).jobs
            case Action.SUBMIT if len(batch) == 1:
                job_ids = [client.submit(self._document(first.number)).id]
            case Action.SUBMIT:
                jobs = client.submit_many(self._document(each.number) for each in batch)
                job_ids = [job.id for job in jobs]
            case Action.STOP:
                job_ids = [client.stop(self.receipts[first.number].job_id).id]
            case Action.RELEASE:
                job_ids = [self.receipts[first.number].job_id]
                # The release is refused if the job was stopped first.
                with suppress(Refused):
                    client.release(job_ids[0], {})
        for request, job_id in zip(batch, job_ids, strict=True):
            self.confirm(request, job_id)

    def _document(self, number: int) -> dict[str, Any]:
        planned = self.planned_jobs[number]
        after = [] if planned.after is None else [self.receipts[planned.after].job_id]
        return planned.document(self._projects) | {"after": after}


class DirectSender(ClientSender):
    def __init__(self, planned_jobs: Iterable[PlannedJob], projects: Path, client: Client) -> None:
        super().__init__(planned_jobs, projects)
        self._client = client

    def call(self, batch: Sequence[UserRequest]) -> None:
        with suppress(StorageUnavailable):
            self.perform(self._client, batch)


class MessageSender(Sender):
    """Sends requests as raw Celery messages, like a service that has only a Redis client."""

    def __init__(self, planned_jobs: Iterable[PlannedJob], broker: redis.Redis) -> None:
        super().__init__(planned_jobs)
        self.recent: deque[str] = deque(maxlen=40)
        self._broker = broker
        self._sent: dict[UserRequest, tuple[str, float]] = {}

    def deliver(self, requests: Sequence[UserRequest]) -> None:
        for request in requests:
            task_id, sent_at = self._sent.get(request, ("", 0))
            if job_id := self._confirmed_job_id(request, task_id):
                self.confirm(request, job_id)
            elif time.time() > sent_at + _RESEND_SECONDS:
                self._send(request)

    def _confirmed_job_id(self, request: UserRequest, task_id: str) -> str | None:
        """Return the job's id if PCM has answered the request, or None if it must be repeated."""
        stored = self._broker.get(f"celery-task-meta-{task_id}")
        if not isinstance(stored, bytes):
            return None
        result = json.loads(stored)["result"]
        code = result.get("error", {}).get("code")
        if code == DatabaseUnavailable.code or result.get("exc_module") == "redis.exceptions":
            return None
        if code == Refused.code and request.action is Action.RELEASE:
            return self.receipts[request.number].job_id
        if "id" not in result:
            raise RuntimeError(f"{request.action} of job {request.number} was answered {result}")
        return str(result["id"])

    def _send(self, request: UserRequest) -> None:
        task_id, number = str(uuid.uuid4()), request.number
        new = request.action is Action.SUBMIT
        argument = self.planned_jobs[number].document() if new else self.receipts[number].job_id
        text = celery_message(request.action, [argument], task_id)
        self._broker.lpush(CONTROL_QUEUE, text)
        self._sent[request] = (task_id, time.time())
        self.recent.append(text)


def celery_message(task: str, arguments: Sequence[object], task_id: str) -> str:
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
