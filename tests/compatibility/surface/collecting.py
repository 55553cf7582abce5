"""Runs the collectors in a process of their own, in an empty folder.

They import the Celery app, which reads a configuration and installs signal handlers, and they run
commands in-process. None of that may reach the caller.
"""

import json
import os
import signal
import subprocess
import sys
import traceback
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[3]

# Each part is a module of `collectors`, whose `collect` yields its lines. The variables come first,
# because the Celery app reads some of them only when it is first imported.
DECLARED = ("variables", "python", "emulators", "tasks", "commands", "codes", "documents")
# This part is observed on a running installation, so it needs Redis.
OBSERVED = ("output",)
# Less than pytest's limit, so that a collector that hangs says where, and stops its workers.
_LONGEST_SECONDS = 150


@dataclass(frozen=True)
class Collected:
    lines: set[str]
    failure: str | None
    """The traceback, if the collector stopped early. `lines` then has what it found until then."""


def collect(parts, broker_url=None):
    """Return what is `Collected` for each of these parts, from the `pcm` that Python finds."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PCM_", "CELERY_"))}
    environment["PYTHONPATH"] = os.pathsep.join(
        filter(None, [os.environ.get("PYTHONPATH"), str(ROOT)])
    )
    with TemporaryDirectory() as folder:
        environment["PCM_HOME"] = f"{folder}/home"
        if broker_url:
            environment["PCM_BROKER_URL"] = broker_url
        command = [sys.executable, "-P", "-m", __spec__.name, *parts]
        subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, check=True)
        results = json.loads(Path(folder, "collected.json").read_text())
    return {part: Collected(set(lines), failure) for part, (lines, failure) in results.items()}


def _run_collector(part):
    lines = set()
    try:
        lines.update(import_module(f"{__package__}.collectors.{part}").collect())
    except Exception:
        return sorted(lines), traceback.format_exc()
    return sorted(lines), None


def _give_up(*_):
    raise TimeoutError(f"the collectors have taken {_LONGEST_SECONDS} s")


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_LONGEST_SECONDS)
    results = {part: _run_collector(part) for part in sys.argv[1:]}
    Path("collected.json").write_text(json.dumps(results))
