"""Marks the functions that answer the console's addresses.

The placeholders of a page's path become its keyword arguments. It takes one of three forms:

- A plain function takes a `Visit`, and runs in a thread with the caller's rights. To wait for a
  worker without holding the thread, it uses `yield from waiting(...)`.
- A coroutine takes a `Browser` and a `Caller`. This is for streamed downloads.
- A coroutine that `needs` None takes only a `Browser`, and is open to everybody.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from pcm.domain.identity.policy import Action
from pcm.services.shared.waiting import Waiting

Function = TypeVar("Function", bound=Callable[..., Any])
T = TypeVar("T")


@dataclass(frozen=True)
class Page:
    verb: str
    path: str
    needs: Action | None
    function: Callable[..., Any]


PAGES: list[Page] = []


def page(route: str, needs: Action | None) -> Callable[[Function], Function]:
    """Declare a function as a route, such as `GET /jobs/{id}`. Only a `POST` may change anything.

    A caller who lacks the action is refused. The services check again, and decide whose jobs it
    covers.
    """

    def declare(function: Function) -> Function:
        verb, path = route.split()
        PAGES.append(Page(verb, path, needs, function))
        return function

    return declare


def waiting(result: T) -> Waiting[T]:
    """Give the right type to the result of a client's method that waits, such as `address`.

    In the server such a method returns its service unstarted, for the caller to run.
    """
    return cast(Waiting[T], result)
