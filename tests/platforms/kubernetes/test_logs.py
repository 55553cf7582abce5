import os
from datetime import UTC, datetime, timedelta, timezone
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcm.platforms.kubernetes import job_logs, logs
from pcm.platforms.kubernetes.logs import LogPosition, SavedLogs, page_after
from pcm.platforms.kubernetes.objects import Pod
from tests.support.kubelet_rules import ContainerLog

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
STAMPED = b"2026-03-01T12:00:00.000000000Z epoch 1\n"
PIECES = [b"\n", b"\r", b"\0", "损".encode(), "损".encode("gbk"), b"loss 0.5\n", b"x" * 20]


class Reader:
    def __init__(self, log, whole=False):
        self.log, self.whole, self.cursor = log, whole, None

    def drain(self):
        read = b""
        while True:
            position = LogPosition.from_cursor(self.cursor)
            page = page_after(position, self.log.read(None if self.whole else position.since))
            assert len(page.data) <= logs.LOG_PAGE_BYTES
            read, self.cursor = read + page.data, page.cursor
            if not page.data:
                return read


@given(
    writes=st.lists(
        st.tuples(
            st.lists(st.sampled_from(PIECES), max_size=4).map(b"".join),
            st.sampled_from([0, 0.3, 1, 5]),
            st.booleans(),
        )
    ),
    page_bytes=st.integers(1, 50),
    whole=st.booleans(),
    zone=st.sampled_from([UTC, timezone(timedelta(hours=8))]),
)
def test_nothing_is_lost_or_repeated_however_writes_and_pages_fall(writes, page_bytes, whole, zone):
    log, now, read = ContainerLog(), NOON.astimezone(zone), b""
    reader = Reader(log, whole)
    with patch.object(logs, "LOG_PAGE_BYTES", page_bytes):
        for data, pause, read_now in writes:
            now += timedelta(seconds=pause)
            log.write(data, at=now)
            read += reader.drain() if read_now else b""
        read += reader.drain()
    assert read == b"".join(data for data, _, _ in writes)


def test_reading_goes_on_from_the_latest_second_and_not_from_the_start():
    log = ContainerLog()
    for minute in range(3):
        log.write(b"epoch\n", at=NOON + timedelta(minutes=minute, seconds=0.5))
    assert LogPosition.from_cursor(
        page_after(LogPosition(), log.read()).cursor
    ).since == NOON.replace(minute=2)


@pytest.mark.parametrize("pause", [0.5, 60])
def test_a_log_that_rotates_between_two_reads_has_its_gap_marked_once(pause):
    reader = Reader(log := ContainerLog())
    log.write(b"epoch 1 loss 0.", at=NOON)
    read = reader.drain()
    log.write(b"5\nepoch 2 loss 0.", at=NOON)
    log.rotate()
    assert reader.drain() == b""
    for text in (b"4\n", b"epoch 3\n"):
        log.write(text, at=NOON + timedelta(seconds=pause))
        read += reader.drain()
    assert read.decode().splitlines() == [
        "epoch 1 loss 0.",
        "pcm: the node rotated the log here, so lines may be missing",
        "4",
        "epoch 3",
    ]


def test_a_cursor_that_an_earlier_release_stored_goes_on_where_it_was():
    position = LogPosition.from_cursor("2026-03-01T12:00:00.000000000Z |37")
    assert page_after(position, STAMPED).data == b"1\n"


def test_a_line_stamped_before_its_predecessor_is_read_once():
    reader = Reader(log := ContainerLog())
    log.write(b"output\n", at=NOON)
    log.write(b"error\n", at=NOON - timedelta(microseconds=1))
    assert reader.drain() == b"output\nerror\n"
    log.write(b"more\n", at=NOON)
    assert reader.drain() == b"more\n"


def test_a_reply_cut_at_any_byte_loses_nothing():
    stamped = STAMPED + b"2026-03-01T12:00:01.000000000Z " + STAMPED
    for cut in range(len(stamped)):
        first = page_after(LogPosition(), stamped[:cut])
        rest = page_after(LogPosition.from_cursor(first.cursor), stamped)
        assert first.data + rest.data == b"epoch 1\n" + STAMPED


def test_a_message_from_the_kubelet_is_not_a_log_and_does_not_replace_a_saved_one(tmp_path):
    message = b"unable to retrieve container logs for containerd://1f"
    assert page_after(LogPosition(), message).data == b""
    saved = SavedLogs(tmp_path / "logs", keep=None)
    saved.save("../u1", STAMPED)
    saved.save("../u1", message)
    assert saved.read("../u1") == STAMPED
    assert [file.stat().st_mode & 0o777 for file in saved.folder.iterdir()] == [0o600]


def test_a_saved_log_is_kept_as_long_as_an_ended_job(tmp_path):
    saved = SavedLogs(tmp_path, keep=timedelta(days=1))
    saved.save("old", STAMPED)
    os.utime(tmp_path / "old.log", (0, 0))
    saved.save("new", STAMPED)
    assert (saved.read("old"), saved.read("new")) == (b"", STAMPED)


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_page_that_time_stamps_have_made_short_says_that_more_is_waiting(tmp_path, nodes):
    log = ContainerLog()
    log.write(b"x\n" * 100 + b"end\n", at=NOON)
    api = SimpleNamespace(log=lambda _namespace, _pod, _name, since, most: log.read(since)[:most])
    reader = job_logs.JobLogs(api, SavedLogs(tmp_path, keep=None), "cluster")
    job, pods = SimpleNamespace(id="job", nodes=nodes), [Pod(metadata={"name": "pod", "uid": "1"})]

    with patch.object(job_logs, "LOG_PAGE_BYTES", 200):
        pages = [reader.read("pcm", job, None, lambda: pods)]
        while pages[-1].more:
            pages.append(reader.read("pcm", job, pages[-1].cursor, lambda: pods))

    assert b"".join(page.data for page in pages).endswith(b"x\n" * 100 + b"end\n")
