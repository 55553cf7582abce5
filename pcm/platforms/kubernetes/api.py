"""Calls the API server, and maps its error replies to PCM's errors."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import ValidationError

from pcm.platforms.contract import Site
from pcm.platforms.errors import (
    BadCredentials,
    NameTaken,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Unreachable,
)
from pcm.platforms.kubernetes.connection import Connection
from pcm.platforms.kubernetes.nodes import Node
from pcm.platforms.kubernetes.objects import Event, Job, Page, Pod, Status
from pcm.platforms.kubernetes.refusals import exceeds_whole_quota
from pcm.platforms.kubernetes.settings import KubernetesSettings
from pcm.platforms.messages import Reply, Request, Shape, path

PAGE_SIZE = 100
MAX_PAGES = 1000
# A page must fit a hundred of the largest Jobs that PCM makes, or their pods, which are as large.
_MAX_PAGE_BYTES = 64 * 2**20
_NO_TIME = datetime.fromtimestamp(0, UTC)

_JOBS = "/apis/batch/v1/namespaces/{}/jobs"
_PODS = "/api/v1/namespaces/{}/pods"
_EVENTS = "/api/v1/namespaces/{}/events"
_SECRETS = "/api/v1/namespaces/{}/secrets"
_MERGE_PATCH = {"Content-Type": "application/merge-patch+json"}
# Without strict validation, the server would silently drop a field that it does not know.
_STRICT = {"fieldValidation": "Strict", "fieldManager": "pcm"}
_SERVICE = "/api/v1/namespaces/{}/services/{}"


class Forbidden(PlatformError):
    """The account lacks a right.

    This does not put the platform on hold, because it may concern a namespace that only old jobs
    use.
    """


class _NotFound(Unreachable):
    """The API server has no such object. Unless a caller expects that, it is `Unreachable`."""


class _ContinueExpired(Unreachable):
    """The token for a list's next page has expired, so the list has to be read again."""


class Api:
    def __init__(self, settings: KubernetesSettings, site: Site) -> None:
        self.server_time: datetime | None = None
        """The API server's time at its latest reply. Objects' ages are measured against it."""

        def note_time(server_time: datetime) -> None:
            self.server_time = server_time
            site.report_clock(server_time)

        self._connection = Connection(settings, replace(site, report_clock=note_time))
        self.clean = self._connection.clean
        self.open_socket = self._connection.open_socket

    def probe(self, namespace: str) -> None:
        self._send(Request("GET", path(_JOBS, namespace), query={"limit": 1})).parse(Page)

    def create_job(self, namespace: str, manifest: Mapping[str, object]) -> Job:
        request = Request("POST", path(_JOBS, namespace), _STRICT, json=manifest, creating=True)
        return self._send(request).parse(Job)

    def start_job(self, namespace: str, name: str, patch: Mapping[str, object]) -> Job:
        """Send the patch that lets a suspended Job run. It counts as a create."""
        route = path(_JOBS + "/{}", namespace, name)
        request = Request("PATCH", route, headers=_MERGE_PATCH, json=patch, creating=True)
        return self._send(request).parse(Job)

    def create_helper(self, namespace: str, manifest: Mapping[str, object]) -> None:
        self._send(Request("POST", path(_JOBS, namespace), _STRICT, json=manifest)).parse(Job)

    def create_secret(
        self, namespace: str, manifest: Mapping[str, object], *, dry_run: bool = False
    ) -> None:
        query = _STRICT | ({"dryRun": "All"} if dry_run else {})
        self._send(Request("POST", path(_SECRETS, namespace), query, json=manifest))

    def delete_secret(self, namespace: str, name: str) -> None:
        self._send_if_present(Request("DELETE", path(_SECRETS + "/{}", namespace, name)))

    def try_pod(self, namespace: str, manifest: Mapping[str, object]) -> str:
        """Return the words with which the server would refuse this pod, or "". Nothing is made."""
        # A 500 comes from a webhook that is down, which need not keep the Job from being made.
        route, expected = path(_PODS, namespace), frozenset({500})
        request = Request("POST", route, {"dryRun": "All"}, json=manifest, expected=expected)
        reply = self._connection.send(request)
        status = _parse_status(reply) if reply.status >= 400 else None
        return status.message if status else ""

    def job(self, namespace: str, name: str) -> Job | None:
        reply = self._send_if_present(Request("GET", path(_JOBS + "/{}", namespace, name)))
        return reply.parse(Job) if reply else None

    def patch_job(self, namespace: str, name: str, patch: Mapping[str, object]) -> None:
        route = path(_JOBS + "/{}", namespace, name)
        request = Request("PATCH", route, headers=_MERGE_PATCH, json=patch)
        if reply := self._send_if_present(request):
            reply.parse(Job)

    def delete_pod(self, namespace: str, name: str) -> None:
        self._send_if_present(Request("DELETE", path(_PODS + "/{}", namespace, name)))

    def has_service(self, namespace: str, name: str) -> bool:
        return self._send_if_present(Request("GET", path(_SERVICE, namespace, name))) is not None

    def jobs(self, namespace: str, labels: str, fields: str = "") -> list[Job]:
        listed = self._list(path(_JOBS, namespace), Job, labels, fields)
        return [job for job in listed if job.is_pcms]

    def pods(self, namespace: str, labels: str, fields: str = "") -> list[Pod]:
        listed = self._list(path(_PODS, namespace), Pod, labels, fields)
        return [pod for pod in listed if pod.is_pcms]

    def events(self, namespace: str, fields: str) -> list[Event]:
        """Return the events that match, the oldest first."""
        events = self._list(path(_EVENTS, namespace), Event, "", fields)
        return sorted(events, key=lambda each: each.last_timestamp or _NO_TIME)

    def nodes(self, labels: str) -> list[Node]:
        return self._list("/api/v1/nodes", Node, labels, "")

    def log(
        self,
        namespace: str,
        pod: str,
        container: str,
        since: datetime | None,
        limit: int,
        last_lines: int | None = None,
    ) -> bytes:
        """Return log lines that start with a time stamp, or nothing if the container has not
        started.
        """
        query: dict[str, str | int] = {"container": container, "timestamps": "true"}
        query["limitBytes"] = limit
        if since:
            query["sinceTime"] = since.isoformat()
        if last_lines:
            query["tailLines"] = last_lines
        route = path(_PODS + "/{}/log", namespace, pod)
        # The server may exceed `limitBytes` a little. A 500 here concerns this pod's node and not
        # the cluster, so it is handled below.
        request = Request("GET", route, query, expected=frozenset({500}), max_bytes=2 * limit)
        reply = self._connection.send(request)
        if reply.status in (200, 204):
            if reply.headers.get("Content-Type", "").startswith(("text/html", "application/json")):
                raise reply.garbled("the reply is not a log")
            return reply.body
        status = _parse_status(reply)
        if status and reply.status in (400, 404):
            return b""
        if status and reply.status == 500:
            raise PlatformError(f"the pod's node gives no log: {self.clean(status.message)}")
        raise self._error_for(reply)

    def exec_refusal(self, reply: Reply) -> PlatformError:
        """Return the error for a reply to `pods/exec` that opened no WebSocket.

        Most concern one pod or its node, so they must not put the platform on hold.
        """
        status = _parse_status(reply)
        if reply.status == 401 or (status and 'resource "pods/exec"' in status.message):
            return self._error_for(reply)
        why = status.message if status else "this needs Kubernetes 1.30 and WebSockets"
        message = f"the API server ran no command in the helper pod (HTTP {reply.status}): {why}"
        return PlatformError(self.clean(message))

    def close(self) -> None:
        self._connection.close()

    def _list(self, route: str, shape: type[Shape], labels: str, fields: str) -> list[Shape]:
        selectors = {"labelSelector": labels, "fieldSelector": fields}
        try:
            return list(self._items(route, shape, selectors))
        except _ContinueExpired:
            return list(self._items(route, shape, selectors))

    def _items(self, route: str, shape: type[Shape], query: Mapping[str, str]) -> Iterator[Shape]:
        """Yield the items of every page.

        One unreadable item fails the whole list, because a pod that was left out would look
        stopped.
        """
        token = ""
        for _ in range(MAX_PAGES):
            paged: dict[str, str | int] = {**query, "limit": PAGE_SIZE, "continue": token}
            non_empty = {key: value for key, value in paged.items() if value}
            reply = self._send(Request("GET", route, non_empty, max_bytes=_MAX_PAGE_BYTES))
            page = reply.parse(Page)
            yield from (reply.check(shape, item) for item in page.items or ())
            if not (token := page.metadata.next_page):
                return
        raise Unreachable(f"GET {route}: the list goes on past {MAX_PAGES} pages")

    def _send_if_present(self, request: Request) -> Reply | None:
        """Return the reply, or None if the object does not exist."""
        try:
            return self._send(request)
        except _NotFound:
            return None

    def _send(self, request: Request) -> Reply:
        reply = self._connection.send(request)
        if reply.status >= 400:
            raise self._error_for(reply)
        return reply

    def _error_for(self, reply: Reply) -> PlatformError:
        if reply.status == 401:
            return BadCredentials("the API server rejected the token (HTTP 401)")
        status = _parse_status(reply)
        if status is None:
            return reply.garbled(f"HTTP {reply.status}, but not from Kubernetes; check the url")
        error_type_for = _create_error_type if reply.request.method == "POST" else _error_type
        return error_type_for(reply.status, status)(
            self.clean(status.message or f"HTTP {reply.status}")
        )


def _parse_status(reply: Reply) -> Status | None:
    try:
        return Status.model_validate_json(reply.body)
    except ValidationError:
        return None


def _error_type(code: int, status: Status) -> type[PlatformError]:
    if code == 404:
        kinds = ("jobs", "pods", "secrets", "services")
        return _NotFound if status.details.kind in kinds else Unreachable
    return {403: Forbidden, 410: _ContinueExpired}.get(code, PlatformError)


def _create_error_type(code: int, status: Status) -> type[PlatformError]:
    if "denied the request" in status.message and " quota" not in status.message:
        # An admission webhook chooses its own status code.
        return Rejected
    if code == 409:
        # A conflict other than `AlreadyExists` means that two creates updated a quota's count at
        # once. Nothing was created, so the job can be sent again later.
        return NameTaken if status.reason == "AlreadyExists" else NoCapacity
    if code == 404 or (code == 403 and "is being terminated" in status.message):
        return Unreachable
    if code == 403 and " quota" in status.message:
        return Rejected if exceeds_whole_quota(status.message) else NoCapacity
    if code == 403 and "cannot create resource" in status.message:
        return BadCredentials
    return Rejected if code in (400, 403, 422) else OutcomeUnknown
