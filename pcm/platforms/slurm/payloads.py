"""slurmrestd's replies, read the same way whichever version of the API wrote them."""

from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

# Slurm's marks for "not set" and "infinite" are the two largest 32-bit numbers.
_NO_VALUE = 2**32 - 2


def _number(value: object) -> object:
    """From v0.0.40 a number may come as `{"set": true, "infinite": false, "number": 5}`."""
    if isinstance(value, dict):
        value = value.get("number") if value.get("set") and not value.get("infinite") else None
    return None if isinstance(value, int) and not 0 <= value < _NO_VALUE else value


def _words(value: object) -> object:
    """From v0.0.40 a state is a list: the state itself, then its flags."""
    return value.split(",") if isinstance(value, str) and value else value or []


Number = Annotated[int | None, BeforeValidator(_number)]
Words = Annotated[list[str], BeforeValidator(_words)]
Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True)


class Problem(Payload):
    code: int = Field(-1, validation_alias=AliasChoices("error_number", "error_code", "errno"))
    error: Text = ""
    description: Text = ""


class Envelope(Payload):
    """What every reply of slurmrestd's own has, and a gateway's lacks."""

    errors: list[Problem]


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
