"""The routes under /auth, where a person signs in through OpenID Connect. They need no token."""

import asyncio
import re
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import TypeVar

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

from pcm.api_settings import OidcSettings
from pcm.domain.errors import NotFound, RateLimited, ServerUnavailable, Unauthorized
from pcm.server import oidc, replies
from pcm.server.limits import Limits
from pcm.server.oidc import Flow
from pcm.server.runtime import Runtime
from pcm.services.identity import sign_in
from pcm.services.identity.sign_in import Person

T = TypeVar("T")

_FLOW_SECONDS = 600
# Calls to the provider have threads of their own, so a slow provider delays only sign-ins.
_THREADS = 8
_PROVIDER_SECONDS = 20
_HEADERS = replies.HEADERS | {"Referrer-Policy": "no-referrer"}


class SignIn:
    def __init__(self, runtime: Runtime) -> None:
        api = runtime.config.api
        self._runtime, self._oidc = runtime, api.oidc
        self._login, self._callback = (f"{api.public_url}/auth/{x}" for x in ("login", "callback"))
        self._secure = self._login.startswith("https:")
        # The prefix stops a neighbouring host, such as a notebook's, from setting the cookie.
        self._cookie = "__Host-pcm_sign_in" if self._secure else "pcm_sign_in"
        rate = api.oidc.rate_limit if api.oidc else api.rate_limit
        self._limits = Limits(api.model_copy(update={"rate_limit": rate}))
        self._threads = ThreadPoolExecutor(_THREADS, "pcm-sign-in")

    async def methods(self, request: Request) -> Response:
        """Tell `pcm login` where people sign in, if anywhere."""
        self._count(request)
        return replies.json_response({"oidc": self._login if self._oidc else None})

    async def login(self, request: Request) -> Response:
        """Send the browser to the provider."""
        settings, flow = self._settings_for(request), Flow.new()
        url = await self._ask(lambda: oidc.authorization_url(settings, self._callback, flow))
        response = RedirectResponse(url, HTTPStatus.FOUND, _HEADERS)
        self._set_cookie(response, flow.verifier, _FLOW_SECONDS)
        return response

    async def callback(self, request: Request) -> Response:
        """Receive the browser back from the provider, and admit the person."""
        settings = self._settings_for(request)
        flow, code = self._flow_and_code(request)
        person = await self._ask(lambda: oidc.identify(settings, self._callback, flow, code))
        user = await self._runtime.run(lambda x: sign_in.admit(x, person, settings.groups))
        request.state.caller = user.name
        response = await self._show_token(request, settings, person)
        self._set_cookie(response, "", 0)
        return response

    async def _show_token(
        self, request: Request, settings: OidcSettings, person: Person
    ) -> Response:
        """Answer a person who has been admitted, with a token for `pcm login`."""
        lifetime = settings.token_lifetime
        made = await self._runtime.run(lambda x: sign_in.create_token(x, person, lifetime))
        if replies.JSON in request.headers.get("accept", ""):
            return Response(replies.to_bytes(made.to_json()), HTTPStatus.OK, _HEADERS, replies.JSON)
        return PlainTextResponse(made.token + "\n", HTTPStatus.OK, _HEADERS)

    def _flow_and_code(self, request: Request) -> tuple[Flow, str]:
        query, again = request.query_params, f"start again at {self._login}"
        flow = Flow.from_cookie(request.cookies.get(self._cookie, ""))
        state = query.get("state", "").encode(errors="replace")
        if flow is None or not secrets.compare_digest(state, flow.state.encode()):
            raise Unauthorized(f"this sign-in has expired or began in another browser; {again}")
        if not (code := query.get("code")):
            error = re.fullmatch(r"[a-z_]{1,64}", query.get("error", ""))
            reason = error[0] if error else "no code"
            raise Unauthorized(f"the provider did not sign you in ({reason}); {again}")
        return flow, code

    def _settings_for(self, request: Request) -> OidcSettings:
        """Count the request against the rate limit, and raise `NotFound` if sign-in is off."""
        self._count(request)
        if self._oidc is None:
            raise NotFound("this server has no sign-in; ask an operator for a token")
        return self._oidc

    def _count(self, request: Request) -> None:
        try:
            self._limits.admit(request.client.host if request.client else "")
        except RateLimited:
            raise RateLimited("too many sign-in requests have come from this address") from None

    async def _ask(self, call: Callable[[], T]) -> T:
        """Call the provider. A call that is still waiting for a thread at the limit never runs."""
        try:
            async with asyncio.timeout(_PROVIDER_SECONDS):
                return await asyncio.get_running_loop().run_in_executor(self._threads, call)
        except TimeoutError:
            raise ServerUnavailable("the sign-in provider is too slow to answer") from None

    def _set_cookie(self, response: Response, value: str, seconds: int) -> None:
        response.set_cookie(
            self._cookie, value, seconds, secure=self._secure, httponly=True, samesite="lax"
        )
