"""Replies that the tests' own Slurm release cannot give."""

import json
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest

from pcm.platforms import (
    BadCredentials,
    Kind,
    Launch,
    NoCapacity,
    NoSuchJob,
    Offer,
    OutcomeUnknown,
    PlatformError,
    QueueFull,
    QueueRejected,
    Rejected,
    RemoteJob,
    Site,
    Throttled,
    Unreachable,
    Work,
)
from tests.support.scripted_server import ScriptedServer, reply

OFFER = Offer(source_id="s", kinds=frozenset(), queue="gpu")
LAUNCH = Launch(name="pcm1", job_id="j", replica=0, work=Work(command="true"), offer=OFFER)
JOB = RemoteJob(id="7", name="pcm1", kind=Kind.TRAIN, sent_at=datetime.now(UTC))
UP = reply({"errors": [], "pings": [{"pinged": "UP"}]})


def refusal(status, *codes):
    errors = [{"error_number": code, "error": f"error {code}", "source": "x"} for code in codes]
    return reply({"errors": errors, "warnings": [], "jobs": []}, status)


@pytest.fixture
def routes():
    return {"/slurm/v0.0.40/ping": UP, "/slurm/v0.0.42/ping": UP}


@pytest.fixture
def server(routes):
    with ScriptedServer() as server:
        server.answer = lambda got: routes.get(got.path, reply(b"Unable find requested URL", 404))
        yield server


@pytest.fixture
def connect(server, configure, tmp_path):
    site = Site(name="hpc", prefix="pcm", home=tmp_path)
    with ExitStack() as stack:
        yield lambda **changes: stack.enter_context(
            closing(configure(url=server.url, **changes).connect(site))
        )


def test_the_newest_version_is_used_and_is_sought_again_after_an_upgrade(connect, routes, server):
    adapter = connect()
    adapter.probe()
    assert server.received[-1].path == "/slurm/v0.0.42/ping"

    routes.clear()
    routes["/slurm/v0.0.45/ping"] = reply({"errors": [], "pings": [{"responding": True}]})
    with pytest.raises(Unreachable):
        adapter.create(LAUNCH)
    adapter.probe()
    assert server.received[-1].path == "/slurm/v0.0.45/ping"


def test_a_ping_that_finds_no_controller_fails_the_probe(connect, routes):
    routes["/slurm/v0.0.42/ping"] = reply({"errors": [], "pings": [{"pinged": "DOWN"}]})
    with pytest.raises(Unreachable, match="slurmctld"):
        connect().probe()


def test_a_submit_with_a_warning_made_a_job(connect, routes, server):
    accepted = {"job_id": 7, "errors": [], "warnings": [{"description": "cannot run yet"}]}
    routes["/slurm/v0.0.42/job/submit"] = reply(accepted)
    assert connect().create(LAUNCH).id == "7"
    (submit,) = (each for each in server.received if each.method == "POST")
    assert "script" in json.loads(submit.body)["job"]


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        *((refusal(500, code), QueueRejected) for code in (2000, 2002, 2010, 2045, 2051, 2066)),
        (refusal(422, 2014), QueueRejected),
        *((refusal(500, code), Rejected) for code in (2012, 2029, 2053, 9303)),
        (refusal(400, -1, 9001), Rejected),
        *((refusal(500, code), QueueFull) for code in (2050, 2068, 2070, 2101, 2118)),
        *((refusal(500, code), NoCapacity) for code in (11, 2007, 2019, 2056, 2105)),
        (refusal(500, 1804), Throttled),
        (refusal(500, 2027), Unreachable),
        (refusal(500, 6001), BadCredentials),
        (refusal(500, 2090), OutcomeUnknown),
        (refusal(502, 1800), Unreachable),
        (refusal(511, 1007), BadCredentials),
        (reply(b"Authentication failure", 401), BadCredentials),
        (refusal(500, 5005), OutcomeUnknown),
        (refusal(504, 5004, 9001), OutcomeUnknown),
        (refusal(500, -1), OutcomeUnknown),
        (reply({"errors": [], "job_id": 0}), OutcomeUnknown),
    ],
)
def test_only_a_definite_refusal_of_a_submit_says_that_no_job_exists(
    connect, routes, answer, error
):
    routes["/slurm/v0.0.42/job/submit"] = answer
    with pytest.raises(PlatformError) as caught:
        connect().create(LAUNCH)
    assert type(caught.value) is error


def test_specs_keep_the_last_known_limits_while_slurmdbd_is_down(connect, routes):
    partition = {"name": "p", "partition": {"state": ["UP"]}}
    node = {"name": "n", "partitions": ["p"], "state": ["IDLE"], "cpus": 8, "real_memory": 1024}
    qos = {"name": "normal", "limits": {"max": {"wall_clock": {"per": {"job": 60}}}}}
    routes["/slurm/v0.0.42/partitions"] = reply({"errors": [], "partitions": [partition]})
    routes["/slurm/v0.0.42/nodes"] = reply({"errors": [], "nodes": [node]})
    adapter, limits = connect(), []
    for answer in (refusal(502, 7000), reply({"errors": [], "qos": [qos]}), refusal(502, 7000)):
        routes["/slurmdb/v0.0.42/qos"] = answer
        limits += [offer.max_runtime for offer in adapter.specs().offers]
    assert limits == [None, timedelta(hours=1), timedelta(hours=1)]


def test_odd_records_of_other_people_spoil_no_listing(connect, routes):
    ours = {"job_id": 7, "name": "pcm1", "user_name": "pcm", "job_state": ["RUNNING"]}
    odd = [
        {},
        {"job_id": [], "name": {"a": 1}, "comment": 5, "user_name": 0},
        {"job_id": 8, "name": "pcm2", "user_name": "bob", "job_state": 3},
        {"job_id": 9, "name": "pcm1", "comment": "pcm:pcm1", "user_name": "bob"},
    ]
    routes["/slurm/v0.0.42/jobs"] = reply({"errors": [], "jobs": [*odd, ours]})
    adapter = connect()
    for listed in (adapter.find(JOB), adapter.statuses([JOB]), adapter.active()):
        assert [each.id for each in listed] == ["7"]


@pytest.mark.parametrize("changes", [{"lifespan": -1}, {"token": "a.b.c"}, {"token": "密码"}])
def test_an_expired_or_malformed_token_is_not_sent(connect, server, changes):
    with pytest.raises(BadCredentials):
        connect(**changes).create(LAUNCH)
    assert not server.received


@pytest.mark.parametrize("answer", [refusal(500, -1), refusal(200, 1800), refusal(500)])
def test_the_empty_list_that_comes_with_an_error_is_not_absence(connect, routes, answer):
    routes["/slurm/v0.0.42/jobs"] = routes["/slurm/v0.0.42/job/7"] = answer
    adapter = connect()
    for call in (adapter.find, adapter.status, adapter.stop):
        with pytest.raises(Unreachable):
            call(JOB)


def accounting_reply(state):
    record = {"job_id": 7, "name": "pcm1", "user": "pcm", "state": {"current": [state]}}
    return reply({"errors": [], "jobs": [record]})


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (refusal(200), NoSuchJob),
        (accounting_reply("RUNNING"), NoSuchJob),
        (refusal(502, 7000), PlatformError),
        (reply(b"<html>Bad Gateway</html>", 502), Unreachable),
    ],
)
def test_a_purged_job_has_no_outcome_until_slurmdbd_gives_one(connect, routes, answer, error):
    routes["/slurm/v0.0.42/job/7"] = refusal(404, 2017)
    routes["/slurmdb/v0.0.42/job/7"] = answer
    adapter = connect()
    with pytest.raises(PlatformError) as caught:
        adapter.status(JOB)
    assert type(caught.value) is error

    routes["/slurmdb/v0.0.42/job/7"] = accounting_reply("CANCELLED")
    assert adapter.status(JOB).state == "stopped"


def test_a_job_under_another_user_is_followed_by_id_but_not_adopted_or_listed(connect, routes):
    record = {"job_id": 7, "name": "pcm1", "user_name": "pcm@ad", "job_state": ["RUNNING"]}
    answer = reply({"errors": [], "jobs": [record]})
    routes["/slurm/v0.0.42/jobs"] = routes["/slurm/v0.0.42/job/7"] = answer
    adapter = connect()

    assert (adapter.status(JOB).state, adapter.active()) == ("running", [])
    with pytest.raises(PlatformError, match="under the user pcm@ad, not pcm"):
        adapter.find(JOB)


def test_a_token_that_is_about_to_expire_still_reads_but_submits_nothing(connect, server):
    adapter = connect(lifespan=29)
    adapter.probe()
    with pytest.raises(BadCredentials, match="about to expire"):
        adapter.create(LAUNCH)
    assert {each.method for each in server.received} == {"GET"}
