"""A small installation with real workers, which is reached only as a user reaches it."""

import base64
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from celery import Celery

from pcm import Client
from pcm.emulators.c2net import C2NetEmulator
from pcm.emulators.cloudbrain import CloudBrainEmulator
from pcm.emulators.modelarts import ModelArtsEmulator
from pcm.emulators.octopus import OctopusEmulator
from tests.support.scripted_server import ScriptedServer
from tests.support.waiting import eventually

_QUICK = {"auto_shelve": True, "poll_interval": "200ms"}
_SECRET = "whsec_" + base64.b64encode(b"a key that only these tests use.").decode()


class Installation(ExitStack):
    """It lives in the current folder, and `PCM_BROKER_URL` names its Redis."""

    def __enter__(self):
        super().__enter__()
        self.emulators = {
            # Octopus tells times in whole seconds, and a job that took none has no charge.
            "octopus": self.enter_context(OctopusEmulator(run_for=1.1)),
            "c2net": self.enter_context(C2NetEmulator(run_for=0.05)),
            "cloudbrain": self.enter_context(CloudBrainEmulator(run_for=0.05)),
            "modelarts": self.enter_context(ModelArtsEmulator(run_for=0.05)),
        }
        self.receiver = self.enter_context(ScriptedServer())
        self.configure(webhooks={"orders": {"url": self.receiver.url, "secret": _SECRET}})
        self.client = self.enter_context(Client())
        broker = os.environ["PCM_BROKER_URL"]
        self.sender = self.enter_context(Celery(broker=broker, backend=broker))
        return self

    def configure(self, **settings):
        platforms = {name: each.settings() | _QUICK for name, each in self.emulators.items()}
        platforms["local"] = {"type": "local", "max_active": 9} | _QUICK
        Path("pcm.yaml").write_text(json.dumps({"platforms": platforms} | settings))

    def send_task(self, name, **arguments):
        return self.sender.send_task(name, kwargs=arguments, queue="pcm.control").get(timeout=60)

    @contextmanager
    def background(self, name, *arguments, env=None):
        """Run a command until the block ends. It writes to the files NAME.out and NAME.err."""
        with Path(f"{name}.out").open("wb") as out, Path(f"{name}.err").open("wb") as err:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "pcm", *arguments],
                env=os.environ | (env or {}),
                stdout=out,
                stderr=err,
            )
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
            try:
                process.wait(60)
            finally:
                process.kill()

    def first_line(self, name, process):
        """Wait for the first line that a background command prints, and return it."""
        out = Path(f"{name}.out")
        eventually(lambda: "\n" in out.read_text() or process.poll() is not None)
        assert "\n" in out.read_text(), Path(f"{name}.err").read_text()
        return out.read_text().splitlines()[0]
