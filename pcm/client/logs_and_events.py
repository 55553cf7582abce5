"""The client's methods for reading what jobs printed, and what happened to them."""

from functools import partial

from pcm import arguments
from pcm.client.connection import Connection, collect, services
from pcm.client.operations import operation
from pcm.domain.events import Event
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.log_text import Log
from pcm.domain.paging import DEFAULT_PAGE_SIZE, Page


class LogsAndEvents(Connection):
    @operation("GET /v1/jobs/{id}/logs", Action.READ_LOGS)
    def logs(self, job_id: str, offset: int = 0, *, replica: int = 0, timeout: float = 10) -> Log:
        """Return a `Log` with up to 1 MiB of one replica's output, starting at a byte offset.

        To read on, call again with the result's `offset` until it is `complete`. The call waits up
        to `timeout` seconds for a worker to fetch new output, and then returns what is stored. If
        the output cannot be fetched, the result's `problem` says why.

        Raises `NotFound` if there is no such job or replica.
        """
        reading = services.log_reading.read(
            self._context,
            arguments.job_id(job_id),
            arguments.count("replica", replica),
            arguments.count("offset", offset),
            arguments.seconds("timeout", timeout),
        )
        return self._wait_for(reading)

    def events(
        self, job_id: str | None = None, *, after: int | None = None, limit: int | None = None
    ) -> list[Event]:
        """Return the last `limit` events of a job, a sweep or everything, oldest first.

        Each is an `Event`. With `after`, this reads the feed instead: it returns the first `limit`
        events past that cursor. Pass 0 at first, and then the last id that was returned. Read that
        way, no event is ever skipped.

        Raises `NotFound` if `job_id` names no job or sweep. Without a `job_id`, raises `Refused` if
        events past a cursor other than 0 have been pruned.
        """
        read = self._events if job_id is None else partial(self._job_events, job_id)
        if after is None:
            return collect(lambda size, cursor: read(size, cursor, True), limit)[::-1]
        start = str(arguments.count("after", after))
        return collect(lambda size, cursor: read(size, cursor, False), limit, start)

    @operation("GET /v1/events", Action.READ_FEED)
    def _events(
        self, limit: int = DEFAULT_PAGE_SIZE, cursor: str | None = None, newest_first: bool = False
    ) -> Page[Event]:
        """Return the event feed, narrowed to what the caller may see, the oldest event first.

        Any event's id is a `cursor`. When `next` is null, ask again later with the last id that you
        got. Read that way, no event is ever skipped.
        """
        return self._event_page(None, limit, cursor, newest_first)

    @operation("GET /v1/jobs/{id}/events", Action.READ_JOBS)
    def _job_events(
        self,
        job_id: str,
        limit: int = DEFAULT_PAGE_SIZE,
        cursor: str | None = None,
        newest_first: bool = False,
    ) -> Page[Event]:
        """Return the events of a job or a sweep, the oldest first. Any event's id is a `cursor`."""
        return self._event_page(arguments.job_id(job_id), limit, cursor, newest_first)

    def _event_page(
        self, job_id: str | None, limit: int, cursor: str | None, newest_first: bool
    ) -> Page[Event]:
        paging = arguments.page_size(limit), arguments.numeric_cursor(cursor)
        return self._wait_for(
            services.feed.read_page(self._context, job_id, *paging, newest_first=newest_first)
        )
