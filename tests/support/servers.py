"""Private PostgreSQL, PgBouncer and Redis servers on loopback. Use `with`, or call `close`."""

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

    def __init__(self, **settings: object) -> None:
        self._settings = settings
        debian = Path("/usr/lib/postgresql").glob("[0-9]*/bin")
        newest_first = sorted(debian, key=lambda path: -float(path.parent.name))
        self._programs = find_program("initdb", "postgresql", newest_first).resolve().parent
        # PostgreSQL refuses to run as root.
        super().__init__(_unprivileged_account())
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
        options = [f"--{name}={value}" for name, value in (settings | self._settings).items()]
        return [self._programs / "postgres", "-D", "data", *options]


class PgBouncer(Server):
    """Pools every database of a PostgreSQL server by transaction, for the user `pcm`."""

    ready_line = "process up"
    stop_signal = signal.SIGTERM

    def __init__(self, postgres, password, **settings):
        self._program = find_program("pgbouncer", "pgbouncer", ["/usr/sbin"])
        # PgBouncer refuses to run as root.
        super().__init__(_unprivileged_account())
        settings = {
            "listen_addr": HOST,
            "listen_port": self.port,
            "unix_socket_dir": "",
            "pool_mode": "transaction",
            "auth_type": "scram-sha-256",
            "auth_file": "users.txt",
            # Successive transactions of a client then seldom get the same connection.
            "server_round_robin": 1,
        } | settings
        lines = [
            *("[databases]", f"* = host={HOST} port={postgres.port}", "[pgbouncer]"),
            *(f"{name} = {value}" for name, value in settings.items()),
        ]
        (self.folder / "pgbouncer.ini").write_text("\n".join(lines))
        (self.folder / "users.txt").write_text(f'"pcm" "{password}"\n', encoding="utf-8")

    def url_for(self, database_url):
        """The URL that leads to the same database through this pooler. It has no password."""
        return f"postgresql://pcm@{HOST}:{self.port}/{database_url.rpartition('/')[2]}"

    def _command(self):
        return [self._program, "pgbouncer.ini"]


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


class TlsRedis(Redis):
    """It speaks only TLS, with a certificate for 127.0.0.1 alone. `lines` go in its configuration.

    The certificate is its own authority, and clients may present it too.
    """

    def __init__(self, *lines):
        openssl = find_program("openssl", "openssl")
        super().__init__()
        self.url = f"rediss://{HOST}:{self.port}/0"
        self.certificate, self.key = self.folder / "cert.pem", self.folder / "key.pem"
        request = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=redis"
            f" -addext subjectAltName=IP:{HOST} -keyout key.pem -out cert.pem"
        )
        subprocess.run(
            [openssl, *request.split()], cwd=self.folder, check=True, capture_output=True
        )
        settings = (
            *(f"bind {HOST}", "port 0", f"tls-port {self.port}", 'save ""', "tls-auth-clients no"),
            *("tls-cert-file cert.pem", "tls-key-file key.pem", "tls-ca-cert-file cert.pem"),
        )
        (self.folder / "redis.conf").write_text("\n".join([*settings, *lines]), encoding="utf-8")

    def _command(self):
        return [self._program, "redis.conf"]


def _unprivileged_account():
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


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
