"""The records of webhooks and their deliveries, and the rules for signing and retrying."""

import base64
import hmac
import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Self

from pcm.domain.backoff import backoff
from pcm.domain.json_types import JsonRecord

MAX_CALLS_IN_FLIGHT = 8
"""The most calls to one receiver that may be in flight at once."""
_MIN_KEY_BYTES = 24
_FIRST_PAUSE = timedelta(seconds=1)
_LONGEST_PAUSE = timedelta(minutes=5)
_SECRET = re.compile(r"(?:whsec_)?([A-Za-z0-9+/]+)={0,2}")


class DeliveryState(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


@dataclass(frozen=True, kw_only=True)
class Delivery(JsonRecord):
    """One event on its way to one webhook."""

    id: int = 0
    webhook: str
    event_id: int
    job_id: str | None
    payload: dict[str, Any]
    state: DeliveryState = DeliveryState.PENDING
    tries: int = 0
    problem: str | None = None
    """Why the last try failed."""
    queued_at: datetime
    due_at: datetime | None = None
    """When to try next.

    For each job and webhook at most one delivery has this set, which keeps a job's events in order.
    """
    ended_at: datetime | None = None

    def delivered(self, now: datetime) -> Self:
        """Return the delivery after a try that succeeded."""
        state, tries = DeliveryState.DELIVERED, self.tries + 1
        return replace(self, state=state, tries=tries, problem=None, due_at=None, ended_at=now)

    def bounced(self, problem: str, now: datetime, patience: timedelta, jitter: float) -> Self:
        """Return the delivery after a try that failed.

        It is tried again after a growing pause, or fails for good if it was queued at least
        `patience` ago.
        """
        tried = replace(self, tries=self.tries + 1, problem=problem)
        if now >= self.queued_at + patience:
            return replace(tried, state=DeliveryState.FAILED, due_at=None, ended_at=now)
        pause = min(_FIRST_PAUSE * 2 ** min(self.tries, 10), _LONGEST_PAUSE)
        return replace(tried, due_at=now + pause * (0.5 + jitter / 2))


@dataclass(frozen=True, kw_only=True)
class WebhookRecord:
    """A webhook's stored position in the event feed, and the health of its receiver."""

    name: str
    cursor: int
    """Every event up to this id has been put in the outbox."""
    failures: int = 0
    """How many calls have failed since the last one that succeeded."""
    paused_until: datetime | None = None
    problem: str | None = None
    """Why the last call failed."""

    def calls_allowed(self, now: datetime) -> int:
        """Return how many calls to the receiver may be in flight now.

        A receiver that keeps failing is tried with one delivery at a time, not the whole backlog.
        """
        if self.paused_until and now < self.paused_until:
            return 0
        return MAX_CALLS_IN_FLIGHT if self.failures < MAX_CALLS_IN_FLIGHT else 1

    def answered(self) -> Self:
        """Return the record after a call that succeeded."""
        return replace(self, failures=0, problem=None)

    def failed(self, problem: str, now: datetime, asked: timedelta) -> Self:
        """Return the record after a failed call. `asked` is the pause that the receiver wants."""
        failures = self.failures + 1
        pause = max(
            asked,
            backoff(failures - MAX_CALLS_IN_FLIGHT)
            if failures >= MAX_CALLS_IN_FLIGHT
            else timedelta(0),
        )
        until = max(now + pause, self.paused_until or now)
        return replace(self, failures=failures, problem=problem, paused_until=until)


@dataclass(frozen=True, kw_only=True)
class Webhook(JsonRecord):
    """A webhook as callers see it. Its address is not stored, because it may contain a token."""

    name: str
    pending: int
    """How many deliveries are waiting to be sent."""
    failed: int
    """How many deliveries PCM has given up on."""
    oldest_pending_at: datetime | None
    problem: str | None
    """Why the last call failed, if it did."""


def signature(secrets: str, message_id: str, timestamp: int, body: bytes) -> str:
    """Return the Standard Webhooks signature header. It has one signature for each secret.

    `secrets` are separated by spaces. Raise `ValueError` if one is malformed.
    """
    signed = f"{message_id}.{timestamp}.".encode() + body
    digests = (
        hmac.digest(_decode_secret(each), signed, "sha256") for each in secrets.split() or [""]
    )
    return " ".join(f"v1,{base64.b64encode(digest).decode()}" for digest in digests)


def _decode_secret(secret: str) -> bytes:
    match = _SECRET.fullmatch(secret)
    key = base64.b64decode(match[1] + "==") if match and len(match[1]) % 4 != 1 else b""
    if len(key) < _MIN_KEY_BYTES:
        raise ValueError(f"the secret must be whsec_ and {_MIN_KEY_BYTES} or more bytes in base64")
    return key
