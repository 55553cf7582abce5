"""Reads the load of each queue, and lists the images."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field, RootModel

from pcm.platforms.cloudbrain.api import Api
from pcm.platforms.contract import Asset, Load
from pcm.platforms.errors import Unreachable
from pcm.platforms.lenient import Many, Maybe, Record, read

PAGE_SIZE = 100
MAX_PAGES = 1000


class _Counts(Record):
    pending: Maybe[int] = Field(None, alias="Pending")
    running: Maybe[int] = Field(None, alias="Running")


class _Queue(Record):
    counts: _Counts = Field(alias="JobScheduleInfo")


class _Image(Record):
    place: str = Field(min_length=1)
    name: Maybe[str] = None


class _ImagePage(Record):
    count: int
    rows: Many[Any]


def load(api: Api) -> list[Load]:
    queues = api.get("v2/queuesdetail", RootModel[dict[str, Any]], {}).root
    return [
        Load(queue=code, running=queue.counts.running, waiting=queue.counts.pending)
        for code, entry in queues.items()
        if (queue := read(_Queue, entry))
    ]


def images(api: Api) -> list[Asset]:
    found = [*_images(api, "v1/image/public/list/"), *_images(api, "v1/image/list/")]
    return list({each.place: Asset(each.place, each.name or each.place) for each in found}.values())


def _images(api: Api, route: str) -> Iterator[_Image]:
    listed = 0
    for number in range(1, MAX_PAGES + 1):
        page = api.get(route, _ImagePage, {"pageIndex": number, "pageSize": PAGE_SIZE})
        yield from filter(None, (read(_Image, entry) for entry in page.rows))
        listed += len(page.rows)
        if not page.rows or listed >= page.count:
            return
    raise Unreachable(f"the list of images goes on past {MAX_PAGES} pages")
