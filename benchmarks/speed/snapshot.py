"""Compares the snapshot of a project with `tar | gzip` of the same files."""

import random
import resource
import statistics
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.figures import Figure
from benchmarks.speed.options import Options
from pcm import Client, JobSpec
from pcm.config import load_config

_FILES = 10_000
_ROUNDS = 5
_TARGET = 1.5
# Sizes are log-normal around this median, which is about that of the files of a Python project.
_MEDIAN_BYTES = 3000
_IGNORE_RULES = 150


class _Took(NamedTuple):
    seconds: float
    cpu_seconds: float


def measure_snapshot(options: Options) -> Iterator[Figure]:
    count = options.scaled(_FILES)
    for files, median_bytes in (("files", _MEDIAN_BYTES), ("tiny files", _MEDIAN_BYTES // 30)):
        with tempfile.TemporaryDirectory(prefix="pcm-bench-") as name:
            project = Path(name, "project")
            size = _make_project(project, count, median_bytes)
            tar, new, unchanged = _compare(Path(name), project)
        yield Figure(
            f"A snapshot of {count:,} {files} with {size / 2**20:.0f} MiB, read, packed and stored",
            f"{_against(new, tar)}, which take {tar.seconds:.2f} s",
            f"{_TARGET} times",
            new.seconds <= _TARGET * tar.seconds,
        )
        yield Figure("The same folder again, unchanged", _against(unchanged, tar))


def _compare(folder: Path, project: Path) -> list[_Took]:
    """Return the median costs of `tar | gzip`, a new snapshot and an unchanged one, run in turn."""
    (folder / "pcm.yaml").write_text(f"database_url: sqlite:///{folder / 'pcm.db'}\n")
    config = replace(load_config(folder / "pcm.yaml"), home=folder / "home")
    job = JobSpec(user="alice", command="true", workdir=str(project))
    pipeline = ["sh", "-c", "tar -cf - -C project . | gzip > project.tar.gz"]
    rounds = []
    with Client(config=config) as client:
        for number in range(_ROUNDS):
            (project / "round.txt").write_text(str(number))
            tar = _time(lambda: subprocess.run(pipeline, cwd=folder, check=True))
            rounds.append([tar, *(_time(lambda: client._with_snapshots([job])) for _ in range(2))])
    return [
        _Took(*map(statistics.median, zip(*runs, strict=True)))
        for runs in zip(*rounds, strict=True)
    ]


def _make_project(project: Path, count: int, median_bytes: int) -> int:
    """Write pieces of Python's own library as files, with a long ignore file; return their size."""
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    text, rng, total = b"".join(path.read_bytes() for path in sources), random.Random(0), 0
    for number in range(count):
        path = project / f"package{number // 500}" / f"part{number // 20}" / f"module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        size = round(median_bytes * rng.lognormvariate(0, 1))
        start = rng.randrange(len(text) - size)
        total += path.write_bytes(text[start : start + size])
    forms = ("*.ext{}", "build{}/", ".cache{}*", "name{}.txt", "docs/_out{}/")
    rules = (forms[number % len(forms)].format(number) for number in range(_IGNORE_RULES))
    (project / ".gitignore").write_text("\n".join(rules))
    return total


def _time(work: Callable[[], object]) -> _Took:
    began, cpu = time.perf_counter(), _cpu_seconds()
    work()
    return _Took(time.perf_counter() - began, _cpu_seconds() - cpu)


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _against(took: _Took, tar: _Took) -> str:
    return (
        f"{took.seconds:.2f} s; {took.seconds / tar.seconds:.2f} times the time and"
        f" {took.cpu_seconds / tar.cpu_seconds:.2f} times the CPU of tar and gzip"
    )
