"""Lets a command take a name, or the start of an id, where it takes the id of a job or a group."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from pcm.cli.invocation import Invocation
from pcm.domain.errors import NotFound
from pcm.domain.names import Noun, looks_like_id

Command = TypeVar("Command", bound=Callable[..., Any])


def resolves(parameter: str, only: Noun | None = None) -> Callable[[Command], Command]:
    """Give a command full ids in this parameter, which has one reference, several or none.

    What looks like a full id is tried as it is, which saves a request. If it turns out to be a
    name, the command runs again. So it must raise `NotFound` before it prints or changes anything.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> Any:
            given = values[parameter]
            is_one = isinstance(given, str)
            typed = [given] if is_one else list(given or ())
            if not typed:
                return command(**values)
            ids, unknown = typed, None
            pcm = Invocation.of(values["ctx"])
            if not all(map(looks_like_id, typed)):
                try:
                    ids = pcm.client.resolve(typed, only=only)
                except NotFound as error:
                    # The command still starts, so that a mistake in its options is reported first.
                    unknown = error
            try:
                return command(**values | {parameter: ids[0] if is_one else ids})
            except NotFound:
                if unknown:
                    raise unknown from None
                if ids != typed or (ids := pcm.client.resolve(typed, only=only)) == typed:
                    raise
            return command(**values | {parameter: ids[0] if is_one else ids})

        return cast(Command, run)

    return decorate
