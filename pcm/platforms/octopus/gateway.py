"""The gateway dialect: four calls go through a JointCloud proxy, and all others to Octopus."""

import re
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import StrictInt, ValidationError

from pcm.platforms.contract import Site
from pcm.platforms.errors import OutcomeUnknown, PlatformError
from pcm.platforms.http import HttpClient
from pcm.platforms.messages import MAX_REPLY_BYTES, Part, Reply, Request, Shape
from pcm.platforms.octopus import refusals
from pcm.platforms.octopus.families import FAMILIES, TRAIN_JOBS
from pcm.platforms.octopus.native import NativeTransport
from pcm.platforms.octopus.payloads import Payload, Refusal, SpecsReply
from pcm.platforms.octopus.settings import DEFAULT_WORKSPACE, OctopusSettings
from pcm.platforms.octopus.transport import SPECS, USER, Route

MAX_LOG_BYTES = 64 * 2**20

_PATHS = {TRAIN_JOBS.create: "job/create", TRAIN_JOBS.get: "job/detail", SPECS: "resource/specs"}
_LOG_PATH = "job/log"
_NO_LOG = re.compile(r"\s*(404 Not Found|<html>.*404 Not Found.*</html>)\s*", re.DOTALL)
_LONGEST_404_PAGE = 2000
# The keys inside these are users' and administrators' own.
_VERBATIM = ("envs", "resourceQuantity")
_DEEPEST_KEY = 6
_REMEMBERED_REFUSALS = 1000


class _Envelope(Payload):
    code: StrictInt
    data: Any = None


class _Unexplained(PlatformError):
    """The gateway refused without Octopus's subcode, so the cause may be anything."""


class GatewayTransport:
    def __init__(self, settings: OctopusSettings, site: Site) -> None:
        self._settings = settings
        self._native = NativeTransport(settings, site)
        self.redactor = self._native.redactor
        self._http = HttpClient(settings, site, redactor=self.redactor)
        self._native_keys = {theirs: ours for ours, theirs in settings.gateway_keys.items()}
        self._unexplained_creates: deque[object] = deque(maxlen=_REMEMBERED_REFUSALS)

    def call(
        self,
        route: Route,
        shape: type[Shape],
        *,
        workspace: str,
        job_id: str | None = None,
        query: Mapping[str, str | int] | None = None,
        body: Mapping[str, object] | None = None,
    ) -> Shape:
        fields = {**(query or {}), **(body or {}), **({"jobId": job_id} if job_id else {})}
        if self._carries(route, workspace, fields):
            try:
                reply, data = self._send(route.method, _PATHS[route], fields, route.creating)
            except _Unexplained as error:
                # Octopus itself says why: for a read at once, for a create when it is next sent.
                if route.creating:
                    self._unexplained_creates.append(fields["name"])
                    raise OutcomeUnknown(str(error)) from None
            else:
                if route != SPECS or _has_every_list(reply.check(SpecsReply, data)):
                    return reply.check(shape, data or {})
        return self._native.call(
            route, shape, workspace=workspace, job_id=job_id, query=query, body=body
        )

    def log(self, job_id: str, part: Part) -> bytes:
        try:
            reply, text = self._send("GET", _LOG_PATH, {"jobId": job_id})
        except _Unexplained:
            # This renews an expired token. Octopus's own log would have other offsets.
            self._native.call(USER, Payload, workspace=DEFAULT_WORKSPACE)
            reply, text = self._send("GET", _LOG_PATH, {"jobId": job_id})
        if not isinstance(text, str | None):
            raise reply.garbled("the reply is not a log")
        if not text or (len(text) <= _LONGEST_404_PAGE and _NO_LOG.fullmatch(text)):
            return b""
        # Half a character comes as U+FFFD, which the rest of it will displace.
        return text.rstrip("\ufffd").encode(errors="replace")[part.offset :][: part.size]

    def close(self) -> None:
        self._http.close()
        self._native.close()

    def _carries(self, route: Route, workspace: str, fields: Mapping[str, object]) -> bool:
        """The gateway would silently drop a workspace, or a field that it does not know."""
        if route not in _PATHS or workspace != DEFAULT_WORKSPACE:
            return False
        return not route.creating or (
            fields.keys() <= set(self._settings.gateway_fields)
            and fields["name"] not in self._unexplained_creates
        )

    def _send(
        self, method: str, path: str, fields: Mapping[str, object], creating: bool = False
    ) -> tuple[Reply, Any]:
        request = Request(
            method,
            f"/api/v1/{path}",
            query={"addr": self._settings.site_url},
            json=_renamed(fields, self._settings.gateway_keys),
            creating=creating,
            max_bytes=MAX_LOG_BYTES if path == _LOG_PATH else MAX_REPLY_BYTES,
        )

        def send(token: str) -> tuple[Reply, Any]:
            reply = self._http.send(request.with_bearer(token).with_secret_query("token", token))
            if reply.status in (401, 403):
                raise _Unexplained(f"the gateway answered HTTP {reply.status}")
            if reply.status != 200:
                raise reply.garbled(f"HTTP {reply.status}")
            envelope = reply.check(_Envelope, _renamed(reply.json(), self._native_keys))
            if envelope.code != 200:
                raise self._refusal(envelope, creating=creating, about_job="jobId" in fields)
            return reply, envelope.data

        return self._native.login.call(send)

    def _refusal(self, envelope: _Envelope, *, creating: bool, about_job: bool) -> PlatformError:
        with suppress(ValidationError):
            refusal = Refusal.model_validate(envelope.data)
            error = refusals.error_for(refusal.subcode, creating=creating, about_job=about_job)
            return error(self._native.words(refusal))
        message = envelope.data.get("message") if isinstance(envelope.data, dict) else None
        words = self.redactor.clean(str(message or "refused"))
        return _Unexplained(f"{words} (gateway code {envelope.code})")


def _has_every_list(reply: SpecsReply) -> bool:
    """The gateway is known to pass on only the specs for train jobs."""
    lists = reply.map_resource_spec_id_list or {}
    return all(family.spec_list in lists for family in FAMILIES)


def _renamed(value: object, names: Mapping[str, str], depth: int = _DEEPEST_KEY) -> object:
    if not names or not depth:
        return value
    if isinstance(value, list):
        return [_renamed(each, names, depth - 1) for each in value]
    if not isinstance(value, Mapping):
        return value
    renamed = {}
    for key, each in value.items():
        name = names.get(key, key)
        verbatim = key in _VERBATIM or name in _VERBATIM
        renamed[name] = each if verbatim else _renamed(each, names, depth - 1)
    return renamed
