"""Marks the client's methods that are also routes of the HTTP server.

There is one implementation of each. A direct client runs the method's body. A client with a `url`
sends the arguments to the server, which runs the same body as the caller. The route's parameters,
its reply and its part of the OpenAPI document all follow from the method's signature:

- The placeholders in the path stand for the first parameters, in order.
- The other parameters go in the query of a GET or a DELETE, and otherwise in a JSON object.
- If one parameter is named as the `body`, it is the whole body, and the rest go in the query.
- `by` is never sent, because the server knows who is calling.
"""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from pcm.domain.identity.policy import Action
from pcm.domain.paging import Page

Method = TypeVar("Method", bound=Callable[..., Any])

IDEMPOTENCY_HEADER = "Idempotency-Key"
MAX_WAIT_SECONDS = 600
"""The longest `timeout` of one request."""
MAX_LIST_SIZE = 10_000
"""The largest page of a list that the server reads whole, such as the specs."""


@dataclass(frozen=True, eq=False)
class Operation:
    verb: str
    path: str
    function: Callable[..., Any]
    needs: Action
    body: str | None
    creates: bool
    once: bool
    only_reads: bool
    reply_key: str | None

    @property
    def name(self) -> str:
        return self.function.__name__.lstrip("_")

    @property
    def is_change(self) -> bool:
        """Whether it can change anything. Plans and look-ups are posted only for their size."""
        return self.verb != "GET" and not self.path.endswith(("/plans", "-lookups"))

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def types(self) -> dict[str, Any]:
        """The type of each parameter that is sent, in the method's order."""
        hints = get_type_hints(self.function)
        return {name: each for name, each in hints.items() if name not in ("by", "return")}

    @cached_property
    def placeholders(self) -> dict[str, str]:
        """The parameter that each placeholder in the path stands for."""
        return dict(zip(re.findall(r"\{(\w+)\}", self.path), self.types, strict=False))

    @cached_property
    def in_query(self) -> list[str]:
        return self._others if self.verb in ("GET", "DELETE") or self.body else []

    @cached_property
    def in_object(self) -> list[str]:
        """The parameters that are the keys of a JSON body."""
        return [name for name in self._others if name not in self.in_query]

    @cached_property
    def returns(self) -> Any:
        return get_type_hints(self.function)["return"]

    @property
    def returns_list(self) -> bool:
        return get_origin(self.returns) is list

    @cached_property
    def reply_type(self) -> Any:
        """The type of the reply's JSON. A list travels as pages."""
        page: Any = Page
        return page[get_args(self.returns)[0]] if self.returns_list else self.returns

    @property
    def _others(self) -> list[str]:
        return [x for x in self.types if x != self.body and x not in self.placeholders.values()]


OPERATIONS: list[Operation] = []
"""Every operation. The list is complete once `pcm.client` has been imported."""


def operation(
    route: str,
    needs: Action = Action.ADMINISTER,
    *,
    body: str | None = None,
    creates: bool = False,
    once: bool = False,
    only_reads: bool = False,
    reply_key: str | None = None,
) -> Callable[[Method], Method]:
    """Declare a method as a route, such as `GET /v1/jobs/{id}`.

    The server refuses a caller who lacks the action that the route `needs`, so a route is only for
    operators unless it says otherwise. The service checks again, and decides whose jobs it covers.

    With `creates`, the status is 201, unless the result is `repeated`. `reply_key` puts a result
    that is text into a JSON object, under that key.

    Set `once` if running the method a second time could change something again, or give another
    answer. The server then honours `Idempotency-Key`, and runs the whole method in one transaction.
    So such a method must not wait, and must take its locks in the store's order throughout.

    Set `only_reads` on a much-used method that neither writes nor waits. The server then saves a
    transaction, by authenticating the caller and running the method in the same one.
    """

    def declare(function: Method) -> Method:
        verb, path = route.split()
        declared = Operation(
            verb, path, function, needs, body, creates, once, only_reads, reply_key
        )
        OPERATIONS.append(declared)

        @wraps(function)
        def call(client: Any, *args: Any, **kwargs: Any) -> Any:
            if client._remote is None:
                return function(client, *args, **kwargs)
            given = declared.signature.bind(client, *args, **kwargs)
            given.apply_defaults()
            return client._remote.call(declared, given.arguments)

        return cast(Method, call)

    return declare
