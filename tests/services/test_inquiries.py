from decimal import Decimal

import pytest
import sqlalchemy as sa

from pcm import InvalidInput, NotFound, Refused, WaitTimeout
from pcm.domain.duties import Duty
from pcm.domain.platforms.inquiries import with_token
from pcm.emulators.c2net import C2NetEmulator
from pcm.emulators.faults import HttpError, Stall
from pcm.store import inquiries
from pcm.store.tables.platforms import inquiries as inquiries_table
from tests.support.rig import both_ways
from tests.support.waiting import eventually

NOTEBOOK = {"user": "alice", "kind": "notebook", "image": "img1", "resources": {"card": "A100"}}


@pytest.fixture
def net():
    with C2NetEmulator(run_for=None) as emulator:
        yield emulator


def inquiry_count(rig):
    with rig.db.read() as tx:
        return tx.run(sa.select(sa.func.count()).select_from(inquiries_table)).scalar()


def ready_notebook(rig):
    job_id = rig.client.submit(NOTEBOOK).id
    rig.run_until(lambda: rig.client.get(job_id).ready)
    return rig.client.get(job_id)


@both_ways
def test_a_token_reaches_its_caller_and_stays_in_no_row(net, build, database_url):
    rig = build(database_url, net=net)
    job = ready_notebook(rig)
    token = net.access_token(job.attempts[0].remote_id)

    address = rig.answer(rig.client.address, job.id)

    assert address.startswith(f"{job.endpoint}?token={token}")
    assert token not in rig.dump()
    assert inquiry_count(rig) == 0


def test_the_token_of_a_caller_that_died_expires_and_is_not_the_tasks_result(
    net, build, monkeypatch
):
    rig = build(net=net)
    job = ready_notebook(rig)
    token = net.access_token(job.attempts[0].remote_id)
    with monkeypatch.context() as patch:
        patch.setattr(inquiries, "remove", lambda *_: None)
        caller = rig.spawn(rig.client.address, job.id)
        eventually(lambda: inquiry_count(rig))
        assert rig.run(Duty.INQUIRIES) == "answered 1"
        caller.result()
    assert token in rig.dump()

    rig.advance(11)
    rig.step()

    assert token not in rig.dump()


@both_ways
def test_an_inquiry_whose_wake_up_was_lost_is_found_by_the_tick(rig):
    caller = rig.spawn(rig.client.algorithms, "east")
    eventually(lambda: rig.mailbox)
    rig.mailbox.clear()

    rig.advance(3)
    rig.step()

    assert [each.reference for each in caller.result(30)] == ["algo-7f3a:V1"]


def test_an_answer_that_comes_after_its_caller_left_is_not_stored(net, build):
    rig = build(net=net)
    job = ready_notebook(rig)
    stall = net.faults.inject(Stall(), on="get")
    caller = rig.spawn(rig.client.address, job.id, timeout=1)
    eventually(lambda: inquiry_count(rig))
    worker = rig.spawn(rig.run, Duty.INQUIRIES)

    with pytest.raises(WaitTimeout, match="net has not answered"):
        caller.result()
    stall.release()
    worker.result()

    assert inquiry_count(rig) == 0


def test_only_a_ready_service_or_notebook_has_an_address(rig):
    training, _ = rig.running()
    notebook = rig.client.submit(NOTEBOOK).id

    with pytest.raises(Refused, match="kind train, which has no address"):
        rig.client.address(training)
    with pytest.raises(Refused, match="--until ready"):
        rig.client.address(notebook)
    rig.run_until(lambda: rig.client.get(notebook).ready)
    # Octopus has no tokens, so no worker is needed.
    assert rig.client.address(notebook) == rig.client.get(notebook).endpoint
    rig.client.stop(notebook)
    with pytest.raises(Refused, match="is stopping"):
        rig.client.address(notebook)


@pytest.mark.parametrize(
    ("endpoint", "token", "address"),
    [
        ("https://h/lab", "token=a", "https://h/lab?token=a"),
        ("https://h/lab?x=1#top", "token=a&ptoken=b", "https://h/lab?x=1&token=a&ptoken=b#top"),
        ("https://h/lab", None, "https://h/lab"),
    ],
)
def test_a_token_joins_the_query(endpoint, token, address):
    assert with_token(endpoint, token) == address


def test_listings_give_the_references_that_a_job_would_use(rig):
    assert [x.reference for x in rig.answer(rig.client.images, "east")] == ["img1"]
    assert [x.reference for x in rig.answer(rig.client.datasets, "east")] == ["ds-19c2:V3"]


@both_ways
def test_a_listing_that_cannot_be_fetched_says_why(net, build):
    rig = build(net=net)
    with pytest.raises(Refused, match="net does not list its datasets"):
        rig.client.datasets("net")
    with pytest.raises(NotFound, match="did you mean net"):
        rig.client.images("nett")
    with pytest.raises(InvalidInput):
        rig.client.images(["net"])

    net.faults.inject(HttpError(502), on="images")
    with pytest.raises(Refused, match="HTTP 502"):
        rig.answer(rig.client.images, "net")

    rig.kill(rig.workers[0])
    rig.advance(30)
    with pytest.raises(Refused, match="no worker serves"):
        rig.client.images("net")
    assert inquiry_count(rig) == 0


def test_an_overview_has_a_fresh_balance_and_the_largest_size_of_each_card(east, build):
    rig = build(east=(east, {"price_factor": "0.5"}))
    rig.running()
    east.pending_for = None
    rig.reach(rig.submit(), "pending")
    east.balance = 77

    overview = rig.answer(rig.client.overview, "east")

    assert (overview.platform.balance, overview.problem) == (Decimal("38.5"), None)
    assert (overview.running, overview.platform.active, overview.load) == (1, 2, None)
    largest = {"cpu-4", "a100-2", "a100-80g-1", "ascend910-1", "bi-v100-1"}
    assert {spec.source_id for spec in overview.resources} == largest


@both_ways
def test_what_a_platform_does_not_say_stays_unknown(net, build):
    rig = build(net=net)

    shown = rig.answer(rig.client.overview, "net").to_json()

    assert shown["balance"] is None
    assert {each["centre"] for each in shown["load"]} == {"east", "west"}
    (t20,) = {x["card_memory_bytes"] for x in shown["resources"] if x["source_id"] == "t20-1"}
    assert t20 is None


def test_an_overview_falls_back_on_what_is_stored(east, rig):
    east.balance = 5

    unanswered = rig.client.overview("east", timeout=0)
    rig.kill(rig.workers[0])
    rig.advance(30)
    unserved = rig.client.overview("east")

    assert unanswered.problem == "east has not answered in time"
    assert unserved.problem == "no worker serves the queue pcm.platform.east"
    assert unanswered.platform.balance == unserved.platform.balance == 1000
    assert len(unserved.resources) == 5
    assert inquiry_count(rig) == 0
