"""Emulates OpenI Octopus: its native API, and the gateway in front of it."""

from pcm.emulators.octopus.emulator import OctopusEmulator

__all__ = ["OctopusEmulator"]
