"""The entry point of `pcm`. It turns every error into one message and an exit status."""

import os
import sys
from collections.abc import Sequence
from contextlib import closing

from pcm.cli.errors import Interrupted, Status, exit_status
from pcm.cli.output import Output, OutputClosed
from pcm.domain.errors import PcmError, Unexpected
from pcm.startup import starting


def main(argv: Sequence[str] | None = None) -> int:
    output = Output()
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv), output)
    except (OutputClosed, BrokenPipeError):
        return Status.PIPE_CLOSED
    except KeyboardInterrupt:
        return _fail(Interrupted("interrupted"), output)
    except PcmError as error:
        return _fail(error, output)
    except Exception as error:
        if os.environ.get("PCM_DEBUG"):
            raise
        message = (
            f"unexpected {type(error).__name__}: {error} (set PCM_DEBUG=1 to see the traceback)"
        )
        return _fail(Unexpected(message), output)
    finally:
        output.close()


def _dispatch(arguments: list[str], output: Output) -> int:
    # Imported here so that a Ctrl-C during the imports is handled like any other.
    with starting():
        from pcm.cli import app
        from pcm.cli.invocation import Invocation

    with closing(Invocation(output)) as invocation:
        return app.dispatch(arguments, invocation)


def _fail(error: PcmError, output: Output) -> int:
    output.error(error)
    return exit_status(error)
