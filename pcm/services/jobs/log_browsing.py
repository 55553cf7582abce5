"""Gives an excerpt from anywhere in an attempt's log, without reading what comes before it.

Offsets count the bytes of PCM's copy. While that is behind, the log's end comes from the *tail*
that a worker has fetched. A tail has no offset yet, since masking changes the length of what comes
before it. Its reader knows it by a fingerprint, and is told its offset when the copy has caught up.
"""

from dataclasses import dataclass

from pcm.domain.identity.policy import Action
from pcm.domain.jobs import log_excerpts
from pcm.domain.jobs.log_copies import LogCopy
from pcm.domain.jobs.log_excerpts import EXCERPT_BYTES, MAX_LINES, Excerpt
from pcm.services.jobs import log_requests
from pcm.services.jobs.log_requests import LogState
from pcm.services.shared import permissions
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting, pauses
from pcm.store import log_copies
from pcm.store.database import Transaction

WAIT_SECONDS = 2
# A follower who has fallen further behind than this skips to the end.
_MOST_TO_CATCH_UP = 4 * EXCERPT_BYTES
_TAIL_SOUGHT_WITHIN = 4 * 2**20


@dataclass(frozen=True)
class End:
    """The end of the log. A follower says what they have, by `offset` or by `tail`."""

    offset: int | None = None
    tail: str | None = None
    copy_rest: bool = False
    """Whether to copy all that comes before the end, however long it is."""


@dataclass(frozen=True)
class Before:
    offset: int


@dataclass(frozen=True)
class After:
    offset: int


@dataclass(frozen=True)
class Around:
    offset: int


Place = End | Before | After | Around


@dataclass(frozen=True)
class LogView:
    state: LogState
    excerpt: Excerpt | None = None
    """None if there is nothing to add to what the reader has."""
    tail: str | None = None
    """If the excerpt is a tail, its fingerprint. The excerpt's offsets then count from 0."""
    tail_offset: int | None = None
    """Where the reader's tail has turned out to be."""


def view(
    context: Context, job_id: str, replica: int, attempt: int | None, place: Place
) -> Waiting[LogView]:
    """Return an excerpt, and request the fetches that it calls for.

    A reader who has nothing to show yet waits up to `WAIT_SECONDS` for a worker.
    """
    permissions.require_jobs(context, Action.READ_LOGS, [job_id])
    for pause in pauses(WAIT_SECONDS):
        yield pause
        with context.db.read() as tx:
            state = log_requests.state_of(tx, job_id, replica, attempt)
            if (copy := state.copy) is None:
                return LogView(state)
            shown = _view(tx, state, copy, place) if _is_ready(state, copy, place) else None
        is_end = isinstance(place, End)
        log_requests.request(context, state, end=is_end, rest=_needs_rest(copy, place))
        if shown:
            return shown
    with context.db.read() as tx:
        state = log_requests.state_of(tx, job_id, replica, attempt)
        return _view(tx, state, state.copy, place) if state.copy else LogView(state)


def _is_ready(state: LogState, copy: LogCopy, place: Place) -> bool:
    if state.obstacle:
        return True
    if isinstance(place, End):
        return place != End() or copy.is_ready_to_show(state.at)
    return place.offset < copy.size or state.is_current or bool(copy.problem)


def _needs_rest(copy: LogCopy, place: Place) -> bool:
    return place.copy_rest if isinstance(place, End) else place.offset + EXCERPT_BYTES > copy.size


def _view(tx: Transaction, state: LogState, copy: LogCopy, place: Place) -> LogView:
    match place:
        case End():
            return _end(tx, state, copy, place)
        case Before(offset):
            return LogView(state, _excerpt(tx, copy, offset, before=1))
        case After(offset):
            return LogView(state, _excerpt(tx, copy, offset, after=1))
        case Around(offset):
            return LogView(state, _excerpt(tx, copy, offset, before=0.5, after=0.5))


def _end(tx: Transaction, state: LogState, copy: LogCopy, follower: End) -> LogView:
    if copy.has_tail:
        data = log_excerpts.last_lines(log_copies.tail(tx, copy.attempt), is_cut=True)
        tail = log_excerpts.fingerprint(data)
        excerpt = None if tail == follower.tail else log_excerpts.excerpt(data, 0, may_grow=True)
        return LogView(state, excerpt, tail)
    if follower.tail:
        start = max(copy.size - _TAIL_SOUGHT_WITHIN, 0)
        found = log_excerpts.locate(follower.tail, log_requests.read(tx, copy, start, copy.size))
        if found is not None:
            return LogView(state, tail_offset=start + found)
    if follower.offset is not None and 0 <= copy.size - follower.offset <= _MOST_TO_CATCH_UP:
        return LogView(state, _excerpt(tx, copy, follower.offset, after=1))
    return LogView(state, _excerpt(tx, copy, copy.size, before=1))


def _excerpt(
    tx: Transaction, copy: LogCopy, offset: int, *, before: float = 0, after: float = 0
) -> Excerpt:
    """Return the lines next to an offset. Each side gets its share of an excerpt's room."""
    offset = min(offset, copy.size)
    start = max(offset - int(before * EXCERPT_BYTES), 0)
    stop = offset + int(after * EXCERPT_BYTES)
    data = log_requests.read(tx, copy, start, stop)
    head, rest = data[: offset - start], data[offset - start :]
    head = log_excerpts.last_lines(head, is_cut=start > 0, most=int(before * MAX_LINES) or 1)
    rest = log_excerpts.first_lines(rest, is_cut=stop < copy.size, most=int(after * MAX_LINES) or 1)
    may_grow = not copy.complete or offset + len(rest) < copy.size
    focus = offset if before and after else None
    return log_excerpts.excerpt(head + rest, offset - len(head), may_grow=may_grow, focus=focus)
