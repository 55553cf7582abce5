"""Says where a run's files are in the work claim.

Each replica of a job has one folder there, `PREFIX/JOB-REPLICA`, which holds:

| Folder                       | Is                                  | Made by     |
|------------------------------|-------------------------------------|-------------|
| `checkpoint`                 | `PCM_CHECKPOINT`, for all its runs  | The kubelet |
| `output-RUN_NAME`            | `PCM_OUTPUT`, if the job names none | The kubelet |
| `RUN_NAME/work`              | The working folder                  | `stage`     |
| `RUN_NAME/inputs/NAME`       | An input                            | `stage`     |

So a job that brings no files needs no helper pod before it starts.
"""

from dataclasses import dataclass

from pcm.platforms.contract import Launch

CLAIM_KEY = "work_claim"
"""The key of the claim in a job's scope. So its files are found after the setting has changed."""

WORKDIR, INPUTS, CHECKPOINT = "work", "inputs", "checkpoint"


@dataclass(frozen=True)
class WorkFolders:
    """The paths are relative to the top of the claim."""

    claim: str
    replica: str
    run_name: str

    @classmethod
    def of(cls, launch: Launch, prefix: str) -> "WorkFolders | None":
        """Return the run's folders, or None if it was sent while no work claim was set."""
        if claim := launch.scope.get(CLAIM_KEY):
            replica = f"{prefix}/{launch.job_id}-{launch.replica}"
            return cls(claim, replica, launch.run_name or launch.name)
        return None

    @property
    def checkpoint(self) -> str:
        return f"{self.replica}/{CHECKPOINT}"

    @property
    def output(self) -> str:
        return f"{self.replica}/output-{self.run_name}"

    @property
    def workdir(self) -> str:
        return f"{self.replica}/{self.run_name}/{WORKDIR}"

    def input(self, name: str) -> str:
        return f"{self.replica}/{self.run_name}/{INPUTS}/{name}"
