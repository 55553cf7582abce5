"""Runs a worker for every queue, beat and optionally Flower, as threads of one process.

`pcm up` and `pcm run` start this as their child. It exits when its standard input closes,
so that it never outlives them.
"""

import argparse
import asyncio
import logging
import os
import signal
import socket
import sys
import threading
import time
import warnings
from concurrent.futures import Future

from celery import signals
from celery.beat import Service
from celery.exceptions import SecurityWarning

from workers.app import app

# This is longer than any ordinary call to a platform. If a call is cut short, its lease expires
# and the next worker takes the work over.
_SHUTDOWN_SECONDS = 90


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m workers", description=__doc__)
    parser.add_argument("--log-level", default="warning")
    parser.add_argument("--flower", metavar="ADDRESS:PORT")
    options = parser.parse_args()

    # Celery's warning about running as root recommends an option that this program does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    if options.flower:
        _start_flower(*options.flower.rsplit(":", 1))
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    signals.worker_ready.connect(_start_beat)
    worker = app.Worker(
        hostname=f"pcm-{os.getpid()}@{socket.gethostname()}",
        loglevel=options.log_level.upper(),
        quiet=True,
        redirect_stdouts=False,
        one_process=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def _start_beat(**_: object) -> None:
    beat = Service(app, scheduler_cls=app.conf.beat_scheduler)
    threading.Thread(target=beat.start, name="beat", daemon=True).start()
    _tell_parent("ready")
    # Celery prints a shutdown notice even when it is quiet, which fails if the parent has exited.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _start_flower(address: str, port: str) -> None:
    """Run Flower in a thread, because no other process can reach the in-memory broker.

    Flower has no public way to do so. This relies on its `Flower` class, its default options and
    its URL settings, which is why `pyproject.toml` allows only one minor version of it.
    """
    from flower.app import Flower
    from flower.options import default_options
    from flower.urls import settings

    # An open page polls every few seconds, and each request would be logged.
    logging.getLogger("tornado.access").setLevel(logging.WARNING)
    listening: Future[int] = Future()
    ready = threading.Event()
    signals.worker_ready.connect(lambda **_: ready.set(), weak=False)

    def serve() -> None:
        asyncio.set_event_loop(asyncio.new_event_loop())
        default_options.address, default_options.port = address, int(port)
        default_options.tasks_columns = os.environ["FLOWER_TASKS_COLUMNS"]
        flower = Flower(capp=app, options=default_options, **settings)
        try:
            listening.set_result(flower.start_http_server())
        except OSError as error:
            listening.set_exception(error)
        else:
            # Flower starts by inspecting the workers, and waits only a second for their replies.
            ready.wait()
            flower.start()

    threading.Thread(target=serve, name="flower", daemon=True).start()
    try:
        _tell_parent(f"flower {listening.result()}")
    except OSError as error:
        print(f"pcm: Flower cannot listen on {address}:{port}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


def _tell_parent(line: str) -> None:
    """Send a line to the parent in one write, because other threads log to the same pipe."""
    os.write(sys.stdout.fileno(), f"{line}\n".encode())


def _exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    # If the shutdown hangs, exit anyway: the next worker process is waiting for this one's lock.
    time.sleep(_SHUTDOWN_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
