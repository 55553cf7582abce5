"""Reads a job's log, and tells it from the text that OpenI serves after it or in its place."""

from pcm.platforms.contract import LOG_PAGE_BYTES, LogPage
from pcm.platforms.errors import PlatformError
from pcm.platforms.messages import Part
from pcm.platforms.openi.log_cursor import Cursor, Fingerprint, LastRead
from pcm.platforms.openi.transport import Transport

# This much is read beyond a page, to learn whether the page reaches the end of the log.
_LOOK_AHEAD_BYTES = 64 * 2**10
_MAX_BYTES_OF_HALF_A_CHARACTER = 3
_REPLACEMENT_CHARACTER = "\ufffd".encode()
_PLACEHOLDERS = (
    b"The AI task is still running. Please check the logs once it completes.",
    "Hold on! We're moving your log files. This\u2019ll just take a moment!".encode(),
)
_RESTART_NOTICE = b"\n[OpenI changed what had been read of the log, which starts again here]\n"


def train_page(transport: Transport, job_id: str, cursor: str | None, *, ended: bool) -> LogPage:
    """Return the next page of a train job's log. `ended` must be known before this is called.

    OpenI serves the log so far, then a newline, then any exit diagnostics. More output takes the
    place of those two, so the cursor stops before the last newline, and what follows it is passed
    on only after the job has ended.
    """
    before = Cursor.parse(cursor)
    part = Part(before.start, before.offset - before.start + LOG_PAGE_BYTES + _LOOK_AHEAD_BYTES)
    text = transport.log(job_id, part)
    at = before.checked_against(text)
    if before.last_lines and not at.last_lines:
        start = transport.log(job_id, Part(0, 1))
        if text and not _has_no_log(start):
            again = train_page(transport, job_id, None, ended=ended)
            return LogPage(_RESTART_NOTICE + again.data, again.cursor)
        if ended:
            # When OpenI cannot fetch a log, it serves an empty one. An empty page would close it.
            raise PlatformError(f"OpenI could not fetch the rest of the log of job {job_id}")
        return LogPage(b"", cursor)

    read, unread = text[: at.offset - at.start], text[at.offset - at.start :]
    if len(text) == part.size:
        log, diagnostics = unread[:LOG_PAGE_BYTES], b""
    elif ended and at.last_read is LastRead.UNKNOWN and b"\n" not in unread:
        # A bare offset may already be past the newline, so this is the rest of the diagnostics.
        return LogPage(unread, str(at.offset + len(unread)))
    else:
        log, diagnostics = _split(unread, at)
        if not ended:
            log, diagnostics = _without_half_a_character(log), b""
    data, last_read = _join(log, diagnostics, at.last_read)
    return LogPage(data, str(at.moved_over(read + log, last_read) if data else before))


def service_page(transport: Transport, job_id: str, cursor: str | None, *, ended: bool) -> LogPage:
    """Return the next page of a service's log, which OpenI has only some time after the end.

    The log is one of the files that OpenI then moves from the job's centre. It is served as empty
    until the move begins, and as a placeholder sentence during the move. An empty page would close
    the log, so this raises `PlatformError` in both cases.
    """
    offset = int(cursor or 0)
    if not ended:
        return LogPage(b"", str(offset))
    part = Part(offset, LOG_PAGE_BYTES)
    data = transport.log(job_id, part)
    awaited = False
    if not data and not offset:
        awaited = transport.is_moving_files(job_id)
        # The move may have ended between the two calls.
        data = b"" if awaited else transport.log(job_id, part)
    if awaited or (data and any(data == each[offset:] for each in _PLACEHOLDERS)):
        raise PlatformError(f"OpenI is still moving the log of job {job_id}; try again shortly")
    return LogPage(data, str(offset + len(data)))


def _has_no_log(start: bytes) -> bool:
    """OpenI trims a log, so the text starts with a newline only if the log is empty."""
    return start[:1] in (b"", b"\n")


def _split(unread: bytes, at: Cursor) -> tuple[bytes, bytes]:
    """Return the log, and the diagnostics with the newline before them."""
    if not at.offset and _has_no_log(unread):
        return b"", unread
    end = max(unread.rfind(b"\n"), 0)
    while (line := unread.rfind(b"\n", 0, end)) >= 0:
        if Fingerprint.of(unread[line:end]) not in at.diagnostics:
            break
        end = line
    return unread[:end], unread[end:]


def _join(log: bytes, diagnostics: bytes, last_read: LastRead) -> tuple[bytes, LastRead]:
    """Return a page's data, with the diagnostics only if they are new, and what it ends with."""
    if last_read is LastRead.DIAGNOSTICS and log and not log.startswith(b"\n"):
        return b"\n" + log, LastRead.LATE_LOG
    if last_read in (LastRead.DIAGNOSTICS, LastRead.LATE_LOG):
        return log, LastRead.LATE_LOG
    if diagnostics.removeprefix(b"\n"):
        return log + diagnostics, LastRead.DIAGNOSTICS
    return log, LastRead.LOG


def _without_half_a_character(log: bytes) -> bytes:
    """Leave out a last character of which only a part is written. JSON carries that as U+FFFD."""
    for _ in range(_MAX_BYTES_OF_HALF_A_CHARACTER):
        log = log.removesuffix(_REPLACEMENT_CHARACTER)
    return log
