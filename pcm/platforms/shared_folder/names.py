"""Names the folders of a job. Nothing here touches a disk.

| Below the root | Contents |
|---|---|
| `ATTEMPT/output` | The default `PCM_OUTPUT` |
| `ATTEMPT/output-path` | The real path of a named `output`, as the job saw it |
| `RUN/files/workdir`, `RUN/files/inputs/NAME` | What was staged for the run |
| `JOB-REPLICA.checkpoint` | `PCM_CHECKPOINT` |
| `RUN.replaced` | The checkpoint that a staged one replaced |
| `PREFIX.marks` | When each job used its named `output`: see `marks.py` |

Each name starts with the installation's prefix. They all lie directly in the root, because a folder
in between would have to be writable by both the worker and the jobs' account.
"""

import posixpath
from dataclasses import dataclass

from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected

OUTPUT, OUTPUT_PATH = "output", "output-path"
FILES, WORKDIR, INPUTS = "files", "workdir", "inputs"
ROOT_NOTE = "folder"
"""The key in `Launch.staged` of the root that the files were staged in."""


@dataclass(frozen=True)
class FolderNames:
    root: str
    """The shared folder, as jobs see it."""
    prefix: str

    def path(self, *names: str) -> str:
        return posixpath.join(self.root, *names)

    def checkpoint_name(self, launch: Launch) -> str:
        return f"{self.prefix}{launch.job_id}-{launch.replica}.checkpoint"

    def checkpoint(self, launch: Launch) -> str:
        return self.path(self.checkpoint_name(launch))

    @property
    def marks_name(self) -> str:
        return f"{self.prefix}.marks"


def replaced_name(launch: Launch) -> str:
    return f"{launch.run_name}.replaced"


def staged_workdir(launch: Launch) -> str | None:
    """Return the working folder that was staged for the job, or None if it brings none."""
    return _staged_path(launch, WORKDIR) if launch.work.workdir else None


def staged_inputs(launch: Launch) -> dict[str, str]:
    """Return the folder of each input, as arguments for `Launch.environment`."""
    return {f"input_{name}": _staged_path(launch, INPUTS, name) for name in launch.work.inputs}


def path_in_workdir(field: str, reference: str, workdir: str) -> str:
    """Return what a relative path means in a job with `workdir`: a path in its working folder."""
    if posixpath.normpath(reference).split("/")[0] == "..":
        raise Rejected(
            f"{field}: {reference} is outside the workdir, which is all that is sent with the "
            "job; give a path inside it, or an absolute path"
        )
    return posixpath.normpath(posixpath.join(workdir, reference))


def _staged_path(launch: Launch, *names: str) -> str:
    if not launch.staged or ROOT_NOTE not in launch.staged:
        raise Rejected("the job's files have not been staged")
    return posixpath.join(launch.staged[ROOT_NOTE], launch.run_name, FILES, *names)
