"""Builds the shell commands that lay a run's files out inside its container.

They need Python, which every image on these platforms is expected to have. `unzip` is rarer.
"""

import shlex

_PYTHON = '"$(command -v python || echo python3)"'
# Python's own unpacking drops the run bits.
_UNPACK = (
    "import os, sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); "
    "[os.chmod(z.extract(e, sys.argv[2]), e.external_attr >> 16 & 0o777 or 0o755)"
    " for e in z.infolist()]"
)


def python(program: str) -> str:
    return f"{_PYTHON} -c {shlex.quote(program)}"


def unpack(archive: str, folder: str) -> str:
    """Return the command that unpacks a zip archive. The arguments are shell words."""
    return f"{python(_UNPACK)} {archive} {folder}"


def copy_contents(source: str, target: str) -> str:
    """Return the command that fills a folder with writable copies. They are shell words too."""
    return f"cp -R {source}/. {target} && chmod -R u+w {target}"


def or_exit(commands: list[str]) -> list[str]:
    """Make each command end the job if it fails."""
    return [f"{command} || exit" for command in commands]
