"""The state of a form in a page: what was typed into it, and what was wrong with that."""

import hashlib
import secrets
from dataclasses import dataclass

from pcm.domain.errors import InvalidInput, PcmError
from pcm.server.console.fields import Fields


@dataclass
class Failure:
    """A posted form that was refused."""

    fields: Fields
    error: PcmError

    @property
    def field(self) -> str | None:
        return self.error.field if isinstance(self.error, InvalidInput) else None


class Form:
    def __init__(self, action: str, key: str, back: str, failure: Failure | None) -> None:
        self.action, self.back = action, back
        self.id = "form-" + hashlib.sha256(f"{action} {key}".encode()).hexdigest()[:8]
        self.nonce = secrets.token_urlsafe(12)
        """Both requests of a double click have the same one. Each showing gets a new one."""
        self._failure = failure if failure and failure.fields.text("form") == self.id else None

    @property
    def failed(self) -> bool:
        return self._failure is not None

    def value(self, name: str, default: object = None) -> object:
        """Return what the field should contain."""
        if self._failure:
            return self._failure.fields.exact(name)
        return "" if default is None else default

    def has(self, name: str, value: object, default: bool = False) -> bool:
        """Return whether a box should be ticked, or an option selected."""
        return str(value) in self._failure.fields.all(name) if self._failure else default

    def error(self, name: str) -> str | None:
        """Return the form's error, if it is about this field or a part of it."""
        field = self._failure and self._failure.field
        if not (self._failure and field and f"{field}.".startswith((f"{name}.", f"{name}["))):
            return None
        return str(self._failure.error).removeprefix(f"{name}: ")
