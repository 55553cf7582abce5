"""The program that copies a job's output from a pipe to its log.

It is a process of its own, so that it carries on if the supervisor dies. It keeps reading while the
log cannot be written, because otherwise a full disk would block the job or kill it with SIGPIPE.
If any output was lost, it says why on standard error before it exits.
"""

import os
from contextlib import suppress

_CHUNK_BYTES = 2**16


def copy(source: int, log: int) -> str | None:
    """Copy until the pipe is closed, and mark each gap. Return why output was lost, if any was."""
    cause, lost_bytes = None, 0
    while True:
        data = os.read(source, _CHUNK_BYTES)
        at_end = not data
        try:
            if lost_bytes:
                note = f"\n[pcm: {lost_bytes} bytes of output were lost here: {cause}]\n".encode()
                while note:
                    note = note[os.write(log, note) :]
                lost_bytes = 0
            while data:
                data = data[os.write(log, data) :]
        except OSError as error:
            cause, lost_bytes = error.strerror, lost_bytes + len(data)
        if at_end:
            return cause


def main() -> None:
    # The parent exits, so that the copier is not among the supervisor's descendants. Those are all
    # taken to be the job's, and are ended with it.
    if os.fork():
        os._exit(0)
    if cause := copy(0, 1):
        with suppress(BrokenPipeError):
            os.write(2, cause.encode())


if __name__ == "__main__":
    main()
