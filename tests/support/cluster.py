"""A whole installation as real processes, started the way an operator starts them."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import yaml

from pcm import Client
from pcm.config import load_config
from pcm.store import schema
from pcm.store.database import Database
from tests.support.forks import Forked
from tests.support.waiting import eventually

QUICK = {
    "auto_shelve": True,
    "poll_interval": "300ms",
    "request_timeout": "5s",
    "lookup_grace": "2s",
}


class Cluster:
    """`platforms` maps names to their entries in `pcm.yaml`, which override `QUICK`."""

    forking = True
    """False starts each interpreter afresh, which takes seconds."""

    def __init__(self, folder, database_url, broker_url, platforms, lease="4s", env=None, **more):
        self.folder = Path(folder)
        self.env = dict(env or {})
        self.config_file = self.folder / "pcm.yaml"
        settings = {
            "database_url": database_url,
            "broker_url": broker_url,
            "lease": lease,
            "platforms": {name: QUICK | entry for name, entry in platforms.items()},
            **more,
        }
        self.config_file.write_text(yaml.safe_dump({k: v for k, v in settings.items() if v}))
        self.config = load_config(self.config_file)
        self.database = Database(self.config.database_url)
        schema.upgrade(self.database)
        self.client = Client(config=self.config)
        self.processes = []

    def start(self, *arguments):
        """Run `python -m ...` with this installation's configuration."""
        log = self._log_file(len(self.processes))
        env = {"PCM_CONFIG": str(self.config_file)} | self.env
        if self.forking:
            process = Forked(arguments, stdout=log, stderr=log, cwd=self.folder, env=env)
        else:
            with log.open("wb") as output:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", *arguments],
                    cwd=self.folder,
                    env=os.environ | env,
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                )
        self.processes.append(process)
        return process

    def celery(self, *arguments):
        return self.start("celery", "-A", "workers", *arguments)

    def worker(self, queues, level="info"):
        name = f"w{len(self.processes)}@%h"
        return self.celery("worker", "-Q", queues, "-n", name, "-l", level)

    def platform_worker(self, name):
        return self.worker(f"pcm.platform.{name}")

    def start_separately(self):
        """A control worker, beat, and a worker for each platform. Returns the last by name."""
        self.worker("pcm.control")
        self.celery("beat")
        workers = {name: self.platform_worker(name) for name in self.config.platforms}
        self.wait_until_synced()
        return workers

    def start_together(self):
        """All of that in one process, which is quicker to start."""
        process = self.start("workers", "--log-level", "info")
        self.wait_until_synced()
        return process

    def wait_until_synced(self):
        eventually(lambda: all(each.synced_at and each.served for each in self.client.platforms()))

    def wait_until_ready(self, *workers):
        """For workers that were started with `worker`."""
        eventually(lambda: all(" ready." in self.log(each) for each in workers))

    def log(self, process):
        return self._log_file(self.processes.index(process)).read_text(errors="replace")

    def output(self):
        return "".join(
            f"--- {path.name}\n{path.read_text(errors='replace')}"
            for path in sorted(self.folder.glob("process-*.log"))
        )

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        for process in self.processes:
            process.send_signal(signal.SIGKILL)
            process.wait()
            process.stdin.close()
        self.client.close()
        self.database.close()
        if error:
            print(self.output()[-20_000:])

    def _log_file(self, number):
        return self.folder / f"process-{number}.log"
