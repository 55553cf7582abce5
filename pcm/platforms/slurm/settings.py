"""Defines the settings of `type: slurm`."""

import re
from datetime import timedelta
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from pcm.domain.parsing.fields import Count, Duration, FilePath, Text, as_line, parsed_by
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.settings import SecretSetting


def _username(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text.strip()):
        raise ValueError("expected a login name, which is ASCII with no spaces")
    return text.strip()


def _cluster_path(text: str) -> str:
    folder = PurePosixPath(as_line(text))
    if not folder.is_absolute():
        raise ValueError("expected an absolute path on the cluster")
    return str(folder)


def _work_dir(text: str) -> str:
    if re.search(r"[%\\]", text):
        raise ValueError("must not contain % or \\, which Slurm rewrites in the name of a log")
    return _cluster_path(text)


class SlurmSettings(HttpSettings):
    username: Annotated[str, parsed_by(_username)]
    token: SecretSetting
    work_dir: Annotated[str, parsed_by(_work_dir)]
    """A folder that every node shares, for logs and for the files that go to and from jobs."""
    mounts: dict[Annotated[str, parsed_by(_cluster_path)], FilePath] = Field(default_factory=dict)
    """Where the worker has the cluster's folders mounted, by their paths on the cluster.

    `work_dir` needs an entry only if it has another path on the worker.
    """
    uid: Count | None = None
    """The user id of `username`. By default the worker looks the name up on its own host."""
    partition: Text | None = None
    """The only partition to use. By default every partition is used, each as a queue."""
    account: Text | None = None
    qos: Text | None = None
    """The quality of service to ask for. By default it is that of the user's association."""
    constraint: Text | None = None
    """The features that a job's nodes must have, written as for `sbatch --constraint`."""
    reservation: Text | None = None
    """The reservation that jobs run in."""
    setup: Annotated[str, parsed_by(str)] = ""
    """Shell lines that run before each job, such as `module load python`."""
    min_job_age: Duration = timedelta(seconds=300)
    """The cluster's `MinJobAge`: how long its controller remembers an ended job."""

    def connect(self, site: Site) -> Adapter:
        from pcm.platforms.slurm.adapter import SlurmAdapter

        return SlurmAdapter(self, site)
