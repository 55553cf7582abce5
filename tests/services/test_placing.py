import pytest

from pcm.domain.duties import Duty
from pcm.domain.errors import Unplaceable
from pcm.domain.jobs.lifecycle import REFUSALS_KEPT
from tests.support.rig import JOB

CARDS = ("A10", "A100", "nvidia-a100-80g", "V100", "BI-V100", "MR-V100")


@pytest.fixture
def mixed(build, east):
    """The cards that are easiest to confuse, with the wrong choices the cheapest."""
    prices = (1, 2, 9, 8, 0.1, 0.2)
    east.specs = [
        {"id": card, "price": price, "resourceQuantity": {"cpu": "8", card: "1"}}
        for card, price in zip(CARDS, prices, strict=True)
    ]
    return build(east=east)


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        ({"card": "V100"}, "V100"),
        ({"card": "a100"}, "A100"),
        ({"card": "A10"}, "A10"),
        ({"card": "BI-V100"}, "BI-V100"),
        ({"accelerator": "GPU", "card_memory": "80Gi"}, "nvidia-a100-80g"),
        ({"card": "A100", "card_memory": "80Gi"}, "nvidia-a100-80g"),
    ],
)
def test_a_job_gets_the_card_that_it_asked_for(mixed, east, resources, expected):
    _, remote_id = mixed.running(resources=resources)

    assert east.job(remote_id).spec_id == expected


def test_a_misspelt_card_is_refused_with_a_suggestion(mixed):
    with pytest.raises(Unplaceable, match=r"did you mean .*A100"):
        mixed.submit(resources={"card": "A1000"})

    assert mixed.client.list() == []


def test_a_rejected_job_tries_its_other_platforms(build, east, west, database_url):
    rig = build(database_url, east=east, west=(west, {"price_factor": 2}))
    east.images.clear()

    job = rig.reach(rig.submit(), "running")

    tried = [(attempt.platform, attempt.state) for attempt in job.attempts]
    assert tried == [("east", "refused"), ("west", "running")]


def test_a_job_that_all_reject_fails_with_their_words_and_taints_no_other(build, east, west):
    rig = build(east=east, west=west)

    job = rig.reach(rig.submit(image="missing", retries=3), "failed")

    assert job.reason.code == "rejected"
    assert job.reason.message.count("image not found") == 2
    assert east.calls["create"] == west.calls["create"] == 1
    east.images.add("missing")
    rig.running(image="missing")


def test_an_empty_balance_holds_new_jobs_only_and_asks_about_one_at_a_time(sql_rig, east):
    rig = sql_rig
    running, remote_id = rig.running()
    east.balance = 0
    ids = [job.id for job in rig.client.submit_many([JOB] * 10)]
    rig.step()
    east.calls.clear()
    east.finish(remote_id)

    rig.run_for(15 * 14, pace=15)

    assert rig.state(running) == "succeeded"
    assert east.calls["create"] <= 14 + 1
    jobs = rig.client.get_many(ids)
    assert {(job.state, job.reason.code) for job in jobs} == {("queued", "no_capacity")}
    assert len(jobs[0].attempts) == REFUSALS_KEPT + 1
    east.balance = 100
    rig.run_until(lambda: {job.state for job in rig.client.get_many(ids)} == {"running"}, pace=5)
    assert len(east.jobs()) == 11


def test_a_full_platform_passes_its_jobs_to_a_dearer_one(build, east, west):
    rig = build(east=east, west=(west, {"price_factor": 2}))
    east.balance = 0

    assert rig.reach(rig.submit(), "running").attempts[-1].platform == "west"


def test_racing_passes_admit_the_oldest_up_to_max_active(build, east, database_url):
    rig = build(database_url, east=(east, {"max_active": 2}))
    workers = [rig.workers[0], rig.add_worker(), rig.add_worker()]
    ids = [rig.submit() for _ in range(6)]

    for future in [rig.spawn(rig.run, Duty.PLACE, worker=each) for each in workers]:
        future.result()
    rig.run_for(2)

    assert [rig.state(job_id) for job_id in ids] == ["running"] * 2 + ["queued"] * 4
    assert rig.client.get(ids[2]).reason.code == "max_active"
    east.finish(east.jobs()[0].id)
    rig.reach(ids[2], "running")
    assert (rig.platform("east").active, rig.state(ids[3])) == (2, "queued")


def test_a_job_that_must_wait_does_not_block_a_different_one(build, east, west):
    rig = build(east=(east, {"auto_shelve": False}), west=west)
    blocked = rig.submit(platforms=["east"])

    rig.running()

    assert rig.client.get(blocked).reason.code == "spec_not_shelved"


def test_a_job_placed_on_a_platform_whose_worker_died_waits_for_the_next(rig, east):
    job_id = rig.submit()
    rig.run(Duty.PLACE)
    dead = rig.workers[0]
    rig.kill(dead)
    rig.advance(21)

    rig.step(dead)

    job = rig.client.get(job_id)
    assert (job.state, job.reason.code) == ("queued", "no_worker")
    rig.add_worker()
    rig.reach(job_id, "running")
    assert len(east.jobs()) == 1


def test_a_job_accepted_before_the_first_sync_fails_if_nothing_fits(build, east):
    rig = build(east=east, started=False)
    fitting, impossible = rig.submit(), rig.submit(resources={"card": "H100"})

    rig.add_worker()
    rig.reach(fitting, "running")

    job = rig.client.get(impossible)
    assert (job.state, job.reason.code) == ("failed", "unplaceable")
