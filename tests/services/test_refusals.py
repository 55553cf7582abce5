"""What follows when a platform, or one of its queues, keeps refusing a job."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest

from pcm.domain.duties import Duty
from pcm.domain.jobs.unknown_outcome import MAX_FRUITLESS_CREATES
from pcm.domain.platforms.gates import ANY_SIZE
from pcm.emulators.faults import DropReply, ErrorReply, HttpError, Stall
from pcm.platforms import Feed, NoCapacity, QueueFull, QueueRejected, Rejected, Unreachable
from pcm.platforms.octopus.adapter import OctopusAdapter
from pcm.store import gates
from tests.services.test_submitting import ABSENT_AFTER, allow_namesakes
from tests.support.metering import ONE_CARD, TWO_CARDS
from tests.support.rig import JOB

UNKNOWN_CODE = 10001
with_and_without_unique_names = pytest.mark.parametrize("unique", [True, False])


def set_names(rig, unique):
    if not unique:
        allow_namesakes(rig.adapter("east"))


def refuse(rig, error_for):
    """Have east raise what `error_for(launch)` returns, if anything. Count the creates by queue."""
    adapter, sent = rig.adapter("east"), Counter()
    create = adapter.create

    def create_or_refuse(launch):
        sent[launch.offer.centre] += 1
        if error := error_for(launch):
            raise error
        return create(launch)

    adapter.create = create_or_refuse
    return sent


@with_and_without_unique_names
def test_the_same_unknown_code_fails_the_job_in_the_platforms_words(sql_rig, east, unique):
    set_names(sql_rig, unique)
    east.faults.inject(ErrorReply(UNKNOWN_CODE), times=None)

    job = sql_rig.reach(sql_rig.submit(retries=3), "failed", pace=8)

    assert (job.reason.code, east.calls["create"]) == ("rejected", MAX_FRUITLESS_CREATES)
    assert str(UNKNOWN_CODE) in job.reason.message
    assert "may or may not" not in job.reason.message
    assert job.ended_at - job.created_at > timedelta(seconds=3 * ABSENT_AFTER)


def test_another_platform_gets_the_job_once_the_tries_are_used_up(pair, east, west):
    east.faults.inject(ErrorReply(UNKNOWN_CODE), times=None)

    job = pair.reach(pair.submit(), "running", pace=8)

    assert [(x.platform, x.state) for x in job.attempts] == [
        ("east", "refused"),
        ("west", "running"),
    ]


@with_and_without_unique_names
def test_a_job_that_the_last_try_did_create_is_adopted_when_it_appears(pair, east, west, unique):
    set_names(pair, unique)
    east.faults.listing_delay = 3600
    east.faults.inject(ErrorReply(UNKNOWN_CODE), times=MAX_FRUITLESS_CREATES - 1)
    east.faults.inject(ErrorReply(UNKNOWN_CODE, after=True))
    job_id = pair.submit()
    pair.run_until(east.jobs, pace=8)

    pair.run_for(16, pace=8)
    east.faults.listing_delay = 0

    pair.reach(job_id, "running", pace=8)
    assert (len(east.jobs()), west.jobs()) == (1, [])


def test_a_name_that_is_taken_keeps_the_job_from_other_platforms(pair, east, west):
    east.faults.listing_delay = 3600
    east.faults.inject(DropReply(), times=2)
    job_id = pair.submit()

    pair.run_for(600, pace=15)
    east.faults.listing_delay = 0

    pair.reach(job_id, "running", pace=8)
    assert (len(east.jobs()), west.jobs()) == (1, [])


@with_and_without_unique_names
def test_outages_that_hit_every_create_use_up_no_tries(rig, east, unique):
    set_names(rig, unique)
    adapter = rig.adapter("east")
    create = adapter.create

    def create_as_the_platform_goes_down(launch):
        east.faults.inject(HttpError(502), on=None, times=None)
        return create(launch)

    adapter.create = create_as_the_platform_goes_down
    job_id = rig.submit()
    rig.run_until(
        lambda: east.faults.clear() or east.calls["create"] > MAX_FRUITLESS_CREATES, pace=16
    )
    adapter.create = create

    assert len(rig.reach(job_id, "running", pace=16).attempts) == 1


def test_a_create_that_times_out_uses_up_no_try(build, east):
    rig = build(east=(east, {"request_timeout": "1s"}))
    east.faults.inject(Stall(after=False))
    job_id = rig.submit()
    rig.run(Duty.PLACE)

    rig.reach(job_id, "running")

    assert (east.calls["create"], rig.attempts(job_id)[0].fruitless_creates) == (2, 0)


def test_a_resend_that_was_held_up_does_not_run_a_forgotten_job_again(rig, east):
    adapter = rig.adapter("east")
    adapter.abilities = adapter.abilities.model_copy(update={"forgets_after": timedelta(hours=1)})
    east.faults.listing_delay = 3600
    east.faults.inject(DropReply())
    job_id, find = rig.submit(), adapter.find
    adapter.find = lambda wanted: rig.workers[0].closing.set() or find(wanted)
    rig.run(Duty.PLACE)
    rig.run(Duty.SUBMIT)
    assert rig.attempts(job_id)[0].resend

    east.forget(east.jobs()[0].id)
    rig.advance(7200)
    rig.restart()
    rig.adapter("east").abilities = adapter.abilities

    assert (rig.reach(job_id, "failed").reason.code, east.calls["create"]) == ("lost", 1)


@pytest.mark.parametrize("error", [NoCapacity, Unreachable])
def test_a_job_that_is_always_put_off_waits_and_lets_others_pass(rig, error):
    adapter = rig.adapter("east")
    adapter.abilities = adapter.abilities.model_copy(update={"serial_creates": True})
    refuse(rig, lambda launch: launch.offer.cards == 2 and error("not now"))
    large = [rig.submit(resources=TWO_CARDS) for _ in range(3)]
    rig.step()

    rig.reach(rig.submit(resources=ONE_CARD), "running", pace=15, steps=20)

    assert {rig.state(job_id) for job_id in large} == {"queued"}
    assert "not now" in rig.client.get(large[0]).reason.message


def test_a_refusal_for_capacity_holds_back_only_jobs_that_are_at_least_as_large(sql_rig):
    rig, asked = sql_rig, []

    def refuse_two_cards(launch):
        asked.append(launch.offer.cards * launch.work.nodes)
        return launch.offer.cards == 2 and NoCapacity("no node has two free")

    refuse(rig, refuse_two_cards)
    refused = rig.submit(resources=TWO_CARDS)
    rig.run_for(120, pace=15)
    larger = rig.submit(user="bob", resources=TWO_CARDS | {"nodes": 2})
    small = [{"resources": ONE_CARD}] * 40 + [{"resources": {"accelerator": "NPU"}}, {}]
    others = rig.client.submit_many(JOB | {"user": "cy"} | each for each in small)

    rig.step()

    assert {rig.state(job.id) for job in others} <= {"pending", "running"}
    assert {rig.client.get(x).reason.code for x in (refused, larger)} == {"no_capacity"}
    assert 4 not in asked


def test_the_gate_for_a_size_goes_once_the_platform_takes_that_size_again(rig):
    errors = [NoCapacity("full")]
    refuse(rig, lambda launch: errors and errors.pop())
    rig.running(resources=TWO_CARDS)
    jobs = rig.client.submit_many([JOB | {"resources": TWO_CARDS}] * 40)

    rig.reach(jobs[-1].id, "running")

    with rig.db.read() as tx:
        assert [gate.size for gate in gates.every(tx)] == [ANY_SIZE]


@pytest.fixture
def queues(build, east, monkeypatch):
    """A rig whose platforms have a queue at centre a and one at b. Only b has two-card sizes."""
    specs = OctopusAdapter.specs

    def at_two_centres(adapter):
        offers = [each for each in specs(adapter).offers if each.card == "A100"]
        small = [replace(each, centre="a") for each in offers if each.cards == 1]
        return Feed((*small, *(replace(each, centre="b") for each in offers)))

    monkeypatch.setattr(OctopusAdapter, "specs", at_two_centres)
    return build(east=east)


@pytest.mark.parametrize("error", [QueueRejected, QueueFull])
@pytest.mark.parametrize("refusing", ["a", "b"])
def test_another_queue_takes_a_job_that_one_refuses(queues, error, refusing):
    sent = refuse(queues, lambda launch: launch.offer.centre == refusing and error("no"))

    job = queues.reach(queues.submit(resources=ONE_CARD), "running")

    assert job.attempts[-1].spec.centre != refusing
    assert sent[refusing] <= 1


@pytest.mark.parametrize(("error", "creates"), [(QueueRejected, 2), (Rejected, 1)])
def test_a_job_fails_once_every_queue_or_the_whole_platform_has_rejected_it(queues, error, creates):
    sent = refuse(queues, lambda launch: error(f"not in {launch.offer.centre}"))

    job = queues.reach(queues.submit(resources=ONE_CARD), "failed")

    assert (job.reason.code, sent.total()) == ("rejected", creates)
    assert all(f"not in {name}" in job.reason.message for name in sent)


def test_a_restart_offers_the_job_to_every_queue_again(queues):
    errors = [QueueRejected("no"), QueueRejected("no")]
    refuse(queues, lambda launch: errors and errors.pop())
    failed = queues.reach(queues.submit(resources=ONE_CARD), "failed")

    queues.reach(queues.client.restart(failed.id).id, "running")


def test_a_job_whose_only_queue_is_full_backs_off_and_delays_no_other(queues):
    rig, full = queues, {"b"}
    sent = refuse(rig, lambda launch: launch.offer.centre in full and QueueFull("b is full"))
    large = rig.submit(resources=TWO_CARDS)
    rig.run_for(120, pace=3)
    assert 3 < sent["b"] <= 12
    assert "b is full" in rig.client.why(large).reason.message

    for _ in range(3):
        small = rig.submit(resources=ONE_CARD)
        rig.step()
        assert rig.state(small) in ("pending", "running")
    full.clear()

    rig.reach(large, "running", pace=10, steps=10)


def test_a_replica_that_is_backing_off_is_explained_while_another_runs(queues):
    refuse(queues, lambda launch: launch.replica == 1 and QueueFull("b is full"))
    job_id = queues.submit(resources=TWO_CARDS, replicas=2)

    queues.run_for(60, pace=6)

    answer = queues.client.why(job_id)
    assert (answer.state, answer.reason.code) == ("running", "no_capacity")


def test_jobs_that_wait_for_a_full_queue_take_turns_to_ask_and_all_run_once_it_has_room(queues):
    rig, full = queues, {"b"}
    sent = refuse(rig, lambda launch: launch.offer.centre in full and QueueFull("b is full"))
    ids = [job.id for job in rig.client.submit_many([JOB | {"resources": TWO_CARDS}] * 20)]

    rig.run_for(20, pace=2)

    # Each job is refused twice before its first pause. Then about one asks in each second.
    assert sent["b"] <= 2 * len(ids) + 30
    full.clear()
    rig.run_until(lambda: {rig.state(job_id) for job_id in ids} == {"running"}, pace=10, steps=10)


def test_a_job_that_is_backing_off_can_be_stopped_and_keeps_its_max_wait(queues):
    refuse(queues, lambda launch: QueueFull("full"))
    stopped, expired = (queues.submit(resources=TWO_CARDS, max_wait="40s") for _ in range(2))
    queues.run_for(35, pace=5)

    assert queues.client.stop(stopped).state == "stopped"
    assert queues.reach(expired, "failed", steps=8).reason.code == "max_wait"


def test_when_every_queue_is_full_the_platform_is_asked_about_one_job_at_a_time(queues):
    rig, full = queues, {"a", "b"}
    sent = refuse(rig, lambda launch: launch.offer.centre in full and QueueFull("full"))
    ids = [job.id for job in rig.client.submit_many([JOB | {"resources": ONE_CARD}] * 10)]
    rig.run_for(30, pace=15)
    sent.clear()

    rig.run_for(90, pace=15)
    assert sent.total() <= 12
    full.remove("b")

    rig.run_until(lambda: {rig.state(job_id) for job_id in ids} == {"running"}, pace=15, steps=20)


def test_a_job_whose_queues_are_full_goes_to_a_dearer_platform(queues, build, east, west):
    rig = build(east=east, west=(west, {"price_factor": 2}))
    refuse(rig, lambda launch: QueueFull("full"))

    job = rig.reach(rig.submit(resources=TWO_CARDS), "running", pace=5, steps=10)

    assert job.attempts[-1].platform == "west"
