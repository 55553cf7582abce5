"""Goes through all of a replica's log, attempt by attempt, to search it or to download it.

Whatever has not been copied from the platform yet is copied on the way.
"""

from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from pcm.domain.identity.policy import Action
from pcm.domain.jobs import log_matches
from pcm.domain.jobs.log_matches import Match
from pcm.services.jobs import log_requests
from pcm.services.jobs.log_requests import LogState
from pcm.services.shared import permissions
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting, pauses

PIECE_BYTES = 2**20
PIECES_A_SEARCH = 16
MATCHES_A_SEARCH = 100
_SEARCH_WAIT_SECONDS = 1
_DOWNLOAD_WAIT_SECONDS = 120


class Cursor(NamedTuple):
    attempt: int = 1
    offset: int = 0


class _Piece(NamedTuple):
    state: LogState
    data: bytes
    is_last: bool
    """Whether no more of the attempt's log can be had for now."""
    problem: str | None = None
    """Why the attempt's log ends early."""

    @property
    def next_attempt(self) -> Cursor | None:
        has_next = self.state.attempt < len(self.state.copies)
        return Cursor(self.state.attempt + 1) if has_next else None


@dataclass
class Search:
    """What one step of a search found."""

    cursor: Cursor | None
    """Where to go on, or None if the whole log has been searched."""
    matches: list[tuple[int, Match]] = field(default_factory=list)
    """Each match, with its attempt."""
    attempts: int = 0
    searched_bytes: int = 0
    """How far the search has got from the start of the first attempt's log."""
    problem: str | None = None
    """Why a part of the log could not be searched."""


def search(
    context: Context, job_id: str, replica: int, query: str, cursor: Cursor
) -> Waiting[Search]:
    """Search at most `PIECES_A_SEARCH` pieces from the cursor, for `MATCHES_A_SEARCH` matches."""
    permissions.require_jobs(context, Action.READ_LOGS, [job_id])
    needle, found = log_matches.needle_for(query), Search(cursor)
    for number in range(PIECES_A_SEARCH):
        # Only the first piece is waited for, so that the caller soon hears of any progress.
        wait = 0 if number else _SEARCH_WAIT_SECONDS
        piece = yield from _read(context, job_id, replica, cursor, wait)
        data, (attempt, offset) = piece.data, cursor
        size = len(data) if piece.is_last else log_matches.searchable_size(data)
        if len(data) == PIECE_BYTES and not size:
            # One line fills the piece. The next piece overlaps it, in case a match spans both.
            size = PIECE_BYTES - len(needle) + 1
        else:
            data = data[:size]
        room = MATCHES_A_SEARCH - len(found.matches)
        matches = list(islice(log_matches.find(needle, data, offset), room))
        found.matches += [(attempt, each) for each in matches]
        is_full = len(matches) == room
        cursor = Cursor(attempt, matches[-1].line_end if is_full else offset + size)
        found.attempts = len(copies := piece.state.copies)
        found.searched_bytes = sum(each.size for each in copies[: attempt - 1]) + cursor.offset
        if piece.is_last and not is_full:
            found.problem = found.problem or piece.problem
            if piece.next_attempt is None:
                found.cursor = None
                return found
            cursor = piece.next_attempt
        elif is_full or not size:
            break
    found.cursor = cursor
    return found


class Download:
    """A replica's whole log, a piece at a time. A running job's log ends where it is now.

    If the platform cannot give the rest of an attempt's log, a line in the log says so.
    """

    def __init__(self, context: Context, job_id: str, replica: int) -> None:
        permissions.require_jobs(context, Action.READ_LOGS, [job_id])
        self._context, self._job_id, self._replica = context, job_id, replica
        self._cursor: Cursor | None = Cursor()
        self._stop: int | None = None
        """The size of the attempt's log when its copy was first seen to be whole."""

    def read(self) -> Waiting[bytes]:
        """Return the next piece, or nothing at the end."""
        data = b""
        while not data and (cursor := self._cursor):
            piece = yield from _read(
                self._context, self._job_id, self._replica, cursor, _DOWNLOAD_WAIT_SECONDS
            )
            data, problem, copy = piece.data, piece.problem, piece.state.copy
            self._cursor = Cursor(cursor.attempt, cursor.offset + len(data))
            if self._stop is None and copy and piece.state.is_whole:
                self._stop = copy.size
            if not (data or piece.is_last):
                problem = f"nothing more arrived in {_DOWNLOAD_WAIT_SECONDS} seconds"
            if problem:
                data += f"\npcm: the rest of this attempt's log is missing: {problem}\n".encode()
            is_at_stop = self._stop is not None and self._cursor.offset >= self._stop
            if problem or piece.is_last or is_at_stop:
                self._cursor, self._stop = piece.next_attempt, None
        return data


def _read(
    context: Context, job_id: str, replica: int, cursor: Cursor, timeout: float
) -> Waiting[_Piece]:
    """Wait up to `timeout` for a full piece or the last one, and return what is stored by then."""
    for pause in pauses(timeout):
        yield pause
        with context.db.read() as tx:
            state = log_requests.state_of(tx, job_id, replica, cursor.attempt)
            if (copy := state.copy) is None:
                return _Piece(state, b"", is_last=True)
            data = log_requests.read(tx, copy, cursor.offset, cursor.offset + PIECE_BYTES)
        log_requests.request(context, state, end=False, rest=not state.is_whole)
        if cursor.offset + PIECE_BYTES < copy.size:
            break
        if state.is_whole:
            return _Piece(state, data, is_last=True)
        if state.obstacle or copy.has_just_failed(state.at):
            return _Piece(state, data, is_last=True, problem=state.problem)
    return _Piece(state, data, is_last=False)
