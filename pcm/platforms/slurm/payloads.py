"""Parses slurmrestd's replies into the same shapes, whichever version of the API wrote them."""

from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, ConfigDict, Field

# Slurm uses the two largest 32-bit numbers to mean "not set" and "infinite".
_NO_VALUE = 2**32 - 2


def _unwrap_number(value: object) -> object:
    """Return the plain number, or None if it is unset or infinite.

    From v0.0.40 a number may come as `{"set": true, "infinite": false, "number": 5}`.
    """
    if isinstance(value, dict):
        value = value.get("number") if value.get("set") and not value.get("infinite") else None
    return None if isinstance(value, int) and not 0 <= value < _NO_VALUE else value


def _as_list(value: object) -> object:
    """Split a comma-separated text. From v0.0.40 a state and its flags already come as a list."""
    return value.split(",") if isinstance(value, str) and value else value or []


Number = Annotated[int | None, BeforeValidator(_unwrap_number)]
StringList = Annotated[list[str], BeforeValidator(_as_list)]
Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]


def found_at(*places: str) -> Any:
    """Declare an optional field by the dotted paths at which different records have it."""
    paths = (AliasPath(*place.split(".")) for place in places)
    return Field(None, validation_alias=AliasChoices(*paths))


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True)


class ErrorEntry(Payload):
    code: int = Field(-1, validation_alias=AliasChoices("error_number", "error_code", "errno"))
    error: Text = ""
    description: Text = ""
    source: Text = ""


class Envelope(Payload):
    """The part that every reply from slurmrestd has. A reply from a proxy lacks it."""

    errors: list[ErrorEntry]


class Ping(Payload):
    ping: Text = Field("", validation_alias=AliasChoices("ping", "pinged"))
    responding: bool = False

    @property
    def up(self) -> bool:
        return self.responding or self.ping == "UP"


class Pings(Payload):
    pings: list[Ping]


class Submitted(Payload):
    job_id: Number = None


class Jobs(Payload):
    jobs: list[dict[str, Any]]


class Nodes(Payload):
    nodes: list[dict[str, Any]]


class Partitions(Payload):
    partitions: list[dict[str, Any]]
