"""The gateway dialect: OpenI's replies inside a second envelope, and a repository in every call.

A job need not belong to the repository that a call about it names, so any that exists will do.
Only a look-up by name has to go through them all.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from pydantic.alias_generators import to_camel

from pcm.domain.kinds import Kind
from pcm.platforms.contract import Site
from pcm.platforms.errors import PlatformError, Rejected, Unreachable
from pcm.platforms.http import HttpClient
from pcm.platforms.messages import MAX_REPLY_BYTES, Part, Reply, Request, Shape
from pcm.platforms.openi import payloads, refusals
from pcm.platforms.openi.payloads import Detail, Envelope, TaskPage, Terms
from pcm.platforms.openi.refusals import Topic
from pcm.platforms.openi.settings import OpenISettings
from pcm.platforms.openi.transport import CLUSTER, PAGE_SIZE, Pager, Repository

MAX_LOG_BYTES = 64 * 2**20


class GatewayTransport:
    # It has no route for a notebook's address.
    kinds = frozenset(Kind) - {Kind.NOTEBOOK}
    filters = False

    def __init__(self, settings: OpenISettings, site: Site) -> None:
        self._settings = settings
        self._http = HttpClient(settings, site)
        self.redactor = self._http.redactor
        self._known: list[Repository] = []

    def identify(self) -> None:
        self._repositories()

    def terms(self, job_type: str, compute_source: str) -> Terms:
        fields = {"job_type": job_type, "compute_source": compute_source, "cluster_type": CLUSTER}
        reply = self._in_any_repository("GET", "creationRequired", fields, Topic.TERMS)
        return self._inner(reply, Terms, Topic.TERMS)

    def create(self, repository: Repository, fields: Mapping[str, object]) -> int:
        if str(repository).lower() not in (str(each).lower() for each in self._repositories()):
            # A job there could not be looked up after a lost reply.
            raise Rejected(
                f"the gateway does not list the repository {repository}; "
                "if it exists, add it to the setting `repositories`"
            )
        body = self._spelt(fields)
        if key := self._settings.task_key:
            body = {key: body}
        reply = self._send("POST", "task/create", self._naming(repository) | body, Topic.CREATE)
        return self._inner(reply, payloads.Created, Topic.CREATE).id

    def detail(self, job_id: str) -> Detail:
        reply = self._in_any_repository("GET", "detail", {"id": job_id}, Topic.JOB)
        return self._inner(reply, Detail, Topic.JOB)

    def lists(self, name_part: str, *, active: bool) -> Iterator[Pager]:
        return (partial(self._page, repository) for repository in self._repositories())

    def stop(self, job_id: str) -> None:
        reply = self._in_any_repository("POST", "stop", {"id": job_id}, Topic.JOB)
        self._inner(reply, payloads.Payload, Topic.JOB)

    def log(self, job_id: str, part: Part, has_ended: Callable[[], bool]) -> bytes:
        complete = has_ended()
        reply = self._in_any_repository("GET", "log", {"id": job_id}, Topic.JOB)
        text = reply.parse(payloads.LogText).data or ""
        if not complete:
            # OpenI adds a newline, and half a character comes as U+FFFD. More text displaces both.
            text = text.removesuffix("\n").rstrip("\ufffd")
        return text.encode(errors="replace")[part.offset : part.offset + part.size]

    def url(self, job_id: str, kind: Kind) -> str:
        reply = self._in_any_repository("GET", "onlineInferUrl", {"id": job_id}, Topic.ADDRESS)
        return reply.check(payloads.Address, reply.parse(Envelope).data).url

    def close(self) -> None:
        self._http.close()

    def _repositories(self) -> list[Repository]:
        owner = self._settings.username
        listed = self._send("GET", "user/repos", None, Topic.ACCOUNT).parse(payloads.Repositories)
        found = [Repository(owner, name) for name in self._settings.repositories] + [
            Repository(each.owner.login if each.owner else owner, each.name) for each in listed.data
        ]
        self._known = known = list(dict.fromkeys(found))
        return known

    def _page(self, repository: Repository, number: int) -> TaskPage:
        body = self._naming(repository) | self._spelt({"page_size": PAGE_SIZE})
        reply = self._send("GET", "task/list", body | {self._settings.page_key: number}, Topic.LIST)
        return self._inner(reply, TaskPage, Topic.LIST)

    def _in_any_repository(
        self, method: str, action: str, fields: Mapping[str, object], topic: Topic
    ) -> Reply:
        known = self._known or self._repositories()
        if not known:
            raise Unreachable("the gateway needs a repository, and the account has none")
        try:
            body = self._naming(known[0]) | self._spelt(fields)
            return self._send(method, f"task/{action}", body, topic)
        except PlatformError:
            # The repository may have been deleted.
            self._known = []
            raise

    def _naming(self, repository: Repository) -> dict[str, object]:
        return self._spelt({"user_name": repository.owner, "repo_name": repository.name})

    def _spelt(self, fields: Mapping[str, object]) -> dict[str, object]:
        """Go ignores a key's case and any key that it does not know, so both styles can be sent."""
        style = self._settings.key_style
        camel = {} if style == "snake" else {to_camel(key): each for key, each in fields.items()}
        return camel if style == "camel" else {**fields, **camel}

    def _send(self, method: str, route: str, body: object, topic: Topic) -> Reply:
        """A reply whose outer envelope is a success."""
        request = Request(
            method,
            f"/api/v1/{route}",
            headers={"Content-Type": "application/json"},
            json=body,
            creating=topic is Topic.CREATE,
            max_bytes=MAX_LOG_BYTES if route == "task/log" else MAX_REPLY_BYTES,
        )
        token = self._settings.token.reveal()
        reply = self._http.send(request.with_secret_query(self._settings.token_parameter, token))
        if reply.status == 400:
            # The gateway may answer so for any failure, even a call to OpenI that timed out.
            raise reply.garbled("HTTP 400")
        if reply.status != 200:
            raise refusals.status_error(reply, reply.status, topic)
        outer = reply.parse(Envelope)
        if outer.code in (401, 403, 404, 422):
            raise refusals.status_error(reply, outer.code, topic)
        if outer.code != 200:
            raise refusals.code_error(outer, topic, self.redactor)
        return reply

    def _inner(self, reply: Reply, shape: type[Shape], topic: Topic) -> Shape:
        return refusals.opened(reply, reply.parse(Envelope).data, shape, topic, self.redactor)
