"""The shapes of OpenI's replies.

Lists hold unread entries, so that a malformed one spoils no other. An empty list may come as
null, but a reply without its list is garbled and never counts as empty.
"""

from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, ValidationError

Id = Annotated[StrictInt, Field(gt=0)]
_NULL_IS_EMPTY = BeforeValidator(lambda value: [] if value is None else value)
Entries = Annotated[list[Any], _NULL_IS_EMPTY]
Words = Annotated[str, BeforeValidator(lambda value: value if isinstance(value, str) else "")]


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


P = TypeVar("P", bound=Payload)


def read(shape: type[P], entry: object) -> P | None:
    try:
        return shape.model_validate(entry)
    except ValidationError:
        return None


class Envelope(Payload):
    code: StrictInt
    msg: Words = ""
    data: Any = None


class User(Payload):
    login: str


class Repository(Payload):
    name: str
    owner: User | None = None


class Repositories(Payload):
    data: Annotated[list[Repository], _NULL_IS_EMPTY]


class SpecLists(Payload):
    all: Entries
    has_internet: Entries | None = None


class PointAccount(Payload):
    balance: Decimal


class Image(Payload):
    image_id: Words = ""
    image_name: Words = ""
    image_url: Words = ""


class Terms(Payload):
    """What OpenI offers for one type of job on one compute source."""

    specs: dict[str, Any] | None
    images: Entries = []
    point_account: PointAccount | None = None
    wait_count: int | None = None
    allowed_worker_num: Annotated[list[int], _NULL_IS_EMPTY] = []


class Created(Payload):
    id: Id


class Detail(Payload):
    task: Any


class TaskPage(Payload):
    tasks: Entries
    total: int | None = None


class Address(Payload):
    url: Annotated[str, Field(repr=False)]


class LogText(Payload):
    data: Annotated[str | None, Field(repr=False)]
