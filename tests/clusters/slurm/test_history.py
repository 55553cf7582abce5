"""Against a cluster that forgets a job two seconds after its end, and has a slurmdbd."""

from dataclasses import replace
from datetime import timedelta

import pytest

from pcm.platforms import AttemptState, NoSuchJob, PlatformError, Rejected, Work
from tests.clusters.slurm.daemons import Slurm
from tests.support.cluster import Cluster
from tests.support.fault_proxy import FaultProxy
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def slurm(installation):
    with Slurm(installation, accounting=True, min_job_age=2) as slurm:
        yield slurm


def test_a_purged_job_is_asked_of_slurmdbd_and_is_never_missing_for_want_of_an_answer(rig, slurm):
    good, bad = (rig.create(rig.launch(Work(command=line))) for line in ("true", "exit 3"))
    refused = rig.launch(Work(command="true", memory_bytes=2**40))
    with pytest.raises(Rejected):
        rig.create(refused)
    eventually(lambda: not any(slurm.jobs(each.name) for each in (good, bad, refused)))

    def long_after(wanted):
        return rig.adapter.find(replace(wanted, sent_at=wanted.sent_at - timedelta(hours=1)))

    assert not rig.adapter.statuses([good, bad])
    assert rig.adapter.status(good).state == AttemptState.SUCCEEDED
    failed = rig.adapter.status(bad)
    assert failed.state == AttemptState.FAILED
    assert failed.exit_code != 0
    assert failed.started_at <= failed.ended_at
    assert [(each.id, each.state) for each in long_after(good)] == [(good.id, "succeeded")]
    assert not long_after(rig.name_of(refused))
    history = {each.name: each.state for each in rig.adapter.history(good.sent_at)}
    assert history == {good.name: "succeeded", bad.name: "failed"}
    for other in (replace(good, id="999999"), replace(good, name=bad.name)):
        with pytest.raises(NoSuchJob):
            rig.adapter.status(other)

    with slurm.without("slurmdbd"), pytest.raises(PlatformError, match="slurmdbd") as caught:
        rig.adapter.status(good)
    assert type(caught.value) is PlatformError


def test_a_success_that_is_purged_during_an_outage_is_lost_unless_slurmdbd_has_it(stage, slurm):
    with FaultProxy(slurm.port) as full, FaultProxy(slurm.port_without_history) as bare:
        proxies = {"full": full, "bare": bare}
        settings = stage.settings() | {"min_job_age": "2s"}
        platforms = {name: settings | {"url": each.url} for name, each in proxies.items()}
        database_url = f"sqlite:///{stage.folder}/pcm.db"
        with Cluster(stage.folder, database_url, None, platforms) as pcm:
            pcm.start_together()
            document = {
                "user": "alice",
                "command": stage.long_running(Work()).command,
                "retries": 1,
            }
            ids = [pcm.client.submit(document | {"platforms": name}).id for name in proxies]
            eventually(lambda: all(job.state == "running" for job in pcm.client.get_many(ids)))
            names = [job.attempts[0].remote_name for job in pcm.client.get_many(ids)]

            with full.outage(), bare.outage():
                for job_id in ids:
                    (stage.folder / f"{job_id}.succeeded").touch()
                eventually(lambda: not any(map(slurm.jobs, names)))
                # It comes too late, and must not pass for the cause of the jobs' absence.
                pcm.client.stop_many(ids)

            jobs = [pcm.client.wait(job_id, timeout=60) for job_id in ids]
            assert [(job.state, [each.state for each in job.attempts]) for job in jobs] == [
                ("succeeded", ["succeeded"]),
                ("failed", ["lost"]),
            ]
