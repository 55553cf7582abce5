"""A private Slurm on loopback: two nodes with pretend cards, whose jobs run as the tests' user."""

import getpass
import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.clusters.slurm import templates
from tests.support.servers import HOST, reserve_port
from tests.support.waiting import eventually

USER = getpass.getuser()
NODES = ("n1", "n2")


class Slurm:
    """Use it with `with`. `url` and `port` are slurmrestd's.

    With `accounting` there is a slurmdbd, and at `port_without_history` a slurmrestd that lacks it.
    `gres` has the two cards of each node, and `extra` has more lines for slurm.conf.
    """

    def __init__(
        self, installation, *, accounting=False, min_job_age=300, gres=("gpu:a100:2",) * 2, extra=""
    ):
        self.installation = installation
        self._gres = dict(zip(NODES, gres, strict=True))
        self._extra = extra
        self._accounting = accounting
        self._min_job_age = min_job_age
        self._commands = {}
        self._daemons = {}

    def __enter__(self):
        with ExitStack() as stack:
            # Munge insists that everyone can reach its socket, and root's own folder may be closed.
            self.folder = Path(tempfile.mkdtemp(prefix="pcm-test-", dir="/tmp"))
            stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.folder.chmod(0o755)
            uses = ("controller", "accounts", "database", "rest", "bare", *NODES)
            self._ports = {
                use: stack.enter_context(reserve_port()).getsockname()[1] for use in uses
            }
            self.port, self.port_without_history = self._ports["rest"], self._ports["bare"]
            self.url = f"http://{HOST}:{self.port}"
            stack.callback(self._stop_all)
            self._configure()
            self._start_all()
            stack.callback(self.cancel_all)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    @property
    def is_modern(self):
        """Whether this release has v0.0.40 of the API or a later one."""
        return self.release >= (23, 11)

    def settings(self, work_dir, **changes):
        """The platform's entry in the configuration."""
        entry = {"type": "slurm", "url": self.url, "username": USER}
        secret = {} if "token_file" in changes else {"token": self.token()}
        return entry | secret | {"work_dir": str(work_dir)} | changes

    def token(self, lifespan=3600, user=USER):
        line = self.run("scontrol", "token", f"username={user}", f"lifespan={lifespan}")
        return line.removeprefix("SLURM_JWT=")

    def jobs(self, name):
        """The id and state of each job of this name, as Slurm's own client shows them."""
        lines = self.run("squeue", "-h", "--states=all", f"--name={name}", "--format=%i %T")
        return dict(line.split() for line in lines.splitlines())

    def job(self, job_id):
        words = self.run("scontrol", "--oneliner", "show", "job", job_id).split()
        return dict(word.split("=", 1) for word in words if "=" in word)

    def cancel_all(self):
        def none_left():
            if ids := self.run("squeue", "-h", "--format=%A").split():
                self.run("scancel", "--quiet", *ids)
            return not ids

        eventually(none_left)

    @contextmanager
    def without(self, daemon):
        self._stop(daemon)
        try:
            yield
        finally:
            self._start(daemon, *self._commands[daemon])

    def run(self, program, *arguments):
        done = subprocess.run(
            [*self.installation.command(program), *arguments],
            env=self._environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=60,
        )
        assert done.returncode == 0, f"{program}: {done.stderr}{done.stdout}"
        return done.stdout.strip()

    def _configure(self):
        folder = self.folder
        host, self._address = self.installation.host()
        self._environment = {
            "PATH": f"{os.defpath}:/usr/sbin",
            "SLURM_CONF": f"{folder}/slurm.conf",
        }
        (folder / "slurm.conf").write_text("ClusterName=test\nSlurmctldHost=localhost\n")
        self.release = tuple(map(int, re.findall(r"\d+", self.run("slurmd", "-V"))[:2]))
        values = self._ports | {
            "folder": folder,
            "user": USER,
            "host": host,
            "address": self._address,
            "loopback": HOST,
            "password": secrets.token_hex(16),
            "min_job_age": self._min_job_age,
            **{f"gres_{node}": gres for node, gres in self._gres.items()},
        }
        for name in ("state", *NODES):
            (folder / name).mkdir()
        for card in ("card0", "card1"):
            (folder / card).symlink_to(os.devnull)
        accounting = templates.ACCOUNTING if self._accounting else ""
        public = {
            "slurm.conf": templates.SECURITY + templates.SLURM + accounting + self._extra,
            "gres.conf": "".join(_gres_line(node, gres) for node, gres in self._gres.items()),
            # Without this, slurmd exits where no cgroups are mounted, though it uses none.
            "cgroup.conf": f"CgroupPlugin={'disabled' if self.is_modern else 'cgroup/v1'}\n",
        }
        private = {
            "slurmdbd.conf": templates.SECURITY + templates.SLURMDBD,
            "users.sql": "GRANT ALL ON *.* TO slurm@'{loopback}' IDENTIFIED BY '{password}';\n",
            "munge.key": secrets.token_hex(64),
            "jwt.key": secrets.token_hex(16),
        }
        for name, text in (public | private).items():
            (folder / name).touch()
            (folder / name).chmod(0o600 if name in private else 0o644)
            (folder / name).write_text(text.format(**values))

    def _start_all(self):
        files = ("key", "pid", "seed", "log")
        munge = ["munged", "-F", f"--socket={self.folder}/munge.socket", f"--origin={HOST}"]
        munge += [f"--{kind}-file={self.folder}/munge.{kind}" for kind in files]
        self._start("munged", munge, (self.folder / "munge.socket").exists)
        if self._accounting:
            self._start_accounting()
        self._start("slurmctld", ["slurmctld", "-D"], self._listens("controller", self._address))
        for node in NODES:
            self._start(node, ["slurmd", "-D", "-N", node], self._listens(node, self._address))
        jobs, accounts = ("slurmctld", "slurmdbd") if self.is_modern else ("v0.0.38", "dbv0.0.38")
        plugins = (
            {"rest": f"{jobs},{accounts}", "bare": jobs} if self._accounting else {"rest": jobs}
        )
        for use, names in plugins.items():
            command = ["slurmrestd", "-a", "jwt", "-s", names, f"{HOST}:{self._ports[use]}"]
            self._start(f"slurmrestd-{use}", command, self._listens(use))
        eventually(lambda: self.run("sinfo", "-h", "-p", "main", "-o", "%t") == "idle")

    def _start_accounting(self):
        options = ["--no-defaults", f"--datadir={self.folder}/database", f"--user={USER}"]
        options += ["--innodb-log-file-size=8M", "--innodb-flush-method=nosync"]
        options += ["--debug-no-sync", "--skip-name-resolve"]
        self.run("mariadb-install-db", *options, "--skip-test-db")
        options += [f"--bind-address={HOST}", f"--port={self._ports['database']}"]
        options += [f"--socket={self.folder}/database.socket"]
        options += [f"--init-file={self.folder}/users.sql"]
        self._start("mariadbd", ["mariadbd", *options], self._listens("database"))
        self._start("slurmdbd", ["slurmdbd", "-D"], self._listens("accounts", self._address))

    def _start(self, name, command, ready):
        self._commands[name] = command, ready
        program, *arguments = command
        environment = self._environment
        if program == "slurmrestd":
            # It passes on each caller's token, and refuses to run as root or as Slurm's own user.
            environment = environment | {"SLURM_JWT": "daemon"}
            if os.geteuid() == 0:
                arguments = ["-u", "daemon", "-g", "daemon", *arguments]
            else:
                environment["SLURMRESTD_SECURITY"] = "disable_user_check"
        log = self.folder / f"{name}.output"
        with log.open("ab") as output:
            process = self._daemons[name] = subprocess.Popen(
                [*self.installation.command(program), *arguments],
                env=environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

        def started():
            if process.poll() is not None:
                raise RuntimeError(f"{name} did not start:\n{log.read_text(errors='replace')}")
            return ready()

        eventually(started)

    def _listens(self, use, address=HOST):
        def listens():
            with socket.socket() as trial:
                return trial.connect_ex((address, self._ports[use])) == 0

        return listens

    def _stop(self, name):
        process = self._daemons.pop(name)
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()
            process.wait()

    def _stop_all(self):
        """Their state is thrown away, so none needs time to save it."""
        for process in reversed(self._daemons.values()):
            process.kill()
            process.wait()


def _gres_line(node, gres):
    name, *card_type, _ = gres.split(":")
    words = [f"NodeName={node}", f"Name={name}", *(f"Type={each}" for each in card_type)]
    return " ".join([*words, "File={folder}/card[0-1]\n"])
