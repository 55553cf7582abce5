"""Says where a train job's files are, in what PCM uploads and in the job's container."""

import shlex
from dataclasses import dataclass

from pcm.domain.jobs.work import Work
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected

# Octopus copies an algorithm to `/code` with a wildcard, which skips top-level names that start
# with a dot. Inside a folder they are copied like any other.
WORKDIR = "workdir"
INPUTS = "inputs"
MARKER_PREFIX = ".pcm-from-"

_OUTPUT = "/model"
_CHECKPOINTS = "/userhome/pcm/checkpoints"


@dataclass(frozen=True)
class Layout:
    algorithm: str
    dataset: str | None
    working_folder: str
    """Relative to `/code`."""
    paths: dict[str, str]
    """Arguments for `Launch.environment`."""
    preparations: list[str]
    """Shell commands to run before the job's own."""


def marker(attempt: str) -> str:
    """Return the name of the empty file that shows which attempt a model version came from."""
    return MARKER_PREFIX + attempt


def inputs_are_a_dataset(work: Work) -> bool:
    """Return whether the inputs are mounted as a dataset, and not copied with the algorithm."""
    if work.inputs and work.datasets and work.code:
        raise Rejected("a job with both code and dataset has no place left for inputs")
    return bool(work.inputs and not work.datasets)


def of_job(launch: Launch) -> Layout:
    work, notes = launch.work, launch.staged or {}
    if (work.workdir or work.inputs) and not notes:
        raise Rejected("the job's files have not been sent")
    algorithm, _, folder = (work.code or "").partition("/")
    paths, preparations = {"output": _OUTPUT}, []
    if "algorithm" in notes:
        algorithm, folder = notes["algorithm"], WORKDIR if work.workdir else ""
        preparations.append(f"true > {shlex.quote(f'{_OUTPUT}/{marker(launch.name)}')} || exit")
    inputs = "/dataset" if "dataset" in notes else f"/code/{INPUTS}"
    paths |= {f"input_{name}": f"{inputs}/{name}" for name in work.inputs}
    # No call can remove a folder from the account's home, so none is made that nothing would use.
    if notes or "PCM_CHECKPOINT" in (work.shell_text() or ""):
        paths["checkpoint"] = f"{_CHECKPOINTS}/{launch.job_id}-{launch.replica}"
        preparations.append(f"mkdir -p {shlex.quote(paths['checkpoint'])} || exit")
    dataset = next(iter(work.datasets), notes.get("dataset"))
    return Layout(algorithm, dataset, folder, paths, preparations)
