"""Records when a job used the `output` that it named, as `shared_folder/marks.py` describes.

A job runs whether or not its marks can be written. Without them its files are not collected.

The supervisor loads this module, so it may import only the standard library.
"""

import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from .state import JobFolder

BEAT_SECONDS = 10


class OutputMarks:
    """The marks of one job. With no `output`, its methods do nothing."""

    def __init__(self, job: JobFolder, output: str, marks: str) -> None:
        self._seen: Path | None = None
        self._next_beat = 0.0
        if not output:
            return
        with suppress(OSError):
            real = Path(output).resolve()
            job.output_path.write_bytes(os.fsencode(real))
            with tempfile.TemporaryFile(dir=real) as probe:
                now = os.fstat(probe.fileno()).st_mtime_ns
            folder = Path(marks, *real.parts[1:])
            folder.mkdir(parents=True, exist_ok=True)
            start = folder / f"{job.name}.start"
            start.touch()
            os.utime(start, ns=(now, now))
            self._seen = start.with_suffix(".seen")

    def beat(self) -> None:
        if time.monotonic() >= self._next_beat:
            self._next_beat = time.monotonic() + BEAT_SECONDS
            self._write(b"running\n")

    def end(self) -> None:
        self._write(b"")

    def _write(self, state: bytes) -> None:
        if self._seen:
            with suppress(OSError):
                self._seen.write_bytes(state)
