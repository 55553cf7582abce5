"""Defines the shapes of Octopus's replies.

The entries of a list are left unparsed here, so that a malformed one does not affect the others. An
empty list may come as null. A reply that lacks its list altogether is invalid, and never counts as
empty.
"""

from decimal import Decimal
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StrictBool
from pydantic.alias_generators import to_camel

from pcm.platforms.lenient import Many, Maybe, TextOrEmpty

Id = Annotated[str, Field(pattern=r"^[!-~]{1,200}$")]
_Content = TypeVar("_Content")


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, hide_input_in_errors=True)


class ErrorDetail(Payload):
    subcode: int
    message: str | None = None
    sub_message: str | None = None


class Envelope(Payload):
    success: StrictBool
    payload: Any = None
    error: ErrorDetail | None = None


class Success(Payload, Generic[_Content]):
    """An envelope that has a payload of a known shape, and no error."""

    success: StrictBool
    payload: _Content
    error: None = None


class Token(Payload):
    token: Annotated[str, Field(pattern=r"^[!-~]+$", repr=False)]


class User(Payload):
    id: TextOrEmpty = ""
    resource_pools: Many[str]


class UserReply(Payload):
    user: User


class Workspace(Payload):
    id: str
    resource_pools: Many[str]


class WorkspacesReply(Payload):
    workspaces: Many[Maybe[Workspace]]


class Account(Payload):
    amount: Decimal


class BalanceReply(Payload):
    account: Account = Field(validation_alias=AliasChoices("billingUser", "billingSpace"))


class SpecList(Payload):
    resource_specs: Many[Any]


class SpecsReply(Payload):
    map_resource_spec_id_list: dict[str, SpecList | None] | None


class CreateReply(Payload):
    id: Id = Field(validation_alias=AliasChoices("jobId", "serviceId", "id"))


class JobReply(Payload):
    record: Any = Field(validation_alias=AliasChoices("trainJob", "notebook", "depInfo"))


class Listed(Payload):
    """One page of a list."""

    total_size: int
    entries: list[Any] | None


class AssetPage(Listed):
    entries: Many[Any] = Field(validation_alias=AliasChoices("algorithms", "datasets", "images"))
