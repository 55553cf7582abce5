"""Files what an ended train job left in `/model`, as a version of one of the user's models."""

from typing import TYPE_CHECKING

from pcm.emulators.octopus.api import DEFAULT_WORKSPACE
from pcm.emulators.octopus.records import TrainJob

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator


class Outputs:
    def __init__(self, site: "OctopusEmulator") -> None:
        self._site = site
        self._unfiled: list[TrainJob] = []
        self._filed_as: dict[str, str | None] = {}
        self._made_by: dict[str, TrainJob] = {}
        """The job whose output began each model. The site's other models have none."""

    def write(self, record: TrainJob) -> None:
        if not record.job.active:
            raise ValueError(f"job {record.job.id} has already ended")
        if record not in self._unfiled and not record.form.disable_mount_model:
            self._unfiled.append(record)

    def filed_as(self, id: str) -> str | None:
        self.catch_up()
        return self._filed_as.get(id)

    def catch_up(self) -> None:
        """File the outputs of the jobs that have ended, in the order in which they ended."""
        ended = [record for record in self._unfiled if not record.job.active]
        for record in sorted(ended, key=lambda each: each.job.ended_at or 0):
            self._unfiled.remove(record)
            self._filed_as[record.job.id] = self._file(record)

    def _file(self, record: TrainJob) -> str | None:
        models = self._site.models
        model = next((id for id in reversed(models) if self._takes(id, record)), None)
        if model is None:
            # A new model is named after its algorithm, so without one none is made.
            if not record.form.algorithm_id:
                return None
            model = f"model-{record.job.id}"
            models[model], self._made_by[model] = [], record
        version = f"V{len(models[model]) + 1}"
        models[model].append(version)
        return f"{model}:{version}"

    def _takes(self, model: str, record: TrainJob) -> bool:
        """Return whether Octopus's search for the job's model finds this one.

        The search leaves an empty algorithm out, so it then finds every model of the user's.
        """
        site, first = self._site, self._made_by.get(model)
        workspace = first.workspace if first else DEFAULT_WORKSPACE
        if model in site.preset | site.shared or workspace != record.workspace:
            return False
        return not record.form.algorithm_id or bool(first and first.algorithm == record.algorithm)
