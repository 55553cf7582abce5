"""Sets up the demo's installation: five emulators, a temporary home and the worker process."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from pcm import lockfile
from pcm.cli.worker_process import WorkerProcess
from pcm.client import Client
from pcm.config import Config, load_config
from pcm.domain.jobs.views import Job
from pcm.emulators.base import Emulator
from pcm.emulators.c2net import C2NetEmulator
from pcm.emulators.cloudbrain import CloudBrainEmulator
from pcm.emulators.modelarts import ModelArtsEmulator
from pcm.emulators.octopus import OctopusEmulator
from pcm.emulators.openi import OpenIEmulator
from pcm.services.upkeep import installation

OVERRIDING_VARIABLES = ("PCM_URL", "PCM_DATABASE_URL", "PCM_BROKER_URL")
"""The variables that would override the demo's configuration file."""

_IMAGE = "registry.example.org/ml/torch:2.1"
IMAGES = {
    "openi": _IMAGE,
    "octopus": _IMAGE,
    "c2net": _IMAGE,
    "cloudbrain": _IMAGE,
    "modelarts": "ml/torch:2.1",
}
CODE = {
    "openi": "demo/master",
    "octopus": "algo-7f3a:V1",
    "c2net": "s3://vision/code",
    "cloudbrain": "/userhome/code",
    "modelarts": "s3://vision/code",
}
TRAINING = {"image": IMAGES, "code": CODE, "script": "train.py", "resources": {"card": "A100"}}
"""A job document that all five platforms accept."""

_FAST_SETTINGS = {"auto_shelve": True, "poll_interval": "500ms", "request_timeout": "10s"}


@dataclass(frozen=True)
class Sandbox:
    emulators: Mapping[str, Emulator]
    client: Client
    workers: WorkerProcess
    config: Config
    config_file: Path
    job_file: Path

    def raise_if_workers_died(self) -> None:
        if not self.workers.alive:
            raise self.workers.wait_for_failure()

    def describe(self, jobs: Iterable[Job]) -> dict[str, object]:
        """Return the command's JSON. A demo that is kept replaces `config`, and adds keys."""
        return {
            "emulated": True,
            "config": None,
            "jobs": [job.to_json() for job in jobs],
            "remote_jobs": {name: len(each.jobs()) for name, each in self.emulators.items()},
        }


@contextmanager
def open_sandbox(
    settings_of: Callable[[str], Mapping[str, object]] = lambda _: {},
    prepare: Callable[[Config, Mapping[str, Emulator]], None] = lambda *_: None,
) -> Iterator[Sandbox]:
    """Start the installation, and remove it on exit. The workers may not be ready yet.

    `settings_of` gives a platform's further settings. `prepare` runs before the workers start.
    """
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pcm-demo-")))
        stack.enter_context(_isolated_environment(home))
        emulators = {name: stack.enter_context(each) for name, each in _emulators().items()}
        platforms = {
            name: {**each.settings(), **_FAST_SETTINGS, **settings_of(name)}
            for name, each in emulators.items()
        }
        config_file, job_file = home / "pcm.yaml", home / "job.yaml"
        settings = {"database_url": "sqlite:///demo.db", "platforms": platforms}
        config_file.write_text(yaml.safe_dump(settings, sort_keys=False))
        job_file.write_text(yaml.safe_dump({"name": "my-job", **TRAINING}, sort_keys=False))

        config = load_config(config_file)
        found = installation.identify(config, create_schema=True)
        prepare(config, emulators)
        # These workers own the lock, so a `pcm run` in another terminal starts none of its own.
        lock = lockfile.try_lock(lockfile.lock_path(found, home))
        workers = WorkerProcess(config, ["--log-level=error"], lock=lock, echo=lambda _: None)
        stack.callback(workers.kill)
        client = stack.enter_context(Client(config=config))
        yield Sandbox(emulators, client, workers, config, config_file, job_file)


def _emulators() -> dict[str, Emulator]:
    return {
        "openi": OpenIEmulator(run_for=7, pending_for=1.5),
        "octopus": OctopusEmulator(run_for=5, pending_for=1),
        "c2net": C2NetEmulator(run_for=6, pending_for=1),
        "cloudbrain": CloudBrainEmulator(run_for=4, pending_for=0.5),
        "modelarts": ModelArtsEmulator(run_for=9, pending_for=2),
    }


@contextmanager
def _isolated_environment(home: Path) -> Iterator[None]:
    """Hide the user's own installation from this process and the workers that it starts."""
    hidden = {k: os.environ.pop(k) for k in list(os.environ) if k.startswith(("PCM_", "CELERY_"))}
    os.environ["PCM_HOME"] = str(home)
    try:
        yield
    finally:
        del os.environ["PCM_HOME"]
        os.environ.update(hidden)
