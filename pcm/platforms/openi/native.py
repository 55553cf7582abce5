"""Calls OpenI's own API, where only a create has to name a repository."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pcm.domain.kinds import Kind
from pcm.platforms.contract import Site
from pcm.platforms.errors import PlatformError
from pcm.platforms.http import HttpClient
from pcm.platforms.messages import Part, Reply, Request, Shape, path
from pcm.platforms.openi import error_codes, payloads
from pcm.platforms.openi.error_codes import CallType
from pcm.platforms.openi.payloads import (
    Address,
    Created,
    CreationOptions,
    Detail,
    Move,
    Output,
    OutputFile,
    OutputFilesReply,
    OutputReply,
    Payload,
    TaskPage,
    User,
)
from pcm.platforms.openi.settings import OpenISettings
from pcm.platforms.openi.tasks import FINAL_STATUSES
from pcm.platforms.openi.transport import CLUSTER, PAGE_SIZE, PageFetcher, Repository

_REDIRECTS = frozenset({301, 302, 307})


class NativeTransport:
    kinds = frozenset(Kind)
    supports_filters = True

    def __init__(self, settings: OpenISettings, site: Site) -> None:
        self._token = settings.token
        self._http = HttpClient(settings, site)
        self.redactor = self._http.redactor

    def identify(self) -> str:
        reply = self._send(Request("GET", "/user"))
        if reply.status != 200:
            raise error_codes.status_error(reply, reply.status, CallType.ACCOUNT)
        return reply.parse(User).login

    def creation_options(self, job_type: str, compute_source: str) -> CreationOptions:
        query = {"job_type": job_type, "compute_source": compute_source, "cluster_type": CLUSTER}
        return self._call(
            Request("GET", "/ai_task/creation/required", query),
            CreationOptions,
            CallType.CREATION_OPTIONS,
        )

    def create(self, repository: Repository, fields: Mapping[str, object]) -> int:
        route = path("/{}/{}/ai_task/create", *repository)
        request = Request("POST", route, json=fields, creating=True)
        return self._call(request, Created, CallType.CREATE).id

    def detail(self, job_id: str) -> Detail:
        return self._call(Request("GET", "/ai_task", {"id": job_id}), Detail, CallType.JOB)

    def lists(self, name_part: str, *, active: bool) -> Iterator[PageFetcher]:
        query: dict[str, str | int] = {"q": name_part, "pageSize": PAGE_SIZE, "job_status": "all"}
        if active:
            # OpenI's own filter for active jobs, `nostop`, leaves out STOPPING and UNKNOWN. So the
            # final statuses are excluded instead.
            query |= {"job_status": "other", "exclude_status": ",".join(FINAL_STATUSES)}

        def page(number: int) -> TaskPage:
            request = Request("GET", "/ai_task/my_list", {**query, "page": number})
            return self._call(request, TaskPage, CallType.LIST)

        yield page

    def stop(self, job_id: str) -> None:
        self._call(Request("POST", "/ai_task/stop", {"id": job_id}), Payload, CallType.JOB)

    def log(self, job_id: str, part: Part) -> bytes:
        # The download route is used because the other log route wraps the text in JSON, which
        # corrupts bytes that are not UTF-8.
        reply = self._send(Request("GET", "/ai_task/log/download", {"id": job_id}, part=part))
        if reply.status in (404, 416):
            return b""
        if reply.status not in (200, 206):
            raise error_codes.status_error(reply, reply.status, CallType.JOB)
        if reply.headers.get("Content-Type", "").startswith(("text/html", "application/json")):
            raise reply.garbled("the reply is not a log")
        return reply.body

    def is_moving_files(self, job_id: str) -> bool:
        return self.output(job_id).status in (Move.MOVING, Move.WAITING)

    def output(self, job_id: str) -> Output:
        request = Request("GET", "/ai_task/output", {"id": job_id})
        return self._call(request, OutputReply, CallType.JOB).output

    def output_files(self, job_id: str) -> list[OutputFile]:
        """Return the entries of every level. Until the files have been moved, there are none."""
        request = Request("GET", "/ai_task/output/all", {"id": job_id})
        return self._call(request, OutputFilesReply, CallType.JOB).output.file_list

    def output_url(self, job_id: str, file: str) -> str:
        """Return the signed URL of one file."""
        folder, name = posixpath.split(file)
        query = {"id": job_id, "parent_dir": folder, "file_name": name}
        reply = self._send(Request("GET", "/ai_task/output/download", query, expected=_REDIRECTS))
        if reply.status in _REDIRECTS:
            return reply.headers.get("Location", "")
        self._unwrap(reply, Payload, CallType.JOB)
        raise PlatformError("OpenI answered a download with no address")

    def move_again(self, job_id: str) -> None:
        request = Request("POST", "/ai_task/output/reschedule", {"id": job_id})
        self._call(request, Payload, CallType.JOB)

    def is_public(self, repository: Repository) -> bool:
        reply = self._send(Request("GET", path("/repos/{}/{}", *repository)))
        if reply.status != 200:
            raise error_codes.status_error(reply, reply.status, CallType.ACCOUNT)
        return reply.parse(payloads.Repository).private is False

    def address(self, job_id: str, kind: Kind) -> Address:
        route = "/ai_task/debug_url" if kind is Kind.NOTEBOOK else "/ai_task/self_endpoint_url"
        return self._call(Request("GET", route, {"id": job_id}), Address, CallType.ADDRESS)

    def close(self) -> None:
        self._http.close()

    def _call(self, request: Request, shape: type[Shape], call_type: CallType) -> Shape:
        return self._unwrap(self._send(request), shape, call_type)

    def _unwrap(self, reply: Reply, shape: type[Shape], call_type: CallType) -> Shape:
        if reply.status != 200:
            raise error_codes.status_error(reply, reply.status, call_type)
        return error_codes.unwrap(reply, reply.json(), shape, call_type, self.redactor)

    def _send(self, request: Request) -> Reply:
        request = replace(request, path=f"/api/v1{request.path}")
        token = self._token.reveal()
        return self._http.send(request.with_secret_header("Authorization", token, scheme="token"))
