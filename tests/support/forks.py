"""`python -m ...` as a real process that is forked with its imports done, which saves seconds."""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(["tests.support.preload"])


class Forked:
    """As much of `Popen` as the tests use. Its output goes to the files that are named."""

    def __init__(self, arguments, *, stdout, stderr, cwd=None, env=None):
        self.args = [sys.executable, "-P", "-m", *arguments]
        theirs, self.stdin = _SERVER.Pipe(duplex=False)
        for path in (stdout, stderr):
            path.write_bytes(b"")
        given = (arguments, cwd or os.curdir, os.environ | (env or {}), theirs, stdout, stderr)
        self._process = _SERVER.Process(target=_run, args=given)
        with theirs:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(arguments, cwd, env, stdin, stdout, stderr):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    os.dup2(stdin.fileno(), 0)
    sys.stdin = os.fdopen(0, closefd=False)
    for number, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
    sys.argv = list(arguments)
    runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
