"""Private servers, and PCM on them with its default settings."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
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
    """With PostgreSQL's own defaults, where the tests' server trades them for speed."""

    def _command(self) -> list[Any]:
        defaults = ["--fsync=on", "--full_page_writes=on", "--shared_buffers=128MB"]
        return [*super()._command(), *defaults]


class Stage:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pcm-bench-")))
        self.postgres = stack.enter_context(DurablePostgres())
        self.redis = stack.enter_context(Redis())
        self.env = os.environ | {"PCM_HOME": str(self.folder), "PYTHONPATH": str(ROOT)}
        self.workers: list[subprocess.Popen[bytes]] = []

    def celery(self, *arguments: str) -> None:
        with (self.folder / "workers.log").open("ab") as log:
            command = [sys.executable, "-m", "celery", *arguments]
            worker = subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdout=log, stderr=log
            )
        self._stack.callback(worker.wait)
        self._stack.callback(worker.kill)
        self.workers.append(worker)

    def start_pcm(
        self, platforms: Mapping[str, Mapping[str, Any]], *, shared: bool = False
    ) -> Client:
        """A control worker, beat and a worker for each platform or for all, under a quota."""
        config = self.folder / "pcm.yaml"
        entries = {name: {**entry, "auto_shelve": True} for name, entry in platforms.items()}
        urls = {"database_url": self.postgres.url, "broker_url": self.redis.url}
        config.write_text(yaml.safe_dump({**urls, "platforms": entries}))
        self.env["PCM_CONFIG"] = str(config)
        self.pcm("db", "upgrade")
        self.pcm("quota", "set", "--user=alice", "--jobs=1000000", "--cards=1000000")
        queues = [f"pcm.platform.{name}" for name in platforms]
        queues = [",".join(queues)] if shared else queues
        for number, served in enumerate(["pcm.control", *queues]):
            self.celery("-A", "workers", "worker", "-Q", served, "-n", f"w{number}@%h")
        self.celery("-A", "workers", "beat")
        client = self._stack.enter_context(Client(config=config))
        self.until(lambda: all(platform.synced_at for platform in client.platforms()))
        self.settle()
        return client

    def pcm(self, *arguments: str) -> None:
        command = [str(Path(sys.executable).with_name("pcm")), *arguments]
        subprocess.run(command, env=self.env, check=True, capture_output=True)

    def settle(self) -> None:
        """Wait for start-up work to die down, so that it is not counted."""

        def quiet() -> bool:
            before = self.cpu_seconds()
            time.sleep(2)
            return self.cpu_seconds() - before < 0.2

        self.until(quiet)

    def cpu_seconds(self) -> float:
        """Of the workers, beat, PostgreSQL and Redis together."""
        servers = [self.postgres.pid, self.redis.pid]
        return processes.cpu_seconds([*servers, *self._living()])

    def workers_mb(self, *, peak: bool = False) -> list[float]:
        return [processes.resident_mb(pid, peak=peak) for pid in self._living()]

    def sql(self, query: str) -> Any:
        """The first value of the answer, if there is one."""
        if not hasattr(self, "_connection"):
            connection = psycopg.connect(self.postgres.url, autocommit=True)
            self._connection = self._stack.enter_context(connection)
        answer = self._connection.execute(query.encode())
        row = answer.fetchone() if answer.description else None
        return row[0] if row else None

    def until(self, condition: Callable[[], object], pause: float = 0.25) -> None:
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while self._living() and not condition():
            if time.monotonic() > deadline:
                raise TimeoutError("the benchmark made no end")
            time.sleep(pause)

    def _living(self) -> list[int]:
        """A dead worker would cost nothing, and so improve every figure."""
        if any(worker.poll() is not None for worker in self.workers):
            log = (self.folder / "workers.log").read_text(errors="replace")
            raise RuntimeError(f"a worker has ended:\n{log[-4000:]}")
        return [worker.pid for worker in self.workers]


@contextmanager
def staged() -> Iterator[Stage]:
    with ExitStack() as stack:
        yield Stage(stack)


def p95(samples: list[float]) -> float:
    return sorted(samples)[int(0.95 * (len(samples) - 1))]
