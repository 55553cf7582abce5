"""A real Slurm as a stage for the adapter."""

from contextlib import contextmanager

import pytest

from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms import Work
from tests.clusters.slurm.daemons import Slurm
from tests.support.stages import ShellStage

WORKS = {kind: Work(kind=kind, command="true") for kind in BATCH_KINDS}

_SHARED = pytest.StashKey[Slurm]()


class SlurmStage(ShellStage):
    def __init__(self, folder, slurm):
        super().__init__(folder)
        self.slurm = slurm
        self.url = slurm.url
        self.work_dir = folder / "work dir"
        self.work_dir.mkdir()

    def settings(self):
        return self.slurm.settings(self.work_dir, url=self.url)


@contextmanager
def staged(folder, slurm):
    try:
        yield SlurmStage(folder, slurm)
    finally:
        slurm.cancel_all()


def shared_slurm(request):
    """The cluster of this test process, started when it is first needed."""
    stash = request.config.stash
    if _SHARED not in stash:
        stash[_SHARED] = Slurm().__enter__()
        request.config.add_cleanup(stash[_SHARED].__exit__)
    return stash[_SHARED]
