"""Keeps what each training job was given and what it wrote, and sends the latter to OBS."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pcm.emulators import sandbox
from pcm.emulators.jobs import Job
from pcm.emulators.modelarts import run_train
from pcm.emulators.modelarts.obs import Layout, Obs
from pcm.emulators.sandbox import Files

if TYPE_CHECKING:
    from pcm.emulators.modelarts.emulator import ModelArtsEmulator


@dataclass
class _Entry:
    job: Job
    layout: Layout
    received: Files
    written: dict[str, Files] = field(default_factory=dict)
    """The files in each output, by the output's name."""


class JobFiles:
    """Does nothing on a site that has no store."""

    def __init__(self, site: "ModelArtsEmulator") -> None:
        self._site = site
        self._entries: dict[str, _Entry] = {}
        self._not_uploaded: set[str] = set()

    def check(self, layout: Layout) -> None:
        if self._site.store:
            self._obs.require_sources(layout)

    def add(self, job: Job, layout: Layout) -> None:
        site = self._site
        if not site.store:
            return
        too_large = self._obs.code_exceeds(layout, site.max_code_files, site.max_code_bytes)
        received = {} if too_large else self._received(layout, self._obs.container(layout))
        self._entries[job.id] = _Entry(job, layout, received)
        if not too_large:
            self._not_uploaded.add(job.id)
        elif job.active:
            job.finish("failed", message="The code directory is too large, or has too many files")

    def received(self, id: str) -> Files:
        return self._entries[id].received

    def write(self, id: str, files: Files, output: str | None) -> None:
        entry = self._entries[id]
        names = list(entry.layout.outputs)
        if not names or (output and output not in names):
            raise ValueError(f"job {id} has no such output; it has {names}")
        entry.written.setdefault(output or names[0], {}).update(files)
        self._not_uploaded.add(id)

    def run(self, id: str) -> sandbox.Result:
        entry = self._entries[id]
        container = self._obs.container(entry.layout)
        entry.received = self._received(entry.layout, container)
        result = sandbox.run(container, entry.job.command, entry.job.env)
        for name, folder in entry.layout.outputs.items():
            left = sandbox.below(folder.local_path, result.files) if folder.local_path else {}
            entry.written[name] = left
        return result

    def upload(self, id: str) -> None:
        entry = self._entries[id]
        for index, (name, folder) in enumerate(entry.layout.outputs.items()):
            usual = self._site.writes(entry.job) if index == 0 and entry.job.started_at else {}
            self._obs.upload(folder, entry.written.get(name, usual))
        if not entry.job.active:
            self._not_uploaded.discard(id)

    def upload_for_ended_jobs(self) -> None:
        if self._site.uploads_at_end:
            for id in [id for id in self._not_uploaded if not self._entries[id].job.active]:
                self.upload(id)

    @property
    def _obs(self) -> Obs:
        assert self._site.store, "the emulator was given no store"
        return Obs(self._site.store)

    @staticmethod
    def _received(layout: Layout, container: sandbox.Container) -> Files:
        return run_train.fetched(container) if layout.legacy else container.files
