"""A real Slurm as a stage for the adapter."""

import shlex
from contextlib import contextmanager
from dataclasses import replace

import pytest

from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms import Work
from tests.clusters.slurm.daemons import Slurm
from tests.support.contract import FILE_FEATURES, Subject
from tests.support.http_relay import HttpRelay
from tests.support.stages import ShellStage

WORKS = {kind: Work(kind=kind, command="true") for kind in BATCH_KINDS}

_SHARED = pytest.StashKey[dict]()


class SlurmStage(ShellStage):
    def __init__(self, folder, slurm):
        super().__init__(folder)
        self.slurm = slurm
        self.url = slurm.url
        self.work_dir = folder / "work dir"
        self.work_dir.mkdir()

    def settings(self):
        return self.slurm.settings(self.work_dir, url=self.url)

    def reporting(self, work):
        # A job that runs in another root cannot see the tests' own Python.
        work = super().reporting(work)
        return replace(work, command=shlex.join(["python3", *shlex.split(work.command)[1:]]))


@contextmanager
def staged(folder, slurm):
    try:
        yield SlurmStage(folder, slurm)
    finally:
        slurm.cancel_all()


def shared_slurm(request, installation):
    """This test process's cluster of that installation, started when it is first needed."""
    clusters = request.config.stash.setdefault(_SHARED, {})
    if installation not in clusters:
        clusters[installation] = Slurm(installation).__enter__()
        request.config.add_cleanup(clusters[installation].__exit__)
    return clusters[installation]


def contract_subject(installation):
    """The installation as a subject of the adapter contract, behind a relay that injects faults."""

    @contextmanager
    def relayed(folder, request):
        slurm = shared_slurm(request, installation)
        with staged(folder, slurm) as stage, HttpRelay(slurm.port) as relay:
            stage.url, stage.faults = relay.url, relay.faults
            yield stage

    return Subject(
        stage=relayed,
        features=FILE_FEATURES | {"faults", "log_files", "secret", "tidy"},
        works=WORKS,
        unused_id="999999",
        gives_log_tails=True,
        marks=(pytest.mark.cluster,),
    )
