"""A worker's way to one platform: the adapter, with its rate limit, metrics and redaction."""

import logging
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypeVar, cast

from pcm.domain import names
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.origin import Origin
from pcm.domain.platforms.state import closed_to_users_reason
from pcm.domain.secrets.masking import Mask
from pcm.platforms import Adapter, BadCredentials, Launch, PlatformError, Rejected, Sighting, Site
from pcm.platforms.settings import open_to_users
from pcm.services.shared.context import Context
from pcm.services.shared.upgrading import sqlite_file
from pcm.services.worker.call_metrics import Stopwatch, TimedAdapter
from pcm.services.worker.lease_check import LeaseCheck, Withheld
from pcm.services.worker.platform_clock import ClockReading
from pcm.store import platforms

log = logging.getLogger(__name__)

T = TypeVar("T")

_MAX_CONCURRENCY = 32
_MAX_MESSAGE_LENGTH = 1000
# A shorter value, such as `1` or `true`, is in many messages by chance.
_SHORTEST_HIDDEN_VALUE = 8


class PlatformHandle:
    """All threads of a worker process share one handle for each platform."""

    def __init__(self, context: Context, name: str, closing: threading.Event) -> None:
        self.context = context
        self.name = name
        self.closing = closing
        """Set when the worker begins to shut down."""
        self.settings = context.config.platforms[name]
        self.prefix = names.remote_prefix(context.installation)
        self.clock: ClockReading | None = None
        """The platform's time in its latest reply, or None if no reply has given it."""
        self._lease_check = LeaseCheck()
        self._stopwatch = Stopwatch()
        home = context.config.home / "platforms" / name
        site = Site(
            name=name,
            prefix=self.prefix,
            home=home,
            private=_private_paths(context),
            before_request=self._before_request,
            report_clock=self._report_clock,
        )
        adapter = self.settings.connect(site)
        self.adapter = cast(
            Adapter, TimedAdapter(adapter, name, self._stopwatch, context.measurements)
        )

    @property
    def concurrency(self) -> int:
        """How many calls one duty may have in flight: at most what `rate_limit` allows a second."""
        return max(1, min(_MAX_CONCURRENCY, int(self.settings.rate_limit or _MAX_CONCURRENCY)))

    def wake_up(self, duty: Duty) -> WakeUp:
        return WakeUp(duty, self.name)

    def call(self, method: Callable[[], T]) -> T | PlatformError:
        """Run a function that calls the adapter, and return its result or its error.

        The error is returned and not raised. Its message has no secrets, so it may be stored.
        """
        try:
            return method()
        except PlatformError as error:
            error.args = (self.scrub(str(error))[:_MAX_MESSAGE_LENGTH],)
            return error
        except Exception as error:
            return self._adapter_failure(error, traceback.format_exc())

    def check_launch(self, launch: Launch, document: JobSpec) -> None:
        """Raise `Rejected` unless this worker may run the job, and can.

        Placing went by what was published, which may be out of date or another worker's.
        """
        if document.origin is Origin.USER and open_to_users(self.settings) is False:
            raise Rejected(closed_to_users_reason(self.name).message)
        if objection := self.adapter.abilities.objection(launch.work):
            raise Rejected(objection)

    def create(self, launch: Launch, owns_lease: Callable[[], bool]) -> Sighting:
        """Create a remote job, asking `owns_lease` at the last moment before the request leaves.

        If it says no, nothing is sent and this raises `Withheld`. `lease_check` has the steps.
        """
        with self._lease_check.applying(owns_lease):
            try:
                return self.adapter.create(launch)
            except PlatformError as error:
                error.args = (_without_variables(str(error), launch),)
                raise
            except Exception as error:
                trace = _without_variables(traceback.format_exc(), launch)
                raise self._adapter_failure(error, trace) from None

    def revealed_secrets(self) -> list[str]:
        """Return the current values of the platform's secrets, except any that cannot be read."""
        values = []
        for secret in self.settings.secrets():
            with suppress(BadCredentials):
                values.append(secret.reveal())
        return values

    def scrub(self, text: str) -> str:
        """Return the text without secrets, and without characters that a database would refuse."""
        for secret in self.revealed_secrets():
            text = text.replace(secret, "***")
        return text.replace("\0", "").encode(errors="replace").decode()

    def _adapter_failure(self, error: Exception, trace: str) -> PlatformError:
        """Log a bug in the adapter, and return the error that stands for it."""
        log.error("the adapter failed\n%s", self.scrub(trace), extra={"platform": self.name})
        return PlatformError(f"the adapter failed with {type(error).__name__}")

    def _before_request(self, creating: bool) -> None:
        """The adapter calls this as `Site.before_request`, just before each of its requests."""
        try:
            self._wait_for_rate_limit()
            if creating:
                self._lease_check.require()
        except DatabaseUnavailable:
            raise Withheld("the database cannot be reached") from None

    def _report_clock(self, platform_time: datetime) -> None:
        """This is called for every reply, so it writes nothing. The heartbeat stores the skew."""
        self.clock = ClockReading.of(platform_time)

    def _wait_for_rate_limit(self) -> None:
        """The limit is kept in the database, because all workers of a platform share it."""
        if rate := self.settings.rate_limit:
            with self.context.db.write() as tx:
                wait = platforms.reserve_call(tx, self.name, timedelta(seconds=1 / rate))
            self._stopwatch.pause(wait.total_seconds())


def _without_variables(message: str, launch: Launch) -> str:
    """Hide the values that a platform quotes from a create. Viewers and webhooks get its words."""
    if launch.secrets:
        message = Mask(launch.secrets.values()).message(message)
    values = [value for _, value in launch.work.env if len(value) >= _SHORTEST_HIDDEN_VALUE]
    for value in sorted(values, key=len, reverse=True):
        message = message.replace(value, "***")
    return message


def _private_paths(context: Context) -> tuple[Path, ...]:
    """Return where PCM itself writes on this host."""
    places = (context.config.home, context.config.storage_location, sqlite_file(context.db))
    return tuple(place for place in places if isinstance(place, Path))
