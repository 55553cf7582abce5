"""Runs many `pcm` commands in one interpreter, which is much quicker than one for each.

As a program, it reads a JSON list of arguments from each line, and prints each outcome as JSON.
"""

import io
import json
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout

from pcm.cli.main import main


def run(arguments):
    """Return a command's exit status, standard output and standard error."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with redirect_stdout(out), redirect_stderr(err):
            status = int(main(arguments))
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return [status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()]


if __name__ == "__main__":
    for line in sys.stdin:
        outcome = run(json.loads(line))
        packages = sorted({name.partition(".")[0] for name in sys.modules})
        print(json.dumps({"outcome": outcome, "packages": packages}), flush=True)
