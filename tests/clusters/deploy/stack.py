"""The Compose file's services as plain processes, with its addresses moved to loopback."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.clusters.deploy.tools import DEPLOY
from tests.support.servers import HOST, Redis, reserve_port


class ConfiguredRedis(Redis):
    def __init__(self, configuration):
        super().__init__()
        (self.folder / "redis.conf").write_text(configuration)

    def _command(self):
        program, *options = super()._command()
        return [program, "redis.conf", *options]


class Stack(ExitStack):
    """`model` is what `docker compose config` printed."""

    def __init__(self, folder, model, database_url, platform):
        super().__init__()
        self.folder, self.services = folder, model["services"]
        self.processes, self.ports = {}, {}
        self.redis = self.enter_context(ConfiguredRedis(model["configs"]["redis"]["content"]))
        text = (DEPLOY / "compose/pcm.yaml").read_text()
        for shipped, ours in {
            "@postgres:5432/pcm": "@" + database_url.partition("@")[2],
            "@redis:6379": f"@{HOST}:{self.redis.port}",
            "https://octopus.example.org": platform.url,
            "/var/lib/pcm/storage": str(folder / "storage"),
            "pcm@example.org": platform.username,
        }.items():
            assert shipped in text
            text = text.replace(shipped, ours)
        (folder / "pcm.yaml").write_text(text + "    poll_interval: 300ms\n")

    def start(self, name):
        command = self.services[name]["command"]
        for port in self.services[name].get("ports", ()):
            ours = self.ports[name] = self.enter_context(reserve_port()).getsockname()[1]
            command = [word.replace(str(port["target"]), str(ours)) for word in command]
        command = [word.replace("0.0.0.0", HOST) for word in command]
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, **self._setting(name))
        self.callback(self._end, name, process)
        self.processes[name] = process
        return process

    def exec(self, name, *command):
        """As `docker compose exec` would."""
        options = {"capture_output": True, "text": True, "timeout": 120}
        return subprocess.run(command, **options, **self._setting(name))

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def _setting(self, name):
        image = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            "PCM_HOME": str(self.folder / name),
            "PCM_PULSE_FILE": str(self.folder / f"{name}.pulse"),
        }
        mounted = {"PCM_CONFIG": str(self.folder / "pcm.yaml")}
        return {"cwd": self.folder, "env": image | self.services[name]["environment"] | mounted}

    def _end(self, name, process):
        process.kill()
        process.wait()
        print(f"--- {name}\n{self.log(name)[-3000:]}")
