"""Simulates the callers of the HTTP servers, and records each request that their clients make."""

import time
from collections.abc import Iterable, Mapping, Sequence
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
from pcm.domain.errors import Unexpected

_IN_DOUBT = "may or may not have been made"
_NAMES: dict[Action, Literal["submit", "release", "stop"]] = {
    Action.SUBMIT: "submit",
    Action.RELEASE: "release",
    Action.STOP: "stop",
}


class ServerSender(ClientSender):
    """Calls again after an error, as a user would, unless that could make a second job."""

    def __init__(
        self,
        planned_jobs: Iterable[PlannedJob],
        url: str,
        tokens: Mapping[str, str],
        sabotage: Sabotage | None,
    ) -> None:
        super().__init__(planned_jobs)
        self.calls: list[ServerCall] = []
        self._url, self._tokens, self._sabotage = url, tokens, sabotage
        self._clients: dict[str, Client] = {}
        self._statuses: list[int | None] = []

    def batch_of(self, planned: PlannedJob) -> str:
        return planned.sweep or planned.user

    def call(self, batch: Sequence[UserRequest]) -> None:
        action, numbers = batch[0].action, tuple(each.number for each in batch)
        planned = self.planned_jobs[numbers[0]]
        if planned.user not in self._clients:
            self._clients[planned.user] = self._open_client(planned)
        client, self._statuses = self._clients[planned.user], []
        try:
            self.perform(client, batch)
        except (DatabaseUnavailable, Unexpected) as error:
            has_keys = all(self.planned_jobs[each].has_key for each in numbers)
            if action is Action.SUBMIT and not has_keys and _IN_DOUBT in str(error):
                # The checker will report these jobs as never accepted.
                for request in batch:
                    del self._unconfirmed[request]
        self.calls.append(ServerCall(_NAMES[action], numbers, tuple(self._statuses), time.time()))
        # A user connects anew for each call, as the commands do. The service keeps its connections.
        if planned.channel is Channel.USER:
            client.close()

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _open_client(self, planned: PlannedJob) -> Client:
        if planned.channel is Channel.USER:
            client = Client(url=self._url, token=self._tokens[planned.user])
        else:
            client = Client(url=self._url, token=self._tokens[SERVICE], on_behalf_of=planned.user)
        assert client._remote is not None
        self._record_requests(client._remote._transport._session)
        return client

    def _record_requests(self, session: requests.Session) -> None:
        """Note each request's status, including those that the client hides by repeating it."""
        send = session.send

        def send_and_record(request: requests.PreparedRequest, **options: Any) -> requests.Response:
            if self._sabotage is Sabotage.IDEMPOTENCY:
                request.headers.pop(IDEMPOTENCY_HEADER, None)
            self._statuses.append(None)
            reply = send(request, **options)
            self._statuses[-1] = reply.status_code
            return reply

        session.trust_env = False
        mock.patch.object(session, "send", send_and_record).start()
