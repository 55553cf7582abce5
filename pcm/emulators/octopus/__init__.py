"""The native API of OpenI Octopus."""

from pcm.emulators.octopus.emulator import OctopusEmulator

__all__ = ["OctopusEmulator"]
