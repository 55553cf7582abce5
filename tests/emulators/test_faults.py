import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from pcm.emulators.faults import (
    DropReply,
    ErrorReply,
    Garbage,
    HttpError,
    Stall,
    Throttle,
    Truncated,
)


@pytest.fixture
def background(emu, api):
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit
        emu.close()


def test_a_dropped_reply_leaves_the_job_created(emu, api):
    emu.faults.inject(DropReply())
    with pytest.raises(requests.ConnectionError):
        api.create()
    assert api.names() == ["pcm-1"]
    assert emu.calls == {"login": 1, "create": 1, "list": 1}


@pytest.mark.parametrize("after", [False, True])
def test_a_proxy_page_comes_instead_of_the_work_or_after_it(emu, api, after):
    emu.faults.inject(HttpError(502, after=after))
    response = api.send("POST", api.JOBS, json=api.body())
    assert (response.status_code, response.headers["Content-Type"]) == (502, "text/html")
    assert len(emu.jobs()) == after


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("codes", [(10001, 10), (10057, 11)])
def test_a_platform_error_comes_instead_of_the_work_or_after_it(emu, api, codes, after):
    emu.faults.inject(ErrorReply(codes[0], after=after))
    assert api.refusal("POST", api.JOBS, json=api.body()) == codes
    assert len(emu.jobs()) == after


@pytest.mark.parametrize(("wait", "header"), [(7, "7"), (10.0, "10"), (0.5, "0.5"), (None, None)])
def test_throttling_does_no_work(emu, api, wait, header):
    emu.faults.inject(Throttle(wait))
    response = api.send("POST", api.JOBS, json=api.body())
    assert (response.status_code, response.headers.get("Retry-After")) == (429, header)
    assert emu.jobs() == []


@pytest.mark.parametrize(
    ("fault", "start"), [(Garbage(), b"\0"), (Truncated(), b'{"success":true')]
)
def test_an_unreadable_reply_follows_the_work(emu, api, fault, start):
    emu.faults.inject(fault)
    response = api.send("POST", api.JOBS, json=api.body())
    assert (response.status_code, len(emu.jobs())) == (200, 1)
    assert response.content.startswith(start)
    with pytest.raises(json.JSONDecodeError):
        json.loads(response.text)


@pytest.mark.parametrize("after", [False, True])
def test_a_stall_delays_one_request_while_others_pass(emu, api, background, after):
    stall = emu.faults.inject(Stall(after=after))
    created = background(api.create)
    assert stall.reached.wait(30)
    assert len(api.names()) == after
    assert not created.done()
    stall.release()
    assert created.result(30) == emu.jobs()[0].id


def test_a_hanging_create_is_done_late_although_its_client_left(emu, api, eventually):
    emu.faults.hang = True
    with pytest.raises(requests.ReadTimeout):
        api.send("POST", api.JOBS, json=api.body(), timeout=(30, 0.05))
    eventually(lambda: emu.calls["create"])
    assert emu.jobs() == []
    emu.faults.hang = False
    eventually(emu.jobs)


@pytest.mark.parametrize(
    "make_wait",
    [
        lambda faults: setattr(faults, "hang", True),
        lambda faults: setattr(faults, "latency", 3600),
        lambda faults: faults.inject(Stall(after=False)),
    ],
)
def test_closing_ends_a_waiting_request_without_doing_it(
    emu, api, background, eventually, make_wait
):
    make_wait(emu.faults)
    created = background(api.create)
    eventually(lambda: emu.calls["create"])
    emu.close()
    assert isinstance(created.exception(30), requests.ConnectionError)
    assert emu.jobs() == []


def test_latency_delays_a_reply(emu, api):
    emu.faults.latency = 0.05
    before = time.monotonic()
    api.page()
    assert time.monotonic() - before >= 0.05


def test_a_listing_delay_hides_a_new_job_from_lists_only(emu, api):
    emu.add_job("old", created_at=time.time() - 7200)
    emu.faults.listing_delay = 3600
    id = api.create()
    assert (api.names(), api.get(id)["name"]) == (["old"], "pcm-1")
    assert api.refusal("POST", api.JOBS, json=api.body()) == (15011, 1)
    emu.faults.listing_delay = 0
    assert api.names() == ["pcm-1", "old"]


def test_faults_are_used_in_order_by_the_requests_they_name(emu, api):
    first, second = api.create("a"), api.create("b")
    emu.faults.inject(HttpError(500), on="get", times=2, job=second)
    emu.faults.inject(HttpError(503), on="get", job=second)
    assert api.reply("POST", f"{api.JOBS}/{second}/stop", json={})["success"]
    statuses = [api.send("GET", f"{api.JOBS}/{id}").status_code for id in [first, *[second] * 4]]
    assert statuses == [200, 500, 500, 503, 200]


def test_a_job_is_recognised_in_a_query_or_a_body(emu, api):
    id = api.create()
    emu.faults.inject(HttpError(500), on=None, times=None, job=id)
    assert api.send("GET", f"{api.JOBS}event", params={"id": id}).status_code == 500
    assert api.send("DELETE", api.JOBS, json={"jobIds": [id]}).status_code == 500
    assert api.names() == ["pcm-1"]


def test_clear_undoes_every_fault(emu, api):
    api.create()
    faults = emu.faults
    faults.inject(HttpError(500), on=None, times=None)
    faults.hang = faults.outage = True
    faults.latency = faults.listing_delay = 3600
    faults.clear()
    api.session.close()
    assert api.names() == ["pcm-1"]


@pytest.mark.parametrize(
    ("fault", "options", "words"),
    [
        (DropReply(), {"on": "craete"}, "no operation 'craete'"),
        (DropReply(), {"times": 0}, "at least 1"),
        (ErrorReply(12345), {}, "no subcode 12345"),
    ],
)
def test_a_fault_that_could_never_apply_is_an_error(emu, fault, options, words):
    with pytest.raises(ValueError, match=words):
        emu.faults.inject(fault, **options)
