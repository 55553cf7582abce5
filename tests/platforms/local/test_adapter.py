import errno
import os
import shutil
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

import pytest

from pcm.platforms import (
    Kind,
    NameTaken,
    NoSuchJob,
    OutcomeUnknown,
    PlatformError,
    Site,
    Unreachable,
    Work,
)
from pcm.platforms.local.settings import LocalSettings
from tests.support.local import PREFIX
from tests.support.waiting import eventually


def test_the_log_contains_both_streams_in_order(host):
    job = host.start("echo one; echo 二 >&2; echo three > /dev/stderr", kind=Kind.BENCHMARK)
    assert host.output(job) == "one\n二\nthree\n"
    [found] = host.connect().find(job)
    assert (found.kind, found.exit_code) == (Kind.BENCHMARK, 0)
    assert found.started_at < found.ended_at


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ("exit 3", 3, "exit code 3"),
        ("no-such-program", 127, "exit code 127"),
        ("kill -KILL $$", 137, "killed by SIGKILL"),
        ("sh -c 'kill -TERM $$'; exit $?", 143, "SIGTERM"),
    ],
)
def test_a_failure_says_how_the_command_ended(host, command, code, words):
    ended = host.end(host.start(command))
    assert (ended.state, ended.exit_code) == ("failed", code)
    assert words in ended.message


def test_a_long_log_comes_in_pages_and_is_whole_when_the_job_ends(host):
    job = host.start("head -c 1500000 /dev/zero")
    host.end(job)
    first = host.adapter.logs(job, None)
    second = host.adapter.logs(job, first.cursor)
    third = host.adapter.logs(job, second.cursor)
    assert [len(page.data) for page in (first, second, third)] == [2**20, 1500000 - 2**20, 0]
    assert third.cursor == second.cursor


def test_of_racing_creates_exactly_one_runs(host):
    launch = host.launch("echo ran >> runs")
    with ThreadPoolExecutor(6) as pool:
        sends = [pool.submit(host.connect().create, launch) for _ in range(6)]
    errors = [type(send.exception()) for send in sends if send.exception()]
    assert errors == [NameTaken] * 5
    host.end(host.job(launch.name))
    assert (host.folder / "runs").read_text() == "ran\n"


def test_a_name_stays_taken_after_the_job_and_its_code_are_gone(host):
    launch = host.launch("true", code=".")
    host.end(host.send(launch))
    host.folder.rmdir()
    with pytest.raises(NameTaken):
        host.adapter.create(launch)


def test_a_worker_that_may_no_longer_send_creates_nothing(host):
    def refuse(creating):
        if creating:
            raise Unreachable("the lease ran out")

    site = Site(name="local", prefix=PREFIX, home=host.home, before_request=refuse)
    launch = host.launch("true")
    with pytest.raises(Unreachable):
        LocalSettings(type="local").connect(site).create(launch)
    assert host.adapter.find(host.job(launch.name)) == []


def test_an_os_error_after_the_request_was_sent_leaves_the_outcome_unknown(host, monkeypatch):
    communicate = subprocess.Popen.communicate

    def send_and_then_fail(process, *arguments, **options):
        communicate(process, *arguments, **options)
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    launch = host.launch("echo ran")
    with monkeypatch.context() as patch:
        patch.setattr(subprocess.Popen, "communicate", send_and_then_fail)
        with pytest.raises(OutcomeUnknown, match="Cannot allocate memory"):
            host.adapter.create(launch)
    assert host.output(host.job(launch.name)) == "ran\n"


def test_a_supervisor_that_cannot_be_started_creates_nothing(host, monkeypatch):
    launch = host.launch("true")
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    with pytest.raises(Unreachable, match="/no/such/python"):
        host.adapter.create(launch)
    assert host.adapter.find(host.job(launch.name)) == []


def test_only_running_jobs_under_the_prefix_are_listed(host):
    ended, running = host.start("true"), host.start("sleep 120")
    foreign = host.send(replace(host.launch("sleep 120"), name="pcmother0"))
    host.end(ended)
    active = host.adapter.active()
    host.adapter.stop(foreign)
    host.end(foreign)
    assert [each.id for each in active] == [running.id]


def test_an_ended_job_leaves_the_index_that_listings_read(host):
    job = host.start("sleep 120")
    entry = host.home / "active" / job.id
    assert entry.exists()
    host.adapter.stop(job)
    eventually(lambda: not entry.exists())


def test_missing_or_damaged_state_concerns_its_own_job_only(host):
    gone, damaged, intact = jobs = [host.start("true") for _ in range(3)]
    for job in jobs:
        host.end(job)
    shutil.rmtree(host.home / "jobs" / gone.id)
    (host.home / "jobs" / damaged.id / "outcome.json").write_text("{")
    assert [each.id for each in host.adapter.statuses(jobs)] == [intact.id]
    host.adapter.stop(gone)
    with pytest.raises(NoSuchJob):
        host.adapter.status(gone)
    with pytest.raises(PlatformError, match="damaged"):
        host.adapter.status(damaged)


def test_another_host_neither_calls_a_job_absent_nor_sends_it(host, monkeypatch):
    launch = host.launch("true")
    monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
    other = host.connect()
    for call in (other.status, other.find, other.stop):
        with pytest.raises(PlatformError, match="this worker is on elsewhere") as raised:
            call(host.job(launch.name))
        assert raised.type is PlatformError
    with pytest.raises(OutcomeUnknown):
        other.create(launch)


def test_a_job_is_followed_after_the_home_setting_changes(host, tmp_path):
    job = host.start("sleep 120")
    site = Site(name="local", prefix=PREFIX, home=tmp_path / "new")
    assert LocalSettings(type="local").connect(site).status(job).state == "running"


def test_an_id_cannot_name_a_folder_outside_the_state(host):
    with pytest.raises(PlatformError, match="not the name"):
        host.adapter.stop(host.job("../../project"))


def test_state_is_private(host):
    host.home.mkdir(mode=0o755)
    host.end(host.start("true"))
    assert stat.S_IMODE(host.home.stat().st_mode) == 0o700


def test_a_home_that_cannot_be_made_is_unreachable(host):
    host.home.touch()
    with pytest.raises(Unreachable):
        host.adapter.probe()
    with pytest.raises(Unreachable):
        host.start("true")
    host.home.unlink()


def test_the_first_size_has_no_cards_and_no_price_until_one_is_set(host):
    offer = host.adapter.specs().offers[0]
    assert (offer.accelerator, offer.cards, offer.price) == ("CPU", 0, None)
    assert 1 <= offer.cpu <= os.cpu_count()
    assert host.connect(price="0.25").specs().offers[0].price == Decimal("0.25")


@pytest.mark.parametrize(
    ("work", "objection"),
    [
        ({"internet": True, "datasets": ("~/data",)}, None),
        ({"image": "torch"}, "the platform does not run container images"),
        ({"nodes": 2}, "the platform does not run more than one node"),
        ({"kind": Kind.NOTEBOOK}, "the platform does not run notebook jobs"),
        (
            {"output": "s3://bucket/key"},
            'output must look like a path on the worker\'s host, not "s3://bucket/key"',
        ),
    ],
)
def test_work_that_it_cannot_honour_is_ruled_out(host, work, objection):
    assert host.adapter.abilities.objection(Work(command="true", **work)) == objection
