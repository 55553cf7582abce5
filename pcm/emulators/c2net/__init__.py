"""Emulates the API of C2Net, which schedules jobs across AI centres."""

from pcm.emulators.c2net.api import UNKNOWN_JOB
from pcm.emulators.c2net.emulator import C2NetEmulator

__all__ = ["UNKNOWN_JOB", "C2NetEmulator"]
