"""Jobs go through the whole installation to the host's cards."""

from tests.support.nvidia import T4, uuid
from tests.support.rig import build  # noqa: F401


def test_jobs_take_turns_on_one_card_while_a_job_with_none_runs(build, smi, tmp_path):  # noqa: F811
    smi.lists(T4)
    rig = build(local={"type": "local"})
    gate, seen = tmp_path / "go", tmp_path / "seen"
    command = f"echo $CUDA_VISIBLE_DEVICES >> {seen}; until [ -e {gate} ]; do sleep 0.05; done"
    document = {"user": "ada", "command": command, "resources": {"card": "T4"}}
    try:
        first = rig.client.submit(document).id
        rig.reach(first, "running")
        second = rig.client.submit(document).id
        rig.run_for(2)
        rig.reach(rig.client.submit({"user": "ada", "command": "true"}).id, "succeeded")
        assert rig.state(second) == "queued"
    finally:
        gate.touch()

    rig.reach(second, "succeeded")
    assert seen.read_text().split() == [uuid(0)] * 2
