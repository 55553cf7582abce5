"""Private PostgreSQL and Redis servers on loopback. Use them with `with`, or call `close`."""

import atexit
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import redis

from tests.support.waiting import eventually

HOST = "127.0.0.1"
# Below the ports that the kernel hands out, so that none is taken while its server is stopped.
PORTS = range(20_000, 32_000)


class Server:
    """A child process with a folder and a port of its own, both kept across restarts."""

    ready_line: str
    stop_signal: signal.Signals

    def __init__(self, account=None):
        self._account = account
        self._process = None
        self._reservation = reserve_port()
        self.port = self._reservation.getsockname()[1]
        # Root's own temporary folder may be closed to other users.
        self.folder = Path(tempfile.mkdtemp(prefix="pcm-test-", dir="/tmp" if account else None))
        atexit.register(self.close)
        if account:
            os.chown(self.folder, account.pw_uid, account.pw_gid)

    @property
    def pid(self):
        return self._process.pid

    def start(self):
        """Return once the server accepts connections. Does nothing if it runs already."""
        if self._process and self._process.poll() is None:
            return
        log = self.folder / "server.log"
        with log.open("wb") as output:
            process = self._process = self._spawn(self._command(), output)

        # The log is read, and not the port tried, so that no other server can pass for this one.
        def ready():
            exited = process.poll() is not None
            text = log.read_text(errors="replace")
            if exited:
                raise RuntimeError(f"{process.args[0]} did not start:\n{text}")
            return self.ready_line in text

        eventually(ready)

    def stop(self):
        """Return once the server has exited. Does nothing if it is not running."""
        process, self._process = self._process, None
        if process is None:
            return
        process.send_signal(self.stop_signal)
        try:
            process.wait(30)
        finally:
            process.kill()
            process.wait()

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        atexit.unregister(self.close)
        try:
            self.stop()
        finally:
            self._reservation.close()
            shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception):
        self.close()

    def _command(self):
        raise NotImplementedError

    def _spawn(self, command, output):
        account = self._account
        user = {"user": account.pw_uid, "group": account.pw_gid} if account else {}
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            extra_groups=[] if account else None,
            **user,
        )


class Postgres(Server):
    """Its data survives a restart. A stop drops every open connection."""

    ready_line = "database system is ready to accept connections"
    stop_signal = signal.SIGINT

    def __init__(self) -> None:
        debian = Path("/usr/lib/postgresql").glob("[0-9]*/bin")
        newest_first = sorted(debian, key=lambda path: -float(path.parent.name))
        self._programs = find_program("initdb", "postgresql", newest_first).resolve().parent
        # PostgreSQL refuses to run as root.
        super().__init__(pwd.getpwnam("nobody") if os.geteuid() == 0 else None)
        self.url = self._url("postgres")

    def start(self):
        if not (self.folder / "data").exists():
            self._initialise()
        super().start()

    @contextmanager
    def database(self, like=None):
        """The URL of a new database, which is dropped afterwards: empty, or a copy of `like`."""
        name = f"test_{secrets.token_hex(6)}"
        template = like.rpartition("/")[2] if like else "DEFAULT"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield self._url(name)
        finally:
            self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def run(self, program, *arguments, input=b""):
        """The output of one of the server's own programs, such as `pg_dump`."""
        command = [self._programs / program, *arguments]
        return subprocess.run(command, input=input, stdout=subprocess.PIPE, check=True).stdout

    def _url(self, database):
        return f"postgresql://pcm@{HOST}:{self.port}/{database}"

    def _execute(self, statement):
        with psycopg.connect(self.url, autocommit=True, connect_timeout=60) as connection:
            connection.execute(statement)

    def _initialise(self):
        options = ["--username=pcm", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        with self._spawn([self._programs / "initdb", *options, "data"], subprocess.PIPE) as initdb:
            output, _ = initdb.communicate()
        if initdb.returncode:
            raise RuntimeError(f"initdb failed:\n{output.decode(errors='replace')}")

    def _command(self) -> list[Path | str]:
        settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 300,
            "shared_buffers": "32MB",
            "fsync": "off",
            "full_page_writes": "off",
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        return [self._programs / "postgres", "-D", "data", *options]


class Redis(Server):
    """It saves nothing, so a restart empties it."""

    ready_line = "Ready to accept connections"
    # The one signal that also ends a frozen server.
    stop_signal = signal.SIGKILL

    def __init__(self):
        self._program = find_program("redis-server", "redis-server")
        super().__init__()
        self.url = f"redis://{HOST}:{self.port}/0"

    def flush(self):
        with redis.Redis.from_url(self.url, socket_timeout=60) as client:
            client.flushall()

    def freeze(self):
        """Leave connections open, and accept new ones, but answer nothing until `thaw`."""
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def _command(self):
        return [self._program, "--bind", HOST, "--port", str(self.port), "--save", ""]


def find_program(name, package, folders=()):
    """The program, on PATH or else in `folders`. Without it the test is skipped, or fails in CI."""
    search = os.pathsep.join([*os.get_exec_path(), *map(str, folders)])
    found = shutil.which(name, path=search)
    if not found:
        unavailable(f"{name} is not installed (on Debian: apt-get install {package})")
    return Path(found)


def unavailable(reason):
    """Skip a test that this machine cannot run. In CI, where all must run, fail it."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def reserve_port():
    """A UDP socket on a free TCP port's number, which keeps other test processes off that port."""
    for _ in range(200):
        address = (HOST, secrets.choice(PORTS))
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        try:
            reservation.bind(address)
            with socket.socket() as trial:
                trial.bind(address)
        except OSError:
            reservation.close()
        else:
            return reservation
    raise RuntimeError(f"found no free port in {PORTS}")
