"""Asks `nvidia-smi` which cards the host has, and keeps those that the worker may use."""

import logging
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from typing import NamedTuple

from pcm.domain.cards import GIB, identify_card

log = logging.getLogger(__name__)

VISIBLE_DEVICES = "CUDA_VISIBLE_DEVICES"

_PROGRAM = "nvidia-smi"
_QUERY = "--query-gpu=index,uuid,name,memory.total"
_MIG_FIELD = "mig.mode.current"
_FORMAT = "--format=csv,noheader,nounits"
# 14 means that a card's infoROM is corrupted. The card is still listed, and still works.
_USABLE_EXIT_CODES = (0, 14)
_SECONDS_TO_REUSE = 60
_MAX_QUOTED = 200
# An example is `0, GPU-4c395b7a-a7e6-d90f-1ced-d96e8dd68288, NVIDIA A10, 23028, [N/A]`.
_CARD_ROW = re.compile(
    r"(?P<index>[0-9]+), *(?P<uuid>GPU-[\w-]+), *(?P<name>[^,\[]+), *(?P<mebibytes>[^,]+)"
    r"(, *(?P<mig>[^,]+))?"
)
# `nvidia-smi -L` prints a line for each card, and below it a line for each of its MIG slices.
_LISTED_CARD = re.compile(r"GPU [0-9]+: .*\(UUID: (?P<uuid>GPU-[\w-]+)\)")
_LISTED_SLICE = re.compile(
    r"MIG (?P<profile>\S*?(?P<gib>[0-9]+)gb\S*) +Device +[0-9]+: \(UUID: (?P<uuid>MIG-[\w/-]+)\)"
)


class Device(NamedTuple):
    """A whole card, or one MIG slice of a card."""

    uuid: str
    model: str
    memory_bytes: int | None
    card_index: str
    card_uuid: str


class Inventory(NamedTuple):
    devices: tuple[Device, ...] = ()
    problem: str | None = None
    """Why `devices` may lack some of the host's cards, or None if it is complete."""


class _NoAnswer(Exception):
    """`nvidia-smi` could not be run, or did not finish in time."""


class NvidiaCards:
    """The host's NVIDIA cards. The methods never raise, and may be called from many threads."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._lock = threading.Lock()
        self._first_answer_lock = threading.Lock()
        self._latest: Inventory | None = None
        self._reuse_until = 0.0
        self._hung: subprocess.Popen[bytes] | None = None

    def ask(self) -> Inventory:
        """Run the program, and return the devices that `CUDA_VISIBLE_DEVICES` allows."""
        with self._lock:
            found = self._discover()
            if found.problem and (self._latest is None or found.problem != self._latest.problem):
                log.warning("%s", found.problem)
            self._latest, self._reuse_until = found, time.monotonic() + _SECONDS_TO_REUSE
            return found

    def latest(self) -> Inventory:
        """Return the last answer, and ask again in the background if it is over a minute old.

        The program takes seconds on some hosts, and may hang. A create that waited for it would
        delay the jobs behind it, so this waits only if there has been no answer yet.
        """
        with self._first_answer_lock:
            latest = self._latest or self.ask()
        if time.monotonic() >= self._reuse_until and not self._lock.locked():
            threading.Thread(target=self.ask, name=_PROGRAM, daemon=True).start()
        return latest

    def _discover(self) -> Inventory:
        program, visible = shutil.which(_PROGRAM), os.environ.get(VISIBLE_DEVICES)
        if program is None or visible in ("", "-1"):
            return Inventory()
        try:
            devices, problem = self._list_devices(program)
        except _NoAnswer as error:
            return Inventory(problem=f"{_PROGRAM} {error}")
        return Inventory(tuple(devices if visible is None else _visible(devices, visible)), problem)

    def _list_devices(self, program: str) -> tuple[list[Device], str | None]:
        code, lines = self._run(program, f"{_QUERY},{_MIG_FIELD}", _FORMAT)
        if any(_MIG_FIELD in line for line in lines):
            # A driver from before MIG refuses the field by name.
            code, lines = self._run(program, _QUERY, _FORMAT)
        rows = [row for row in map(_CARD_ROW.fullmatch, lines) if row]
        unread = [x for x in lines if not (_CARD_ROW.fullmatch(x) or x.startswith("WARNING"))]
        devices = [_whole_card(row) for row in rows if row["mig"] != "Enabled"]
        divided = {row["uuid"]: _whole_card(row) for row in rows if row["mig"] == "Enabled"}
        if divided:
            listing_code, listing = self._run(program, "-L")
            devices.extend(_slices(divided, listing))
            code = listing_code if code in _USABLE_EXIT_CODES else code
        if rows and not unread and code in _USABLE_EXIT_CODES:
            return devices, None
        words = " ".join(unread)[:_MAX_QUOTED] or "it gave no reason"
        return devices, f"{_PROGRAM} could not list every card (exit code {code}): {words}"

    def _run(self, *command: str) -> tuple[int, list[str]]:
        """Return the exit code and the lines printed. Errors come on either stream.

        A process that is stuck in the driver survives SIGKILL, and `subprocess.run` would wait for
        it for ever. This waits only briefly, and starts no other until it has gone.
        """
        if self._hung and self._hung.poll() is None:
            raise _NoAnswer("is stuck, and cannot be killed")
        try:
            with TemporaryFile() as output:
                process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=output, stderr=output
                )
                code = process.wait(self._timeout)
                output.seek(0)
                lines = output.read().decode(errors="replace").splitlines()
        except subprocess.TimeoutExpired:
            self._hung = process
            process.kill()
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            raise _NoAnswer(f"did not answer in {self._timeout:g} s") from None
        except OSError as error:
            raise _NoAnswer(f"could not be run: {error.strerror}") from None
        return code, [line.strip() for line in lines if line.strip()]


def _whole_card(row: re.Match[str]) -> Device:
    """Return the card, with the memory that it is sold with if its name tells that.

    The driver reports a little less, such as 81,559 MiB for an H100 of 80 GB, and a job that asks
    for `H100-80G` must still match. A card that shares the host's memory reports `[N/A]`.
    """
    card, mebibytes = identify_card(row["name"]), row["mebibytes"]
    reported = round(int(mebibytes) / 1024) * GIB if mebibytes.isdecimal() else None
    return Device(row["uuid"], card.name, card.memory_bytes or reported, row["index"], row["uuid"])


def _slices(divided: dict[str, Device], listing: Sequence[str]) -> Iterator[Device]:
    """Yield the MIG slices of the cards in `divided`, which are keyed by UUID."""
    card = None
    for line in listing:
        if listed := _LISTED_CARD.fullmatch(line):
            card = divided.get(listed["uuid"])
        elif card and (part := _LISTED_SLICE.fullmatch(line)):
            model = identify_card(f"{card.model}-MIG-{part['profile']}").name
            yield card._replace(uuid=part["uuid"], model=model, memory_bytes=int(part["gib"]) * GIB)


def _visible(devices: Sequence[Device], setting: str) -> list[Device]:
    """Apply `CUDA_VISIBLE_DEVICES` as CUDA does.

    An entry is an index, or the start of one UUID. The first entry that is neither ends the list.
    """
    chosen: list[Device] = []
    for entry in map(str.strip, setting.split(",")):
        named = [
            each
            for each in devices
            if entry == each.card_index
            or (entry.startswith("GPU-") and each.card_uuid.startswith(entry))
            or (entry.startswith("MIG-") and each.uuid.startswith(entry))
        ]
        if len({each.card_uuid for each in named}) != 1:
            break
        chosen.extend(each for each in named if each not in chosen)
    return chosen
