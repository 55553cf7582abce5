"""Reads an operation's arguments from a request, and checks that they have their declared types.

The operation itself then checks their values, as it does for a direct client.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import reduce
from inspect import Parameter
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin
from urllib.parse import parse_qsl, unquote

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, create_model

from pcm.client.operations import MAX_LIST_SIZE, MAX_WAIT_SECONDS, Operation
from pcm.domain.declaration.document import MAX_DECLARATION_BYTES, Declaration
from pcm.domain.errors import InvalidInput
from pcm.domain.paging import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE
from pcm.domain.parsing import tabular, tree
from pcm.domain.parsing.field_errors import FieldError, suggestion
from pcm.domain.parsing.fields import as_text
from pcm.domain.parsing.validation import InputSource

MAX_BATCH_BYTES = 16 * 2**20

_NO_FILE = InputSource()
_Text = Annotated[str, AfterValidator(as_text)]
_SCALARS = (int, float, bool, NoneType)
# These parameters mean the same in every operation that has them.
_SHARED: dict[str, Any] = {
    "timeout": Annotated[
        float, Field(ge=0, le=MAX_WAIT_SECONDS, description="How many seconds to wait at most.")
    ],
    "limit": Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE, description="The size of the page.")],
    "cursor": Annotated[_Text | None, Field(description="The `next` of the page before.")],
}
_LIST_PAGING = {
    "limit": (
        Annotated[int, Field(ge=1, le=MAX_LIST_SIZE, description="The size of the page.")],
        DEFAULT_PAGE_SIZE,
    ),
    "cursor": (_SHARED["cursor"], None),
}


class Parameters:
    """The forms in which one operation's arguments arrive."""

    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self.pages_a_list = operation.returns_list and operation.verb == "GET"
        """Whether the server divides the result into pages, by its own `limit` and `cursor`."""
        paging = _LIST_PAGING if self.pages_a_list else {}
        self.path = self._model("Path", operation.placeholders.values(), in_url=True)
        self.query = self._model("Query", operation.in_query, in_url=True, **paging)
        self._takes_query = bool(self.query.model_fields)
        self.object = self._model("Request", operation.in_object, in_url=False)
        self.body_type = operation.types[operation.body] if operation.body else None
        self.takes_body = bool(operation.body or operation.in_object)

    @property
    def max_body_bytes(self) -> int:
        if self.body_type is bytes:
            return tabular.MAX_BYTES
        if self.body_type is Declaration:
            return MAX_DECLARATION_BYTES
        return MAX_BATCH_BYTES if "documents" in self._operation.in_object else tree.MAX_BYTES

    @property
    def body_is_required(self) -> bool:
        if self._operation.body:
            return self._default(self._operation.body) is ...
        return any(each.is_required() for each in self.object.model_fields.values())

    def read(self, path: Mapping[str, str], query: bytes, body: bytes) -> dict[str, Any]:
        """Return the arguments by name, or raise `InvalidInput`. `path` is percent-encoded."""
        operation = self._operation
        try:
            in_path = {x: _unquoted(x, path[place]) for place, x in operation.placeholders.items()}
            values = dict(self.path.model_validate(in_path))
            if query or self._takes_query:
                values |= read_query(self.query, query)
            if operation.in_object:
                values |= self.object.model_validate_json(body.strip() or b"{}")
        except ValueError as error:
            raise _invalid(error, self.object) from None
        if operation.body and (body or self.body_is_required):
            # A document is read as its file would be, so it may be YAML as well as JSON.
            parse: Any = self.body_type
            values[operation.body] = (
                body if parse is bytes else parse.from_bytes(body, source="body")
            )
        return values

    def _model(
        self, suffix: str, names: Iterable[str], *, in_url: bool, **more: Any
    ) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (
                _SHARED.get(name) or _wire_type(self._operation.types[name], in_url=in_url),
                self._default(name),
            )
            for name in names
        }
        title = self._operation.name.title().replace("_", "") + suffix
        config = ConfigDict(extra="forbid", strict=not in_url, allow_inf_nan=False)
        return create_model(title, __config__=config, **fields | more)

    def _default(self, name: str) -> object:
        default = self._operation.signature.parameters[name].default
        return ... if default is Parameter.empty else default


def read_query(model: type[BaseModel], query: bytes) -> dict[str, Any]:
    """Return the values of a query string, checked against a model, or raise `InvalidInput`."""
    values: dict[str, Any] = {}
    try:
        for name, text in parse_qsl(query.decode(), keep_blank_values=True, errors="strict"):
            field = model.model_fields.get(name)
            if field and _is_list(field.annotation):
                values.setdefault(name, []).append(text)
            elif name in values:
                raise FieldError("is given more than once", name)
            else:
                values[name] = text
        return dict(model.model_validate(values))
    except UnicodeDecodeError:
        raise InvalidInput("the query must be UTF-8, percent-encoded") from None
    except ValueError as error:
        raise _invalid(error, model) from None


def read_segment(name: str, segment: str) -> str:
    """Return the text of a percent-encoded part of a path, or raise `InvalidInput`."""
    try:
        return _unquoted(name, segment)
    except FieldError as error:
        raise _NO_FILE.invalid_input(error) from None


def _unquoted(name: str, segment: str) -> str:
    try:
        return unquote(segment, errors="strict")
    except UnicodeDecodeError:
        raise FieldError("must be UTF-8, percent-encoded", name) from None


def _invalid(error: ValueError, model: type[BaseModel]) -> InvalidInput:
    if not isinstance(error, ValidationError):
        return _NO_FILE.invalid_input(error)
    first = error.errors(include_url=False, include_input=False)[0]
    name = first["loc"][:1]
    if first["type"] == "extra_forbidden":
        known = list(model.model_fields)
        cause = f"is unknown; {suggestion(str(name[0]), known)}" if known else "is unknown"
    elif first["type"] == "missing":
        cause = "is required"
    else:
        cause = re.sub(r"^Value error, ", "", first["msg"]).replace("Input should", "must")
    # Past its first step, pydantic's path names members of unions, which mean nothing to a caller.
    return _NO_FILE.invalid_input(FieldError(cause, *name or ["body"]))


def _is_list(annotation: Any) -> bool:
    return any(get_origin(each) is list for each in (annotation, *get_args(annotation)))


def _wire_type(annotation: Any, *, in_url: bool) -> Any:
    """Return the type in which a parameter travels. Amounts, durations and times are text."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        choices = [_wire_type(each, in_url=in_url) for each in parts]
        if in_url:
            # All that a URL carries is text, so a union is read as a list if it can be, or as text.
            widest = next(filter(_is_list, choices), _Text if _Text in choices else choices[0])
            choices = [widest, *([NoneType] if NoneType in choices else [])]
        return reduce(or_, choices)
    listed: Any = list
    mapped: Any = dict
    if origin is Mapping:
        return list[_Text] if in_url else mapped[_Text, _wire_type(parts[1], in_url=False)]
    if origin in (Iterable, Sequence, list):
        return listed[_wire_type(parts[0], in_url=in_url)]
    if annotation in (str, timedelta, datetime):
        return _Text
    if annotation is Decimal:
        return _Text if in_url else _Text | float
    if annotation in _SCALARS or annotation is Any or origin is Literal:
        return annotation
    if hasattr(annotation, "from_mapping"):
        return dict[_Text, Any]
    raise TypeError(f"a request cannot carry a {annotation}")
