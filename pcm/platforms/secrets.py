"""Secrets, which are resolved only at the moment of use."""

import codecs
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from pcm.platforms.errors import BadCredentials

MAX_SECRET_BYTES = 64 * 1024
VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


@dataclass(frozen=True)
class Secret:
    """Text that may contain `${VARIABLE}`, or a file that is read afresh each time."""

    text: str = field(default="", repr=False)
    file: Path | None = None

    def reveal(self) -> str:
        """Return the secret's current value. Raise `BadCredentials` if it has no usable one."""
        value = _read_file(self.file) if self.file else VARIABLE.sub(_variable_value, self.text)
        if not value:
            raise BadCredentials(f"{self.file or 'the secret'} is empty")
        # Encoding such a value would raise an error that contains the secret.
        if re.search(r"[\x00\ud800-\udfff]", value):
            raise BadCredentials(f"{self.file or 'the secret'} is not UTF-8 text")
        return value


def _variable_value(match: re.Match[str]) -> str:
    try:
        return os.environ[match[1]].strip("\r\n")
    except KeyError:
        raise BadCredentials(f"the variable {match[1]} is not set for this worker") from None


def _read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SECRET_BYTES + 1)
    except OSError as error:
        raise BadCredentials(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_SECRET_BYTES:
        raise BadCredentials(f"{path} is larger than {MAX_SECRET_BYTES // 1024} KiB")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig").strip()
    except UnicodeError:
        raise BadCredentials(f"{path} is not UTF-8 text") from None
