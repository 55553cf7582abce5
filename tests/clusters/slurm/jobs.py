"""Starts jobs on the tests' Slurm, and reads how they ended."""

from dataclasses import replace

from tests.support.waiting import eventually


def launch_on(rig, work, cards=0, queue="main"):
    offers = rig.adapter.specs().offers
    (offer,) = (each for each in offers if (each.queue, each.cards) == (queue, cards))
    return replace(rig.launch(work), offer=offer)


def ending(rig, job):
    eventually(lambda: rig.adapter.status(job).over)
    return rig.adapter.status(job)


def log(rig, job):
    return rig.adapter.logs(job, None).data.decode()


def run_all(rig, works):
    """Run the jobs side by side, and return the state and the sorted log lines of each, by name."""
    jobs = {name: rig.create(rig.launch(work)) for name, work in works.items()}
    return {
        name: (ending(rig, job).state, sorted(log(rig, job).splitlines()))
        for name, job in jobs.items()
    }
