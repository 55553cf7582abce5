"""Emulates the REST server of CloudBrain One."""

from pcm.emulators.cloudbrain.emulator import CloudBrainEmulator

__all__ = ["CloudBrainEmulator"]
