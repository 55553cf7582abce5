"""Simulates the callers of the HTTP servers, and records each request that their clients make."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from unittest import mock

import requests

from benchmarks.chaos.evidence import ServerCall
from benchmarks.chaos.installation import SERVICE
from benchmarks.chaos.load import Channel, PlannedJob
from benchmarks.chaos.senders import Action, ClientSender, UserRequest
from benchmarks.chaos.worker_hooks import Sabotage
from pcm import Client, DatabaseUnavailable
from pcm.client.operations import IDEMPOTENCY_HEADER
from pcm.domain.errors import StorageUnavailable, Unexpected

_IN_DOUBT = "may or may not have been made"
_NAMES: dict[Action, Literal["submit", "release", "stop"]] = {
    Action.SUBMIT: "submit",
    Action.RELEASE: "release",
    Action.STOP: "stop",
}


@dataclass(frozen=True)
class Servers:
    """The address that the servers share, and each caller's token."""

    url: str
    tokens: Mapping[str, str]

    def client_for(self, planned: PlannedJob) -> Client:
        if planned.channel is Channel.USER:
            client = Client(url=self.url, token=self.tokens[planned.user])
        else:
            client = Client(url=self.url, token=self.tokens[SERVICE], on_behalf_of=planned.user)
        session_of(client).trust_env = False
        return client


def session_of(client: Client) -> requests.Session:
    assert client._remote is not None
    return client._remote._transport._session


class ServerSender(ClientSender):
    """Calls again after an error, as a user would, unless that could make a second job."""

    def __init__(
        self,
        planned_jobs: Iterable[PlannedJob],
        projects: Path,
        servers: Servers,
        sabotage: Sabotage | None,
    ) -> None:
        super().__init__(planned_jobs, projects)
        self.calls: list[ServerCall] = []
        self._servers, self._sabotage = servers, sabotage
        self._clients: dict[str, Client] = {}
        self._statuses: list[int | None] = []
        self._upload_statuses: list[int | None] = []

    def batch_of(self, planned: PlannedJob) -> str:
        return super().batch_of(planned) or planned.user

    def call(self, batch: Sequence[UserRequest]) -> None:
        action, numbers = batch[0].action, tuple(each.number for each in batch)
        planned = self.planned_jobs[numbers[0]]
        if planned.user not in self._clients:
            self._clients[planned.user] = self._servers.client_for(planned)
            self._record_requests(session_of(self._clients[planned.user]))
        client, self._statuses, self._upload_statuses = self._clients[planned.user], [], []
        try:
            self.perform(client, batch)
        except (DatabaseUnavailable, StorageUnavailable, Unexpected) as error:
            has_keys = all(self.planned_jobs[each].has_key for each in numbers)
            # An error about the snapshot comes before any request that could store a job.
            is_in_doubt = _IN_DOUBT in str(error) and bool(self._statuses)
            if action is Action.SUBMIT and not has_keys and is_in_doubt:
                # The checker will report these jobs as never accepted.
                for request in batch:
                    del self._unconfirmed[request]
        statuses, uploads = tuple(self._statuses), tuple(self._upload_statuses)
        self.calls.append(ServerCall(_NAMES[action], numbers, statuses, time.time(), uploads))
        # A user connects anew for each call, as the commands do. The service keeps its connections.
        if planned.channel is Channel.USER:
            client.close()

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _record_requests(self, session: requests.Session) -> None:
        """Note each request's status, including those that the client hides by repeating it."""
        send = session.send

        def send_and_record(request: requests.PreparedRequest, **options: Any) -> requests.Response:
            if self._sabotage is Sabotage.IDEMPOTENCY:
                request.headers.pop(IDEMPOTENCY_HEADER, None)
            is_upload = request.path_url.startswith("/v1/snapshot")
            statuses = self._upload_statuses if is_upload else self._statuses
            statuses.append(None)
            reply = send(request, **options)
            statuses[-1] = reply.status_code
            return reply

        mock.patch.object(session, "send", send_and_record).start()
