"""Files what an ended train job left in `/model`, as a version of one of the user's models."""

import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING

from pcm.emulators.octopus.api import DEFAULT_WORKSPACE
from pcm.emulators.octopus.records import TrainJob

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator


class CopyStatus(IntEnum):
    """A model version's `fileStatus`. The numbers differ from those of an algorithm."""

    COPYING = 1
    READY = 2
    FAILED = 3


@dataclass
class ModelVersion:
    created_at: float = 0.0
    copy_began_at: float | None = None
    """None for a version that no job made."""
    failed: bool = False
    files: dict[str, bytes] = field(default_factory=dict)
    zipped_files: dict[str, bytes] = field(default_factory=dict)
    """The zip has only the files of the last job that was copied into the version."""


@dataclass
class Model:
    name: str
    workspace: str = DEFAULT_WORKSPACE
    algorithm: tuple[str, str] = ("", "")
    versions: dict[str, ModelVersion] = field(default_factory=dict)


class Outputs:
    def __init__(self, site: "OctopusEmulator") -> None:
        self._site = site
        self._unfiled: dict[TrainJob, dict[str, bytes]] = {}
        self._filed_as: dict[str, str | None] = {}
        self._models: dict[str, Model] = {}

    def write(self, record: TrainJob, files: Mapping[str, bytes]) -> None:
        if files and not record.form.disable_mount_model:
            self._unfiled.setdefault(record, {}).update(files)

    def filed_as(self, id: str) -> str | None:
        self.catch_up()
        return self._filed_as.get(id)

    def model(self, id: str) -> Model:
        """Return a model. One that a test listed, and no job made, is named after its id."""
        return self._models.setdefault(id, Model(id))

    def version(self, model: str, name: str) -> ModelVersion:
        return self.model(model).versions.setdefault(name, ModelVersion())

    def status(self, version: ModelVersion, at: float) -> CopyStatus:
        began_at = version.copy_began_at
        if began_at is not None and at < began_at + self._site.copying_for:
            return CopyStatus.COPYING
        return CopyStatus.FAILED if version.failed else CopyStatus.READY

    def catch_up(self) -> None:
        """File the outputs that are due, in the order in which their jobs ended."""
        delay, now = self._site.filing_delay, time.time()
        due = [
            (ended_at + delay, record)
            for record in self._unfiled
            if (ended_at := record.job.ended_at) is not None and ended_at + delay <= now
        ]
        for at, record in sorted(due, key=lambda each: each[0]):
            files = self._unfiled.pop(record)
            if record.job.started_at is not None:
                self._filed_as[record.job.id] = self._file(record, files, at)

    def _file(self, record: TrainJob, files: dict[str, bytes], at: float) -> str | None:
        found = (id for id in reversed(self._site.models) if self._takes(id, record))
        model = next(found, None) or self._add_model(record)
        name = model and self._version_for_copy(model, at)
        if not model or not name:
            return None
        version = self.version(model, name)
        version.files.update(files)
        version.zipped_files = files
        version.copy_began_at, version.failed = at, self._site.copying_fails
        return f"{model}:{name}"

    def _add_model(self, record: TrainJob) -> str | None:
        """Make a model and return its id. It is named by its algorithm, so that must exist."""
        site, algorithm = self._site, record.form.algorithm_id
        if algorithm not in site.algorithms:
            return None
        uploaded, id = site.uploaded_algorithms.records.get(algorithm), uuid.uuid4().hex
        name = uploaded.model_name if uploaded else algorithm
        site.models[id], self._models[id] = [], Model(name, record.workspace, record.algorithm)
        return id

    def _version_for_copy(self, model: str, at: float) -> str | None:
        """Return the version that a job's files go into, or None if the site drops them."""
        site, names = self._site, self._site.models[model]
        if names:
            latest = self.version(model, names[-1])
            if self.status(latest, at) is not CopyStatus.READY:
                return names[-1]
            began_at = latest.copy_began_at
            if began_at is not None and at < began_at + site.copying_for + site.version_gap:
                return None
        names.append(f"V{len(names) + 1}")
        self.version(model, names[-1]).created_at = at
        return names[-1]

    def _takes(self, id: str, record: TrainJob) -> bool:
        """Return whether Octopus's search for the job's model finds this one.

        The search leaves an empty algorithm out, so it then finds every model of the user's.
        """
        site, model = self._site, self.model(id)
        if id in site.preset | site.shared or model.workspace != record.workspace:
            return False
        return not record.form.algorithm_id or model.algorithm == record.algorithm
