"""The routes under /auth, where a person signs in through OpenID Connect. They need no token.

A sign-in ends with a token for `pcm login`. One that names a page in `next` starts a session of the
console instead, and ends at that page.
"""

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
from pcm.domain.errors import NotFound, PcmError, RateLimited, ServerUnavailable, Unauthorized
from pcm.server import oidc, replies
from pcm.server.console import session
from pcm.server.console.browser import Browser, local_path
from pcm.server.console.error_pages import is_browsing
from pcm.server.console.site import path_to
from pcm.server.limits import Limits
from pcm.server.oidc import Flow
from pcm.server.runtime import Runtime
from pcm.services.identity import sessions, sign_in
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
        wanted = request.query_params.get("next")
        flow = Flow.new("" if wanted is None else local_path(wanted))
        try:
            return await self._begin(request, flow)
        except PcmError as error:
            return _failure(request, error, flow.page)

    async def callback(self, request: Request) -> Response:
        """Receive the browser back from the provider, and admit the person."""
        flow = Flow.from_cookie(request.cookies.get(self._cookie, ""))
        is_for_console = request.query_params.get("state", "").startswith(oidc.CONSOLE_STATE)
        page = local_path(flow.page if flow else "") if is_for_console else ""
        try:
            return await self._finish(request, flow, page)
        except PcmError as error:
            return _failure(request, error, page)

    async def _begin(self, request: Request, flow: Flow) -> Response:
        settings = self._settings_for(request)
        url = await self._ask(lambda: oidc.authorization_url(settings, self._callback, flow))
        response = RedirectResponse(url, HTTPStatus.FOUND, _HEADERS)
        self._set_cookie(response, flow.cookie, _FLOW_SECONDS)
        return response

    async def _finish(self, request: Request, flow: Flow | None, page: str) -> Response:
        settings = self._settings_for(request)
        again = "start again" if page else f"start again at {self._login}"
        own_flow, code = _flow_and_code(request, flow, again)
        person = await self._ask(lambda: oidc.identify(settings, self._callback, own_flow, code))
        user = await self._runtime.run(lambda x: sign_in.admit(x, person, settings.groups))
        request.state.caller = user.name
        if page:
            lifetime = settings.token_lifetime
            started = await self._runtime.run(lambda x: sessions.start_for(x, person, lifetime))
            response = await session.enter(Browser(request), started, page)
        else:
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


def _flow_and_code(request: Request, flow: Flow | None, advice: str) -> tuple[Flow, str]:
    query = request.query_params
    state = query.get("state", "").encode(errors="replace")
    if flow is None or not secrets.compare_digest(state, flow.state.encode()):
        raise Unauthorized(f"this sign-in has expired or began in another browser; {advice}")
    if not (code := query.get("code")):
        error = re.fullmatch(r"[a-z_]{1,64}", query.get("error", ""))
        reason = error[0] if error else "no code"
        raise Unauthorized(f"the provider did not sign you in ({reason}); {advice}")
    return flow, code


def _failure(request: Request, error: PcmError, page: str) -> Response:
    """Tell a person on a page why they were not signed in. A program gets the error as JSON."""
    if not is_browsing(request):
        return replies.error_response(error)
    browser, shown = Browser(request), replies.for_caller(error)
    # The page's forms must not return to this address, which has the provider's code.
    browser.here = path_to("/sign-in", next=page)
    return browser.render("sign_in/failed.html", replies.status_of(shown), error=shown, next=page)
