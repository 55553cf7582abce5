"""A `SharedFolder` with no platform around it, whose jobs the test plays by changing files."""

import os
from contextlib import contextmanager
from dataclasses import replace

import pytest

from pcm.platforms import Folder, Inbound, Launch, Offer, Work
from pcm.platforms.local.output_marks import OutputMarks
from pcm.platforms.local.state import JobFolder
from pcm.platforms.shared_folder.folder import SharedFolder
from pcm.platforms.shared_folder.names import FolderNames
from tests.support.folder_contents import contents, files

JOBS, WORKER, GROUP = 41001, 41002, 41003
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as several users")


class Share:
    def __init__(self, folder, job_id="job1", **settings):
        self.root = folder / "jobs"
        self.root.mkdir(exist_ok=True)
        self.shared = SharedFolder(
            names=FolderNames(str(self.root), "pcm"),
            root=self.root,
            attempts=self.root,
            **{"account": os.geteuid(), **settings},
        )
        self.launch = Launch(
            name=f"pcm{job_id}a",
            job_id=job_id,
            replica=0,
            run_name=f"pcm{job_id}run",
            work=Work(workdir=True),
            offer=Offer(source_id="s", kinds=frozenset()),
        )
        self.run = self.root / self.launch.run_name
        self.workdir = self.run / "files/workdir"
        self.output = self.root / self.launch.name / "output"
        self.checkpoint = self.root / f"pcm{job_id}-0.checkpoint"

    def stage(self, **folders):
        sources = {name: x if callable(x) else files(x) for name, x in folders.items()}
        return self.shared.stage(self.launch, Inbound(**sources))

    def entries(self, folder=Folder.OUTPUT):
        return self.shared.collect(self.launch.name, self.launch, folder)

    def collect(self, folder=Folder.OUTPUT):
        return contents(self.entries(folder))

    def discard(self):
        self.shared.discard(self.launch)

    def begin(self, output):
        """Start a job that names this `output`, and return its marks."""
        self.launch = replace(self.launch, work=Work(output=str(output)))
        job = JobFolder(self.root.parent, self.launch.name)
        job.path.mkdir()
        return OutputMarks(job, str(output), str(self.root / "pcm.marks"))


@contextmanager
def acting_as(user, *groups):
    before = os.getgroups()
    os.setgroups(groups)
    os.setegid(user)
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(before)


def tree(folder):
    """Every entry below the folder, with the text of each file."""
    return {
        str(path.relative_to(folder)): path.read_text() if path.is_file() else None
        for path in folder.rglob("*")
    }
