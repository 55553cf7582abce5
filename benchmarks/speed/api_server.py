"""Runs a real `pcm serve` process on a testbed, and measures the requests that it answers."""

import json
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from http.client import HTTPConnection
from pathlib import Path
from statistics import mean, median
from typing import Any
from urllib.parse import urlsplit

import requests
import yaml

from benchmarks.speed import processes
from benchmarks.speed.mixed_installation import MixedInstallation
from benchmarks.speed.testbed import Testbed, p95
from pcm.server import paced_placing

HOST = "127.0.0.1"
# One caller that never pauses would soon pass the default of 200 requests a second.
_RATE_LIMIT = "10000/s"
_APPLICATION = "measured-server"


@dataclass
class Samples:
    """What each of some requests took, in milliseconds."""

    server: list[float] = field(default_factory=list)
    postgres: list[float] = field(default_factory=list)
    latency: list[float] = field(default_factory=list)

    @classmethod
    def joined(cls, parts: Iterable["Samples"]) -> "Samples":
        whole = cls()
        for part in parts:
            for name, values in vars(part).items():
                getattr(whole, name).extend(values)
        return whole

    @property
    def server_ms(self) -> float:
        return mean(self.server)

    def __str__(self) -> str:
        return (
            f"{self.server_ms:.1f} ms; PostgreSQL {mean(self.postgres):.1f} ms;"
            f" latency {median(self.latency):.1f} ms, {p95(self.latency):.1f} ms at p95"
        )


class ApiServer:
    """A running server, and one connection to it that is kept open."""

    def __init__(self, testbed: Testbed, pid: int, connection: HTTPConnection) -> None:
        self.pid, self.port = pid, connection.port
        self.url = f"http://{HOST}:{self.port}"
        self._testbed, self._connection = testbed, connection

    def request(self, token: str, path: str, body: object = None, key: str | None = None) -> bytes:
        """Return the reply to a GET, or to a POST if there is a body. Raise for an error."""
        headers = {"Authorization": f"Bearer {token}"} | ({"Idempotency-Key": key} if key else {})
        if body is None:
            self._connection.request("GET", path, headers=headers)
        else:
            headers["Content-Type"] = "application/json"
            self._connection.request("POST", path, json.dumps(body).encode(), headers)
        response = self._connection.getresponse()
        reply = response.read()
        if response.status not in (200, 201):
            raise RuntimeError(f"{path} was answered with {response.status}: {reply.decode()}")
        return reply

    def measure(
        self, samples: Samples, token: str, path: str, body: object = None, key: str | None = None
    ) -> Any:
        """Make a request, add what it took to `samples`, and return the reply's JSON."""
        postgres, server = self._postgres_cpu_seconds(), processes.exact_cpu_seconds(self.pid)
        began = time.perf_counter()
        reply = self.request(token, path, body, key)
        samples.latency.append((time.perf_counter() - began) * 1000)
        # The server may still be tidying up after the reply.
        time.sleep(0.001)
        samples.server.append((processes.exact_cpu_seconds(self.pid) - server) * 1000)
        samples.postgres.append((self._postgres_cpu_seconds() - postgres) * 1000)
        return json.loads(reply)

    @contextmanager
    def counting_all_work(self) -> Iterator[Samples]:
        """Give samples whose CPU becomes the mean over the block, with the work between requests.

        A server sends some wake-ups after it has replied, on a connection that may be new.
        """
        samples = Samples()
        postgres, server = self._postgres_cpu_seconds(), processes.exact_cpu_seconds(self.pid)
        yield samples
        time.sleep(2 * paced_placing.GAP_SECONDS)
        del self._postgres_pids
        each = 1000 / len(samples.latency)
        samples.server = [(processes.exact_cpu_seconds(self.pid) - server) * each]
        samples.postgres = [(self._postgres_cpu_seconds() - postgres) * each]

    @cached_property
    def _postgres_pids(self) -> list[int]:
        """The processes of the server's connections. One caller who reads adds no further ones."""
        query = "SELECT array_agg(pid) FROM pg_stat_activity WHERE application_name = '{}'"
        return list(self._testbed.sql(query.format(_APPLICATION)))

    def _postgres_cpu_seconds(self) -> float:
        return sum(map(processes.exact_cpu_seconds, self._postgres_pids))


@contextmanager
def api_server(testbed: Testbed) -> Iterator[ApiServer]:
    config = testbed.folder / "server.yaml"
    settings = yaml.safe_load(testbed.config.read_text()) | {"api": {"rate_limit": _RATE_LIMIT}}
    config.write_text(yaml.safe_dump(settings))
    env = testbed.env | {"PCM_CONFIG": str(config), "PGAPPNAME": _APPLICATION}
    command = [str(Path(sys.executable).with_name("pcm")), "serve", "--port", "0", "--json"]
    with (
        testbed.log.open("ab") as log,
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            announced = next(iter(process.stdout or ()), b"")
            if b'"url"' not in announced:
                raise RuntimeError(f"the server did not start: {announced.decode()}")
            port = urlsplit(json.loads(announced)["url"]).port
            with closing(HTTPConnection(HOST, port)) as connection:
                yield ApiServer(testbed, process.pid, connection)
        finally:
            process.kill()


def tokens_for(pcm: MixedInstallation, names: Iterable[str], **settings: Any) -> Mapping[str, str]:
    """Register those of the users who are new, with these settings, and return a token for each."""
    registered, tokens = {user.name for user in pcm.client.users()}, {}
    for name in names:
        if name not in registered:
            pcm.client.add_user(name, **settings)
        tokens[name] = pcm.client.create_token(name).token
    return tokens


@contextmanager
def signed_in(url: str, token: str) -> Iterator[requests.Session]:
    """Give a session that has the cookie with which a browser gets the console's pages."""
    with requests.Session() as browser:
        browser.trust_env = False
        reply = browser.post(f"{url}/sign-in", {"secret_token": token}, allow_redirects=False)
        reply.raise_for_status()
        yield browser
