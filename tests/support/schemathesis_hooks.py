"""Schemathesis loads this. It keeps a run from waiting, and from locking its own caller out."""

import os

import schemathesis

from pcm.client.operations import MAX_WAIT_SECONDS

_CALLER = os.environ["CALLER_NAME_AND_TOKEN_ID"].split()


@schemathesis.hook
def before_call(context, case, kwargs):
    # A run learns names and ids from the replies, and so finds its own.
    for name, value in case.path_parameters.items():
        if value in _CALLER:
            case.path_parameters[name] = "other"
    match case.operation.definition.raw.get("x-timeout-in"):
        case "query":
            _shorten(case.query)
        case "body" if isinstance(case.body, dict):
            _shorten(case.body)
        case "body" if not isinstance(case.body, str | int | float | list | None):
            case.body, case.media_type = {"timeout": 0}, "application/json"


def _shorten(values):
    """Replace a valid or missing timeout with 0. An invalid one stays, to be refused."""
    given = values.get("timeout", 0)
    if isinstance(given, list) and len(given) == 1:
        given = given[0]
    try:
        if 0 < float(given) <= MAX_WAIT_SECONDS or "timeout" not in values:
            values["timeout"] = 0 if "timeout" not in values else type(given)(0)
    except (TypeError, ValueError, OverflowError):
        return
