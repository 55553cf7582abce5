"""Says where a run's files are in a site's object store. Under the configured prefix there are:

    runs/RUN/code/master.zip     the working folder
    runs/RUN/inputs/NAME/        each input
    runs/RUN/staged              an empty object, written once everything else is in place
    outputs/RUN/                 the default output
    checkpoints/JOB-REPLICA/     the checkpoint, which all the runs of a replica share

The working folder is one archive, because objects have no run bits and sites limit their number.
"""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from pcm.platforms.contract import Launch

# C2Net unpacks code only under this name.
ARCHIVE = "master.zip"
_TOP_FOLDERS = ("runs", "outputs", "checkpoints")


@dataclass(frozen=True)
class Layout:
    """The folders of one run. Each is a key in `bucket`, with no final slash."""

    bucket: str
    prefix: str
    run_name: str
    replica: str
    filled_inputs: frozenset[str] = frozenset()
    """The inputs that have a file. An object store cannot hold an empty folder."""
    has_checkpoint: bool = False
    """Whether the run must fetch the checkpoint as it starts."""

    @classmethod
    def at(cls, bucket: str, prefix: str, launch: Launch) -> Self:
        return cls(bucket, prefix, launch.run_name, f"{launch.job_id}-{launch.replica}")

    @classmethod
    def of(cls, launch: Launch) -> Self | None:
        """Return the layout that a run was staged with, whatever the settings say by now."""
        if (notes := launch.staged) is None:
            return None
        return cls(
            notes["bucket"],
            notes["prefix"],
            launch.run_name,
            f"{launch.job_id}-{launch.replica}",
            frozenset(notes["filled_inputs"].split()),
            bool(notes["has_checkpoint"]),
        )

    def notes(self) -> Mapping[str, str]:
        return {
            "bucket": self.bucket,
            "prefix": self.prefix,
            "filled_inputs": " ".join(sorted(self.filled_inputs)),
            "has_checkpoint": "yes" if self.has_checkpoint else "",
        }

    @property
    def run(self) -> str:
        return posixpath.join(self.prefix, "runs", self.run_name)

    @property
    def marker(self) -> str:
        return f"{self.run}/staged"

    @property
    def code(self) -> str:
        return f"{self.run}/code"

    @property
    def archive(self) -> str:
        return f"{self.code}/{ARCHIVE}"

    @property
    def output(self) -> str:
        return posixpath.join(self.prefix, "outputs", self.run_name)

    @property
    def checkpoint(self) -> str:
        return posixpath.join(self.prefix, "checkpoints", self.replica)

    def input(self, name: str) -> str:
        return f"{self.run}/inputs/{name}"

    def url(self, key: str) -> str:
        return f"s3://{self.bucket}/{key}"

    def folder_url(self, key: str) -> str:
        return f"{self.url(key)}/"


def reaches_jobs_files(reference: str, bucket: str, prefix: str) -> bool:
    """Return whether a reference is inside the folders that hold all jobs' files, or above them."""
    path = reference.removeprefix("s3:").removeprefix("obs:").lstrip("/")
    named = posixpath.normpath(path) + "/"
    folders = (posixpath.join(bucket, prefix, each) + "/" for each in _TOP_FOLDERS)
    return any(named.startswith(folder) or folder.startswith(named) for folder in folders)
