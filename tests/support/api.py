"""A real HTTP server for a rig, in the test's own process, and callers of it."""

import threading
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import pytest
import requests

from pcm import Client
from pcm.api_settings import ApiSettings
from pcm.client.connection import login_name
from pcm.server.runtime import Runtime
from pcm.server.serving import HttpServer
from pcm.store.tables.upkeep import audit


class Api:
    """`settings` are those of the configuration's `api` section."""

    def __init__(self, rig, **settings):
        self.rig = rig
        self._exit = ExitStack()
        config = replace(rig.config, api=ApiSettings.model_validate(settings))
        self.runtime = Runtime(config, replace(rig._open_context(), config=config))
        self.url = self._exit.enter_context(HttpServer(self.runtime, "127.0.0.1", 0)).url

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._exit.close()

    def token(self, name, role="user"):
        """Register the user if they are new, and return a new token of theirs."""
        if name not in {user.name for user in self.rig.direct.users()}:
            self.rig.direct.add_user(name, role=role)
        return self.rig.direct.create_token(name, expires="3650d").token

    def client(self, name, role="user", **options):
        client = Client(url=self.url, token=self.token(name, role), **options)
        return self._exit.enter_context(client)

    def stand_in(self):
        """Return a client that can take the place of a direct one in a test.

        A server ignores `by`, so each call is made by an operator of that name, or else of the
        login name. Registering one clears the audit trail of users and tokens.
        """

        @cache
        def operator(name):
            client = self.client(name, "operator")
            with self.rig.db.write() as tx:
                tx.run(audit.delete().where(audit.c.topic.in_(["user", "token"])))
            return client

        def call(operation, given):
            with registering:
                caller = operator(given.get("by") or login_name())
            return caller._remote.call(operation, given)

        registering = threading.Lock()
        client = self._exit.enter_context(Client(url=self.url))
        client._remote.call = call
        client._remote.upload = operator(login_name())._remote.upload
        client._remote.download = operator(login_name())._remote.download
        return client

    def session(self, name=None, role="user"):
        """Return a `requests` session that takes paths. Without a name it has no token."""
        session = self._exit.enter_context(_Session(self.url))
        if name:
            session.headers["Authorization"] = f"Bearer {self.token(name, role)}"
        return session


class _Session(requests.Session):
    def __init__(self, url):
        super().__init__()
        self._url, self.trust_env = url, False

    def request(self, method, url, **options):
        return super().request(method, self._url + url, **{"timeout": 60} | options)


@pytest.fixture
def serve(build):
    """`serve(rig, **settings)` gives an `Api`, which is stopped before the rig is."""
    with ExitStack() as stack:
        yield lambda rig, **settings: stack.enter_context(Api(rig, **settings))


@pytest.fixture
def api(rig, serve):
    return serve(rig)
