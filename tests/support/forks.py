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

    def __init__(self, arguments, *, stdout, stderr, cwd=None, env=None, start_new_session=False):
        self.args = [sys.executable, "-P", "-m", *arguments]
        theirs, self.stdin = _SERVER.Pipe(duplex=False)
        for path in (stdout, stderr):
            path.write_bytes(b"")
        streams = (theirs, stdout, stderr)
        given = (arguments, cwd or os.curdir, os.environ | (env or {}), start_new_session, *streams)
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


def _run(arguments, cwd, env, start_new_session, stdin, stdout, stderr):
    if start_new_session:
        os.setsid()
    # The fork server may have inherited an ignored Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    os.dup2(stdin.fileno(), 0)
    sys.stdin = os.fdopen(0, closefd=False)
    for number, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
    sys.argv = list(arguments)
    runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
