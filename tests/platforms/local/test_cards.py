import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest

from pcm.platforms import NameTaken, NoCapacity
from pcm.platforms.local import nvidia
from tests.support.local import alive
from tests.support.nvidia import A100_40, A100_80, T4, uuid
from tests.support.waiting import eventually

HOLD = "echo $CUDA_VISIBLE_DEVICES; sleep 120"


def launch_on(host, size, command=HOLD, **work):
    [offer] = [each for each in host.adapter.specs().offers if each.source_id == f"gpu-{size}"]
    return replace(host.launch(command, **work), offer=offer)


def cards_of(host, job):
    eventually(lambda: "\n" in host.log(job))
    return host.log(job).split()[0].split(",")


def test_jobs_get_their_own_cards_and_a_job_that_does_not_fit_takes_none(host, smi):
    smi.lists(T4, A100_40, T4, T4)
    first = host.send(launch_on(host, "T4-16G-x2"))
    second = launch_on(host, "T4-16G-x2")
    with pytest.raises(NoCapacity, match="free: 1 of 3, and the job needs 2"):
        host.connect().create(second)
    assert host.adapter.find(host.job(second.name)) == []

    assert cards_of(host, first) == [uuid(0), uuid(2)]
    assert cards_of(host, host.send(launch_on(host, "T4-16G-x1"))) == [uuid(3)]
    host.adapter.stop(first)
    host.end(first)
    assert cards_of(host, host.send(second)) == [uuid(0), uuid(2)]


def test_a_job_gets_the_smallest_cards_that_are_large_enough(host, smi):
    smi.lists(A100_80, A100_40, A100_80)
    jobs = [host.send(launch_on(host, f"A100-{gib}G-x1")) for gib in (40, 80, 40)]
    assert [cards_of(host, job) for job in jobs] == [[uuid(1)], [uuid(0)], [uuid(2)]]


def test_racing_workers_fill_the_cards_and_share_none(host, smi):
    smi.lists(*[T4] * 6)
    launches = [launch_on(host, "T4-16G-x2") for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        sends = [pool.submit(host.connect().create, launch) for launch in launches]

    assert [type(send.exception()) for send in sends if send.exception()] == [NoCapacity] * 5
    jobs = [host.job(send.result().id) for send in sends if not send.exception()]
    assert sorted(card for job in jobs for card in cards_of(host, job)) == [*map(uuid, range(6))]


def test_a_job_that_is_sent_twice_is_not_refused_for_its_own_card(host, smi):
    smi.lists(T4)
    launch = launch_on(host, "T4-16G-x1")
    with ThreadPoolExecutor(6) as pool:
        sends = [pool.submit(host.connect().create, launch) for _ in range(6)]
    assert [type(send.exception()) for send in sends if send.exception()] == [NameTaken] * 5


@pytest.mark.parametrize("supervised", [True, False])
def test_a_card_is_taken_until_the_last_process_is_gone(host, smi, supervised):
    smi.lists(T4)
    host.adapter = host.connect(stop_grace="2m")
    command = "trap '' TERM; sleep 120 & echo $PPID $$ $!; until [ -e go ]; do sleep 0.05; done"
    supervisor, shell, child = host.pids(host.send(launch_on(host, "T4-16G-x1", command)))
    if not supervised:
        os.kill(supervisor, signal.SIGKILL)
        eventually(lambda: not alive(supervisor))
    (host.folder / "go").touch()
    eventually(lambda: not alive(shell))
    waiting = launch_on(host, "T4-16G-x1")
    try:
        with pytest.raises(NoCapacity):
            host.connect().create(waiting)
    finally:
        os.kill(child, signal.SIGKILL)

    eventually(lambda: not alive(child) and not alive(supervisor))
    assert cards_of(host, host.send(waiting)) == [uuid(0)]


def test_a_supervisor_that_died_before_it_made_its_job_keeps_no_card(host, smi):
    smi.lists(T4, T4)
    resent = launch_on(host, "T4-16G-x1")
    (host.home / "cards").mkdir(parents=True)
    for index in (0, 1):
        (host.home / "cards" / uuid(index)).write_text(json.dumps([resent.name, 1.5]))

    assert cards_of(host, host.send(resent)) == [uuid(0)]
    assert cards_of(host, host.send(launch_on(host, "T4-16G-x1"))) == [uuid(1)]


def test_only_a_job_that_asks_for_cards_has_its_variable_replaced(host, smi, monkeypatch):
    smi.lists(T4, T4, T4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,1")
    own = (("CUDA_VISIBLE_DEVICES", "0"),)

    assert cards_of(host, host.send(launch_on(host, "T4-16G-x1", env=own))) == [uuid(2)]
    assert cards_of(host, host.start(HOLD)) == ["2", "1"]
    assert cards_of(host, host.start(HOLD, env=own)) == ["0"]


def test_a_size_that_an_operator_added_for_other_cards_runs_without_assignment(host, smi):
    smi.lists(T4)
    launch = host.launch("echo ${CUDA_VISIBLE_DEVICES-unset}")
    added = replace(launch.offer, source_id="mine", card="ASCEND910", cards=8)
    assert host.output(host.send(replace(launch, offer=added))) == "unset\n"


def test_while_nvidia_smi_fails_only_jobs_with_cards_wait(host, smi, monkeypatch):
    smi.lists(T4)
    with_card, without = launch_on(host, "T4-16G-x1"), host.launch("echo ran")
    calls = host.folder / "calls"
    smi.runs(f"echo >> {calls}; echo 'Driver/library version mismatch'; exit 18")
    host.adapter = host.connect()

    assert host.output(host.send(without)) == "ran\n"
    assert not calls.exists()
    for _ in range(2):
        with pytest.raises(NoCapacity, match="version mismatch"):
            host.send(with_card)
    assert calls.read_text() == "\n"

    monkeypatch.setattr(nvidia, "_SECONDS_TO_REUSE", 0)
    host.adapter.specs()
    smi.lists(T4)

    def send():
        with suppress(NoCapacity):
            return host.send(with_card)

    eventually(send)
    assert cards_of(host, host.job(with_card.name)) == [uuid(0)]


def test_a_create_does_not_wait_for_an_nvidia_smi_that_has_begun_to_hang(host, smi, monkeypatch):
    monkeypatch.setattr(nvidia, "_SECONDS_TO_REUSE", 0)
    smi.lists(T4)
    launch = launch_on(host, "T4-16G-x1")
    hanging = host.folder / "hanging"
    smi.runs(f"touch {hanging}; while [ -e {hanging} ]; do sleep 0.05; done")

    job = host.send(launch)
    eventually(hanging.exists)
    hanging.unlink()
    assert cards_of(host, job) == [uuid(0)]
