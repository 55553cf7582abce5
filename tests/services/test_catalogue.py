from dataclasses import replace
from decimal import Decimal

import pytest
import sqlalchemy as sa

from pcm import InvalidInput, NotFound, Refused
from pcm.domain.catalogue.offers import Feed
from pcm.domain.duties import Duty, WakeUp
from pcm.emulators.faults import HttpError
from pcm.store import audit, duties, specs
from pcm.store import specs as specs_store
from pcm.store.tables.catalogue import queues as queues_table
from pcm.store.tables.catalogue import specs as specs_table
from tests.support.rig import both_ways

GIB = 2**30


def sync(rig):
    with rig.db.write() as tx:
        duties.schedule(tx, WakeUp(Duty.SYNC, "east"), tx.now)
    rig.run(Duty.SYNC)
    return rig.platform("east").last_sync


def spec(rig, source_id="a100-1"):
    (found,) = rig.client.specs(source_id=source_id)
    return found


def emulator_spec(east, source_id="a100-1"):
    return next(each for each in east.specs if each["id"] == source_id)


def audited_changes(rig, spec_id):
    """Return the spec's audit entries, except the first one, which added it."""
    return [(x.actor, x.action, x.old, x.new) for x in rig.client.spec_history(spec_id)[1:]]


def catalogue_state(rig):
    return rig.client.specs(), rig.client.queues(), rig.client.audit()


def test_an_operators_changes_are_audited_with_who_when_old_and_new(build, east, database_url):
    rig = build(database_url, east=(east, {"auto_shelve": False}))
    spec_id, began = spec(rig).id, rig.now

    rig.client.shelve(spec_id, price=6, by="ada", reason="checked")
    rig.client.price_spec(spec_id, "7.25", by="ben")
    rig.client.unshelve(spec_id, by="ada")

    assert audited_changes(rig, spec_id) == [
        (
            "ada",
            "shelve",
            {"status": "unverified", "unit_price": "2.00", "priced_by_operator": False},
            {"status": "on_shelf", "unit_price": "6.00", "priced_by_operator": True},
        ),
        ("ben", "price", {"unit_price": "6.00"}, {"unit_price": "7.25"}),
        ("ada", "unshelve", {"status": "on_shelf"}, {"status": "off_shelf"}),
    ]
    shelved = rig.client.spec_history(spec_id)[1]
    assert shelved.reason == "checked"
    assert began <= shelved.at <= rig.now


def test_shelving_at_a_price_of_zero_makes_it_free_and_says_so(sql_rig):
    sql_rig.client.shelve(spec(sql_rig).id, price=0)

    assert spec(sql_rig).unit_price == 0
    assert audited_changes(sql_rig, spec(sql_rig).id)[-1][3]["unit_price"] == "0.00"


def test_a_request_that_changes_nothing_leaves_no_entry(rig):
    spec_id = spec(rig).id
    for _ in range(2):
        rig.client.price_spec(spec_id, 7)
        rig.client.unshelve(spec_id)
        sync(rig)

    assert [action for _, action, *_ in audited_changes(rig, spec_id)] == ["price", "unshelve"]
    assert (spec(rig).status, spec(rig).unit_price) == ("off_shelf", 7)


def test_a_bad_price_an_unknown_id_or_a_withdrawn_spec_is_refused_and_changes_nothing(
    sql_rig, east
):
    client, spec_id = sql_rig.client, spec(sql_rig).id
    east.specs.remove(emulator_spec(east))
    sync(sql_rig)
    before = catalogue_state(sql_rig)

    for request in (client.unshelve, client.shelve, client.spec_history):
        with pytest.raises(NotFound, match="no spec 999"):
            request(999)
    with pytest.raises(NotFound):
        client.price_spec(2**61, 1)
    with pytest.raises(InvalidInput, match="negative"):
        client.price_spec(spec_id, -1)
    with pytest.raises(InvalidInput, match="negative"):
        client.shelve(spec_id, price="-0.01")
    with pytest.raises(Refused, match="no longer offers"):
        client.shelve(spec_id, price=5)

    assert catalogue_state(sql_rig) == before


def test_each_synced_spec_is_audited_under_its_own_id(sql_rig):
    entries = {x.subject: (x.actor, x.new["source_id"]) for x in sql_rig.client.spec_history()}

    assert entries == {str(x.id): ("sync", x.source_id) for x in sql_rig.client.specs()}
    assert len(entries) == 6


def test_a_resized_spec_leaves_the_shelf_and_the_sync_is_audited(build, east):
    rig = build(east=(east, {"auto_shelve": False}))
    spec_id = rig.client.shelve(spec(rig).id, price=6).id
    emulator_spec(east)["resourceQuantity"]["cpu"] = "4"

    sync(rig)

    old, new = {"cpu": 8, "status": "on_shelf"}, {"cpu": 4, "status": "unverified"}
    assert audited_changes(rig, spec_id)[-1] == ("sync", "update", old, new)


def test_a_spec_that_vanishes_returns_as_it_was_and_both_are_audited(sql_rig, east):
    before, gone = sql_rig.client.price_spec(spec(sql_rig).id, 6), emulator_spec(east)
    east.specs.remove(gone)
    sync(sql_rig)
    east.specs.append(gone)
    sync(sql_rig)

    assert spec(sql_rig) == before
    assert audited_changes(sql_rig, before.id)[-2:] == [
        ("sync", "withdraw", {"available": True}, {"available": False}),
        ("sync", "update", {"available": False}, {"available": True}),
    ]


@pytest.mark.parametrize("fault", ["empty", "unreadable", "http"])
def test_a_spec_list_with_nothing_usable_changes_nothing_and_is_reported(sql_rig, east, fault):
    before = catalogue_state(sql_rig)
    if fault == "http":
        east.faults.inject(HttpError(500), on="specs", times=None)
    else:
        east.specs = [] if fault == "empty" else [{"id": "new", "price": -1}]

    assert sync(sql_rig).error
    assert catalogue_state(sql_rig) == before


def test_a_spec_list_that_fails_for_one_pool_changes_nothing_in_the_other(build, east):
    east.pools.append("second-pool")
    rig = build(east=(east, {"pool": None}))
    before = catalogue_state(rig)
    emulator_spec(east)["price"] = 9
    # The account still lists the pool, but asking for its specs fails.
    east.pools = _PoolsWithOneReadable(["common-pool", "second-pool"])

    assert sync(rig).error
    assert catalogue_state(rig) == before


class _PoolsWithOneReadable(list):
    """A list of pools that can all be listed, though only "common-pool" is found by name."""

    def __contains__(self, pool):
        return pool == "common-pool"


def test_an_entry_that_cannot_be_read_keeps_its_spec_while_a_missing_one_is_withdrawn(rig, east):
    before = spec(rig, "a100-80g-1")
    emulator_spec(east, "a100-80g-1")["resourceQuantity"]["memory"] = "lots"
    east.specs.remove(emulator_spec(east, "a100-1"))

    report = sync(rig)

    assert (report.error, report.withdrawn, len(report.set_aside)) == (None, 1, 1)
    assert spec(rig, "a100-80g-1") == before
    assert not spec(rig, "a100-1").available


@pytest.mark.parametrize(
    ("module", "step"), [(specs, "_queue_ids"), (specs, "save"), (audit, "add")]
)
def test_a_database_error_during_a_sync_undoes_all_of_it(sql_rig, east, monkeypatch, module, step):
    before = catalogue_state(sql_rig)
    east.specs[0] = {"id": "new", "resourceQuantity": {"nvidia-t4": "1"}}
    monkeypatch.setattr(module, step, lambda *_: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        sync(sql_rig)

    assert catalogue_state(sql_rig) == before


def test_a_change_whose_audit_entry_fails_is_not_made(sql_rig, monkeypatch):
    before = spec(sql_rig)
    monkeypatch.setattr(audit, "add", lambda *_: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        sql_rig.client.price_spec(before.id, 9)

    assert spec(sql_rig) == before


def test_a_size_can_fall_to_zero_and_the_spec_moves_to_the_queue_with_no_card(sql_rig, east):
    emulator_spec(east, "bi-v100-1")["resourceQuantity"] = {"cpu": "8", "shm": "0"}

    sync(sql_rig)

    now = spec(sql_rig, "bi-v100-1")
    assert (now.cards, now.card, now.shared_memory_bytes) == (0, None, 0)
    queues = {(x.accelerator, x.card): x.specs for x in sql_rig.client.queues()}
    assert queues == {("CPU", ""): 2, ("GPU", "A100"): 3, ("NPU", "ASCEND910"): 1}


def test_a_repeated_entry_and_racing_writers_make_one_spec(sql_rig, monkeypatch):
    offers = sql_rig.adapter("east").specs().offers
    new = replace(offers[0], source_id="new")
    monkeypatch.setattr(sql_rig.adapter("east"), "specs", lambda: Feed((*offers, new, new)))
    add = sql_rig.client.add_spec

    races = [sql_rig.spawn(sync, sql_rig) for _ in range(2)]
    races += [sql_rig.spawn(add, "east", "new", queue=new.queue, cpu=4) for _ in range(3)]

    assert {type(race.exception(60)) for race in races} <= {type(None), Refused}
    added = [x for x in sql_rig.client.spec_history(spec(sql_rig, "new").id) if x.action == "add"]
    assert len(added) == 1


@pytest.mark.parametrize("table", [queues_table, specs_table], ids=lambda table: table.name)
def test_the_database_itself_refuses_a_duplicate(sql_rig, table):
    with sql_rig.db.read() as tx:
        row = tx.run(sa.select(table).order_by(table.c.id)).mappings().first()

    with pytest.raises(sa.exc.IntegrityError), sql_rig.db.write() as tx:
        tx.run(table.insert().values({**row, "id": 1000}))


def test_a_hand_added_spec_awaits_review_outlasts_syncs_and_then_runs_jobs(sql_rig, east):
    added = sql_rig.client.add_spec(
        "east",
        "t4-1",
        queue="common-pool",
        card="tesla-t4",
        cpu=4,
        memory="16Gi",
        price="0.5",
        by="ada",
    )
    sync(sql_rig)

    assert spec(sql_rig, "t4-1") == added
    assert (added.status, added.accelerator, added.card, added.cards) == (
        "unverified",
        "GPU",
        "T4",
        1,
    )
    assert (added.memory_bytes, added.unit_price) == (16 * GIB, Decimal("0.5"))
    assert [(x.actor, x.action) for x in sql_rig.client.spec_history(added.id)] == [("ada", "add")]

    sql_rig.client.shelve(added.id)
    east.specs.append({"id": "t4-1", "resourceQuantity": {"nvidia-t4": "1"}})
    _, remote_id = sql_rig.running(resources={"card": "T4"})
    assert east.job(remote_id).spec_id == "t4-1"


def test_a_platform_that_lists_nothing_can_rely_on_hand_added_specs(build, east):
    east.specs = []
    rig = build(east=east)
    rig.client.add_spec("east", "own", cpu=2)

    assert sync(rig).error is None
    assert rig.platform("east").synced_at
    assert spec(rig, "own").available


@both_ways
def test_a_spec_added_by_hand_is_checked(rig):
    before = catalogue_state(rig)
    for fields, words in [
        ({}, "cpu: .*cores"),
        ({"cpu": 0}, "cpu: must be more"),
        ({"cpu": 1, "memory": "64"}, "memory: .*needs a unit"),
        ({"cpu": 1, "price": -1}, "price: .*negative"),
        ({"cpu": 1, "kinds": ["trian"]}, "did you mean train"),
        ({"cards": 2}, "card: name the card"),
        ({"card": "A100", "cards": 0}, "cards: cannot be 0 when card or accelerator names a card"),
        ({"card": "A100", "cards": -1}, "cards: must be at least 0"),
        ({"card": "A100", "accelerator": "NPU"}, "is GPU, not NPU"),
        ({"accelerator": "TPU"}, "accelerator: expected one of"),
        ({"cpu": 1, "queue": "a\nb"}, "queue: must be one line"),
    ]:
        with pytest.raises(InvalidInput, match=words):
            rig.client.add_spec("east", "own", **fields)
    with pytest.raises(NotFound, match="did you mean east"):
        rig.client.add_spec("eats", "own", cpu=1)
    with pytest.raises(Refused, match=f"as the spec {spec(rig).id}"):
        rig.client.add_spec("east", "a100-1", queue="common-pool", cpu=1)

    assert catalogue_state(rig) == before


def test_filters_are_equalities_and_zero_is_a_value(sql_rig):
    sql_rig.client.add_spec("east", "own", centre="north", cpu=0.5, kinds="debug", internet=False)
    for wanted, expected in [
        ({"cards": 0}, ["cpu-4", "own"]),
        ({"card": "nvidia-a100", "cards": 1}, ["a100-1", "a100-80g-1"]),
        ({"card": "A100-80G"}, ["a100-80g-1"]),
        ({"card": "V100"}, []),
        ({"accelerator": "npu"}, ["ascend910-1"]),
        ({"cpu": "500m"}, ["own"]),
        ({"memory": "128Gi"}, ["a100-2"]),
        ({"shared_memory": "24Gi"}, ["ascend910-1"]),
        ({"centre": "north"}, ["own"]),
        ({"queue": "common-pool", "cards": 0}, ["cpu-4"]),
        ({"kind": "train", "cards": 0}, ["cpu-4"]),
        ({"internet": False}, ["own"]),
        ({"status": "unverified"}, ["own"]),
        ({"id": spec(sql_rig).id}, ["a100-1"]),
    ]:
        assert [x.source_id for x in sql_rig.client.specs(**wanted)] == expected, wanted


def test_the_card_filter_finds_a_spec_that_is_stored_under_a_longer_name(rig):
    added = rig.client.add_spec("east", "old", kinds=["train"], card="A6000", cards=1)
    with rig.db.write() as tx:
        specs_store.save(tx, [(added, replace(added, card="NVIDIA-RTX-A6000"))])

    assert [spec.id for spec in rig.client.specs(card="a6000")] == [added.id]
