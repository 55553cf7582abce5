"""Calls OpenI through a JointCloud gateway, which wraps OpenI's replies in a second envelope.

Every call about a job must name a repository, but the job need not belong to it, so any that exists
will do. Lists are by repository, so listing jobs has to go through them all.
"""

from collections.abc import Iterator, Mapping
from functools import partial

from pydantic.alias_generators import to_camel

from pcm.domain.kinds import Kind
from pcm.platforms.contract import Site
from pcm.platforms.errors import PlatformError, Rejected, Unreachable
from pcm.platforms.http import HttpClient
from pcm.platforms.messages import MAX_REPLY_BYTES, Part, Reply, Request, Shape
from pcm.platforms.openi import error_codes, payloads
from pcm.platforms.openi.error_codes import CallType
from pcm.platforms.openi.payloads import CreationOptions, Detail, Envelope, TaskPage
from pcm.platforms.openi.settings import OpenISettings
from pcm.platforms.openi.transport import CLUSTER, PAGE_SIZE, PageFetcher, Repository

MAX_LOG_BYTES = 64 * 2**20


class GatewayTransport:
    # The gateway has no route for a notebook's address, so it cannot be used for notebooks.
    kinds = frozenset(Kind) - {Kind.NOTEBOOK}
    supports_filters = False

    def __init__(self, settings: OpenISettings, site: Site) -> None:
        self._settings = settings
        self._http = HttpClient(settings, site)
        self.redactor = self._http.redactor
        self._known_repositories: list[Repository] = []

    def identify(self) -> None:
        self._repositories()

    def creation_options(self, job_type: str, compute_source: str) -> CreationOptions:
        fields = {"job_type": job_type, "compute_source": compute_source, "cluster_type": CLUSTER}
        reply = self._send_with_any_repository(
            "GET", "creationRequired", fields, CallType.CREATION_OPTIONS
        )
        return self._unwrap_inner(reply, CreationOptions, CallType.CREATION_OPTIONS)

    def create(self, repository: Repository, fields: Mapping[str, object]) -> int:
        listed = {str(each).lower() for each in self._repositories() if each}
        if str(repository).lower() not in listed:
            # If the reply were lost, a job in an unlisted repository could not be found by name.
            raise Rejected(
                f"the gateway does not list the repository {repository}; "
                "if it exists, add it to the setting `repositories`"
            )
        body = self._in_key_style(fields)
        if key := self._settings.task_key:
            body = {key: body}
        reply = self._send(
            "POST", "task/create", self._repository_fields(repository) | body, CallType.CREATE
        )
        return self._unwrap_inner(reply, payloads.Created, CallType.CREATE).id

    def detail(self, job_id: str) -> Detail:
        reply = self._send_with_any_repository("GET", "detail", {"id": job_id}, CallType.JOB)
        return self._unwrap_inner(reply, Detail, CallType.JOB)

    def lists(self, name_part: str, *, active: bool) -> Iterator[PageFetcher]:
        for repository in self._repositories():
            yield partial(self._page, repository) if repository else _unreadable_page

    def stop(self, job_id: str) -> None:
        reply = self._send_with_any_repository("POST", "stop", {"id": job_id}, CallType.JOB)
        self._unwrap_inner(reply, payloads.Payload, CallType.JOB)

    def log(self, job_id: str, part: Part) -> bytes:
        reply = self._send_with_any_repository("GET", "log", {"id": job_id}, CallType.JOB)
        text = reply.parse(payloads.LogText).data or ""
        return text.encode()[part.offset : part.offset + part.size]

    def is_moving_files(self, job_id: str) -> bool:
        """Return False, because the gateway has no route that could say."""
        return False

    def address(self, job_id: str, kind: Kind) -> payloads.Address:
        reply = self._send_with_any_repository(
            "GET", "onlineInferUrl", {"id": job_id}, CallType.ADDRESS
        )
        return reply.check(payloads.Address, reply.parse(Envelope).data)

    def close(self) -> None:
        self._http.close()

    def _repositories(self) -> list[Repository | None]:
        """Fetch the account's repositories, add those in the settings, and remember the result.

        None stands for an entry that could not be read.
        """
        owner = self._settings.username
        listed = self._send("GET", "user/repos", None, CallType.ACCOUNT).parse(
            payloads.Repositories
        )
        found: list[Repository | None] = [
            *(Repository(owner, name) for name in self._settings.repositories),
            *(
                Repository(each.owner.login if each.owner else owner, each.name) if each else None
                for each in listed.data
            ),
        ]
        found = list(dict.fromkeys(found))
        self._known_repositories = [each for each in found if each]
        return found

    def _page(self, repository: Repository, number: int) -> TaskPage:
        body = self._repository_fields(repository) | self._in_key_style({"page_size": PAGE_SIZE})
        reply = self._send(
            "GET", "task/list", body | {self._settings.page_key: number}, CallType.LIST
        )
        return self._unwrap_inner(reply, TaskPage, CallType.LIST)

    def _send_with_any_repository(
        self, method: str, action: str, fields: Mapping[str, object], call_type: CallType
    ) -> Reply:
        known = self._known_repositories or [each for each in self._repositories() if each]
        if not known:
            raise Unreachable("the gateway needs a repository, and the account has none")
        try:
            body = self._repository_fields(known[0]) | self._in_key_style(fields)
            return self._send(method, f"task/{action}", body, call_type)
        except PlatformError:
            # The repository may have been deleted, so the next call lists the repositories again.
            self._known_repositories = []
            raise

    def _repository_fields(self, repository: Repository) -> dict[str, object]:
        return self._in_key_style({"user_name": repository.owner, "repo_name": repository.name})

    def _in_key_style(self, fields: Mapping[str, object]) -> dict[str, object]:
        """Return the fields with snake_case keys, camelCase keys or both, as `key_style` says.

        The gateway is written in Go, which ignores the case of a key and any key that it does not
        know. So it is safe to send both.
        """
        style = self._settings.key_style
        camel = {} if style == "snake" else {to_camel(key): each for key, each in fields.items()}
        return camel if style == "camel" else {**fields, **camel}

    def _send(self, method: str, route: str, body: object, call_type: CallType) -> Reply:
        """Send a request, and return the reply if the gateway's own envelope reports success."""
        request = Request(
            method,
            f"/api/v1/{route}",
            headers={"Content-Type": "application/json"},
            json=body,
            creating=call_type is CallType.CREATE,
            max_bytes=MAX_LOG_BYTES if route == "task/log" else MAX_REPLY_BYTES,
        )
        token = self._settings.token.reveal()
        reply = self._http.send(request.with_secret_query(self._settings.token_parameter, token))
        if reply.status == 400:
            # The gateway may answer 400 for any failure, even for a call to OpenI that timed out.
            # So a 400 does not prove that nothing was created.
            raise reply.garbled("HTTP 400")
        if reply.status != 200:
            raise error_codes.status_error(reply, reply.status, call_type)
        outer = reply.parse(Envelope)
        if outer.code in (401, 403, 404, 422):
            raise error_codes.status_error(reply, outer.code, call_type)
        if outer.code != 200:
            raise error_codes.code_error(outer, call_type, self.redactor)
        return reply

    def _unwrap_inner(self, reply: Reply, shape: type[Shape], call_type: CallType) -> Shape:
        return error_codes.unwrap(
            reply, reply.parse(Envelope).data, shape, call_type, self.redactor
        )


def _unreadable_page(number: int) -> TaskPage:
    """Stand in for the jobs of a repository whose name is unknown, any of which may be ours."""
    return TaskPage(tasks=[None])
