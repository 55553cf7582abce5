"""Reads the fields of a query or of a submitted form."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl

from pcm.domain.errors import InvalidInput, TooLarge
from pcm.domain.parsing.field_errors import quoted

MAX_FIELDS = 20_000
_SECRET_PREFIX = "secret_"
_LARGEST_NUMBER = 2**63 - 1


@dataclass(frozen=True)
class Fields:
    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, encoded: bytes) -> Self:
        try:
            pairs = parse_qsl(
                encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=MAX_FIELDS
            )
        except UnicodeDecodeError:
            raise InvalidInput("the fields must be UTF-8, percent-encoded") from None
        except ValueError:
            raise TooLarge(f"there are more than {MAX_FIELDS:,} fields") from None
        if any("\0" in name + value for name, value in pairs):
            raise InvalidInput("a field contains a NUL character")
        # A browser sends each line break of a text area as CR LF.
        return cls(tuple((name, value.replace("\r\n", "\n")) for name, value in pairs))

    def exact(self, name: str) -> str:
        """Return the field as it was typed, or "" if it is missing."""
        return next((value for each, value in self.pairs if each == name), "")

    def text(self, name: str) -> str:
        """Return the field without the spaces around it, or "" if it is missing."""
        return self.exact(name).strip()

    def optional(self, name: str) -> str | None:
        return self.text(name) or None

    def all(self, name: str) -> list[str]:
        """Return the different values of a repeated field, such as the ticked boxes of a list."""
        values = (value for each, value in self.pairs if each == name and value)
        return list(dict.fromkeys(values))

    def flag(self, name: str) -> bool:
        return bool(self.exact(name))

    def number(self, name: str) -> int | None:
        """Return a whole number that is not negative, or None if the field is empty."""
        return whole_number(name, text) if (text := self.text(name)) else None

    def without(self, names: Iterable[str]) -> "Fields":
        unwanted = set(names)
        return Fields(tuple(pair for pair in self.pairs if pair[0] not in unwanted))

    def without_secrets(self) -> "Fields":
        """Return what may be sent back in a page. A secret's field has a name like `secret_x`."""
        return self.without(name for name, _ in self.pairs if name.startswith(_SECRET_PREFIX))


def whole_number(name: str, text: str) -> int:
    """Return the number in a field or in a part of a path, or raise `InvalidInput`."""
    if not (text.isdecimal() and len(text) < 20 and int(text) <= _LARGEST_NUMBER):
        raise InvalidInput(f"{name}: expected a whole number, not {quoted(text)}", field=name)
    return int(text)
