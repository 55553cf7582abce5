"""Huawei ModelArts, which CloudBrain Two runs."""

from pcm.emulators.modelarts.emulator import ModelArtsEmulator

__all__ = ["ModelArtsEmulator"]
