"""Starts private PostgreSQL and Redis servers, and runs PCM on them with its default settings."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psycopg
import yaml

from benchmarks.speed import processes
from pcm import Client
from tests.support.servers import Postgres, Redis

ROOT = Path(__file__).parents[2]
JOB = {
    "user": "alice",
    "image": "registry.example.org/ml/torch:2.1",
    "script": "train.py",
    "params": {"lr": "1e-4"},
    "resources": {"card": "A100"},
}
_LONGEST_WAIT_SECONDS = 1200


class DurablePostgres(Postgres):
    """PostgreSQL with its own defaults, which the tests' server gives up for speed."""

    def _command(self) -> list[Any]:
        defaults = ["--fsync=on", "--full_page_writes=on", "--shared_buffers=128MB"]
        return [*super()._command(), *defaults]


class Testbed:
    """The servers and Celery processes of one measurement. Closing `stack` stops them all."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pcm-bench-")))
        self.postgres = stack.enter_context(DurablePostgres())
        self.redis = stack.enter_context(Redis())
        self.env = os.environ | {"PCM_HOME": str(self.folder), "PYTHONPATH": str(ROOT)}
        self.config = self.folder / "pcm.yaml"
        self.log = self.folder / "workers.log"
        self.workers: list[subprocess.Popen[bytes]] = []
        self.roles: list[str] = []
        """What each of `workers` is, such as "beat"."""

    def start_celery(self, *arguments: str, role: str = "worker") -> None:
        with self.log.open("ab") as log:
            command = [sys.executable, "-m", "celery", *arguments]
            worker = subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdout=log, stderr=log
            )
        self._stack.callback(worker.wait)
        self._stack.callback(worker.kill)
        self.workers.append(worker)
        self.roles.append(role)

    def start_pcm(
        self, platforms: Mapping[str, Mapping[str, Any]], *, shared: bool = False
    ) -> Client:
        """Start beat, a control worker and the platform workers, and return a client.

        Each platform gets its own worker, unless `shared` asks for one worker that serves them all.
        The user has a quota that is never reached, so that the cost of checking it is measured.
        """
        client = self.configure_pcm(platforms)
        client.set_quota(user="alice", jobs=1_000_000, cards=1_000_000)
        self.start_workers(client, [list(platforms)] if shared else [[name] for name in platforms])
        return client

    def configure_pcm(self, platforms: Mapping[str, Mapping[str, Any]], **settings: Any) -> Client:
        """Write the configuration with these settings, create the tables, and return a client."""
        entries = {name: {**entry, "auto_shelve": True} for name, entry in platforms.items()}
        urls = {"database_url": self.postgres.url, "broker_url": self.redis.url}
        self.config.write_text(yaml.safe_dump({**urls, **settings, "platforms": entries}))
        self.env["PCM_CONFIG"] = str(self.config)
        self.run_pcm("db", "upgrade")
        return self._stack.enter_context(Client(config=self.config))

    def start_workers(self, client: Client, groups: Sequence[Sequence[str]]) -> None:
        """Start a control worker, a worker for each group of platforms, and beat."""
        queues = [",".join(f"pcm.platform.{name}" for name in group) for group in groups]
        for number, served in enumerate(["pcm.control", *queues]):
            arguments = "-A", "workers", "worker", "-Q", served, "-n", f"w{number}@%h"
            self.start_celery(*arguments, role="platform worker" if number else "control worker")
        self.start_celery("-A", "workers", "beat", role="beat")
        self.wait_until(lambda: all(platform.synced_at for platform in client.platforms()))
        # With many platforms, the workers may never be as idle as this waits for.
        self.wait_until_idle(seconds=20)

    def stop_workers(self) -> None:
        """Stop the workers and beat, and wait until they have ended."""
        for worker in self.workers:
            worker.terminate()
        for worker in self.workers:
            worker.wait()
        self.workers, self.roles = [], []

    def run_pcm(self, *arguments: str) -> None:
        command = [str(Path(sys.executable).with_name("pcm")), *arguments]
        subprocess.run(command, env=self.env, check=True, capture_output=True)

    def wait_until_idle(self, share: float = 0.1, seconds: float = float("inf")) -> bool:
        """Wait for work such as the start-up to finish, so that it is not counted.

        Return True once less than `share` of a core is in use, or False after `seconds`.
        """
        deadline = time.monotonic() + seconds

        def is_idle() -> bool:
            before = self.cpu_seconds()
            time.sleep(2)
            return self.cpu_seconds() - before < 2 * share

        self.wait_until(lambda: is_idle() or time.monotonic() > deadline)
        return time.monotonic() <= deadline

    def pids(self) -> dict[str, list[int]]:
        """Return the ids of the workers, beat, PostgreSQL and Redis, by role."""
        by_role: dict[str, list[int]] = {}
        for role, pid in zip(self.roles, self._worker_pids(), strict=True):
            by_role.setdefault(role, []).append(pid)
        return by_role | {"PostgreSQL": [self.postgres.pid], "Redis": [self.redis.pid]}

    def cpu_seconds_by_role(self) -> dict[str, float]:
        return {role: processes.cpu_seconds(pids) for role, pids in self.pids().items()}

    def cpu_seconds(self) -> float:
        """Return the CPU time of the workers, beat, PostgreSQL and Redis together."""
        return sum(self.cpu_seconds_by_role().values())

    def workers_mb(self, *, peak: bool = False) -> list[float]:
        return [processes.resident_mb(pid, peak=peak) for pid in self._worker_pids()]

    def sql(self, query: str) -> Any:
        """Run a statement, and return the first value of its first row, or None if it has none."""
        if not hasattr(self, "_connection"):
            connection = psycopg.connect(self.postgres.url, autocommit=True)
            self._connection = self._stack.enter_context(connection)
        cursor = self._connection.execute(query.encode())
        row = cursor.fetchone() if cursor.description else None
        return row[0] if row else None

    def wait_until(self, condition: Callable[[], object], pause: float = 0.25) -> None:
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while self._worker_pids() and not condition():
            if time.monotonic() > deadline:
                raise TimeoutError(f"the benchmark gave up after waiting {_LONGEST_WAIT_SECONDS} s")
            time.sleep(pause)

    def _worker_pids(self) -> list[int]:
        """Return the workers' process ids, or raise RuntimeError if one of them has ended.

        A dead worker uses no CPU, so it would otherwise improve every figure.
        """
        if any(worker.poll() is not None for worker in self.workers):
            log = self.log.read_text(errors="replace")
            raise RuntimeError(f"a worker has ended:\n{log[-4000:]}")
        return [worker.pid for worker in self.workers]


@contextmanager
def open_testbed() -> Iterator[Testbed]:
    with ExitStack() as stack:
        yield Testbed(stack)


def submit_in_batches(client: Client, documents: Sequence[Mapping[str, Any]]) -> list[str]:
    """Submit the jobs a thousand at a time, and return their ids."""
    batches = (documents[start : start + 1000] for start in range(0, len(documents), 1000))
    return [job.id for batch in batches for job in client.submit_many(batch)]


def p95(samples: list[float]) -> float:
    return sorted(samples)[math.ceil(0.95 * len(samples)) - 1]
