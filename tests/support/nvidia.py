"""A stand-in for `nvidia-smi`, which prints what the real program does for the same arguments."""

import os
import shlex

QUERY = "--query-gpu=index,uuid,name,memory.total"
FORMAT = "--format=csv,noheader,nounits"

A100_40 = ("NVIDIA A100-SXM4-40GB", 40960, "Disabled")
A100_80 = ("NVIDIA A100 80GB PCIe", 81920, "Disabled")
T4 = ("Tesla T4", 15360, "[N/A]")


def uuid(index):
    return f"GPU-{index}c395b7a-a7e6-d90f-1ced-d96e8dd68288"


def rows(cards):
    return [", ".join(map(str, (index, uuid(index), *card))) for index, card in enumerate(cards)]


def printing(lines):
    return f"printf '%s\\n' {shlex.join(lines)}"


class NvidiaSmi:
    """Puts the program first on `PATH`. It does not exist until it is given something to do."""

    def __init__(self, folder, monkeypatch):
        folder.mkdir()
        self.path = folder / "nvidia-smi"
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def runs(self, script):
        self.path.write_text(f"#!/bin/sh\n{script}\n")
        self.path.chmod(0o755)

    def lists(self, *cards, listing=()):
        self.runs(
            f'case "$*" in\n'
            f"'{QUERY},mig.mode.current {FORMAT}') {printing(rows(cards))};;\n"
            f"-L) {printing(listing)};;\n"
            f"*) exit 2;;\nesac"
        )
