"""Runs the `pcm` command as a user does: in real processes, in a folder of their own."""

import itertools
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from tests.support.forks import Forked
from tests.support.waiting import eventually

PCM = [sys.executable, "-P", "-m", "pcm"]


def read_until_closed(terminal):
    """Return all that a pseudo-terminal receives. A single read may return only a part of it."""
    received = b""
    # Linux reports the other end's close as an error.
    with suppress(OSError):
        while data := os.read(terminal, 65536):
            received += data
    return received


class Background:
    """A command that is still running, with its output in files."""

    def __init__(self, arguments, stem):
        self._out, self._err = stem.with_suffix(".out"), stem.with_suffix(".err")
        if _may_fork():
            self.process = Forked(
                ["pcm", *arguments], stdout=self._out, stderr=self._err, start_new_session=True
            )
            self.process.stdin.close()
            return
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                [*PCM, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def expect(self, text):
        eventually(lambda: self.process.poll() is not None or text in self.stdout + self.stderr)
        assert text in self.stdout + self.stderr

    def ctrl_c(self):
        """Send SIGINT to the whole process group, as a terminal does."""
        os.killpg(self.process.pid, signal.SIGINT)

    def finish(self):
        status = self.process.wait(90)
        assert "Traceback" not in self.stderr
        return status


class Shell:
    """Runs commands in the current folder, which the fixture `isolated` makes empty."""

    def __init__(self):
        # If the tests run as a shell's background job, commands would inherit an ignored Ctrl-C.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self._started = []
        self._gates = []
        self._numbers = itertools.count()

    def __call__(self, *arguments, input="", env=None, **options):
        """Run a command to its end. It is forked, unless it needs a fresh interpreter."""
        if env or options or not _may_fork():
            done = _spawned(arguments, input, env, options)
        else:
            done = _forked(arguments, input)
        assert "Traceback" not in done.stderr
        assert "unexpected" not in done.stderr
        return done

    def json(self, *arguments, status=0):
        done = self(*arguments, "--json")
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    def on_terminal(self, *arguments, columns=120):
        """Run a command on a pseudo-terminal, and return everything that the terminal received."""
        ours, theirs = pty.openpty()
        env = os.environ | {"TERM": "xterm", "COLUMNS": str(columns)}
        with subprocess.Popen([*PCM, *arguments], stdout=theirs, stderr=theirs, env=env):
            os.close(theirs)
            received = read_until_closed(ours)
        os.close(ours)
        return received.decode()

    def start(self, *arguments):
        self._started.append(Background(arguments, Path(f"pcm-{next(self._numbers)}").absolute()))
        return self._started[-1]

    def up(self, *arguments):
        up = self.start("up", "--json", *arguments)
        up.expect("worker_pid")
        return up

    def configure(self, **settings):
        defaults = {"lease": "3s", "platforms": {"local": {"type": "local"}}}
        Path("pcm.yaml").write_text(yaml.safe_dump(defaults | settings))

    def job(self, **fields):
        path = Path(f"job-{next(self._numbers)}.yaml")
        path.write_text(yaml.safe_dump(fields))
        return str(path)

    def octopus_job(self):
        return self.job(command="python train.py", image="img1", resources={"card": "A100"})

    def gated_job(self):
        """Return a job's file and a gate file's path.

        The job prints `begun`, waits for the gate file to exist, and prints `done`.
        """
        gate = Path(f"gate-{next(self._numbers)}").absolute()
        self._gates.append(gate)
        wait = f"until [ -e {gate.name} ]; do sleep 0.1; done"
        return self.job(command=f"echo begun; {wait}; echo done"), gate

    def close(self):
        for gate in self._gates:
            gate.touch()
        for each in self._started:
            each.process.kill()
            each.process.wait()
            print(each.process.args[3:], each.stderr[-5000:], sep="\n")


def _may_fork():
    return not os.environ.get("PYTHONPATH")


def _spawned(arguments, input, env, options):
    return subprocess.run(
        [*PCM, *arguments],
        input=input,
        env=os.environ | (env or {}),
        stderr=subprocess.PIPE,
        encoding="utf-8",
        timeout=120,
        **{"stdout": subprocess.PIPE} | options,
    )


def _forked(arguments, input):
    with TemporaryDirectory() as folder:
        out, err = Path(folder, "out"), Path(folder, "err")
        process = Forked(["pcm", *map(str, arguments)], stdout=out, stderr=err)
        with process.stdin, suppress(BrokenPipeError):
            os.write(process.stdin.fileno(), input.encode())
        try:
            status = process.wait(120)
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, status, out.read_text(), err.read_text())
