"""Following a job's log with server-sent events."""

import pytest

from pcm.emulators.faults import HttpError
from tests.support.streams import END


def text_until(stream, rig, ending):
    text = ""
    while not text.endswith(ending):
        message = stream.next(rig)
        assert message.id == message.data["offset"]
        text += message.data["text"]
    return text, message.id


def finish(rig, east, job_id, remote_id):
    east.finish(remote_id)
    rig.reach(job_id, "succeeded")
    rig.advance(5)


def test_a_log_resumes_on_another_server_with_its_bytes_intact(sql_rig, east, serve, follow):
    job_id, remote_id = sql_rig.running()
    path, split = f"/v1/jobs/{job_id}/logs", "好".encode()
    first = follow(serve(sql_rig).session("alice"), path)
    east.write_log(remote_id, "训\r\n\n\u2028data: x\r".encode() + b"\xff\0." + split[:2])

    before, offset = text_until(first, sql_rig, ".")
    first.close()
    east.write_log(remote_id, split[2:] + split[:1])
    finish(sql_rig, east, job_id, remote_id)
    alice = serve(sql_rig).session("alice")
    *pieces, end = follow(alice, f"{path}?offset=1", {"Last-Event-ID": str(offset)}).rest(sql_rig)

    after = "".join(each.data["text"] for each in pieces)
    assert (before, after, end) == ("训\r\n\n\u2028data: x\r\ufffd\0.", "好\ufffd", END)
    assert pieces[-1].data | {"text": before + after} == sql_rig.client.logs(job_id).to_json()
    assert alice.get(f"{path}?follow=true&offset={pieces[-1].id}").status_code == 204


def test_a_retrys_log_follows_all_of_the_first_attempts(sql_rig, east, serve, follow):
    job_id = sql_rig.submit(retries=1)
    stream = follow(serve(sql_rig).session("alice"), f"/v1/jobs/{job_id}/logs")
    first = sql_rig.reach(job_id, "running").attempts[0].remote_id
    east.write_log(first, b"one\n")
    assert text_until(stream, sql_rig, "\n") == ("one\n", 4)

    east.write_log(first, b"Traceback\n")
    east.finish(first, "failed")
    second = sql_rig.run_until(lambda: east.jobs()[1:])[0].id
    east.write_log(second, b"two\n")
    finish(sql_rig, east, job_id, second)

    *pieces, end = stream.rest(sql_rig)
    assert ("".join(each.data["text"] for each in pieces), end) == ("Traceback\ntwo\n", END)


def test_a_long_log_comes_in_small_pieces_that_split_no_character(sql_rig, east, serve, follow):
    job_id, remote_id = sql_rig.running()
    text = "".join(f"训练{number}\n" for number in range(120_000))
    east.write_log(remote_id, text.encode())
    finish(sql_rig, east, job_id, remote_id)

    *pieces, _ = follow(serve(sql_rig).session("alice"), f"/v1/jobs/{job_id}/logs").rest(sql_rig)

    assert "".join(each.data["text"] for each in pieces) == text
    assert max(len(each.data["text"].encode()) for each in pieces) <= 64 * 2**10


def test_followers_at_different_offsets_each_get_their_own_part(sql_rig, east, serve, follow):
    job_id, remote_id = sql_rig.running()
    other_id, other_remote_id = sql_rig.running()
    alice = serve(sql_rig).session("alice")
    wanted = [(job_id, 0), (job_id, 4), (other_id, 1)]
    streams = [follow(alice, f"/v1/jobs/{each}/logs?offset={start}") for each, start in wanted]

    east.write_log(remote_id, b"abcdef\n")
    east.write_log(other_remote_id, b"xyz\n")

    assert [text_until(x, sql_rig, "\n")[0] for x in streams] == ["abcdef\n", "ef\n", "yz\n"]


def test_a_problem_is_reported_when_it_begins_and_when_it_ends(api, rig, east, follow):
    job_id, _ = rig.running()
    east.faults.inject(HttpError(500), on="logs", times=3)

    began, ended = follow(api.session("alice"), f"/v1/jobs/{job_id}/logs").take(2, rig)

    assert "500" in began.data["problem"]
    assert ended.data == {"text": "", "offset": 0, "complete": False}


@pytest.mark.parametrize(
    ("name", "role", "query", "status"),
    [
        (None, None, "", 401),
        (None, None, "&follow=maybe", 401),
        ("vera", "viewer", "", 403),
        ("bob", "user", "", 404),
        ("alice", "user", "&replica=1", 404),
        ("alice", "user", "&replica=99999999999", 404),
        ("alice", "user", "&offset=-1", 422),
        ("alice", "user", "&ofset=1", 422),
        ("alice", "user", "&follow=true", 422),
    ],
)
def test_an_error_before_the_start_is_an_ordinary_reply(api, rig, name, role, query, status):
    reply = api.session(name, role).get(f"/v1/jobs/{rig.submit()}/logs?follow=true{query}")

    assert (reply.status_code, set(reply.json())) == (status, {"error"})
