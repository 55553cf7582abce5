"""What needs no cluster. `tests/clusters/slurm/test_files.py` has real jobs."""

import os
from dataclasses import replace

import pytest

from pcm.platforms import Inbound, Launch, NotSetUp, Offer, Rejected, Site, Work
from pcm.platforms.shared_folder.names import FolderNames
from pcm.platforms.slurm.submission import submit_body

OFFER = Offer(source_id="s", kinds=frozenset())
LAUNCH = Launch(
    name="pcm1",
    job_id="j",
    replica=0,
    run_name="pcmrun",
    work=Work(command="true"),
    offer=OFFER,
    folder="/laptop",
    staged={"folder": "/w"},
)


def body(configure, work, **changes):
    launch = replace(LAUNCH, work=replace(LAUNCH.work, **work), **changes)
    return submit_body(launch, configure(), FolderNames("/w", "pcm"), 38)


def test_with_a_workdir_relative_paths_are_in_it(configure):
    work = {"workdir": True, "datasets": ("./data",), "models": ("/models/a",), "output": "out"}

    variables = body(configure, work)["job"]["environment"]

    assert [variables[f"PCM_{name}"] for name in ("DATASET", "MODEL", "OUTPUT")] == [
        "/w/pcmrun/files/workdir/data",
        "/models/a",
        "/w/pcmrun/files/workdir/out",
    ]
    with pytest.raises(Rejected, match="is outside the workdir"):
        body(configure, {"workdir": True, "datasets": ("../data",)})


def test_a_secret_that_would_pass_through_a_command_line_is_rejected(configure):
    with pytest.raises(Rejected, match="secrets: SLURM_JWT is a name that") as caught:
        body(configure, {}, secrets={"SLURM_JWT": "hunter2"})

    assert "hunter2" not in str(caught.value)


def test_a_user_that_the_workers_host_does_not_know_needs_uid(configure, tmp_path):
    def stage(**more):
        settings = configure(username="only-on-the-cluster", work_dir=str(tmp_path), **more)
        adapter = settings.connect(Site(name="hpc", prefix="pcm", home=tmp_path))
        try:
            return adapter.stage(LAUNCH, Inbound())
        finally:
            adapter.close()

    with pytest.raises(NotSetUp, match="give the platform the setting uid"):
        stage()
    assert stage(uid=os.geteuid()) == {"folder": str(tmp_path)}
