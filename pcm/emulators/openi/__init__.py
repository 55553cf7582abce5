"""Emulates OpenI: its native API, and the gateway in front of it."""

from pcm.emulators.openi.emulator import OpenIEmulator

__all__ = ["OpenIEmulator"]
