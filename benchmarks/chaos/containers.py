"""Stands in for a job's program: reads the files that its platform gave it, and writes others.

Each class finds the folders as the job would, from what PCM put in the create request.
"""

import base64
import re
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from pathlib import Path

from benchmarks.chaos.load import INPUT
from benchmarks.chaos.projects import Tree, read_files, write_files
from pcm.emulators.cloudbrain import CloudBrainEmulator
from pcm.emulators.jobs import Job
from pcm.emulators.octopus import OctopusEmulator
from pcm.emulators.openi import OpenIEmulator
from pcm.emulators.sandbox import below


class Containers(ABC):
    """The folders of one platform's jobs. By default it has no inputs and keeps no checkpoints."""

    @abstractmethod
    def code(self, job: Job) -> Tree: ...

    @abstractmethod
    def write_outputs(self, job: Job, files: Tree) -> None: ...

    def inputs(self, job: Job) -> Tree:
        return {}

    def checkpoint(self, job: Job) -> Tree:
        return {}

    def write_checkpoint(self, job: Job, files: Tree) -> None:
        return None


class CloudBrainContainers(Containers):
    """A job's folders are real ones, in the platform's shared folder."""

    def __init__(self, site: CloudBrainEmulator) -> None:
        self._site = site

    def code(self, job: Job) -> Tree:
        return self._read(job, "/code")

    def inputs(self, job: Job) -> Tree:
        return self._read(job, _exported(job, f"PCM_INPUT_{INPUT.upper()}"))

    def checkpoint(self, job: Job) -> Tree:
        return self._read(job, _exported(job, "PCM_CHECKPOINT"))

    def write_outputs(self, job: Job, files: Tree) -> None:
        self._write(job, _exported(job, "PCM_OUTPUT"), files)

    def write_checkpoint(self, job: Job, files: Tree) -> None:
        self._write(job, _exported(job, "PCM_CHECKPOINT"), files)

    def _read(self, job: Job, mount: str) -> Tree:
        return read_files(folder) if (folder := self._host_folder(job, mount)) else {}

    def _write(self, job: Job, mount: str, files: Tree) -> None:
        if folder := self._host_folder(job, mount):
            write_files(folder, files)

    def _host_folder(self, job: Job, mount: str) -> Path | None:
        volumes = (each.host_path for each in self._site.records[job.id].form.volumes)
        return next((Path(each.path) for each in volumes if each.mount_path == mount), None)


class OctopusContainers(Containers):
    def __init__(self, site: OctopusEmulator) -> None:
        self._site = site
        # The emulator has no home folder for the account, which is where checkpoints are kept.
        self._home: defaultdict[str, dict[str, bytes]] = defaultdict(dict)

    def code(self, job: Job) -> Tree:
        return below("workdir", self._site.code(job.id))

    def inputs(self, job: Job) -> Tree:
        return below(INPUT, self._site.dataset(job.id))

    def checkpoint(self, job: Job) -> Tree:
        return self._home[job.env.get("PCM_CHECKPOINT", job.id)]

    def write_outputs(self, job: Job, files: Tree) -> None:
        markers = dict.fromkeys(re.findall(r"true > /model/(\S+)", job.command), b"")
        self._site.write_output(job.id, {**markers, **files})

    def write_checkpoint(self, job: Job, files: Tree) -> None:
        self._home[job.env.get("PCM_CHECKPOINT", job.id)].update(files)


class OpenIContainers(Containers):
    def __init__(self, site: OpenIEmulator) -> None:
        self._site = site

    def code(self, job: Job) -> Tree:
        branch = self._site.code(job.id)
        return {path: x for path, x in branch.items() if not path.startswith("pcm_launcher.")}

    def write_outputs(self, job: Job, files: Tree) -> None:
        self._site.write_output(job.id, files)


def unpacked(parameter: str) -> str:
    """Return the text in the parameter of PCM's launcher on OpenI, which has the job's command."""
    return zlib.decompress(base64.urlsafe_b64decode(parameter + "==")).decode()


def _exported(job: Job, variable: str) -> str:
    found = re.search(rf"\b{variable}=([\w/]+)", job.command)
    return found[1] if found else ""
