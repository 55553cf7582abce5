"""Turns a job with a `workdir` into what OpenI can run: a branch, a boot file and a parameter.

The branch has the snapshot and `launcher.py`, and nothing that belongs to one job. The parameter
has the job's command and variables, so those never enter Git.
"""

import base64
import hashlib
import json
import posixpath
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import resources
from io import BytesIO

from pcm.domain import cards
from pcm.domain.transfers.files import File, Files
from pcm.platforms import node_variables
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.pod_supervisor import SUPERVISOR, supervisor_arguments

BRANCH_PREFIX = "pcm-workdir-"
BOOT_FILE = "pcm_launcher.py"
# OpenI stores a job's parameters in a column of 2,000 characters, with the JSON around them.
MAX_PARAMETER_CHARACTERS = 1900

_DATA_FILE = "pcm_launcher.json"
# Git would obey this file as OpenI exports the branch, and leave out or rewrite other files.
_ATTRIBUTES = ".gitattributes"
_RENAMED = ".pcm_launcher"


def branch_name(snapshot: str) -> str:
    """Return the branch of a snapshot. A release whose launcher differs uses another."""
    content = snapshot.encode() + _launcher() + SUPERVISOR.encode()
    return BRANCH_PREFIX + hashlib.sha256(content).hexdigest()[:40]


def branch_files(workdir: Files) -> Iterator[File]:
    folders, executable, renamed = [], [], {}
    for file in workdir():
        if file.path.partition("/")[0] in (BOOT_FILE, _DATA_FILE) or file.path.endswith(_RENAMED):
            raise Rejected(f"the workdir has {file.path}, a name that PCM needs on OpenI")
        if file.is_folder:
            folders.append(file.path)
            continue
        if file.executable:
            executable.append(file.path)
        if posixpath.basename(file.path) == _ATTRIBUTES:
            renamed[file.path + _RENAMED] = file.path
            file = replace(file, path=file.path + _RENAMED)
        yield file
    changes = {"folders": folders, "executable": executable, "renamed": renamed}
    data = json.dumps({**changes, "supervisor": SUPERVISOR}).encode()
    for path, content in ((BOOT_FILE, _launcher()), (_DATA_FILE, data)):
        yield File(path, BytesIO(content), len(content))


def parameter(launch: Launch) -> tuple[str, str]:
    """Return the launcher's parameter. It needs no quoting, since how OpenI quotes is not known."""
    work, offer = launch.work, launch.offer
    on_npu = (offer.detail.get("compute_source") or offer.accelerator) == cards.NPU
    job = {
        "arguments": supervisor_arguments(work.shell or "/bin/sh", work.shell_text() or ""),
        "env": launch.environment(**node_variables.known_in_advance(launch)),
        "output": "/cache/output" if on_npu else "/tmp/output",
    }
    packed = zlib.compress(json.dumps(job, separators=(",", ":")).encode(), 9)
    value = base64.urlsafe_b64encode(packed).decode().rstrip("=")
    if len(value) > MAX_PARAMETER_CHARACTERS:
        raise Rejected(
            f"command, setup, params and env take {len(value):,} characters when packed, and OpenI"
            f" has room for {MAX_PARAMETER_CHARACTERS:,}; move some into a file in the workdir"
        )
    return "pcm", value


@cache
def _launcher() -> bytes:
    return resources.files(__package__).joinpath("launcher.py").read_bytes()
