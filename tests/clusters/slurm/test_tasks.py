"""What runs on each node of a job, and what is left when the job has ended."""

from pathlib import Path

import pytest

from pcm.platforms import AttemptState, Work
from tests.clusters.slurm.jobs import ending, log, run_all
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

TASK = 'echo "$SLURMD_NODENAME $SLURM_PROCID/$SLURM_NTASKS $PCM_NODE_RANK/$PCM_NUM_NODES"'
BOTH_TASKS = ["n1 0/2 0/2", "n2 1/2 1/2"]
RENDEZVOUS = """
import socket, sys, time
nodes, rank, address, port = sys.argv[1:]
if rank == "0":
    with socket.create_server((address, int(port))) as server:
        print(port, server.accept()[0].recv(99).decode())
else:
    for _ in range(600):
        with socket.socket() as client:
            if client.connect_ex((address, int(port))) == 0:
                client.sendall(f"met {rank} of {nodes}".encode())
                break
        time.sleep(0.1)
"""
# The first node takes longer to save than the other, as it does in most trainers.
TRAINER = """
import os, signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print(os.getpid(), file=open("pids", "a"), flush=True)
if signal.sigtimedwait([signal.SIGTERM], 120):
    time.sleep(1 if os.environ["PCM_NODE_RANK"] == "0" else 0)
    print("yes", file=open("saved", "a"), flush=True)
"""
# Like a rank of torchrun, it has a session of its own. It ends by itself if a test fails.
STUBBORN = "setsid sh -c 'trap \"\" TERM; echo $$ >>pids; exec sleep 120' &"


@pytest.fixture
def files(stage):
    def write(**texts):
        for name, text in texts.items():
            (stage.folder / name).write_text(text)

    write(task=TASK)
    return write


def lines(file):
    return file.read_text().split() if file.exists() else []


def is_alive(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


def test_a_commands_own_srun_runs_one_task_on_each_node(rig, files):
    files(
        script="/usr/bin/srun --label sh task\necho after",
        nested="import subprocess; subprocess.run(['srun', 'sh', 'task'], check=True)",
    )
    labelled = [f"{number}: {line}" for number, line in enumerate(BOTH_TASKS)]
    expected = {
        "sh task": BOTH_TASKS,
        "srun sh task": BOTH_TASKS,
        "srun --label --nodes=2 sh task": labelled,
        "echo before\nsrun sh task\nsrun sh task": ["before", *sorted(BOTH_TASKS * 2)],
        "cd . && srun echo $PCM_NODE_RANK": ["0", "1"],
        "bash script": [*labelled, "after"],
        "python3 nested": BOTH_TASKS,
        "for turn in 1 2; do srun sh task; done": sorted(BOTH_TASKS * 2),
    }
    assert run_all(rig, {each: Work(command=each, nodes=2) for each in expected}) == {
        command: ("succeeded", printed) for command, printed in expected.items()
    }


def test_a_commands_own_srun_may_use_one_node_or_several_tasks_on_each(rig, files):
    several = "srun --ntasks=4 --ntasks-per-node=2 --cpus-per-task=1 printenv SLURMD_NODENAME"
    own = "srun --overlap -N1 -n1 --nodelist=$SLURMD_NODENAME printenv SLURMD_NODENAME"
    files(script=several)
    works = {
        "one node": Work(command="srun printenv PCM_NUM_NODES PCM_NODE_RANK PCM_MASTER_ADDR"),
        "several": Work(command=several, nodes=2, cpu=2),
        "several in a script": Work(command="sh script", nodes=2, cpu=2),
        "each node its own": Work(command=own, nodes=2),
    }
    assert run_all(rig, works) == {
        "one node": ("succeeded", ["0", "1", "127.0.0.1"]),
        "several": ("succeeded", ["n1", "n1", "n2", "n2"]),
        "several in a script": ("succeeded", ["n1", "n1", "n2", "n2"]),
        "each node its own": ("succeeded", ["n1", "n2"]),
    }


def test_a_call_with_overlap_leaves_the_command_running_on_every_node(rig, files):
    command = "srun --overlap -N1 -n1 true\nsh task"
    files(script=command, tiles="srun sh task --overlap 32")
    commands = (command, "sh script", "sh tiles")
    ended = run_all(rig, {each: Work(command=each, nodes=2) for each in commands})
    assert list(ended.values()) == [("succeeded", BOTH_TASKS)] * 3


def test_the_srun_of_a_job_that_the_command_submits_ends_nothing(rig, files):
    files(
        script='[ "$SLURM_NODEID" = 0 ] && exit\n'
        'sbatch -N1 -n1 --output=child --wrap "srun -n1 echo child; touch ended" >/dev/null\n'
        "until [ -e ended ]; do sleep 0.1; done; cat child"
    )
    assert run_all(rig, {0: Work(command="sh script", nodes=2)})[0] == ("succeeded", ["child"])


def test_setup_may_choose_how_the_commands_srun_binds_cores(connect):
    rig = connect(setup="export SLURM_CPU_BIND=none")
    assert run_all(rig, {0: Work(command="printenv SLURM_CPU_BIND")})[0] == ("succeeded", ["none"])


def test_the_end_of_a_job_leaves_another_job_on_its_node_running(rig):
    other = rig.running()
    assert ending(rig, rig.create(rig.launch(Work(command="true", nodes=2)))).state == "succeeded"
    rig.stage.finish(other, "succeeded")
    assert ending(rig, other).state == AttemptState.SUCCEEDED


def test_one_failed_task_of_a_commands_own_srun_ends_the_job(rig, files):
    files(task='[ "$SLURM_NODEID" = 0 ] && exec sleep 120; exit 3', script="srun sh task")
    commands = ("srun sh task", "srun --label sh task", "sh script")
    ended = run_all(rig, {each: Work(command=each, nodes=2) for each in commands})
    assert [state for state, _ in ended.values()] == ["failed"] * 3


def test_the_nodes_of_each_job_meet_at_an_address_and_a_port_of_their_own(rig, files):
    files(meet=RENDEZVOUS)
    command = "python3 meet $PCM_NUM_NODES $PCM_NODE_RANK $PCM_MASTER_ADDR $PCM_MASTER_PORT"
    works = {each: Work(command=each, nodes=2) for each in (command, f"srun {command}")}

    ports = set()
    for state, (printed,) in run_all(rig, works).values():
        port, greeting = printed.split(" ", 1)
        assert (state, greeting) == ("succeeded", "met 1 of 2")
        ports.add(port)
    assert len(ports) == 2


def test_a_careless_env_reaches_the_command_and_does_not_break_the_wrapper(rig, files):
    files(startup="echo started")
    env = {
        "PATH": "${PATH}",
        "HOME": "/nowhere",
        "BASH_ENV": str(rig.stage.folder / "startup"),
        "LD_LIBRARY_PATH": "/nowhere",
        "TMOUT": "1",
        "SLURM_GRES": "nonsense",
        "SLURM_STDOUTMODE": "/dev/null",
        "SLURM_NODEID": "7",
        "SLURM_NTASKS": "9",
    }
    command = 'echo "$PATH $HOME $SLURM_GRES $SLURM_NODEID $PCM_NODE_RANK"'
    works = {n: Work(command=command, env=tuple(env.items()), nodes=n) for n in (1, 2)}
    ended = run_all(rig, works)
    first, second = (f"${{PATH}} /nowhere nonsense {rank} {rank}" for rank in (0, 1))
    assert ended[1] == ("succeeded", [first, "started"])
    assert ended[2] == ("succeeded", [first, second, "started", "started"])


@pytest.mark.parametrize("nodes", [1, 2])
def test_no_process_outlives_the_end_of_its_job(rig, nodes):
    command = f"{STUBBORN}\nuntil [ -e pids ] && [ $(wc -l <pids) = {nodes} ]; do sleep 0.05; done"
    job = rig.create(rig.launch(Work(command=command, nodes=nodes)))
    assert ending(rig, job).state == AttemptState.SUCCEEDED
    eventually(lambda: not any(map(is_alive, lines(rig.stage.folder / "pids"))), timeout=20)


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_stop_lets_the_program_save_its_work_and_then_leaves_no_process(rig, files, nodes):
    folder = rig.stage.folder
    files(train=TRAINER)
    job = rig.create(rig.launch(Work(command=f"{STUBBORN}\npython3 train; echo next", nodes=nodes)))
    eventually(lambda: len(lines(folder / "pids")) == 2 * nodes)

    assert rig.stop(job).state == AttemptState.STOPPED

    assert lines(folder / "saved") == ["yes"] * nodes
    assert "next" not in log(rig, job)
    eventually(lambda: not any(map(is_alive, lines(folder / "pids"))), timeout=20)
