from datetime import timedelta
from decimal import Decimal

import pytest

from pcm import InvalidInput, NotFound, Refused, Unplaceable
from pcm.domain.duties import Duty, WakeUp
from pcm.store.database import Lock
from tests.support.metering import (
    ONE_CARD,
    TWO_CARDS,
    YEAR,
    assert_books_balance,
)
from tests.support.rig import both_ways
from tests.support.waiting import eventually


def waits(rig, **fields):
    job_id = rig.submit(**{"resources": ONE_CARD} | fields)
    rig.run_for(2)
    job = rig.client.get(job_id)
    assert (job.state, job.attempts) == ("queued", ())
    return job


@both_ways
def test_setting_one_figure_keeps_the_others_and_each_change_is_audited(sql_rig):
    client = sql_rig.client
    client.set_quota(user="alice", kind=["train", "debug"], jobs=2, budget="7.5", by="ops")
    client.set_quota(user="alice", kind=["NOTEBOOK", "train"], cards=0, by="ops")
    client.set_quota(user="alice", kind=["notebook", "train"], cards=0, by="ops")

    (quota,) = client.quotas()
    assert (quota.jobs, quota.cards, quota.budget) == (2, 0, Decimal("7.5"))

    client.remove_quota(user="alice", kind=["debug", "train"], only="jobs", by="ops")
    assert [(x.jobs, x.cards) for x in client.quotas()] == [(None, 0)]
    client.remove_quota(user="alice", kind=["debug", "train"], by="ops")
    assert client.quotas() == []
    changes = client.audit("quota", "user alice")
    assert [x.action for x in changes] == ["set", "set", "remove", "remove"]
    assert (changes[1].actor, changes[1].old["cards"], changes[1].new["cards"]) == ("ops", None, 0)
    assert changes[3].new is None


def test_a_bad_quota_is_refused_and_changes_nothing(rig):
    before = rig.client.audit()
    for error, words, fields in [
        (InvalidInput, "give a limit", {"jobs": None}),
        (InvalidInput, "just one", {"org": "vision"}),
        (InvalidInput, "just one", {"user": None}),
        (InvalidInput, "user: must not be empty", {"user": " "}),
        (InvalidInput, "0 or more", {"cards": -1}),
        (InvalidInput, "negative", {"budget": "-1"}),
        (InvalidInput, "not an amount", {"budget": "NaN"}),
        (InvalidInput, "did you mean train", {"kind": "trian"}),
        (InvalidInput, "has passed", {"expires": "2001-01-01"}),
        (InvalidInput, "not a time", {"expires": "2031-02-30"}),
        (InvalidInput, "expires", {"expires": "7"}),
        (NotFound, "did you mean east", {"platform": ["east", "eats"]}),
        (NotFound, "no accelerator 'A100'", {"accelerator": "A100"}),
        (NotFound, "no organisation 'vision'", {"user": None, "org": "vision"}),
    ]:
        with pytest.raises(error, match=words):
            rig.client.set_quota(**{"user": "alice", "jobs": 1} | fields)
    with pytest.raises(NotFound, match="no such quota"):
        rig.client.remove_quota(user="alice")

    assert (rig.client.quotas(), rig.client.audit()) == ([], before)


def test_a_job_over_quota_names_the_limit_and_its_holder_and_runs_once_it_is_raised(rig):
    rig.client.set_quota(each="user", jobs=1)
    holder, _ = rig.running()
    rig.running(user="bob")

    job = waits(rig)
    assert job.reason.code == "quota"
    assert f"user alice's limit of 1 active job: 1 in use by {holder}" in job.reason.message

    rig.client.set_quota(user="alice", jobs=2)
    assert list(rig.mailbox) == [WakeUp(Duty.PLACE)]
    rig.run(*rig.mailbox.popleft())
    assert rig.state(job.id) == "submitting"


def test_setting_a_quota_waits_for_the_placing_pass_under_way(east, build, postgres_url):
    rig = build(postgres_url, east=east)

    def blocked():
        with rig.db.read() as tx:
            query = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
            return tx.connection.exec_driver_sql(query).scalar()

    with rig.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        setting = rig.spawn(rig.client.set_quota, user="alice", jobs=0)
        eventually(lambda: blocked() or setting.done())
        assert not setting.done()
    assert setting.result().jobs == 0


def test_an_organisations_members_share_its_limit(rig):
    rig.client.add_org("vision", ["alice", "bob"])
    rig.client.set_quota(each="org", cards=2)
    rig.running(user="bob", resources=TWO_CARDS)

    assert "org vision's limit of 2 cards" in waits(rig).reason.message
    own, shared = rig.client.accounts(user="alice")
    assert (own.cards, own.waiting, own.limits) == (0, 1, {})
    assert (shared.subject, shared.cards, shared.limits["cards"].amount) == ("vision", 2, 2)
    rig.running(user="carol", resources=TWO_CARDS)


@pytest.mark.parametrize("quota", [{"org": "vision", "cards": 2}, {"each": "org", "budget": 9}])
def test_a_member_of_several_must_say_who_pays_once_any_has_a_limit(rig, quota):
    rig.client.add_org("vision", ["alice"])
    rig.client.add_org("speech", ["alice"])
    earlier = rig.submit(key="earlier")

    rig.client.set_quota(**quota)

    with pytest.raises(Refused, match=r"org: is required for 'alice'; .* 'speech' or 'vision'"):
        rig.submit()
    assert rig.submit(key="earlier") == earlier
    rig.client.stop(earlier)
    with pytest.raises(Refused, match="submit the job with the one that pays"):
        rig.client.restart(earlier)
    assert rig.client.get(rig.submit(org="speech")).org == "speech"
    assert rig.client.get(rig.submit(user="carol")).org is None


def test_a_temporary_quota_gives_way_to_the_lasting_one(rig):
    rig.client.set_quota(user="alice", cards=1)
    rig.client.set_quota(user="alice", cards=2, expires="1h")
    rig.running(resources=ONE_CARD)
    rig.running(resources=ONE_CARD)

    rig.advance(3600)

    assert "limit of 1 card: 2 in use" in waits(rig).reason.message
    assert [quota.cards for quota in rig.client.quotas()] == [1]
    renewed = rig.client.set_quota(user="alice", jobs=5, expires=timedelta(hours=1))
    assert renewed.cards is None
    rig.client.remove_quota(user="alice", temporary=True)
    assert [quota.cards for quota in rig.client.quotas()] == [1]


def test_a_job_is_refused_only_if_no_expiry_will_make_room_for_it(rig):
    rig.client.set_quota(user="alice", cards=0, expires="1h")
    frozen = waits(rig, resources=TWO_CARDS)
    rig.client.set_quota(user="bob", cards=1)
    rig.client.set_quota(user="bob", cards=0, expires="1h")
    rig.client.set_quota(user="carol", budget=0)

    for user in ("bob", "carol"):
        with pytest.raises(Unplaceable, match=f"the job alone exceeds user {user}'s"):
            rig.submit(user=user, resources=TWO_CARDS)
    rig.advance(3600)
    rig.reach(frozen.id, "running")


def test_any_kinds_platforms_and_accelerators_can_be_counted_with_no_quota(east, west, build):
    rig = build(east=east, west=west)
    rig.running(platforms=["east"])
    rig.running(platforms=["east"], resources=TWO_CARDS)
    rig.running(platforms=["west"], resources={"accelerator": "NPU"}, kind="benchmark")
    rig.running(platforms=["west"], user="bob")
    rig.submit(hold=True)

    def count(**narrowing):
        return rig.client.account(user="alice", **narrowing).jobs

    assert count() == count(platform=["east", "west"]) == 3
    assert count(accelerator="gpu") == count(accelerator="CPU") == 1
    assert count(kind="TRAIN", platform="east", accelerator="CPU/GPU") == 2
    assert count(kind="BRAINSCORE") == count(kind="snn4imagenet", accelerator="NPU") == 1
    assert count(kind="DEBUG", platform="west", accelerator="NPU") == 0
    assert [rig.client.account(user="alice", kind=x).waiting for x in ("train", "debug")] == [1, 0]
    assert rig.client.account(user="nobody").jobs == 0


def test_a_job_holds_its_slot_under_an_unknown_status_and_until_its_stop_is_confirmed(rig, east):
    rig.client.set_quota(user="alice", jobs=1)
    holder, remote_id = rig.running()
    east.set_status(remote_id, "RESIZING")
    second = waits(rig)

    rig.client.stop(holder)
    rig.run_for(3)
    assert (rig.state(holder), rig.state(second.id)) == ("stopping", "queued")
    assert rig.client.account(user="alice").holders == (holder,)

    east.set_status(remote_id, None)
    rig.reach(second.id, "running")


@pytest.mark.parametrize("scope", [{"user": "alice"}, {"org": "vision"}])
def test_a_large_job_is_not_starved_by_small_ones(rig, east, scope):
    rig.client.add_org("vision", ["alice", "bob"])
    rig.client.set_quota(**scope, cards=2)
    rival = scope.get("user", "bob")
    small = [rig.running(user=rival, resources=ONE_CARD) for _ in range(2)]
    large = rig.submit(resources=TWO_CARDS)
    later = rig.submit(user=rival, resources=ONE_CARD)

    east.finish(small[0][1])
    rig.reach(small[0][0], "succeeded")
    rig.run_for(2)
    assert f"kept for the job {large}" in rig.client.get(later).reason.message
    rig.running(user=rival)

    east.finish(small[1][1])
    rig.reach(large, "running")
    assert rig.state(later) == "queued"


def test_a_budget_reserves_the_worst_case_and_frees_what_was_not_used(rig, east, clock):
    clock.attach(rig)
    rig.client.set_quota(user="alice", budget=10)
    first, remote_id = rig.running(resources=ONE_CARD, max_runtime="4h")
    second = waits(rig, max_runtime="2h")
    expected = f"budget of 10.00: 8.00 is spent or reserved; active jobs: {first}"
    assert expected in second.reason.message
    with pytest.raises(Unplaceable, match="alone exceeds"):
        rig.submit(resources=ONE_CARD, max_runtime="5h1s")

    clock.pass_hours(1)
    east.finish(remote_id)

    rig.reach(second.id, "running")
    account = rig.client.account(user="alice")
    assert account.spent + account.reserved == 2 + 4


def test_an_exhausted_budget_holds_new_jobs_until_the_next_month(rig, east, clock):
    clock.attach(rig)
    rig.client.set_quota(user="alice", budget=3)
    first, remote_id = rig.running(resources=ONE_CARD)
    clock.pass_hours(2)

    second = waits(rig)
    assert (second.reason.code, rig.state(first)) == ("budget", "running")

    east.finish(remote_id)
    rig.reach(first, "succeeded")
    assert rig.state(second.id) == "queued"
    clock.set(f"{YEAR}-02-01T00:00Z")
    rig.reach(second.id, "running")


def test_running_jobs_are_stopped_if_that_was_chosen_and_a_top_up_keeps_the_choice(
    rig, east, clock
):
    clock.attach(rig)
    rig.client.set_quota(each="user", budget=3, stop_running=True)
    rig.client.set_quota(user="alice", budget=5, expires="7d")
    rig.client.set_quota(user="bob", stop_running=False)
    stopped, remote_id = rig.running(resources=ONE_CARD)
    spared, _ = rig.running(user="bob", resources=ONE_CARD)

    clock.pass_hours(2)
    rig.run_for(2)
    assert rig.state(stopped) == "running"
    clock.pass_hours(1)

    job = rig.reach(stopped, "failed")
    assert (job.reason.code, job.cost) == ("budget_exhausted", 6)
    assert (east.job(remote_id).phase, rig.state(spared)) == ("stopped", "running")


def test_a_platforms_slow_clock_does_not_exhaust_a_budget(rig):
    rig.advance(86400)
    rig.client.set_quota(user="alice", budget=3, stop_running=True)
    job_id, _ = rig.running(resources=ONE_CARD)

    rig.run_for(2)

    assert rig.state(job_id) == "running"


def test_a_job_keeps_its_place_if_its_budget_could_not_pay_for_the_move(east, west, build):
    east.pending_for = None
    rig = build(east=east, west=(west, {"price_factor": 2}))
    rig.client.set_quota(user="alice", budget=5)
    fields = {"resources": ONE_CARD, "max_runtime": "1h"}
    rig.reach(rig.submit(**fields), "pending")
    mover = rig.reach(rig.submit(**fields, move_after="5s"), "pending").id

    rig.run_for(10, pace=2)
    assert [x.state for x in rig.attempts(mover)] == ["pending"]

    rig.client.set_quota(user="alice", budget=6)
    assert rig.reach(mover, "running").attempts[-1].platform == "west"


def test_use_equals_the_live_attempts_as_jobs_end_by_every_route(rig, east, clock):
    clock.attach(rig)
    rig.client.set_quota(user="alice", cards=6)
    card = {"resources": ONE_CARD}
    running = [rig.running(**card) for _ in range(5)] + [rig.running(**card, max_runtime="30m")]
    (_, won), (_, failed), (stopped, _), (_, lost), (abandoned, _), _ = running
    rejected, withdrawn = rig.submit(**card, image="unknown"), rig.submit(**card)
    retried, impatient = rig.submit(**card, retries=1), rig.submit(**card, max_wait="10m")
    clock.pass_hours(1)

    east.finish(won)
    east.finish(failed, "failed")
    east.forget(lost)
    rig.client.stop_many([stopped, withdrawn])
    rig.client.abandon(abandoned)
    for _ in range(30):
        if all(job.state.final for job in rig.client.list()):
            break
        for duty in (Duty.TICK, Duty.PLACE, Duty.SUBMIT, Duty.POLL, Duty.CHECK):
            rig.run(duty)
            account = rig.client.account(user="alice")
            live = [x for job in rig.client.list() for x in job.attempts if not x.state.final]
            assert account.jobs == account.cards == len(live) <= 6
        rig.kill(rig.workers[0])
        rig.add_worker()
        for remote in east.jobs():
            if retried in remote.name and remote.active:
                clock.pass_hours(1)
                remote.finish("failed")
        rig.advance(2)

    jobs = {job.id: job for job in rig.client.list()}
    assert all(job.state.final for job in jobs.values())
    codes = {job.reason.code for job in jobs.values() if job.reason}
    assert codes == {
        *("job_failed", "stopped_by_user", "lost", "abandoned"),
        *("max_runtime", "max_wait", "rejected"),
    }
    assert (jobs[retried].cost, jobs[rejected].cost, jobs[impatient].cost) == (4, 0, 0)
    assert_books_balance(rig.client, ["alice"])
