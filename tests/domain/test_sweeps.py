import pytest

from pcm import InvalidInput, SweepSpec

FILE = b"""\
name: tune
command: python train.py
params: {epochs: 007}
sweep:
  grid: {lr: [1e-3, 1.0e-4], seed: [1, no]}
"""


def test_a_grid_gives_every_combination_as_typed_and_in_order():
    points = SweepSpec.from_bytes(FILE, source="sweep.yaml").points()

    assert [(job.name, job.work_on("east").shell_line()) for job in points] == [
        ("tune-0", "python train.py --epochs=007 --lr=1e-3 --seed=1"),
        ("tune-1", "python train.py --epochs=007 --lr=1e-3 --seed=no"),
        ("tune-2", "python train.py --epochs=007 --lr=1.0e-4 --seed=1"),
        ("tune-3", "python train.py --epochs=007 --lr=1.0e-4 --seed=no"),
    ]


@pytest.mark.parametrize(
    ("sweep", "cause"),
    [
        ({"grid": {}}, "sweep.grid: must not be empty"),
        ({"grid": {"lr": []}}, "sweep.grid.lr: expected a list"),
        ({"grid": {"lr": [1, 1]}}, "would run a job twice"),
        ({"grid": {"epochs": [1]}}, "is in params too"),
        ({"grid": {"a": list(range(73)), "b": list(range(137))}}, "more than 10,000 jobs"),
        ({"grid": {f"p{n}": [0, 1] for n in range(500)}}, "more than 10,000 jobs"),
        ({"grid": {"lr": [1]}, "max_paralel": 2}, "did you mean max_parallel"),
        ({"grid": {"lr": [1]}, "max_parallel": 0}, "sweep.max_parallel"),
    ],
)
def test_a_bad_sweep_is_refused_with_its_cause(sweep, cause):
    with pytest.raises(InvalidInput, match=cause):
        SweepSpec(command="true", params={"epochs": 1}, sweep=sweep)
