"""A login that the threads of a process share."""

import copy
import hashlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from pcm.platforms.errors import BadCredentials, PlatformError, Unreachable
from pcm.platforms.secrets import Secret

REJECTION_PAUSE_SECONDS = 600

T = TypeVar("T")


class TokenExpired(Unreachable):
    """The platform refused the token, and so certainly did nothing."""


class Login:
    """Logs in once for each expiry, however many calls are in flight.

    `log_in` turns the secret into a token, and raises `BadCredentials` if it is rejected. That
    secret is then left untried for ten minutes, so that the account is not locked.
    """

    def __init__(
        self,
        secret: Secret,
        log_in: Callable[[str], str],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._secret = secret
        self._log_in = log_in
        self._clock = clock
        self._lock = threading.Lock()
        self._latest: Future[str] | None = None
        self._rejections: dict[bytes, tuple[float, str]] = {}

    def call(self, send: Callable[[str], T]) -> T:
        """Return what `send(token)` returns, logging in first if there is no token.

        If `send` raises `TokenExpired`, it is called once more with a new token. That may repeat
        a create, so `send` must raise it only when the platform certainly did nothing.

        This raises the error of `send`, or that of the login, such as `BadCredentials`.
        """
        session = self._session(expired=None)
        token = _await_token(session)
        try:
            return send(token)
        except TokenExpired:
            pass
        return send(_await_token(self._session(expired=session)))

    def _session(self, expired: Future[str] | None) -> Future[str]:
        """Return the login that is current or under way, or else log in.

        All the threads that wait for one login get its result, even if that is an error.
        """
        with self._lock:
            latest = self._latest
            if latest and latest is not expired and not (latest.done() and latest.exception()):
                return latest
            session = self._latest = Future()
        try:
            session.set_result(self._try_secret())
        except BaseException as error:
            session.set_exception(error)
            raise
        return session

    def _try_secret(self) -> str:
        secret = self._secret.reveal()
        digest = hashlib.sha256(secret.encode(errors="replace")).digest()
        now = self._clock()
        self._rejections = {key: each for key, each in self._rejections.items() if each[0] > now}
        if rejection := self._rejections.get(digest):
            raise BadCredentials(rejection[1])
        try:
            return self._log_in(secret)
        except BadCredentials as error:
            self._rejections[digest] = (self._clock() + REJECTION_PAUSE_SECONDS, str(error))
            raise


def _await_token(session: Future[str]) -> str:
    error = session.exception()
    if isinstance(error, PlatformError):
        # Each thread raises a copy, because one shared exception would collect every traceback.
        raise copy.copy(error)
    return session.result()
