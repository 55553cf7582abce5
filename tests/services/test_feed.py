import random
import time
from contextlib import suppress

import pytest

from pcm import InvalidInput
from pcm.domain.events import Event, EventType
from pcm.store import events


def write(tx, message):
    events.add(tx, [Event(at=tx.now, type=EventType.STRAY, message=message)])


def commit(rig, message):
    with rig.db.write() as tx:
        write(tx, message)


def messages(rig, **options):
    return [event.message for event in rig.client.events(**options)]


def test_an_event_is_not_read_while_an_earlier_one_has_yet_to_commit(build, postgres_url):
    rig = build(postgres_url)
    commit(rig, "before")
    with rig.db.write() as slow:
        write(slow, "slow")
        commit(rig, "quick")

        assert messages(rig) == ["before", "quick"]
        (first,) = rig.client.events(after=0)

    assert messages(rig, after=first.id) == ["slow", "quick"]


def test_the_gap_that_a_rollback_leaves_is_passed(build, postgres_url):
    rig = build(postgres_url)
    with suppress(KeyError), rig.db.write() as rolled_back:
        write(rolled_back, "never")
        commit(rig, "kept")
        raise KeyError

    with rig.db.write() as unrelated:
        events.newest(unrelated, events.Selection(), 1)
        assert messages(rig, after=0) == ["kept"]


def test_a_reader_gets_every_event_once_from_overlapping_writers(build, postgres_url):
    rig = build(postgres_url)

    def writer(seed):
        rng = random.Random(seed)
        for number in range(30):
            with suppress(KeyError), rig.db.write() as tx:
                write(tx, f"{seed} {number}")
                time.sleep(rng.random() / 50)
                if number % 5 == 0:
                    raise KeyError

    writers, read, done = [rig.spawn(writer, seed) for seed in range(6)], [], False
    while True:
        page = rig.client.events(after=read[-1].id if read else 0, limit=7)
        if done and not page:
            break
        read += page
        done = all(each.done() for each in writers)

    assert len(read) == 6 * 24
    assert read == rig.client.events()


def test_one_jobs_feed_is_paged_from_its_start(sql_rig):
    job_id, _ = sql_rig.running()
    sql_rig.running()

    first = sql_rig.client.events(job_id, after=0, limit=2)

    assert [event.state for event in first] == ["queued", "submitting"]
    assert first + sql_rig.client.events(job_id, after=first[-1].id) == sql_rig.client.events(
        job_id
    )


@pytest.mark.parametrize("cursor", [-1, "3", True, 2**70])
def test_a_cursor_is_a_whole_number(build, cursor):
    with pytest.raises(InvalidInput, match="after: expected a whole number"):
        build().client.events(after=cursor)
