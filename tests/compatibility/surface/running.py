"""Runs the `pcm` command in this process, which saves each of many commands its imports."""

import io
import runpy
import sys
from dataclasses import dataclass
from unittest import mock


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str


def run_module(module, *arguments):
    """Do what `python -m MODULE ARGUMENTS` does, and return how it `Finished`."""
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    status = 0
    with mock.patch.multiple(
        sys, argv=[module, *map(str, arguments)], stdout=stdout, stderr=stderr
    ):
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as ending:
            status = int(ending.code or 0)
    for stream in (stdout, stderr):
        stream.flush()
    return Finished(status, stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode())
