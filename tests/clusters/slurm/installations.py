"""The installations of Slurm that the tests run: the host's, and a newer one in a folder."""

import ipaddress
import os
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.servers import HOST, find_program, unavailable

_PACKAGES = {
    **dict.fromkeys(("mariadbd", "mariadb-install-db"), "mariadb-server"),
    "slurmrestd": "slurmrestd slurm-wlm-jwt-plugin",
    "slurmdbd": "slurmdbd",
}
_ALWAYS_THE_HOSTS = ("munged", "mariadbd", "mariadb-install-db")
# Each program gets its own mounts, which end with it. The tests' folders are shared with the host.
_ENTER_ROOT = """
set -e
root=$1 temporary=$2; shift 2
hostname localhost
for shared in /dev /proc /sys /tmp "$temporary"; do
    mkdir -p "$root$shared"
    mount --rbind "$shared" "$root$shared"
done
exec chroot "$root" "$@"
"""


@dataclass(frozen=True)
class Installation:
    """Slurm's programs. With a `root`, they and their jobs run in the Debian system there."""

    root: Path | None = None

    def command(self, program):
        """The words that start one of the cluster's programs."""
        if self.root is None or program in _ALWAYS_THE_HOSTS:
            found = find_program(program, _PACKAGES.get(program, "slurm-wlm"), ["/usr/sbin"])
            return [*_loopback_host()[0], found]
        if not (self.root / "usr/sbin/slurmctld").exists():
            unavailable(f"{self.root} has no Slurm: run .ci/install-slurm")
        if os.geteuid() != 0:
            unavailable(f"only root can start the Slurm in {self.root}")
        enter = ["sh", "-c", _ENTER_ROOT, "sh", self.root, tempfile.gettempdir()]
        return ["unshare", "--mount", "--uts", *enter, program]

    def host(self):
        """The name and the address of the host, as the daemons see them."""
        return ("localhost", HOST) if self.root else _loopback_host()[1:]


SYSTEM = Installation()
NEWER = Installation(
    Path(os.environ.get("SLURM_ROOT") or Path(__file__).parents[3] / ".tools/slurm-24.11").resolve()
)


def _loopback_host():
    """How to start a daemon, and its host's name and address.

    Slurm listens either everywhere or on the address of the host's name. If that is not a loopback
    address, each daemon gets a host name of its own.
    """
    name = socket.gethostname()
    hosts = (line.partition("#")[0].split() for line in Path("/etc/hosts").read_text().splitlines())
    address = next((words[0] for words in hosts if name in words[1:] and "." in words[0]), None)
    if address and ipaddress.ip_address(address).is_loopback:
        return [], name.partition(".")[0], address
    prefix = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        unavailable(f"Slurm would listen beyond loopback: give {name} 127.0.1.1 in /etc/hosts")
    return prefix, "localhost", HOST
