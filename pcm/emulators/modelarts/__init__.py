"""Emulates Huawei ModelArts, the software that CloudBrain Two runs."""

from pcm.emulators.modelarts.emulator import ModelArtsEmulator

__all__ = ["ModelArtsEmulator"]
