"""Pages through a train job's log, which C2Net serves whole.

A cursor is `OFFSET:CHECKSUM`, where the checksum is that of the bytes just before the offset. It
shows when the log has been replaced, as by a restarted container. A cursor may lack the checksum.
"""

from zlib import crc32

from pcm.domain.platforms.remote import RemoteJob
from pcm.platforms.c2net.api import Api
from pcm.platforms.contract import LOG_PAGE_BYTES, LogPage
from pcm.platforms.errors import CodedError
from pcm.platforms.messages import Part, path

_REPLACED_NOTICE = b"\n[C2Net replaced the log, which starts again here]\n"
_CHECKED_BYTES = 256


def read_log(api: Api, job: RemoteJob, cursor: str | None) -> LogPage:
    route = path("trainjob/{}/task/0/replica/0/log", job.id)
    if job.nodes > 1:
        route += "/node/0"
    position, _, checksum = (cursor or "0").partition(":")
    offset = int(position)
    overlap = min(offset, _CHECKED_BYTES)
    try:
        data = api.log(route, Part(offset - overlap, overlap + LOG_PAGE_BYTES))
    except CodedError:
        # C2Net also answers with an error while a log does not exist yet, and the code for that is
        # not known. So an error counts as an empty log until some of the log has been read.
        if offset:
            raise
        data = b""
    # A log that is too short to check may be a stale copy, so it is not taken for a new one.
    if len(data) < overlap:
        return LogPage(b"", cursor)
    if checksum and checksum != _checksum(data[:overlap]):
        first = read_log(api, job, None)
        return LogPage(_REPLACED_NOTICE + first.data, first.cursor)
    unread = data[overlap:]
    return LogPage(unread, f"{offset + len(unread)}:{_checksum(data)}")


def _checksum(data: bytes) -> str:
    return f"{crc32(data[-_CHECKED_BYTES:]):08x}"
