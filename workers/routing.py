"""Chooses the queue for each task."""

from collections.abc import Mapping, Sequence

from pcm.domain.duties import CONTROL, queue_name
from pcm.services.dispatch.duty_table import DUTIES


def route(
    name: str, args: Sequence[object], kwargs: Mapping[str, object], *_: object, **__: object
) -> dict[str, str]:
    """Return the platform's queue for a platform duty, and the control queue for anything else."""
    platform: object = CONTROL
    if name in DUTIES.platform:
        platform = args[0] if args else kwargs.get("platform", CONTROL)
    return {"queue": queue_name(platform if isinstance(platform, str) else CONTROL)}
