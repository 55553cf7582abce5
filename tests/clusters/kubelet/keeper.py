"""The process that holds the node's folder and cgroups on the host, and removes them afterwards.

The node runs until its standard input, a pipe from pytest, is closed. The kernel closes that pipe
however pytest ends, and the keeper has a session of its own, so it outlives pytest and tidies up.
"""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.clusters.kubelet import cgroups

NAMESPACES = ("--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup")
# With these, root could reach past its namespaces to the kernel, the clock or the hardware.
_DROPPED = "-sys_boot,-sys_module,-sys_rawio,-sys_time,-syslog,-mac_admin,-mac_override"


def keep(folder, writable, listener):
    command = [
        *("setpriv", f"--bounding-set={_DROPPED}", "--pdeathsig=KILL"),
        *(
            "unshare",
            *NAMESPACES,
            "--propagation=private",
            "--fork",
            "--kill-child",
            "--mount-proc",
        ),
        *(sys.executable, "-B", "-m", "tests.clusters.kubelet.inside", folder, writable, listener),
    ]
    try:
        with cgroups.child_groups(Path(folder).name) as join:
            node = subprocess.Popen(command, pass_fds=[int(listener)], preexec_fn=join)
            try:
                sys.stdin.read()
            finally:
                # The node's first process dies with `unshare`, and the kernel then kills the rest.
                node.kill()
                node.wait()
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    keep(*sys.argv[1:])
