"""Reads the event feed once for all the callers who follow it through one server.

A `Tail` returns the new events in batches, with the topics that each belongs to. A follower takes
those of its own topics. One that is behind the batches reads the database, with `catch_up`.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from pcm.domain.events import Event
from pcm.domain.identity import policy
from pcm.domain.identity.concealment import Concealer
from pcm.domain.identity.policy import Action, Ownership
from pcm.domain.identity.principal import Principal, Role
from pcm.domain.names import is_group, noun_of
from pcm.services.notifications import feed
from pcm.services.shared import lookups, permissions
from pcm.services.shared.context import Context
from pcm.store import events, groups, pipelines, sweeps
from pcm.store.database import Transaction
from pcm.store.events import Selection

Topic = tuple[str, str]
"""The whole feed, or the events of one job, sweep, pipeline, user or organisation."""

_EVERYTHING: Topic = ("all", "")
# No user can have this name, so all that is concealed from any reader is concealed from this one.
_STRANGER = Principal(name="\0", role=Role.USER)


@dataclass(frozen=True)
class Batch:
    """Every event with `after < id <= upto`. No other will ever commit in that range."""

    after: int
    upto: int
    events: Sequence[Event] = ()
    owners: Mapping[str, Ownership] = field(default_factory=dict)
    ended: Mapping[str, int] = field(default_factory=dict)
    """For each job or group that these events end, an id that its events do not go beyond."""
    more: bool = False
    """Whether later events are stored already."""

    def topics_of(self, event: Event) -> list[Topic]:
        if event.job_id is None or (owner := self.owners.get(event.job_id)) is None:
            return [_EVERYTHING]
        named = {"job": event.job_id, "sweep": owner.sweep_id, "user": owner.user, "org": owner.org}
        named["pipeline"] = owner.pipeline_id
        return [_EVERYTHING, *((kind, name) for kind, name in named.items() if name is not None)]

    def is_the_same_for_all(self, event: Event) -> bool:
        return self.as_seen_by(_STRANGER, event) is event

    def as_seen_by(self, reader: Principal, event: Event) -> Event:
        if policy.allows(reader, Action.ADMINISTER):
            return event
        return Concealer(reader, self.owners).event(event)


class Start(NamedTuple):
    topics: frozenset[Topic]
    past_the_end: bool
    """Whether the job or the group has ended, and has no event after the cursor."""


class Backlog(NamedTuple):
    events: list[Event]
    upto: int
    """The cursor from which to read on."""
    ends_at: int | None
    """If the job or the group has ended, an id that its events do not go beyond."""


def start(context: Context, job_id: str | None, after: int) -> Start:
    """Return what the caller follows. Raise whatever `feed.read` would for the same arguments."""
    selection = feed.selection_for(context, job_id)
    with context.db.read() as tx:
        feed.checked_cursor(tx, after, job_id)
        is_over = _has_ended(tx, job_id) and not events.between(tx, after, None, selection, 1)
    return Start(_topics(selection), is_over)


def catch_up(context: Context, job_id: str | None, after: int, upto: int, limit: int) -> Backlog:
    """Return the caller's first `limit` events with `after < id <= upto`.

    `upto` must come from a `Batch`, so that no event below it is still to commit.
    """
    selection = feed.selection_for(context, job_id)
    with context.db.read() as tx:
        if job_id is None:
            after = feed.checked_cursor(tx, after, None)
        page = events.between(tx, after, upto, selection, limit)
        return Backlog(
            permissions.conceal_events(context, tx, page),
            page[-1].id if len(page) == limit else max(after, upto),
            events.last_id(tx) if _has_ended(tx, job_id) else None,
        )


class Tail:
    """Reads on from the end of the feed. `pcm.services.notifications.feed` explains the gaps."""

    def __init__(self) -> None:
        self._position: int | None = None
        # Every gap below this id is permanent.
        self._settled = -1
        # An id that was visible, and the transactions that may still fill a gap below it.
        self._unsettled: tuple[int, Set[str]] | None = None

    def read(self, context: Context, limit: int) -> Batch | None:
        """Return the next batch without waiting, or None if there is none yet.

        The first batch is empty, and so is one that skips events which were pruned unread.
        """
        context.require(Action.ADMINISTER)
        if self._position is None and self._settled < 0 and self._unsettled is None:
            with context.db.read() as tx:
                self._unsettled = events.last_id(tx), events.writers(tx)
        self._settle(context)
        if self._settled < 0:
            return None
        # Only a transaction that begins after the writers finished can see their events.
        with context.db.read() as tx:
            pruned_to = events.pruned_to(tx)
            if self._position is None or self._position < pruned_to:
                first = max(self._settled if self._position is None else 0, pruned_to)
                batch: Batch | None = Batch(first, first)
            else:
                batch = self._read_after(tx, self._position, limit)
        if batch:
            self._position = batch.upto
        return batch

    def _settle(self, context: Context) -> None:
        if self._unsettled is None:
            return
        seen, writers = self._unsettled
        if writers:
            with context.db.read() as tx:
                writers = writers & events.writers(tx)
        if not writers:
            self._settled, self._unsettled = seen, None

    def _read_after(self, tx: Transaction, after: int, limit: int) -> Batch | None:
        page, upto = events.between(tx, after, None, Selection(), limit), after
        for event in page:
            if event.id > max(upto + 1, self._settled):
                self._unsettled = self._unsettled or (events.last_id(tx), events.writers(tx))
                break
            upto = event.id
        if not (safe := [event for event in page if event.id <= upto]):
            return None
        owners = permissions.owners_in_events(tx, safe)
        return Batch(after, upto, safe, owners, _endings(tx, safe, owners), len(safe) == limit)


def _endings(
    tx: Transaction, found: Sequence[Event], owners: Mapping[str, Ownership]
) -> dict[str, int]:
    final = {each.job_id for each in found if each.state and each.state.final}
    ended = [job_id for job_id in owners if job_id in final]
    if not ended:
        return {}
    theirs = [owners[job_id] for job_id in ended]
    if sweep_ids := {each.sweep_id for each in theirs if each.sweep_id}:
        ended += sweeps.ended(tx, list(sweep_ids))
    if pipeline_ids := {each.pipeline_id for each in theirs if each.pipeline_id}:
        ended += pipelines.ended(tx, list(pipeline_ids))
    return dict.fromkeys(ended, events.last_id(tx))


def _has_ended(tx: Transaction, job_id: str | None) -> bool:
    if job_id is None:
        return False
    if is_group(job_id):
        return groups.has_ended(tx, job_id)
    return lookups.require_jobs(tx, [job_id])[0].state.final


def topic_of(job_id: str) -> Topic:
    """Return the topic of a job, a sweep or a pipeline."""
    return noun_of(job_id), job_id


def _topics(selection: Selection) -> frozenset[Topic]:
    job_id, owners = selection
    if job_id is not None:
        return frozenset([topic_of(job_id)])
    if owners is None:
        return frozenset([_EVERYTHING])
    return frozenset([("user", owners.user), *(("org", org) for org in owners.orgs)])
