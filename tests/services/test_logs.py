from pcm.emulators.faults import HttpError
from pcm.platforms import NoSuchJob, PlatformError


def read(rig, job_id, offset=0):
    return rig.answer(rig.client.logs, job_id, offset, timeout=60)


def read_to_the_end(rig, job_id, offset=0):
    rig.advance(5)
    text = ""
    for _ in range(20):
        piece = read(rig, job_id, offset)
        text, offset = text + piece.text, piece.offset
        if piece.complete:
            return text
    raise AssertionError(f"the log never ended: {piece}")


def test_a_log_that_arrives_byte_by_byte_is_read_intact(sql_rig, east):
    job_id, remote_id = sql_rig.running()
    data = "训练\r".encode() + "中".encode("gbk") + b"\0\r\n" + "好".encode()[:2]
    text, offset = "", 0

    for byte in data:
        east.write_log(remote_id, bytes([byte]))
        piece = read(sql_rig, job_id, offset)
        text, offset = text + piece.text, piece.offset
    assert (sql_rig.state(job_id), text) == ("running", "训练\r\ufffd\ufffd\0\r\n")
    east.finish(remote_id)
    sql_rig.reach(job_id, "succeeded")

    assert read_to_the_end(sql_rig, job_id, offset) == "\ufffd"
    assert read_to_the_end(sql_rig, job_id) == text + "\ufffd"


def test_a_long_log_comes_in_pieces_that_split_no_character(sql_rig, east):
    job_id, remote_id = sql_rig.running()
    east.write_log(remote_id, "训".encode() * 800_000)
    east.finish(remote_id)
    sql_rig.reach(job_id, "succeeded")

    text = read_to_the_end(sql_rig, job_id)

    assert (len(text), set(text)) == (800_000, {"训"})
    assert read(sql_rig, job_id).offset == 2**20 - 2**20 % 3


def test_a_retrys_log_follows_all_of_the_first_attempts(rig, east):
    job_id, first = rig.running(retries=1)
    east.write_log(first, b"one\n")
    seen = read(rig, job_id)
    east.write_log(first, b"Traceback\n")
    east.finish(first, "failed")
    rig.run_until(lambda: len(east.jobs()) == 2)
    second = east.jobs()[1].id
    east.write_log(second, b"two\n")
    east.finish(second)
    rig.reach(job_id, "succeeded")

    assert (seen.text, seen.complete) == ("one\n", False)
    assert read_to_the_end(rig, job_id, seen.offset) == "Traceback\ntwo\n"


def test_a_log_that_cannot_be_fetched_gives_what_is_stored_and_the_reason(rig, east):
    job_id, remote_id = rig.running()
    east.write_log(remote_id, b"kept\n")
    read(rig, job_id)
    east.faults.inject(HttpError(500), on="logs", times=None)

    piece = read(rig, job_id)

    assert (piece.text, piece.complete) == ("kept\n", False)
    assert "500" in piece.problem
    assert (rig.state(job_id), rig.platform("east").health) == ("running", "ok")


def ended_job_with_log(rig, east, data):
    job_id, remote_id = rig.running()
    east.write_log(remote_id, data)
    east.finish(remote_id, "failed")
    return rig.reach(job_id, "failed").id


def test_one_denial_that_an_ended_job_exists_does_not_close_its_log(rig, east, monkeypatch):
    job_id, logs = ended_job_with_log(rig, east, b"Traceback\n"), rig.adapter("east").logs

    def deny_once(job, cursor):
        monkeypatch.setattr(rig.adapter("east"), "logs", logs)
        raise NoSuchJob("no such job")

    monkeypatch.setattr(rig.adapter("east"), "logs", deny_once)

    assert read_to_the_end(rig, job_id) == "Traceback\n"


def test_the_pages_before_one_that_cannot_be_read_are_kept(rig, east, monkeypatch):
    job_id, logs = ended_job_with_log(rig, east, b"page one\n"), rig.adapter("east").logs

    def only_the_first_page(job, cursor):
        if cursor:
            raise PlatformError("the file is damaged")
        return logs(job, cursor)

    monkeypatch.setattr(rig.adapter("east"), "logs", only_the_first_page)

    piece = read(rig, job_id)

    assert (piece.text, piece.problem) == ("page one\n", "the file is damaged")


def test_a_job_that_never_ran_has_an_empty_log(rig):
    job_id = rig.submit()
    assert not rig.client.logs(job_id).complete

    rig.client.stop(job_id)

    assert rig.client.logs(job_id).to_json() == {"text": "", "offset": 0, "complete": True}


def test_a_log_that_stays_unreadable_does_not_hide_the_retrys(rig, east, monkeypatch):
    job_id, first = rig.running(retries=1)
    east.finish(first, "failed")
    second = rig.run_until(lambda: east.jobs()[1:])[0].id
    east.write_log(second, b"again\n")
    east.finish(second)
    rig.reach(job_id, "succeeded")
    logs = rig.adapter("east").logs

    def all_but_the_first(job, cursor):
        if job.id == first:
            raise PlatformError("permission denied")
        return logs(job, cursor)

    monkeypatch.setattr(rig.adapter("east"), "logs", all_but_the_first)
    assert "permission denied" in read(rig, job_id).problem
    rig.advance(61)

    excuse = "pcm: the rest of this attempt's log cannot be read: permission denied\n"
    assert read_to_the_end(rig, job_id) == f"{excuse}again\n"
