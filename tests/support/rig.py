"""A whole installation in the test's own process: real database, real HTTP, no Celery.

No duty runs unless the test makes it: `run` does one duty, `step` does a tick and all that it
wakes, and `run_until` steps while the database's clock is moved on. Emulators keep real time, and
so does the timer of a worker's heartbeats, without which a slow test's workers would seem dead.
"""

import shutil
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from unittest import mock

import pytest
import sqlalchemy as sa
import yaml

from pcm import Client
from pcm.config import load_config
from pcm.domain.duties import Duty, WakeUp
from pcm.emulators.base import Emulator
from pcm.emulators.octopus import OctopusEmulator
from pcm.services.dispatch.duty_table import DUTIES
from pcm.services.dispatch.worker_runtime import WorkerRuntime
from pcm.services.shared.context import Context
from pcm.store import attempts, tables
from pcm.store.database import Database

DEFAULTS = {
    "auto_shelve": True,
    "poll_interval": "1s",
    "request_timeout": "20s",
    "lookup_grace": "10s",
}
JOB = {"user": "alice", "image": "img1", "command": "python train.py"}

both_ways = pytest.mark.parametrize("way", ["direct", "http"])
"""Runs a test twice: with `rig.client` as a client of the database, and as one of a server."""

_MOST_DUTIES_IN_A_STEP = 1000


class _SharedStatements(dict):
    """SQLAlchemy compiles each statement again for each engine, which would be most of a test."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


_COMPILED = _SharedStatements()


class Mailbox(deque):
    """Takes the broker's place: it keeps wake-ups until a step. Clear it to lose them."""

    backing_off = False
    send = deque.extend

    def close(self):
        pass


class Worker(WorkerRuntime):
    """A worker whose timed heartbeats a test can stop."""

    def __init__(self, context, served):
        super().__init__(context, served, control=True)
        self._timer_is_on, self._timed_heartbeat = True, threading.Lock()

    def stop_timer(self):
        """Send no more heartbeats by the real clock. One that has begun is waited for."""
        with self._timed_heartbeat:
            self._timer_is_on = False

    def _send_heartbeats(self):
        while not self.closing.wait(self._heartbeat.interval_seconds):
            with self._timed_heartbeat:
                if self._timer_is_on:
                    self.heartbeat()


class Rig:
    """`platforms` maps each name to an emulator, a `pcm.yaml` entry, or a pair of both.

    One at a time: while it is open, it moves the clock of every `Database` in the process.
    """

    def __init__(self, folder, database_url, platforms, *, lease="20s"):
        self.offset = timedelta(0)
        self.mailbox = Mailbox()
        self.workers = []
        self.config_file = folder / "pcm.yaml"
        entries = {name: DEFAULTS | _entry(each) for name, each in platforms.items()}
        settings = {"database_url": database_url, "lease": lease, "platforms": entries}
        self.config_file.write_text(yaml.safe_dump(settings))
        self.config = load_config(self.config_file)

        self._exit = ExitStack()
        begin = Database._begin
        self._exit.enter_context(
            mock.patch.object(Database, "_begin", lambda *args: begin(*args) + self.offset)
        )
        self.context = self._open_context()
        self.db = self.context.db
        self.client = self._exit.enter_context(Client(config=self.config))
        self.client._opened = self.context
        self.direct = self.client
        """A client of the database, even after `use_server`."""
        self._threads = ThreadPoolExecutor(32)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._exit:
            self._threads.shutdown()

    def use_server(self):
        """Make `client` an operator's client of a real HTTP server."""
        # Most tests need no server, and importing one is slow.
        from tests.support.api import Api

        api = self._exit.enter_context(Api(self, rate_limit="100000/s"))
        self.client = api.stand_in()

    # Workers

    def add_worker(self):
        """Another worker process, with its own connections and adapters, serving every queue."""
        worker = Worker(self._open_context(), list(self.config.platforms))
        self._exit.callback(worker.close)
        worker.open()
        self.workers.append(worker)
        return worker

    def restart(self, **settings):
        """Replace every worker with one that has these further top-level settings."""
        for worker in list(self.workers):
            self.kill(worker)
        text = yaml.safe_dump(yaml.safe_load(self.config_file.read_text()) | settings)
        self.config_file.write_text(text)
        self.config = load_config(self.config_file)
        return self.add_worker()

    def kill(self, worker):
        """No more heartbeats or duties from it. Calls that it has in flight go on."""
        self.workers.remove(worker)
        worker.closing.set()
        worker.stop_timer()

    def adapter(self, platform, worker=None):
        return (worker or self.workers[0]).handles[platform].adapter

    def run(self, duty, platform=None, worker=None):
        """Run a duty as its task does, by default for the first platform. Returns its summary."""
        worker = worker or self.workers[0]
        if duty in DUTIES.control:
            return worker.run_duty(duty).summary
        return worker.run_duty(duty, platform or next(iter(worker.handles))).summary

    def spawn(self, function, *args, **kwargs):
        """Call something in another thread, and return its future."""
        return self._threads.submit(function, *args, **kwargs)

    # Time

    @property
    def now(self):
        with self.db.read() as tx:
            return tx.now

    def advance(self, seconds):
        """Move the clock on at one stroke. Live workers keep saying that they are there."""
        self.offset += timedelta(seconds=seconds)
        for worker in self.workers:
            worker.heartbeat()

    def step(self, worker=None):
        """One tick, and every duty that is woken as a result."""
        self.mailbox.append(WakeUp(Duty.TICK))
        for _ in range(_MOST_DUTIES_IN_A_STEP):
            if not self.mailbox:
                return
            self.run(*self.mailbox.popleft(), worker)
        raise AssertionError(f"the duties keep waking one another: {list(self.mailbox)}")

    def run_for(self, seconds, *, pace=1, worker=None):
        for _ in range(round(seconds / pace)):
            self.advance(pace)
            self.step(worker)

    def run_until(self, condition, *, pace=1, steps=300, worker=None):
        """Step, `pace` seconds apart, until the condition gives a truthy value; return that."""
        __tracebackhide__ = True
        for _ in range(steps):
            self.step(worker)
            if value := condition():
                return value
            self.advance(pace)
        jobs = [(job.id, str(job.state), job.reason) for job in self.client.list(limit=10)]
        raise AssertionError(f"not so after {steps} steps; the latest jobs are {jobs}")

    def answer(self, request, *args, pace=0, **kwargs):
        """Make a `Client` call that waits for a worker, such as `logs`, and be that worker."""
        future = self.spawn(request, *args, **kwargs)
        while not future.done():
            self.step()
            self.advance(pace)
            time.sleep(0.005)
        return future.result()

    @contextmanager
    def working(self):
        """Keep stepping in another thread, for a command that has to run in this one."""
        done = threading.Event()

        def work():
            while not done.wait(0.01):
                self.step()

        steps = self.spawn(work)
        try:
            yield
        finally:
            done.set()
            steps.result()

    # Jobs

    def submit(self, **fields):
        """Submit a job that the Octopus emulator accepts, and return its id."""
        return self.client.submit(JOB | fields).id

    def state(self, job_id):
        return self.client.get(job_id).state

    def reach(self, job_id, state, **options):
        """Run until the job is in this state, and return it."""
        __tracebackhide__ = True
        self.run_until(lambda: self.state(job_id) == state, **options)
        return self.client.get(job_id)

    def running(self, **fields):
        """Submit a job and see it run. Returns its id and its remote id."""
        job = self.reach(self.submit(**fields), "running")
        return job.id, job.attempts[-1].remote_id

    def attempts(self, job_id):
        """The stored records, which say more than a job's view does."""
        with self.db.read() as tx:
            return attempts.of_jobs(tx, [job_id])[job_id]

    def events(self, event_type, job_id=None):
        return [event for event in self.client.events(job_id) if event.type == event_type]

    def platform(self, name):
        return next(each for each in self.client.platforms() if each.name == name)

    def dump(self):
        """Every row of every table, as text. Timed heartbeats, which would change it, stop here."""
        for worker in self.workers:
            worker.stop_timer()
        with self.db.read() as tx:
            selects = (sa.text(f"SELECT * FROM {name}") for name in tables.metadata.tables)
            return "\n".join(repr(tuple(row)) for select in selects for row in tx.run(select))

    def _open_context(self):
        context = Context.open(self.config, None, create_schema=True)
        context.db._engine.update_execution_options(compiled_cache=_COMPILED)
        if context.db.embedded:
            sa.event.listen(context.db._engine, "checkout", _skip_syncing)
        return replace(context, broker=self.mailbox)


@contextmanager
def statements(database):
    """The list of the SQL statements that this thread runs on it during the block."""
    seen, thread = [], threading.get_ident()

    def note(_connection, _cursor, statement, *_):
        if threading.get_ident() == thread:
            seen.append(statement)

    sa.event.listen(database._engine, "before_cursor_execute", note)
    try:
        yield seen
    finally:
        sa.event.remove(database._engine, "before_cursor_execute", note)


def _skip_syncing(connection, *_):
    """As on the tests' PostgreSQL: no test cuts the power."""
    connection.execute("PRAGMA synchronous = OFF")


def _entry(platform):
    if isinstance(platform, tuple):
        return platform[0].settings() | platform[1]
    return platform.settings() if isinstance(platform, Emulator) else platform


# Fixtures, for a conftest to import


@pytest.fixture
def east():
    """An Octopus site whose jobs start at once and run until the test ends them."""
    with OctopusEmulator(run_for=None) as emulator:
        yield emulator


@pytest.fixture
def west():
    with OctopusEmulator(run_for=None) as emulator:
        yield emulator


@pytest.fixture
def build(tmp_path_factory, blank_database, way):
    """`build(east=emulator)` gives a rig with one worker and synced specs, on SQLite."""
    with ExitStack() as stack:

        def build(database_url=None, *, lease="20s", started=True, **platforms):
            folder = tmp_path_factory.mktemp("rig")
            url = database_url or f"sqlite:///{folder / 'pcm.db'}"
            if url.startswith("sqlite") and not (file := Path(url.partition("///")[2])).exists():
                shutil.copy(blank_database, file)
            rig = stack.enter_context(Rig(folder, url, platforms, lease=lease))
            for platform in platforms.values():
                emulator = platform[0] if isinstance(platform, tuple) else platform
                if isinstance(emulator, Emulator):
                    # A test that fails must not leave the rig waiting for a stalled call.
                    stack.callback(emulator.faults.close)
            if way == "http":
                rig.use_server()
            if started:
                rig.add_worker()
                rig.step()
            return rig

        yield build


@pytest.fixture
def rig(east, build):
    return build(east=east)


@pytest.fixture
def sql_rig(east, database_url, build):
    """The same as `rig`, on each kind of database."""
    return build(database_url, east=east)
