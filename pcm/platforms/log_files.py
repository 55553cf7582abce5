"""Reads the end of a log that is a file on the worker's host."""

import os

from pcm.platforms.contract import LogTail


def tail_of(descriptor: int, size: int) -> LogTail:
    whole = os.fstat(descriptor).st_size
    return LogTail(os.pread(descriptor, min(size, whole), max(whole - size, 0)), whole)
