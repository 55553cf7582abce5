"""A job from a user of the server runs on a worker's host only if that platform is open."""

import pytest
import sqlalchemy as sa

from pcm import InvalidInput, Unplaceable
from pcm.domain.duties import Duty
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.origin import Origin
from pcm.domain.placement import shapes
from pcm.platforms import HostPlatformSettings, registry
from pcm.platforms.local.settings import LocalSettings
from pcm.store import platforms
from pcm.store.tables.jobs import jobs
from tests.services.test_restoring import back_up, recover
from tests.support.rig import DEFAULTS

CLOSED, OPEN = {"type": "local"}, {"type": "local", "open_to_users": True}
ECHO, FAILING = {"command": "echo hi"}, {"command": "exit 1"}
GRID = {"sweep": {"grid": {"x": [1, 2]}}}
ALICE = {"user": "alice"}


def reconfigure(rig, **entries):
    rig.restart(platforms={name: DEFAULTS | entry for name, entry in entries.items()})


def assert_refused(call, *args):
    with pytest.raises(Unplaceable, match="open_to_users") as refusal:
        call(*args)
    assert [each.code for each in refusal.value.objections] == ["not_allowed"]


def assert_waits_unsent(rig, job_id):
    rig.run_for(3)
    job = rig.client.get(job_id)
    assert (job.state, job.reason.code, job.attempts) == ("queued", "not_allowed", ())
    assert "open_to_users" in job.reason.message


@pytest.fixture
def closed(build):
    return build(here=CLOSED)


@pytest.fixture
def opened(build):
    return build(here=OPEN)


def test_a_closed_platform_refuses_every_way_in_which_a_user_submits(closed, serve):
    api = serve(closed)
    for caller in (
        api.client("alice"),
        api.client("portal", "service", on_behalf_of="alice"),
        api.client("root", "operator", on_behalf_of="alice"),
    ):
        assert_refused(caller.submit, ECHO)
        assert_refused(caller.submit, ECHO | {"platforms": ["here"], "hold": True})
        assert_refused(caller.submit, ECHO | {"replicas": {"here": 2}})
        assert_refused(caller.submit_many, [ECHO])
        assert_refused(caller.submit_sweep, ECHO | GRID)
        plan = caller.plan(ECHO)
        assert (plan.refused, plan.platform) == (True, None)
        assert caller.specs() == []
    assert closed.client.list() == []


def test_operators_and_direct_clients_use_a_closed_platform(closed, serve):
    operator = serve(closed).client("root", "operator")

    for caller in (operator, closed.client):
        assert {spec.platform for spec in caller.specs(user="alice")} == {"here"}
        closed.reach(caller.submit(ECHO | ALICE).id, "succeeded")


def test_an_open_platform_runs_a_users_job(opened, serve):
    alice = serve(opened).client("alice")

    assert {spec.platform for spec in alice.specs()} == {"here"}
    opened.reach(alice.submit(ECHO).id, "succeeded")


@pytest.mark.parametrize("field", ["origin", "_origin", "from_user", "folder", "_folder"])
def test_a_document_cannot_give_its_own_origin_or_folder(closed, serve, field):
    reply = serve(closed).session("alice").post("/v1/jobs", json=ECHO | {field: "direct"})

    assert reply.status_code == 422
    with pytest.raises(InvalidInput, match=field):
        JobSpec(**ECHO, **{field: "direct"})


def test_a_platform_that_has_not_published_the_setting_is_closed(opened, serve):
    with opened.db.write() as tx:
        platforms.update(tx, "here", open_to_users=None)

    assert_refused(serve(opened).client("alice").submit, ECHO)


def test_a_queued_job_waits_while_the_platform_is_closed_and_holds_up_no_other(opened, serve):
    job = serve(opened).client("alice").submit(ECHO)
    twin = opened.client.submit(ECHO | ALICE)
    reconfigure(opened, here=CLOSED)

    opened.reach(twin.id, "succeeded")
    assert_waits_unsent(opened, job.id)

    # Time stands still, so it is not the routine review that finds the job.
    reconfigure(opened, here=OPEN)
    opened.step()
    assert opened.attempts(job.id)


def test_a_platform_that_is_added_later_gets_no_job_of_a_user(opened, serve):
    job = serve(opened).client("alice").submit(ECHO)

    reconfigure(opened, later=CLOSED)

    assert_waits_unsent(opened, job.id)


def test_a_job_that_was_placed_before_the_platform_closed_is_not_started(opened, serve, tmp_path):
    job = serve(opened).client("alice").submit({"command": f"touch {tmp_path}/ran"})
    opened.run(Duty.PLACE)
    assert opened.state(job.id) == "submitting"

    reconfigure(opened, here=CLOSED)

    assert "open_to_users" in opened.reach(job.id, "failed").reason.message
    assert not (tmp_path / "ran").exists()


def test_a_retry_does_not_start_once_the_platform_is_closed(opened, serve, tmp_path):
    command = f"until [ -e {tmp_path}/go ]; do sleep 0.05; done; exit 1"
    job = serve(opened).client("alice").submit({"command": command, "retries": 1})
    opened.reach(job.id, "running")

    reconfigure(opened, here=CLOSED)
    (tmp_path / "go").touch()

    opened.reach(job.id, "queued")
    opened.run_for(90, pace=30)
    assert len(opened.attempts(job.id)) == 1
    assert opened.client.get(job.id).reason.code == "not_allowed"


def test_nobody_can_run_a_users_job_again_on_a_closed_platform(opened, serve):
    api = serve(opened)
    alice = api.client("alice")
    job, sweep = alice.submit(FAILING | {"key": "k"}), alice.submit_sweep(FAILING | GRID)
    saved = alice.submit(ECHO | {"hold": True})
    for job_id in (job.id, *sweep.jobs):
        opened.reach(job_id, "failed")
    reconfigure(opened, here=CLOSED)

    assert opened.client.submit(FAILING | ALICE | {"key": "k"}).id == job.id
    for caller in (alice, api.client("root", "operator"), opened.client):
        assert_refused(caller.restart, job.id)
        assert_refused(caller.retry_sweep, sweep.id)
        assert_refused(caller.release, saved.id)


def test_a_user_cannot_run_a_direct_job_again_on_a_closed_platform(closed, serve):
    alice, direct = serve(closed).client("alice"), closed.client
    job = direct.submit(FAILING | ALICE | {"key": "k"})
    sweep = direct.submit_sweep(FAILING | GRID | ALICE)
    saved = direct.submit(ECHO | ALICE | {"hold": True})
    for job_id in (job.id, *sweep.jobs):
        closed.reach(job_id, "failed")

    assert alice.submit(FAILING | {"key": "k"}).id == job.id
    assert_refused(alice.restart, job.id)
    assert_refused(alice.retry_sweep, sweep.id)
    assert_refused(alice.release, saved.id)

    closed.reach(direct.release(saved.id).id, "succeeded")
    assert closed.reach(direct.restart(job.id).id, "failed").attempts


def test_a_direct_job_that_a_user_has_released_is_the_users_from_then_on(opened, serve):
    saved = opened.client.submit(ECHO | ALICE | {"hold": True})
    serve(opened).client("alice").release(saved.id)

    reconfigure(opened, here=CLOSED)

    assert_waits_unsent(opened, saved.id)


def test_a_users_job_is_not_moved_to_a_closed_platform(build, serve, east):
    rig = build(east=east, here=CLOSED)
    east.pending_for = None
    anywhere = {"image": {"east": "img1", "here": None}, "move_after": "1m"}
    job = rig.reach(serve(rig).client("alice").submit(ECHO | anywhere).id, "pending")

    rig.run_for(120, pace=15)
    assert rig.state(job.id) == "pending"

    rig.client.cordon("east", drain=True)
    rig.reach(job.id, "queued")
    rig.run_for(3)
    assert [attempt.platform for attempt in rig.attempts(job.id)] == ["east"]


def test_a_backup_from_when_the_platform_was_open_does_not_open_it(opened, serve):
    job = serve(opened).client("alice").submit(ECHO)
    restore = back_up(opened)
    reconfigure(opened, here=CLOSED)

    restore()
    recover(opened)

    assert_waits_unsent(opened, job.id)


def test_only_a_users_stored_document_is_unreadable_to_an_older_worker(opened, serve):
    serve(opened).client("alice").submit(ECHO)
    opened.client.submit(ECHO | ALICE)

    with opened.db.read() as tx:
        users, direct = tx.run(sa.select(jobs.c.document).order_by(jobs.c.seq)).scalars()

    assert JobSpec.from_stored(direct).command == "echo hi"
    with pytest.raises(InvalidInput, match="from_user"):
        JobSpec.from_stored(users)


def test_a_rejected_job_fails_and_does_not_wait_for_a_closed_platform(build, serve):
    rig = build(here=CLOSED, there=OPEN)

    job = serve(rig).client("alice").submit({"script": "missing.py"})

    assert "there rejected it" in rig.reach(job.id, "failed").reason.message


def test_only_a_users_job_has_digests_of_its_own():
    def digests(origin):
        document = JobSpec(**ECHO, **ALICE).with_origin(origin)
        return {shapes.shape_of(document, None, None), shapes.lane_of(document, None, None, {})}

    assert digests(Origin.OPERATOR) == digests(Origin.DIRECT)
    assert digests(Origin.USER).isdisjoint(digests(Origin.DIRECT))


class PlugInSettings(HostPlatformSettings):
    def connect(self, site):
        return LocalSettings(type="local").connect(site)


def test_a_plug_in_that_runs_jobs_on_the_host_is_closed_in_the_same_way(build, serve, monkeypatch):
    monkeypatch.setattr(registry, "_plug_ins", lambda: {"mine": f"{__name__}:PlugInSettings"})
    entry = {"type": "mine"}
    rig = build(here=entry)
    alice = serve(rig).client("alice")
    assert_refused(alice.submit, ECHO)

    reconfigure(rig, here=entry | {"open_to_users": True})

    rig.reach(alice.submit(ECHO).id, "succeeded")
