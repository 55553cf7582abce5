"""Lets a command that follows something wait out an outage of the database or the server."""

from pcm.cli.invocation import Invocation
from pcm.domain.errors import DatabaseUnavailable, PcmError, SchemaMismatch, ServerUnavailable


class Outage:
    """Says once that the database or the server is away, and once that it is back."""

    def __init__(self, pcm: Invocation) -> None:
        self._pcm = pcm
        self._away: str | None = None

    def may_pass(self, error: PcmError) -> bool:
        """Return whether the same request may succeed later."""
        if isinstance(error, SchemaMismatch):
            # After an upgrade, a server is replaced by a newer one, but this program is not.
            return self._pcm.server is not None
        return isinstance(error, DatabaseUnavailable)

    def endure(self, error: PcmError) -> None:
        """Report the error if it begins an outage. Raise it if waiting cannot help."""
        if not self.may_pass(error):
            raise error
        if self._away is None:
            is_server = isinstance(error, ServerUnavailable | SchemaMismatch)
            self._away = "server" if is_server else "database"
            self._pcm.output.note(f"{error}; still trying")

    def end(self) -> None:
        """Call this after each request that succeeds."""
        away, self._away = self._away, None
        if away:
            self._pcm.output.note(f"the {away} is back")
