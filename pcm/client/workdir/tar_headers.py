"""Makes the header of an entry in a tar.

`tarfile` takes longer over a header than it takes to read, hash and compress a small file. So in
the usual case, a header is a copy of one from `tarfile`, with a name, a size and a checksum put in.
"""

import tarfile
from functools import cache
from typing import NamedTuple

# The places of three fields in a header, and the largest size that its eleven octal digits allow.
_NAME, _SIZE, _CHECKSUM = slice(0, 100), slice(124, 135), slice(148, 154)
_MAX_SIZE = 8**11 - 1


class Header(NamedTuple):
    path: str
    size: int = 0
    executable: bool = False
    is_folder: bool = False

    def to_bytes(self) -> bytes:
        path = self.path
        if self.is_folder or not path.isascii() or len(path) > _NAME.stop or self.size > _MAX_SIZE:
            return self.from_tarfile()
        name, size = path.encode(), b"%011o" % self.size
        blank, checksum = _blank(self.executable)
        block = bytearray(blank)
        block[: len(name)], block[_SIZE] = name, size
        block[_CHECKSUM] = b"%06o" % (checksum + sum(name) + sum(size))
        return bytes(block)

    def from_tarfile(self) -> bytes:
        info = tarfile.TarInfo(self.path)
        info.type = tarfile.DIRTYPE if self.is_folder else tarfile.REGTYPE
        info.size, info.mode = self.size, 0o755 if self.executable or self.is_folder else 0o644
        return info.tobuf(encoding="utf-8")


@cache
def _blank(executable: bool) -> tuple[bytes, int]:
    """Return a file's header with no name, and the sum of its bytes other than the size's."""
    block = Header("", executable=executable).from_tarfile()
    return block, int(block[_CHECKSUM], 8) - sum(block[_SIZE])
