"""Calls Octopus through a JointCloud gateway, where the gateway can carry the call.

The gateway has four routes: a train job's create, detail and log, and the specs. Every other call
goes straight to Octopus.
"""

import re
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import StrictInt, ValidationError

from pcm.platforms.contract import LogTail, Site
from pcm.platforms.errors import OutcomeUnknown, PlatformError
from pcm.platforms.http import HttpClient
from pcm.platforms.messages import MAX_REPLY_BYTES, Part, Reply, Request, Shape
from pcm.platforms.octopus import error_codes
from pcm.platforms.octopus.job_types import JOB_TYPES, TRAIN_JOBS
from pcm.platforms.octopus.native import NativeTransport
from pcm.platforms.octopus.payloads import ErrorDetail, Payload, SpecsReply
from pcm.platforms.octopus.settings import DEFAULT_WORKSPACE, OctopusSettings
from pcm.platforms.octopus.transport import SPECS, USER, Route

MAX_LOG_BYTES = 64 * 2**20

_PATHS = {TRAIN_JOBS.create: "job/create", TRAIN_JOBS.get: "job/detail", SPECS: "resource/specs"}
_LOG_PATH = "job/log"
_NO_LOG = re.compile(r"\s*(404 Not Found|<html>.*404 Not Found.*</html>)\s*", re.DOTALL)
_ERROR_PAGE = re.compile(r"\s*<html>\s*<head><title>([45]\d\d) .*</html>\s*", re.DOTALL)
_LONGEST_ERROR_PAGE = 2000
# The keys inside these objects are chosen by users and administrators, so they are never renamed.
_VERBATIM_KEYS = ("envs", "resourceQuantity")
_MAX_RENAME_DEPTH = 6
_MAX_UNEXPLAINED_CREATES = 1000


class _Envelope(Payload):
    code: StrictInt
    data: Any = None


class _UnexplainedError(PlatformError):
    """The gateway refused without Octopus's subcode, so the cause may be anything."""


class GatewayTransport:
    def __init__(self, settings: OctopusSettings, site: Site) -> None:
        self._settings = settings
        self._native = NativeTransport(settings, site)
        self.redactor = self._native.redactor
        self._http = HttpClient(settings, site, redactor=self.redactor)
        self._native_keys = {theirs: ours for ours, theirs in settings.gateway_keys.items()}
        self._unexplained_creates: deque[object] = deque(maxlen=_MAX_UNEXPLAINED_CREATES)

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
        if self._gateway_can_carry(route, workspace, fields):
            try:
                reply, data = self._send(route.method, _PATHS[route], fields, route.creating)
            except _UnexplainedError as error:
                # Only Octopus itself can say why. A read is repeated there at once, below. A create
                # may have got through, so its name is remembered and its next send goes straight to
                # Octopus.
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
        return self._whole_log(job_id)[part.offset :][: part.size]

    def log_tail(self, job_id: str, size: int) -> LogTail | None:
        whole = self._whole_log(job_id)
        return LogTail(whole[-size:], len(whole))

    def _whole_log(self, job_id: str) -> bytes:
        try:
            reply, text = self._send("GET", _LOG_PATH, {"jobId": job_id})
        except _UnexplainedError:
            # The token may have expired, and a call to Octopus renews it. The log is then asked of
            # the gateway again, because Octopus's own copy would have different offsets.
            self._native.call(USER, Payload, workspace=DEFAULT_WORKSPACE)
            reply, text = self._send("GET", _LOG_PATH, {"jobId": job_id})
        if not isinstance(text, str | None):
            raise reply.garbled("the reply is not a log")
        if not text:
            return b""
        # The gateway passes on whatever the log server sent, without its status.
        if len(text) <= _LONGEST_ERROR_PAGE:
            if _NO_LOG.fullmatch(text):
                return b""
            if page := _ERROR_PAGE.fullmatch(text):
                raise reply.garbled(f"the log server answered HTTP {page[1]}")
        # The gateway sends half a character as U+FFFD. It is left out until the rest of the
        # character has been written.
        return text.rstrip("\ufffd").encode()

    def close(self) -> None:
        self._http.close()
        self._native.close()

    def _gateway_can_carry(
        self, route: Route, workspace: str, fields: Mapping[str, object]
    ) -> bool:
        """Return whether to send this call through the gateway.

        The gateway silently drops a workspace, and any field that it does not know. So a call with
        either goes straight to Octopus.
        """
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
            json=_rename_keys(fields, self._settings.gateway_keys),
            creating=creating,
            max_bytes=MAX_LOG_BYTES if path == _LOG_PATH else MAX_REPLY_BYTES,
        )

        def send(token: str) -> tuple[Reply, Any]:
            reply = self._http.send(request.with_bearer(token).with_secret_query("token", token))
            if reply.status in (401, 403):
                raise _UnexplainedError(f"the gateway answered HTTP {reply.status}")
            if reply.status != 200:
                raise reply.garbled(f"HTTP {reply.status}")
            envelope = reply.check(_Envelope, _rename_keys(reply.json(), self._native_keys))
            if envelope.code != 200:
                raise self._error_for(envelope, creating=creating, about_job="jobId" in fields)
            return reply, envelope.data

        return self._native.login.call(send)

    def _error_for(self, envelope: _Envelope, *, creating: bool, about_job: bool) -> PlatformError:
        with suppress(ValidationError):
            detail = ErrorDetail.model_validate(envelope.data)
            error = error_codes.error_for(detail.subcode, creating=creating, about_job=about_job)
            return error(self._native.error_message(detail))
        message = envelope.data.get("message") if isinstance(envelope.data, dict) else None
        cleaned = self.redactor.clean(str(message or "refused"))
        return _UnexplainedError(f"{cleaned} (gateway code {envelope.code})")


def _has_every_list(reply: SpecsReply) -> bool:
    """Return whether the reply has specs for all job types. A gateway may send only train jobs'."""
    lists = reply.map_resource_spec_id_list or {}
    return all(job_type.spec_list_name in lists for job_type in JOB_TYPES)


def _rename_keys(value: object, names: Mapping[str, str], depth: int = _MAX_RENAME_DEPTH) -> object:
    if not names or not depth:
        return value
    if isinstance(value, list):
        return [_rename_keys(each, names, depth - 1) for each in value]
    if not isinstance(value, Mapping):
        return value
    renamed = {}
    for key, each in value.items():
        name = names.get(key, key)
        verbatim = key in _VERBATIM_KEYS or name in _VERBATIM_KEYS
        renamed[name] = each if verbatim else _rename_keys(each, names, depth - 1)
    return renamed
