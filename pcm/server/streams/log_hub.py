"""Follows logs. One round reads what is new in all of them, and requests their next fetches."""

from collections.abc import AsyncGenerator

from pcm.domain.errors import NotFound, ServerUnavailable
from pcm.domain.jobs.log_text import Log
from pcm.server.callers import Caller
from pcm.server.streams import wire
from pcm.server.streams.hub import Follower, Hub
from pcm.services.jobs import log_reading
from pcm.services.jobs.log_reading import Position, Reading
from pcm.services.shared.context import Context

_INTERVAL_SECONDS = 0.25
_PIECE_BYTES = 64 * 2**10
# A round has a piece for every follower in memory at once, so its pieces are smaller.
_ROUND_BYTES = 16 * 2**10


def read_piece(context: Context, position: Position) -> Reading:
    return log_reading.follow(context, [position], _PIECE_BYTES)[position]


class LogFollower(Follower):
    def __init__(self, caller: Caller, position: Position, first: Reading) -> None:
        super().__init__(caller)
        self.position = position
        self.began_at = first.at
        self.problem: str | None = None
        """The problem that the caller was last told of."""
        self.unsent: Reading | None = first
        """The reading that is being sent. Until it has been, rounds leave the follower out."""

    def is_news(self, piece: Log) -> bool:
        return bool(piece.text) or piece.complete or piece.problem != self.problem


class LogHub(Hub[LogFollower]):
    async def messages(self, follower: LogFollower) -> AsyncGenerator[bytes, None]:
        with self.serving(follower):
            while True:
                while (reading := follower.unsent) is None:
                    await follower.wait_for_news()
                piece = reading.for_reader(follower.began_at)
                if follower.is_news(piece):
                    yield wire.message(piece.offset, piece.to_json())
                if piece.complete:
                    yield wire.END
                    return
                follower.position = follower.position._replace(offset=piece.offset)
                follower.problem = piece.problem
                follower.unsent = await self._read_on(follower) if reading.truncated else None

    async def _read_on(self, follower: LogFollower) -> Reading:
        """Read the next piece of a backlog, without waiting for a round."""
        return await self.read_as(follower, lambda context: read_piece(context, follower.position))

    async def _round(self) -> float:
        waiting = {each: each.position for each in self.followers if each.unsent is None}
        positions = set(waiting.values())
        try:
            readings = await self._call(lambda x: log_reading.follow(x, positions, _ROUND_BYTES))
        except NotFound:
            # Only a restore removes a job. Every follower gets this error, so it names none.
            for follower in waiting:
                follower.stop(ServerUnavailable("the database has been restored; ask again"))
            return _INTERVAL_SECONDS
        with_news = []
        for follower, position in waiting.items():
            if follower.is_news(readings[position].for_reader(follower.began_at)):
                follower.unsent = readings[position]
                with_news.append(follower)
        await self._wake(with_news)
        return _INTERVAL_SECONDS
