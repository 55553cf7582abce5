"""Jobs go through the whole installation to the host's cores, memory and cards."""

from datetime import timedelta

import pytest

from pcm.domain.duties import Duty
from tests.support.nvidia import T4, uuid
from tests.support.rig import build  # noqa: F401

QUICK = {"user": "ada", "command": "true"}


@pytest.fixture
def rig(build, smi):  # noqa: F811
    smi.lists(T4)
    return build(local={"type": "local"})


@pytest.mark.parametrize(
    ("wanted", "code"), [("card", "max_cards"), ("cpu", "no_capacity"), ("memory", "no_capacity")]
)
def test_jobs_that_want_all_of_something_take_turns_while_others_run(rig, tmp_path, wanted, code):
    host = rig.adapter("local").specs().capacity
    amount = {"card": "T4", "cpu": host.cpu, "memory": f"{host.memory_bytes // 2**20}MiB"}[wanted]
    gate, seen = tmp_path / "go", tmp_path / "seen"
    command = f"echo $CUDA_VISIBLE_DEVICES >> {seen}; until [ -e {gate} ]; do sleep 0.05; done"
    document = {"user": "ada", "command": command, "resources": {wanted: amount}}
    try:
        rig.reach(rig.client.submit(document).id, "running")
        second = rig.client.submit(document).id
        rig.run_for(2)
        rig.reach(rig.client.submit(QUICK).id, "succeeded")
        assert (rig.state(second), rig.client.why(second).reason.code) == ("queued", code)
    finally:
        gate.touch()

    assert len(rig.reach(second, "succeeded").attempts) == 1
    assert seen.read_text().splitlines() == [uuid(0) if wanted == "card" else ""] * 2


def test_a_failing_nvidia_smi_holds_back_only_jobs_with_cards(rig, smi):
    smi.runs("echo 'Driver/library version mismatch'; exit 18")
    rig.answer(rig.client.sync_specs)
    with_card = rig.client.submit(QUICK | {"resources": {"card": "T4"}}).id
    rig.run_for(3)

    without_card = rig.client.submit(QUICK).id
    rig.step()
    assert rig.attempts(without_card)[0].remote_id
    rig.reach(without_card, "succeeded")
    assert rig.client.why(with_card).reason.code == "no_capacity"
    smi.lists(T4)
    rig.answer(rig.client.sync_specs)
    rig.reach(with_card, "succeeded")


def test_the_expected_start_behind_a_reservation_for_memory_follows_that_job(rig):
    memory = rig.adapter("local").specs().capacity.memory_bytes // 2**20

    def submit(user, share, limit):
        wanted = {"resources": {"memory": f"{int(memory * share)}MiB"}, "max_runtime": limit}
        return rig.client.submit(QUICK | {"user": user} | wanted).id

    _, large, small = submit("ada", 0.4, "10h"), submit("bo", 0.9, "1h"), submit("cy", 0.4, "20h")
    rig.run(Duty.PLACE)

    starts = [rig.client.why(each).expected_start for each in (large, small)]
    assert abs(starts[1] - starts[0] - timedelta(hours=1)) < timedelta(minutes=5)
