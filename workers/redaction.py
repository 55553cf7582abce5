"""Decides what task events, the log and Flower may show of a task's arguments.

The values of a job's variables may be secrets. `celery_hooks.RedactedRequest` applies this rule.
"""

import re

_SAFE_FIELDS = ("name", "key", "user", "kind")
_IDENTIFIER = re.compile(r"[\w.-]{1,63}")


def safe_summary(task_name: str, argument: object) -> object:
    """Return the parts of an argument that are known to be harmless, or "..." if there are none.

    This lists what is safe instead of what is secret, because a document may have a misspelt
    field or be sent to the wrong task, and still contain secrets.
    """
    if isinstance(argument, dict):
        return {key: argument[key] for key in _SAFE_FIELDS if isinstance(argument.get(key), str)}
    is_identifier = isinstance(argument, str) and _IDENTIFIER.fullmatch(argument)
    is_simple = is_identifier or isinstance(argument, int)
    return argument if is_simple and not task_name.startswith("pcm.schedule") else "..."
