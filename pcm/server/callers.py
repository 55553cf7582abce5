"""Finds out who makes a request, and runs work as that caller."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from fastapi import Request

from pcm import arguments
from pcm.api_settings import ApiSettings
from pcm.domain.errors import InvalidInput, ServerUnavailable, Unauthorized
from pcm.domain.fast_records import copy_with
from pcm.domain.identity.policy import ON_BEHALF_HEADER
from pcm.domain.identity.principal import Credential, Principal, token_digest
from pcm.server.cross_site import refuse_cross_site_change
from pcm.server.runtime import Runtime
from pcm.services.identity import authentication
from pcm.services.shared import idempotency
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting

T = TypeVar("T")

AUTHENTICATION_SECONDS = 1
"""How long a request or a stream goes on with its rights before they are checked again."""
RIGHTS_CHANGED = "the caller's rights have changed; ask again"


class Caller:
    """The maker of one request. Creating it counts the request against the rate limit."""

    def __init__(self, request: Request, credential: Credential | None = None) -> None:
        """Without a `credential`, the request's headers must have one."""
        self.runtime: Runtime = request.app.state.runtime
        self.credential = credential or _credential(request)
        self.principal: Principal | None = None
        """Who the caller is. It is known once `run` has been called."""
        self._request = request
        self._authenticated_at = 0.0
        digest = self.credential.token_digest or self.credential.session_digest
        self.allowance = self.runtime.limits.admit(digest or f"proxy {self.credential.proxy_user}")

    async def run(self, work: Callable[[Context], T]) -> T:
        """Call a service in a thread, with the caller's rights. The first call authenticates."""
        return await self.runtime.run(lambda context: work(self._as_caller(context)))

    async def read(self, work: Callable[[Context], T]) -> T:
        """Do as `run` does, all in one transaction. The service must neither write nor wait."""

        def in_one_transaction(context: Context) -> T:
            with context.reading() as joined:
                return work(self._as_caller(joined))

        return await self.runtime.run(in_one_transaction)

    async def change_once(self, work: Callable[[Context], T]) -> T:
        """Do as `run` does, for work that ends with `idempotency.once`, and in its transaction."""

        def in_one_transaction(context: Context) -> T:
            # On SQLite that transaction blocks all other writers, which a stranger must not do.
            if self.principal or context.db.embedded:
                return work(self._as_caller(context))
            return idempotency.in_one_transaction(context, lambda x: work(self._as_caller(x)))

        return await self.runtime.run(in_one_transaction)

    async def confirm(self) -> None:
        """Raise if the caller has lost their rights during a slow upload or a wait."""
        if time.monotonic() - self._authenticated_at < AUTHENTICATION_SECONDS:
            return
        now = await self.runtime.run(lambda x: authentication.authenticate(x, self.credential))
        if now != self.principal:
            raise ServerUnavailable(RIGHTS_CHANGED)

    def stream(self) -> AbstractContextManager[None]:
        """Count the request as an open stream during the block, or raise `RateLimited`."""
        return self.runtime.limits.stream(self.allowance)

    async def wait_for(self, waiting: Waiting[T]) -> T:
        """Return the result of a waiting service. The wait is given up if the caller leaves."""
        with self.stream():
            left = asyncio.create_task(self.until_gone())
            try:
                result = await self.runtime.wait_for(waiting, left)
            finally:
                left.cancel()
        await self.confirm()
        return result

    async def until_gone(self) -> None:
        """Return when the caller has closed the connection. This discards any unread body."""
        while (await self._request.receive())["type"] != "http.disconnect":
            pass

    def _as_caller(self, context: Context) -> Context:
        if self.principal is None:
            self.principal = authentication.authenticate(context, self.credential)
            self._authenticated_at = time.monotonic()
            self._request.state.caller = self.principal.actor
        return copy_with(context, principal=self.principal)


def header_text(request: Request, name: str) -> str | None:
    """Return a header that holds one line of UTF-8 text, or None if the request lacks it."""
    match request.headers.getlist(name):
        case []:
            return None
        case [value]:
            try:
                return arguments.exact_label(name, value.encode("latin-1").decode())
            except UnicodeDecodeError:
                raise InvalidInput(f"{name}: must be UTF-8", field=name) from None
    raise InvalidInput(f"{name}: is given more than once", field=name)


def _credential(request: Request) -> Credential:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    digest = token_digest(token.strip()) if scheme.lower() == "bearer" and token.strip() else None
    proxy_user = None if digest else trusted_proxy_user(request)
    if scheme and not (digest or proxy_user):
        raise Unauthorized("the Authorization header must be the word Bearer, and then the token")
    if not (digest or proxy_user):
        raise Unauthorized(
            "a token is required: send `Authorization: Bearer TOKEN`, or run `pcm login`"
        )
    on_behalf_of = header_text(request, ON_BEHALF_HEADER)
    return Credential(token_digest=digest, proxy_user=proxy_user, on_behalf_of=on_behalf_of)


def trusted_proxy_user(request: Request) -> str | None:
    """Return the user that a trusted proxy names. From any other peer, the header means nothing."""
    api: ApiSettings = request.app.state.runtime.config.api
    proxy, peer = api.trusted_proxy, request.client
    if not (proxy and peer and proxy.trusts(peer.host) and request.headers.get(proxy.header)):
        return None
    refuse_cross_site_change(request, api.public_url)
    return header_text(request, proxy.header)
