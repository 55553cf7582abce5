"""Lets a command wait, with a note, while jobs' outputs are being collected."""

import time
from collections.abc import Callable
from typing import TypeVar

from pcm.cli import worker_warnings
from pcm.cli.invocation import Invocation
from pcm.cli.outages import Outage
from pcm.domain.errors import PcmError

T = TypeVar("T")

_STEP_SECONDS = 2.0


def wait_for_collection(
    pcm: Invocation,
    first: T,
    ask: Callable[[float], T],
    awaited: Callable[[T], str | None],
    timeout: float | None,
    platforms: list[str] | None,
) -> T:
    """Return the first answer that awaits nothing, or the last one if the time runs out.

    `ask` gets the next answer, waiting up to so many seconds. `awaited` says what an answer still
    waits for, if anything. `platforms` names those whose workers must do it, or is None for all.
    """
    answer, noted, outage = first, awaited(first), Outage(pcm)
    if noted is None or timeout == 0:
        return answer
    from pcm.cli.embedded_worker import EmbeddedWorker

    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    pcm.output.note(noted)
    workers = EmbeddedWorker(pcm)
    if not workers.needed:
        worker_warnings.warn_if_unserved(pcm, platforms)
    try:
        with pcm.output.progress("collecting"):
            while (news := awaited(answer)) and (left := deadline - time.monotonic()) > 0:
                if news != noted:
                    pcm.output.note(noted := news)
                workers.start_if_needed()
                try:
                    answer = ask(min(left, _STEP_SECONDS))
                    outage.end()
                except PcmError as error:
                    outage.endure(error)
                    time.sleep(min(left, _STEP_SECONDS))
    finally:
        workers.stop(wait=True)
    return answer
