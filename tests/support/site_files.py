"""Drives an adapter's `stage` and `collect` against an emulated site, as the workers would."""

from dataclasses import replace

from pcm.platforms import Folder, NotReady
from tests.support.folder_contents import contents
from tests.support.waiting import eventually

SAVES_WHEN_STOPPED = (
    """sh -c 'trap "sleep 1; echo saved > ${PCM_OUTPUT:?}/a; exit" TERM; kill "${LAUNCHER:?}";"""
    """ for _ in 1 2 3 4 5 6 7 8 9; do sleep 1; done'; touch "${PCM_OUTPUT:?}/next" """
)
"""A command whose program stops the process `LAUNCHER`, and needs a moment to save its work."""


def launch_of(rig, work, **fields):
    launch = rig.launch(work)
    return replace(launch, run=0, run_name=launch.name + "f", **fields)


def once_ready(call):
    """Repeat a call for as long as it raises `NotReady`, and return its result."""
    results = []

    def returned():
        try:
            results.append(call())
        except NotReady:
            return False
        return True

    eventually(returned)
    return results[0]


def staged(rig, launch, files):
    return replace(launch, staged=once_ready(lambda: rig.adapter.stage(launch, files)))


def collect(rig, job, launch):
    return contents(rig.adapter.collect(job, launch, Folder.OUTPUT))
