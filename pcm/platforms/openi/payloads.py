"""Defines the shapes of OpenI's replies.

The entries of a list are left unparsed here, so that a malformed one does not affect the others. An
empty list may come as null. A reply that lacks its list altogether is invalid, and never counts as
empty.
"""

from decimal import Decimal
from enum import IntEnum
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from pcm.platforms.lenient import Many, Maybe, TextOrEmpty

Id = Annotated[StrictInt, Field(gt=0)]


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class Envelope(Payload):
    code: StrictInt
    msg: TextOrEmpty = ""
    data: Any = None


class User(Payload):
    login: str


class Repository(Payload):
    name: str
    owner: User | None = None
    private: bool | None = None


class Repositories(Payload):
    data: Many[Maybe[Repository]]


class SpecLists(Payload):
    all: Many[Any]
    has_internet: Many[Any] | None = None


class PointAccount(Payload):
    balance: Decimal


class Image(Payload):
    image_id: TextOrEmpty = ""
    image_name: TextOrEmpty = ""
    image_url: TextOrEmpty = ""


class CreationOptions(Payload):
    """What OpenI offers for one job type on one compute source: specs, images and limits."""

    specs: dict[str, Any] | None
    images: Many[Any] = []
    point_account: PointAccount | None = None
    wait_count: int | None = None
    allowed_worker_num: Many[int] = []


class Created(Payload):
    id: Id


class Detail(Payload):
    task: Any


class TaskPage(Payload):
    tasks: Many[Any]
    total: int | None = None


class Address(Payload):
    url: Annotated[str, Field(repr=False)]
    ptoken: Annotated[TextOrEmpty, Field(repr=False)] = ""
    """A notebook's second token, spelt as it was in the URL that OpenI cut it from."""


class Move(IntEnum):
    """How far OpenI is with moving a job's files from its centre."""

    DONE = 0
    MOVING = 1
    FAILED = 2
    WAITING = 3


class Output(Payload):
    status: int
    """A `Move`, unless OpenI has gained another."""
    can_reschedule: bool = True


class OutputReply(Payload):
    output: Output


class OutputFile(Payload):
    path: str = Field(alias="FileName")
    size: int = Field(alias="Size", ge=0)
    is_folder: bool = Field(False, alias="IsDir")


class OutputFiles(Payload):
    file_list: Many[OutputFile]


class OutputFilesReply(Payload):
    output: OutputFiles


class LogText(Payload):
    data: Annotated[str | None, Field(repr=False)]
