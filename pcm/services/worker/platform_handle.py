"""A worker's hold on one platform: its adapter, its rate limit and its secrets."""

import logging
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TypeVar, cast

from pcm.domain import names
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.platforms import Adapter, BadCredentials, PlatformError, Site
from pcm.services.shared.context import Context
from pcm.services.worker.call_metrics import Stopwatch, TimedAdapter, Withheld
from pcm.store import platforms

log = logging.getLogger(__name__)

T = TypeVar("T")

_WIDEST = 32
_LONGEST_MESSAGE = 1000


class PlatformHandle:
    def __init__(self, context: Context, name: str, closing: threading.Event) -> None:
        self.context = context
        self.name = name
        self.closing = closing
        self.settings = context.config.platforms[name]
        self.prefix = names.remote_prefix(context.installation)
        self._thread = threading.local()
        home = context.config.home / "platforms" / name
        site = Site(name=name, prefix=self.prefix, home=home, before_request=self._before_request)
        self._stopwatch = Stopwatch()
        adapter = self.settings.connect(site)
        self.adapter = cast(
            Adapter, TimedAdapter(adapter, name, self._stopwatch, context.measurements)
        )

    @property
    def width(self) -> int:
        """How many calls of one duty may be in flight: no more than a second's worth."""
        return max(1, min(_WIDEST, int(self.settings.rate_limit or _WIDEST)))

    def wake_up(self, duty: Duty) -> WakeUp:
        return WakeUp(duty, self.name)

    def call(self, method: Callable[[], T]) -> T | PlatformError:
        """Call the adapter. Whatever goes wrong comes back as a value that is safe to store."""
        try:
            return method()
        except PlatformError as error:
            error.args = (self.scrub(str(error))[:_LONGEST_MESSAGE],)
            return error
        except Exception as error:
            trace = self.scrub(traceback.format_exc())
            log.error("the adapter failed\n%s", trace, extra={"platform": self.name})
            return PlatformError(f"the adapter failed with {type(error).__name__}")

    @contextmanager
    def permitted_by(self, may_send: Callable[[], bool]) -> Iterator[None]:
        """Within this, the calling thread's creates leave only if `may_send` agrees."""
        self._thread.may_send = may_send
        try:
            yield
        finally:
            del self._thread.may_send

    def revealed_secrets(self) -> list[str]:
        found = []
        for secret in self.settings.secrets():
            with suppress(BadCredentials):
                found.append(secret.reveal())
        return found

    def scrub(self, text: str) -> str:
        for secret in self.revealed_secrets():
            text = text.replace(secret, "***")
        return text.replace("\0", "").encode(errors="replace").decode()

    def _before_request(self, creating: bool) -> None:
        try:
            if rate := self.settings.rate_limit:
                with self.context.db.write() as tx:
                    wait = platforms.reserve_call(tx, self.name, timedelta(seconds=1 / rate))
                self._stopwatch.pause(wait.total_seconds())
            if creating and not self._thread.may_send():
                raise Withheld("the worker may no longer send this job")
        except DatabaseUnavailable:
            raise Withheld("the database cannot be reached") from None
