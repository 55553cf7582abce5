"""The two digests by which queued jobs are grouped.

Jobs of one *shape* are alike in all that placing reads, so their options are worked out once.

Jobs of one *lane* have the same payer and priority, and ask for the same resources on the same
platforms. They may differ in their code, data, output and `max_runtime`. They wait behind one
another, so placing looks at only a lane's oldest job and its shortest.

Both digests are stored. A change to either separates new jobs from equal ones in the queue.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from pcm.domain.jobs.document import BY_PLATFORM_FIELDS, JobSpec
from pcm.domain.jobs.origin import Origin
from pcm.domain.reasons import Code, Reason

_FIELDS_NOT_READ = ("name", "key", "labels", "retries", "max_wait", "move_after", "after")
_READ_ONLY_AS_SET = ("workdir", "snapshot", "setup", "secrets", "inputs", "resume")
# The objections that can depend on what differs within a lane.
_OBJECTIONS_IN_LANE = (Code.UNSUPPORTED, Code.NO_MATCHING_SPEC, Code.OVER_LIMIT)
_PRIORITIZED_SUFFIX = "-first"


def shape_of(document: JobSpec, org: str | None, sweep_id: str | None) -> str:
    return _digest([_fields_read(document), document.chosen_platforms(), org, sweep_id])


def lane_of(
    document: JobSpec, org: str | None, sweep_id: str | None, objections: Mapping[str, Reason]
) -> str:
    """Return the lane of a job, given each platform's objection to it when it is accepted."""
    fields = _fields_read(document) | {"max_runtime": document.max_runtime is not None}
    for name in BY_PLATFORM_FIELDS:
        fields[name] = _outline(fields.get(name))
    ruled_out = [name for name, why in objections.items() if why.code in _OBJECTIONS_IN_LANE]
    return _digest([fields, document.chosen_platforms(), org, sweep_id, sorted(ruled_out)])


def after_change(digest: str, changes: Mapping[str, Any]) -> str:
    """Return a job's shape or lane after these changes to its record, such as a rejection."""
    return _digest([digest.removesuffix(_PRIORITIZED_SUFFIX), repr(changes)])


def with_precedence(lane: str, prioritized: bool) -> str:
    """Return the lane for such jobs when an operator has, or has not, prioritized them."""
    return lane.removesuffix(_PRIORITIZED_SUFFIX) + (_PRIORITIZED_SUFFIX if prioritized else "")


def _fields_read(document: JobSpec) -> dict[str, Any]:
    fields = {k: v for k, v in document.to_json().items() if k not in _FIELDS_NOT_READ}
    for name in ("params", "env"):
        fields[name] = bool(fields.get(name))
    # Unset fields get no key, so that other jobs' digests stay as they were stored.
    fields.update({name: bool(fields[name]) for name in _READ_ONLY_AS_SET if name in fields})
    command = fields.get("command")
    fields["command"] = sorted(command) if isinstance(command, dict) else bool(command)
    if document.origin is Origin.USER:
        # Only these jobs have the key, so that the digests of all others stay as they were stored.
        fields["origin"] = document.origin
    return fields


def _outline(value: object) -> object:
    """Reduce references to what decides where they can be used: `@names`, and URLs' schemes."""
    if isinstance(value, dict):
        return {platform: _outline(each) for platform, each in value.items()}
    if isinstance(value, list):
        return list(map(_outline, value))
    if not isinstance(value, str) or value.startswith("@"):
        return value
    scheme, separator, _ = value.partition("://")
    return scheme if separator else ""


def _digest(parts: list[Any]) -> str:
    return hashlib.blake2s(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
