"""Defines the settings of `type: slurm`."""

import re
from datetime import timedelta
from pathlib import PurePosixPath
from typing import Annotated

from pcm.domain.parsing.fields import Duration, Text, as_line, parsed_by
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.settings import SecretSetting


def _username(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text.strip()):
        raise ValueError("expected a login name, which is ASCII with no spaces")
    return text.strip()


def _work_dir(text: str) -> str:
    folder = PurePosixPath(as_line(text))
    if not folder.is_absolute():
        raise ValueError("expected an absolute path on the cluster")
    if re.search(r"[%\\]", text):
        raise ValueError("must not contain % or \\, which Slurm rewrites in the name of a log")
    return str(folder)


class SlurmSettings(HttpSettings):
    username: Annotated[str, parsed_by(_username)]
    token: SecretSetting
    work_dir: Annotated[str, parsed_by(_work_dir)]
    """A folder that every node shares, for logs and default outputs."""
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
