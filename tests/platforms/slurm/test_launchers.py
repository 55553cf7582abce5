import pytest

from pcm.platforms import Rejected, Work
from pcm.platforms.slurm.launchers import Layout, layout_of

COMMANDS = {
    Layout.FIRST_NODE: [
        "srun --label python train.py",
        "cd src && srun python train.py",
        "set -e\nA=1 /usr/bin/srun python train.py\necho done",
        "srun python train.py > out",
        "exec srun python train.py",
        "srun $OPTIONS python train.py",
        "mpirun -np 2 ./train",
        "mpirun -H localhost,n2 ./train",
        "srun --overlap python train.py",
        "cd src && srun -l python tile.py --overlap 32",
        "srun -l bash -c 'echo $PCM_NODE_RANK'",
        'srun -l bash -c "echo \\$PCM_NODE_RANK"',
    ],
    Layout.EACH_NODE: [
        "python train.py --launcher srun",
        "python train.py # not srun python",
        "echo 'a; srun b'",
        "cat <<END\nsrun a\nEND",
        "srun --overlap -N1 -w $SLURMD_NODENAME python train.py",
        "srun -n 1 --overlap nvidia-smi; torchrun train.py",
        "mpirun -np 8 --host localhost:8 ./train",
        "srun --version; python train.py",
        "if [ $SLURM_NODEID = 0 ]; then mpirun ./train; else ./serve; fi",
    ],
    Layout.EACH_NODE_WITHOUT_SRUN: [
        "srun python train.py",
        'cd src && srun torchrun --node-rank="$PCM_NODE_RANK" train.py',
    ],
}


@pytest.mark.parametrize(
    ("command", "layout"), [(each, layout) for layout in Layout for each in COMMANDS[layout]]
)
def test_a_command_that_plainly_starts_its_own_tasks_is_not_started_on_each_node(command, layout):
    assert layout_of(Work(command=command, nodes=2)) is layout
    assert layout_of(Work(command=command)) is Layout.FIRST_NODE


def test_a_rank_that_would_be_zero_on_every_node_is_refused():
    with pytest.raises(Rejected, match="Leave out srun"):
        layout_of(Work(command="srun -l torchrun --node-rank=${PCM_NODE_RANK}", nodes=2))
