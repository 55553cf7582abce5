"""Opening a log at its end, and going through all of it. The platform is the Octopus emulator."""

import pytest

from pcm.domain.jobs import log_copies
from pcm.emulators.faults import HttpError
from pcm.platforms import PlatformError
from pcm.services.jobs import log_browsing, log_reading, log_scanning
from pcm.services.jobs.log_browsing import After, Around, Before, End
from pcm.services.jobs.log_scanning import Cursor
from pcm.store import retention
from pcm.store.tables.jobs import logs

VALUE = "sk-live-0123456789"
STEPS = 30_000
LONG = b"".join(b"step %d %s\n" % (step, b"." * 90) for step in range(STEPS))


@pytest.fixture(autouse=True)
def _three_mebibytes_are_long(monkeypatch):
    monkeypatch.setattr(log_copies, "LONG_LOG_BYTES", 2**20)


def served(rig, waiting):
    """Run a waiting service, and be the worker during each of its pauses."""
    try:
        while True:
            if next(waiting):
                rig.step()
    except StopIteration as end:
        return end.value


def view(rig, job_id, place=None, attempt=None):
    return served(rig, log_browsing.view(rig.context, job_id, 0, attempt, place or End()))


def texts(shown):
    return ["".join(run.text for run in line.runs) for line in shown.excerpt.lines]


def search(rig, job_id, query):
    steps = [log_scanning.Search(Cursor())]
    while cursor := steps[-1].cursor:
        steps.append(served(rig, log_scanning.search(rig.context, job_id, 0, query, cursor)))
    return steps[1:]


def download(rig, job_id):
    log = log_scanning.Download(rig.context, job_id, 0)
    return list(iter(lambda: served(rig, log.read()), b""))


def ended_with(rig, east, log, **fields):
    job_id, remote_id = rig.running(**fields)
    east.write_log(remote_id, log)
    east.finish(remote_id)
    rig.reach(job_id, "succeeded")
    rig.advance(5)
    return job_id


def test_a_long_log_opens_at_its_end_and_is_copied_only_on_demand(sql_rig, east):
    job_id = ended_with(sql_rig, east, LONG)

    opened = view(sql_rig, job_id)
    sql_rig.run_for(10)
    again = view(sql_rig, job_id, End(tail=opened.tail))
    sql_rig.step()

    assert texts(opened)[-1].startswith(f"step {STEPS - 1} ")
    assert (again.excerpt, again.state.copy.size, east.calls["logs"]) == (None, 0, 2)

    view(sql_rig, job_id, End(tail=opened.tail, copy_rest=True))
    sql_rig.step()
    offset = view(sql_rig, job_id, End(tail=opened.tail)).tail_offset

    assert LONG[offset:].decode().splitlines() == texts(opened)
    assert (
        texts(view(sql_rig, job_id, Before(offset)))[-1] == LONG[:offset].decode().splitlines()[-1]
    )


def test_a_short_log_needs_no_tail(sql_rig, east):
    opened = view(sql_rig, ended_with(sql_rig, east, b"one\ntwo"))

    assert (texts(opened), opened.tail, opened.state.copy.complete) == (["one", "two"], None, True)


@pytest.mark.parametrize("log", [b"short\n", LONG], ids=["short", "long"])
def test_many_followers_cause_the_calls_of_one(rig, east, log):
    calls = []
    for followers in (1, 8):
        job_id, remote_id = rig.running()
        east.write_log(remote_id, log)
        before = east.calls["logs"]
        for _ in range(4):
            for _ in range(followers):
                for _ in range(2):
                    view(rig, job_id, End(offset=0))
                    rig.step()
            rig.advance(60)
        calls.append(east.calls["logs"] - before)

    assert calls[0] == calls[1] > 0


def test_a_tail_follows_a_running_job_and_is_found_after_more_output(rig, east):
    job_id, remote_id = rig.running()
    east.write_log(remote_id, LONG)
    view(rig, job_id)
    east.write_log(remote_id, b"newer\n")
    rig.advance(6)
    newer = view(rig, job_id)
    east.write_log(remote_id, b"newest\n")

    assert b"".join(download(rig, job_id)) == LONG + b"newer\nnewest\n"
    assert texts(newer)[-1] == "newer"
    offset = view(rig, job_id, End(tail=newer.tail)).tail_offset
    assert texts(view(rig, job_id, After(offset + newer.excerpt.stop))) == ["newest"]


@pytest.mark.parametrize("error", [None, PlatformError("no such route")])
def test_without_a_tail_the_log_is_copied_while_somebody_reads(rig, east, monkeypatch, error):
    def log_tail(job, size):
        if error:
            raise error

    job_id = ended_with(rig, east, LONG)
    monkeypatch.setattr(rig.adapter("east"), "log_tail", log_tail)

    first = view(rig, job_id)
    rig.advance(60)
    rig.step()
    left = view(rig, job_id, End(offset=0))
    rig.step()

    assert (first.state.copy.is_behind, first.state.problem) == (True, None)
    assert 2**20 == first.state.copy.size < left.state.copy.size < len(LONG)
    assert texts(view(rig, job_id))[-1].startswith(f"step {STEPS - 1} ")


def test_a_tail_that_starts_or_ends_within_a_secret_stores_none_of_it(sql_rig, east):
    sql_rig.restart(secret_key="the key of this year")
    sql_rig.direct.set_secret("API_KEY", VALUE, user="alice")
    job_id, remote_id = sql_rig.running(secrets=["API_KEY"])
    end = f" the key is {VALUE}, and {VALUE[:12]}"
    east.write_log(remote_id, LONG + (VALUE + end.rjust(2**16 - 10, ".")).encode())

    opened = view(sql_rig, job_id)

    with sql_rig.db.read() as tx:
        stored = bytes(tx.connection.exec_driver_sql("SELECT tail FROM logs").scalar())
    assert stored.lstrip(b".") == b" the key is ***, and "
    assert texts(opened) == [stored.decode()]


def test_a_tail_does_not_take_the_place_of_the_page_that_a_client_waits_for(rig, east):
    job_id, remote_id = rig.running()
    east.write_log(remote_id, LONG)
    reading = log_reading.read(rig.context, job_id, 0, 0, timeout=30)
    next(reading), next(reading)

    assert view(rig, job_id).tail
    assert served(rig, reading).text.startswith("step 0 ")


def test_a_log_of_which_only_the_tail_was_read_is_pruned(rig, east):
    view(rig, ended_with(rig, east, LONG))
    rig.advance(60)

    with rig.db.write() as tx:
        assert retention.prune_logs(tx, tx.now, 10) == 1


def test_excerpts_join_up_in_both_directions(rig, east):
    log = LONG[:200_000] + b"\n" * 3000 + "训".encode() * 50_000 + b"\nlast"
    job_id = ended_with(rig, east, log)
    backwards, forwards = [view(rig, job_id)], [view(rig, job_id, After(0))]

    while start := backwards[0].excerpt.start:
        backwards.insert(0, view(rig, job_id, Before(start)))
    while (resume := forwards[-1].excerpt.resume) < len(log):
        forwards.append(view(rig, job_id, After(resume)))

    for views in (backwards, forwards):
        assert "".join(x for each in views for x in texts(each)) == log.decode().replace("\n", "")
        assert [x.excerpt.stop for x in views[:-1]] == [x.excerpt.start for x in views[1:]]


def test_every_attempt_is_searched_and_downloaded(rig, east):
    job_id, first = rig.running(retries=1)
    east.write_log(first, LONG + b"CUDA \x1b[31merror\x1b[0m: one\n")
    east.finish(first, "failed")
    second = rig.run_until(lambda: east.jobs()[1:])[0].id
    rig.reach(job_id, "running")
    east.write_log(second, b"cuda error: two")

    assert texts(view(rig, job_id)) == ["cuda error: two"]
    assert view(rig, job_id).state.copies[0].size == 0

    found = [each for step in search(rig, job_id, "cuda error:") for each in step.matches]
    assert [(attempt, x.text, x.after) for attempt, x in found] == [
        (1, "CUDA error:", " one"),
        (2, "cuda error:", " two"),
    ]
    shown = view(rig, job_id, Around(found[0][1].offset), attempt=1)
    assert (texts(shown)[-1], shown.excerpt.lines[-1].is_focus) == ("CUDA error: one", True)
    pieces = download(rig, job_id)
    assert b"".join(pieces) == LONG + b"CUDA \x1b[31merror\x1b[0m: one\ncuda error: two"
    assert max(map(len, pieces)) == log_scanning.PIECE_BYTES


def test_a_search_goes_in_bounded_steps_and_misses_nothing_between_them(rig, east, monkeypatch):
    monkeypatch.setattr(log_scanning, "PIECE_BYTES", 1000)
    long_lines = b"".join(b"x" * width + b"needle\n" for width in range(990, 1002))
    log = b"needle, needle\n" * 250 + b"hay\n" * 10_000 + long_lines
    job_id = ended_with(rig, east, log)

    steps = search(rig, job_id, "needle")

    offsets = [match.offset for step in steps for _, match in step.matches]
    assert len(offsets) == len(set(offsets)) == 250 + 12
    assert {log[each : each + 6] for each in offsets} == {b"needle"}
    assert [len(step.matches) for step in steps[:3]] == [100, 100, 50]
    assert steps[3].searched_bytes - steps[2].searched_bytes == 16_000


def test_a_log_that_cannot_be_fetched_says_so_everywhere(rig, east):
    job_id, remote_id = rig.running()
    east.write_log(remote_id, b"kept\n")
    view(rig, job_id)
    east.faults.inject(HttpError(500), on="logs", times=None)
    rig.advance(10)

    shown, [found] = view(rig, job_id), search(rig, job_id, "kept")

    assert (texts(shown), len(found.matches)) == (["kept"], 1)
    assert "500" in shown.state.problem == found.problem
    missing = f"kept\n\npcm: the rest of this attempt's log is missing: {found.problem}\n"
    assert download(rig, job_id) == [missing.encode()]

    east.faults.clear()
    rig.advance(10)
    assert view(rig, job_id).state.problem is None


def test_a_download_waits_for_the_lines_that_arrive_after_a_jobs_end(rig, east):
    job_id, remote_id = rig.running()
    east.write_log(remote_id, b"step 1\n")
    east.finish(remote_id, "failed")
    rig.reach(job_id, "failed")
    assert texts(view(rig, job_id)) == ["step 1"]
    east.write_log(remote_id, b"out of memory\n")
    rig.advance(5)

    assert [len(step.matches) for step in search(rig, job_id, "memory")] == [1]
    assert download(rig, job_id) == [b"step 1\nout of memory\n"]


def test_the_log_of_an_abandoned_job_is_downloaded_to_its_end(rig, east):
    job_id, remote_id = rig.running()
    east.write_log(remote_id, b"step 1\n")
    view(rig, job_id)
    east.write_log(remote_id, b"step 2\n")
    rig.client.abandon(job_id)
    rig.advance(60)

    assert download(rig, job_id) == [b"step 1\nstep 2\n"]


def test_what_has_been_copied_is_searched_and_downloaded_though_no_more_arrives(
    rig, east, monkeypatch
):
    monkeypatch.setattr(log_scanning, "_SEARCH_WAIT_SECONDS", 0)
    monkeypatch.setattr(log_scanning, "_DOWNLOAD_WAIT_SECONDS", 0)
    job_id, remote_id = rig.running()
    east.write_log(remote_id, b"kept\nkep")
    view(rig, job_id)
    rig.advance(60)

    found = served(rig, log_scanning.search(rig.context, job_id, 0, "kept", Cursor()))

    assert (len(found.matches), found.cursor) == (1, Cursor(1, len("kept\n")))
    assert b"".join(download(rig, job_id)).startswith(b"kept\nkep\npcm: the rest of this")


def test_a_tail_is_ignored_once_an_earlier_release_has_completed_the_copy(rig, east):
    job_id = ended_with(rig, east, b"the whole log\n")
    view(rig, job_id)
    with rig.db.write() as tx:
        tx.run(logs.update().values(tail=b"an older\nend\n"))

    assert texts(view(rig, job_id)) == ["the whole log"]


@pytest.mark.parametrize(("most_a_second", "fetches"), [(100, 4 * 4), (0.1, 4)])
def test_many_followed_logs_are_each_fetched_less_often(
    rig, east, monkeypatch, most_a_second, fetches
):
    monkeypatch.setattr(log_reading, "MOST_FETCHES_A_SECOND", most_a_second)
    positions = [log_reading.Position(rig.running()[0], 0, 0) for _ in range(4)]

    for _ in range(4):
        log_reading.follow(rig.context, positions, 100)
        rig.step()
        rig.advance(1.01)

    assert east.calls["logs"] == fetches
