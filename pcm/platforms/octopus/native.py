"""Calls Octopus's own API: it logs in, unwraps the envelopes and reads logs."""

import re
from collections.abc import Mapping

from pydantic import ValidationError

from pcm.platforms.contract import LogTail, Site
from pcm.platforms.errors import Unreachable
from pcm.platforms.http import HttpClient
from pcm.platforms.login import Login
from pcm.platforms.messages import Part, Reply, Request, Shape, path
from pcm.platforms.octopus import error_codes
from pcm.platforms.octopus.jobs import JobPage
from pcm.platforms.octopus.payloads import Envelope, ErrorDetail, Success, Token
from pcm.platforms.octopus.settings import DEFAULT_WORKSPACE, OctopusSettings
from pcm.platforms.octopus.transport import Route


class NativeTransport:
    def __init__(self, settings: OctopusSettings, site: Site) -> None:
        self._settings = settings
        self._http = HttpClient(settings, site, url=settings.site_url)
        self.redactor = self._http.redactor
        self.login = Login(settings.password, self._log_in)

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
        about_job = job_id is not None
        request = Request(
            route.method,
            self._settings.base_path + (route.path if job_id is None else path(route.path, job_id)),
            query=query or {},
            headers={} if workspace == DEFAULT_WORKSPACE else {"Octopus-Space-Id": workspace},
            # With a JSON content type, Octopus ignores the query and demands a body. So a GET is
            # sent with neither a body nor a content type.
            json=None if route.method == "GET" else body or {},
            creating=route.creating,
        )

        def send(token: str) -> Shape:
            reply = self._http.send(request.with_bearer(token))
            if shape is JobPage and (page := _read_directly(reply, shape)):
                return page
            envelope = _envelope(reply)
            if detail := envelope.error:
                code = detail.subcode
                error = error_codes.error_for(
                    code,
                    creating=route.creating,
                    about_job=about_job,
                    about_files=route.about_files,
                )
                raise error(self.error_message(detail))
            return reply.check(shape, envelope.payload or {})

        return self.login.call(send)

    def log(self, job_id: str, part: Part) -> bytes:
        reply = self._log_reply(job_id, part)
        return reply.body if reply else b""

    def log_tail(self, job_id: str, size: int) -> LogTail | None:
        # The reply to a request for any range gives the size of the whole file.
        first = self._log_reply(job_id, Part(0, 1))
        found = first and re.search(r"/([0-9]{1,18})$", first.headers.get("Content-Range", ""))
        if not found:
            return None
        whole = int(found[1])
        return LogTail(self.log(job_id, Part(max(whole - size, 0), size)), whole)

    def _log_reply(self, job_id: str, part: Part) -> Reply | None:
        # This is the route that the web portal uses. It serves a plain file from the site's root,
        # and takes no token.
        route = path("/log/user/trainjob/{}/task0/0/index.log", job_id)
        reply = self._http.send(Request("GET", route, part=part))
        if reply.status in (404, 416):
            return None
        if reply.status not in (200, 206):
            raise reply.garbled(f"HTTP {reply.status}")
        if reply.headers.get("Content-Type", "").startswith(("text/html", "application/json")):
            raise reply.garbled("something other than the log server answered")
        return reply

    def error_message(self, detail: ErrorDetail) -> str:
        message = self.redactor.clean(detail.sub_message or detail.message or "refused")
        return f"{message} (Octopus error {detail.subcode})"

    def close(self) -> None:
        self._http.close()

    def _log_in(self, password: str) -> str:
        request = Request(
            "POST",
            f"{self._settings.base_path}/v1/authmanage/token",
            json={"username": self._settings.username, "password": password},
            secrets=(password,),
        )
        reply = self._http.send(request)
        envelope = _envelope(reply)
        if detail := envelope.error:
            error = error_codes.ON_LOGIN.get(detail.subcode, Unreachable)
            raise error(f"cannot log in as {self._settings.username}: {self.error_message(detail)}")
        return reply.check(Token, envelope.payload).token


def _read_directly(reply: Reply, shape: type[Shape]) -> Shape | None:
    """Return the payload of a faultless, successful reply, or None for any other reply.

    This builds only the fields that `shape` names. Those are a small part of a job's record, so it
    is several times faster than decoding the whole reply.
    """
    try:
        envelope = Success[shape].model_validate_json(reply.body)  # type: ignore[valid-type]
    except ValidationError:
        return None
    return envelope.payload if reply.status == 200 and envelope.success else None


def _envelope(reply: Reply) -> Envelope:
    """Parse the reply's envelope.

    Octopus itself always answers 200, so any other status comes from a proxy or a wrong path.
    """
    if reply.status != 200:
        hint = "; check url and base_path" if reply.status in (404, 405) else ""
        raise reply.garbled(f"HTTP {reply.status}{hint}")
    envelope = reply.parse(Envelope)
    if envelope.success != (envelope.error is None):
        raise reply.garbled("the reply is neither a success nor a refusal")
    return envelope
