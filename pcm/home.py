"""Finds the folder for PCM's own files."""

import os
from pathlib import Path

import platformdirs

from pcm.domain.errors import InvalidInput


def home_folder() -> Path:
    """Return `PCM_HOME`, or else the user's data folder. It may not exist yet."""
    return expand_home(os.environ.get("PCM_HOME") or platformdirs.user_data_dir("pcm")).absolute()


def expand_home(path: str | Path) -> Path:
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError):
        raise InvalidInput(f"{path}: the home folder that ~ stands for is unknown") from None
