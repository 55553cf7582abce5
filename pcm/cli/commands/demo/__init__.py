"""`pcm demo`: real workers and adapters, against five emulated platforms."""

from pcm.cli.commands.demo.command import commands

__all__ = ["commands"]
