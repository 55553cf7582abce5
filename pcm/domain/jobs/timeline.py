"""Turns a job's events into a timeline that is short enough to read."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from pcm.domain.events import Event, EventType

# A job that a full platform keeps refusing goes round these many events: submitting, then queued.
_LONGEST_CYCLE = 2


@dataclass
class Entry:
    event: Event
    """The first of the events that the entry stands for."""
    last_at: datetime
    times: int = 1
    lasted: timedelta | None = None
    """How long the job stayed in the state that this event began, if it has left it."""

    @property
    def begins_state(self) -> bool:
        return self.event.type in (EventType.ACCEPTED, EventType.STATE)


def timeline(events: Iterable[Event]) -> list[Entry]:
    """Return an entry for each event, the oldest first, with repeats folded into their first."""
    entries: list[Entry] = []
    current: Entry | None = None
    for event in events:
        entries.append(entry := Entry(event, event.at))
        if entry.begins_state:
            if current:
                current.lasted = event.at - current.event.at
            current = entry
        _fold_repeat(entries)
    return entries


def _fold_repeat(entries: list[Entry]) -> None:
    for length in range(1, min(_LONGEST_CYCLE, len(entries) // 2) + 1):
        pairs = list(zip(entries[-2 * length : -length], entries[-length:], strict=True))
        if all(_content(first) == _content(repeat) for first, repeat in pairs):
            for first, repeat in pairs:
                first.times += repeat.times
                first.last_at, first.lasted = repeat.last_at, None
            del entries[-length:]
            return


def _content(entry: Entry) -> object:
    return entry.event.type, entry.event.state, entry.event.platform, entry.event.message
