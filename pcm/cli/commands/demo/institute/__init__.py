"""A made-up research institute, whose five weeks of work fill a demo that is kept."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta

from pcm.cli.commands.demo.institute import administration, work
from pcm.cli.commands.demo.institute.remote_jobs import PlayedJob
from pcm.cli.commands.demo.institute.replay import Replay
from pcm.config import Config
from pcm.emulators.base import Emulator

_BETWEEN_LOG_LINES = timedelta(seconds=3)


class Institute:
    def __init__(self, check: Callable[[], None]) -> None:
        """`check` is called often during the replay, and may raise to end it."""
        self._check = check
        self._running: list[PlayedJob] = []
        self._played_at = datetime.now(UTC)

    def settings_of(self, platform: str) -> dict[str, object]:
        cards = administration.CARDS[platform]
        return {"max_cards": cards, "auto_shelve": False, "poll_interval": "2s"}

    def replay_past(self, config: Config, emulators: Mapping[str, Emulator]) -> None:
        replay = Replay(config, emulators, timedelta(days=work.DAYS))
        try:
            administration.set_up(replay)
            work.add_work(replay)
            replay.run(self._check)
        finally:
            replay.context.close()
        self._running = replay.live

    def keep_working(self) -> None:
        """Have the sample jobs that still run write their logs, and end when their time comes."""
        if (now := datetime.now(UTC)) >= self._played_at + _BETWEEN_LOG_LINES:
            self._played_at = now
            for job in self._running:
                job.play_until(now)
