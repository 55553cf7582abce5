"""Reads the load of each centre."""

from typing import Any

from pcm.domain import quantities
from pcm.platforms.c2net.api import Api
from pcm.platforms.contract import Load
from pcm.platforms.errors import Unreachable
from pcm.platforms.lenient import Identifier, Many, Maybe, Record, read

PAGE_SIZE = 100
MAX_PAGES = 100


class _Resource(Record):
    name: Maybe[str] = None
    capacity: Maybe[str] = None
    allocated: Maybe[str] = None


class _Centre(Record):
    id: Identifier
    resource: Maybe[list[_Resource]] = None


class _CentresReply(Record):
    ai_center_infos: Many[Any]


def load(api: Api) -> list[Load]:
    centres: list[_Centre] = []
    for number in range(1, MAX_PAGES + 1):
        query = {"pageIndex": number, "pageSize": PAGE_SIZE}
        entries = api.get("sharescreen/aicenter", _CentresReply, query).ai_center_infos
        centres += filter(None, (read(_Centre, entry) for entry in entries))
        if len(entries) < PAGE_SIZE:
            return [
                _resource_load(centre, each) for centre in centres for each in centre.resource or ()
            ]
    raise Unreachable(f"the list of centres goes on past {MAX_PAGES} pages")


def _resource_load(centre: _Centre, resource: _Resource) -> Load:
    capacity, used = _parse_amount(resource.capacity), _parse_amount(resource.allocated)
    return Load(centre=centre.id, resource=resource.name, capacity=capacity, used=used)


def _parse_amount(text: str | None) -> float | None:
    """Parse a count such as `512` or `500m`, or a size such as `2Ti`. Return None if neither."""
    try:
        return quantities.parse_cores(text or "")
    except ValueError:
        pass
    try:
        return quantities.parse_bytes(text or "", bare=True)
    except ValueError:
        return None
