"""Every queue's worker, beat and perhaps Flower, as threads of one process.

`pcm up` and `pcm run` start this as their child. It ends when its standard input does,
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

# Longer than any ordinary call to a platform. Leases cover whatever is cut short.
_SHUTDOWN_SECONDS = 90


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m workers", description=__doc__)
    parser.add_argument("--log-level", default="warning")
    parser.add_argument("--flower", metavar="ADDRESS:PORT")
    options = parser.parse_args()

    # Its advice to root is an option of `celery worker`, which this program does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    if options.flower:
        _start_flower(*options.flower.rsplit(":", 1))
    threading.Thread(target=_end_with_parent, daemon=True).start()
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
    _tell("ready")
    # Celery announces a shutdown here even when quiet, and trips if the parent has gone.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _start_flower(address: str, port: str) -> None:
    """The in-memory broker cannot be reached from outside, so Flower has to run in here."""
    from flower.app import Flower
    from flower.options import default_options
    from flower.urls import settings

    # An open page asks for news every few seconds.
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
            # It begins by asking the workers about themselves, and waits only a second.
            ready.wait()
            flower.start()

    threading.Thread(target=serve, name="flower", daemon=True).start()
    try:
        _tell(f"flower {listening.result()}")
    except OSError as error:
        print(f"pcm: Flower cannot listen on {address}:{port}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


def _tell(line: str) -> None:
    """In one write, since other threads log to the same pipe and the parent reads whole lines."""
    os.write(sys.stdout.fileno(), f"{line}\n".encode())


def _end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    # Hanging on would keep the lock that the next worker process is waiting for.
    time.sleep(_SHUTDOWN_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
