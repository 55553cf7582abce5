"""A platform in memory, for testing what the transfer duties do when an adapter misbehaves."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from decimal import Decimal
from io import BytesIO

import pytest

from pcm.domain.transfers.files import chunks
from pcm.platforms import (
    Abilities,
    Adapter,
    AttemptState,
    Feed,
    File,
    Folder,
    Kind,
    KindAbilities,
    LogPage,
    Offer,
    PlatformSettings,
    Sighting,
    registry,
)

_FIELDS = {"image", "command", "params", "env", "workdir", "inputs", "resume"}
_SITES = {}


@dataclass
class Run:
    launch: object
    sighting: Sighting
    output: dict = field(default_factory=dict)


class MemorySite(Adapter):
    """Jobs run until the test ends them. A folder is a map from path to bytes."""

    def __init__(self, *, keeps_checkpoints=True):
        self.abilities = Abilities(
            kinds={Kind.TRAIN: KindAbilities(carries=frozenset(_FIELDS), unique_names=True)},
            collects=frozenset(Folder),
            keeps_checkpoints=keeps_checkpoints,
        )
        self.runs, self.staged, self.checkpoints = {}, {}, {}
        self.calls, self.where = [], "here"
        self.first_state = AttemptState.RUNNING
        self.before = defaultdict(list)
        """By method, the errors that its next calls raise, or functions that they call first."""

    def entry(self, **settings):
        _SITES[key := str(id(self))] = self
        return {"type": "memory", "site": key, **settings}

    def last_run(self, job_id):
        return [run for run in self.runs.values() if run.launch.job_id == job_id][-1]

    def end(self, job_id, state="succeeded", output=None, checkpoint=None, has_outputs=False):
        run = self.last_run(job_id)
        run.output = output or {}
        run.sighting = replace(run.sighting, state=AttemptState(state), has_outputs=has_outputs)
        if checkpoint is not None:
            self.checkpoints[job_id] = checkpoint

    def _note(self, method):
        self.calls.append(method)
        if self.before[method]:
            step = self.before[method].pop(0)
            if isinstance(step, BaseException):
                raise step
            step()

    def stage(self, launch, files):
        self._note("stage")
        folders = {"workdir": files.workdir, **files.inputs}
        self.staged[launch.run_name] = {k: _read(v) for k, v in folders.items() if v}
        if files.checkpoint:
            self.checkpoints[launch.job_id] = _read(files.checkpoint)
        return {"folder": launch.run_name}

    def collect(self, job, launch, folder):
        self._note("collect")
        kept = self.checkpoints.get(launch.job_id, {})
        files = self.runs[job.id].output if folder is Folder.OUTPUT else kept
        for entry in files.items() if isinstance(files, dict) else files():
            yield File(entry[0], BytesIO(entry[1])) if isinstance(entry, tuple) else entry

    def discard(self, launch):
        self._note("discard")
        self.staged.pop(launch.run_name, None)

    def create(self, launch):
        self._note("create")
        state = self.first_state
        seen = Sighting(id=launch.name, name=launch.name, kind=Kind.TRAIN, state=state, word="")
        self.runs[launch.name] = Run(launch, seen)
        return seen

    def scope(self):
        return {"where": self.where}

    def probe(self):
        self._note("probe")

    def specs(self):
        return Feed((Offer(source_id="any", kinds=frozenset({Kind.TRAIN}), price=Decimal(1)),))

    def find(self, wanted):
        return [run.sighting for name, run in self.runs.items() if name == wanted.name]

    def status(self, job):
        return self.runs[job.id].sighting

    def statuses(self, jobs):
        return list(map(self.status, jobs))

    def active(self):
        return [run.sighting for run in self.runs.values() if not run.sighting.over]

    def stop(self, job):
        run = self.runs[job.id]
        run.sighting = replace(run.sighting, state=AttemptState.STOPPED)

    def logs(self, job, cursor):
        return LogPage(b"", cursor)


class MemorySettings(PlatformSettings):
    site: str

    def connect(self, site):
        return _SITES[self.site]


def _read(files):
    return {file.path: b"".join(chunks(file.data)) for file in files() if not file.is_folder}


@pytest.fixture
def memory_type(monkeypatch):
    monkeypatch.setitem(registry._BUILT_IN, "memory", f"{__name__}:MemorySettings")
    yield
    _SITES.clear()
