import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcm.emulators.faults import DropReply, Garbage, HttpError, Stall, Throttle, Truncated
from pcm.platforms import (
    AttemptState,
    BadCredentials,
    OutcomeUnknown,
    PlatformError,
    Throttled,
    Unreachable,
)
from tests.support.leaks import error_text, log_text

BROKEN_REPLIES = {
    "dropped": DropReply(),
    "html-502": HttpError(502, after=True),
    "truncated": Truncated(),
    "garbage": Garbage(),
    "empty-object": Garbage(b"{}"),
}
broken_replies = pytest.mark.parametrize(
    "fault", list(BROKEN_REPLIES.values()), ids=list(BROKEN_REPLIES)
)


def read_calls(adapter, job):
    return [
        adapter.probe,
        adapter.specs,
        adapter.active,
        lambda: adapter.find(job),
        lambda: adapter.status(job),
        lambda: adapter.statuses([job]),
    ]


def error_from(call):
    with pytest.raises(PlatformError) as caught:
        call()
    return caught.value


@pytest.mark.needs("faults")
@broken_replies
def test_a_create_whose_reply_is_broken_has_an_unknown_outcome_and_is_then_found(rig, fault):
    launch = rig.launch()
    rig.faults.inject(fault, on="create")
    with pytest.raises(OutcomeUnknown):
        rig.create(launch)
    assert rig.announced.count(True) == 1
    assert [each.name for each in rig.adapter.find(rig.name_of(launch))] == [launch.name]


@pytest.mark.needs("faults")
def test_a_create_that_times_out_has_an_unknown_outcome_and_is_then_found(connect):
    rig = connect(request_timeout="1s")
    launch = rig.launch()
    rig.faults.inject(Stall(), on="create")
    with pytest.raises(OutcomeUnknown):
        rig.create(launch)
    assert len(rig.adapter.find(rig.name_of(launch))) == 1


@pytest.mark.needs("faults")
@broken_replies
def test_a_broken_reply_is_never_taken_for_an_answer(rig, fault):
    job = rig.create()
    rig.faults.inject(fault, on=None, times=None)
    assert {type(error_from(read)) for read in read_calls(rig.adapter, job)} == {Unreachable}


@pytest.mark.needs("faults")
def test_a_proxys_404_is_not_a_missing_job(rig):
    job = rig.create()
    rig.faults.inject(HttpError(404), on=None, times=None)
    assert {type(error_from(read)) for read in read_calls(rig.adapter, job)} == {Unreachable}


@pytest.mark.needs("faults")
def test_an_error_page_is_not_a_log(rig, subject):
    job = rig.running()
    rig.faults.inject(HttpError(502), on=None, times=None)
    if "log_files" in subject.features:
        rig.stage.write_log(job, b"epoch 1\n")
        assert rig.adapter.logs(job, None).data == b"epoch 1\n"
    else:
        with pytest.raises(Unreachable):
            rig.adapter.logs(job, None)


@pytest.mark.needs("faults")
def test_429_is_throttled_and_creates_nothing(rig):
    job, launch = rig.create(), rig.launch()
    rig.faults.inject(Throttle(7), on=None, times=None)
    for call in (*read_calls(rig.adapter, job), lambda: rig.create(launch)):
        error = error_from(call)
        assert (type(error), error.retry_after) == (Throttled, 7)
    rig.faults.clear()
    assert not rig.adapter.find(rig.name_of(launch))


@pytest.mark.needs("faults")
def test_an_outage_is_unreachable_until_it_ends(rig):
    job, launch = rig.running(), rig.launch()
    rig.faults.outage = True
    calls = [
        lambda: rig.create(launch),
        lambda: rig.adapter.stop(job),
        *read_calls(rig.adapter, job),
    ]
    assert {type(error_from(call)) for call in calls} == {Unreachable}
    rig.faults.outage = False
    assert rig.adapter.status(job).state == AttemptState.RUNNING
    assert rig.create(launch).id != job.id


@pytest.mark.needs("emulator", "login")
def test_each_expiry_costs_one_login_with_many_calls_in_flight(rig):
    job = rig.running()
    together = threading.Barrier(16, timeout=30)

    def state(_):
        together.wait()
        return rig.adapter.status(job).state

    with ThreadPoolExecutor(16) as threads:
        for _ in range(3):
            rig.emulator.expire_tokens()
            assert set(threads.map(state, range(16))) == {AttemptState.RUNNING}
    assert rig.emulator.calls["login"] == 1 + 3


@pytest.mark.needs("emulator", "login")
def test_a_create_that_meets_an_expired_token_makes_one_job(rig):
    launch = rig.launch()
    rig.emulator.expire_tokens()
    job = rig.create(launch)
    assert [each.id for each in rig.emulator.jobs()] == [job.id]


@pytest.mark.needs("secret")
def test_a_wrong_secret_is_bad_credentials_until_it_is_corrected(rig, caplog):
    rig.secret_file.write_text("wrong-secret-1")
    errors = [error_from(call) for call in (rig.adapter.probe, rig.adapter.active)]
    assert {type(error) for error in errors} == {BadCredentials}
    assert "wrong-secret-1" not in "".join(map(error_text, errors)) + log_text(caplog)
    rig.secret_file.write_text(rig.secret)
    rig.adapter.probe()


@pytest.mark.needs("emulator", "login")
def test_a_changed_password_is_tried_once_and_fails_no_job(rig):
    job, launch = rig.create(), rig.launch()
    rig.emulator.change_secret("another-secret")
    rig.emulator.expire_tokens()
    calls = [lambda: rig.create(launch), *read_calls(rig.adapter, job)]
    assert {type(error_from(call)) for call in calls} == {BadCredentials}
    assert rig.emulator.calls["login"] == 2
    rig.secret_file.write_text("another-secret")
    assert rig.create(launch).id != job.id


@pytest.mark.needs("faults", "secret")
def test_no_error_or_log_record_contains_the_secret(rig, caplog):
    echo = Garbage(f'{{"message": "bad secret {rig.secret}"'.encode())
    rig.faults.inject(echo, on=None)
    errors = [error_from(rig.adapter.probe)]
    job, launch = rig.create(), rig.launch()
    for fault in (echo, Throttle(1), *BROKEN_REPLIES.values()):
        rig.faults.inject(fault, on=None, times=None)
        errors += map(error_from, [*read_calls(rig.adapter, job), lambda: rig.create(launch)])
        rig.faults.clear()
    assert rig.secret not in "".join(map(error_text, errors)) + log_text(caplog)
    assert max(len(str(error)) for error in errors) <= 400
