"""Runs a scenario in PID and mount namespaces of its own, where it may fill a small disk.

Whatever a scenario starts or mounts ends with it, and no signal can reach a process outside.
"""

import errno
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tests.support.servers import unavailable

_ROOT = Path(__file__).parents[2]
_UNSHARE = ["unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc"]
# The shell stays as process 1, and collects orphans as an init would.
_INIT = ["sh", "-c", '"$@"; exit $?', "init"]
_CALL = """
import json, pathlib, runpy, sys
file, name, folder, arguments = sys.argv[1:]
runpy.run_path(file)[name](pathlib.Path(folder), *json.loads(arguments))
"""


def run_isolated(scenario, folder, *arguments):
    """Call a module's top-level function with the folder and the arguments, in a new process."""
    __tracebackhide__ = True
    if not _can_unshare():
        unavailable("this host does not allow PID and mount namespaces (unshare)")
    call = [scenario.__code__.co_filename, scenario.__name__, folder, json.dumps(arguments)]
    done = subprocess.run(
        [*_UNSHARE, *_INIT, sys.executable, "-c", _CALL, *call],
        env=os.environ | {"PYTHONPATH": str(_ROOT)},
        capture_output=True,
        text=True,
        timeout=200,
        start_new_session=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


class SmallDisk:
    """A file system of a few megabytes, for a scenario that `run_isolated` runs."""

    def __init__(self, path):
        self.path = path
        path.mkdir(exist_ok=True)
        options = "size=4m,nr_inodes=200"
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", path], check=True)

    @contextmanager
    def full(self):
        """Leave room for no further byte and no further file."""
        ballast = self.path / "ballast"
        ballast.mkdir()
        with _until_full():
            (ballast / "bytes").write_bytes(bytes(5 * 2**20))
        with _until_full():
            for number in range(1000):
                (ballast / str(number)).touch()
        yield
        shutil.rmtree(ballast)


@contextmanager
def _until_full():
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
    else:
        raise AssertionError("the disk did not fill")


@cache
def _can_unshare():
    trial = [*_UNSHARE, "true"]
    return shutil.which("unshare") and subprocess.run(trial, capture_output=True).returncode == 0
