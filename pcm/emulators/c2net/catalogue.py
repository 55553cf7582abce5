"""C2Net's centres, pools, specs and images, and the choice of a pool for each job."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pcm.emulators.binding import from_query
from pcm.emulators.c2net.api import Error, Page, endpoint, require
from pcm.emulators.c2net.forms import Task
from pcm.emulators.jobs import Kind
from pcm.emulators.messages import Request
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.c2net.emulator import C2NetEmulator

GPU, NPU, GCU, CPU = "nvidia.com/gpu", "npu.huawei.com/NPU", "enflame-tech.com/gcu", "hpc/cpu"
_CORES_PER_CENTRE = 512
# Id, centre, kind, card, exclusive, internet access.
_POOLS = (
    ("17", "east", GPU, "v100", False, True),
    ("18", "east", GPU, "a100", False, True),
    ("19", "east", CPU, "", False, True),
    ("21", "west", GPU, "a100", False, False),
    ("22", "west", NPU, "ascend910", False, False),
    ("23", "west", GCU, "enflame-t20", True, False),
)


@dataclass(frozen=True)
class Placement:
    centre: str = ""
    centre_name: str = ""
    pool: str = ""
    has_image: bool = True


class Catalogue:
    def __init__(self, site: "C2NetEmulator") -> None:
        self._site = site

    def routes(self) -> list[Route]:
        site, tokens = self._site, self._site.tokens
        return [
            endpoint("specs", "GET resourcespec", self._specs, tokens),
            endpoint("pools", "GET resourceSpecPool", self._pools, tokens),
            endpoint("centres", "GET sharescreen/aicenter", self._centres, tokens),
            endpoint("images", "GET image", lambda r: _images(site.images, r), tokens),
            endpoint("images", "GET listUserImage", self._user_images, tokens),
        ]

    def place(self, task: Task, kind: Kind) -> Placement:
        """Choose a pool for the task from those that it permits.

        A pool that lacks the task's image is preferred, since that is the worst case for a client.
        """
        spec = {each["id"]: each for each in self._site.specs}.get(task.resource_spec_id, {})
        require(spec, Error.SPEC_NOT_FOUND)
        copies = self._image_copies(task, kind)
        model = spec["specInfo"]["accDeviceModel"].lower()
        offered = [
            Placement(c["id"], c["name"], p["id"], _has_image(copies, c["id"], p["id"], model))
            for c in spec["centers"] or []
            for p in c.get("resourceSpec") or [{"id": ""}]
        ]
        permitted = [] if task.placements else offered
        for wanted in task.placements:
            matches = [p for p in offered if wanted in (p.centre, f"{p.centre}+{p.pool}")]
            require(matches, Error.CENTRE_LACKS_SPEC)
            permitted += matches
        require(permitted, Error.CENTRE_LACKS_SPEC)
        return min(permitted, key=lambda placement: placement.has_image)

    def _image_copies(self, task: Task, kind: Kind) -> list[dict[str, Any]] | None:
        """Return the places where the task's image can be pulled, or None if it can be anywhere."""
        if task.image_url:
            return [] if task.image_url in self._site.unpullable else None
        key = task.image_id, "TrainJob" if kind == "train" else "Notebook"
        images = (*self._site.images, *self._site.user_images)
        found = [image for image in images if (image["id"], image["trainType"]) == key]
        require(found, Error.IMAGE_NOT_FOUND)
        return found[0]["aiCenterImages"] or []

    def _user_images(self, request: Request) -> dict[str, object]:
        require(self._site.lists_user_images, Error.NOT_PERMITTED)
        return _images(self._site.user_images, request)

    def _specs(self, request: Request) -> dict[str, object]:
        return {"resourceSpecs": _matching(self._site.specs, request, "processorType") or None}

    def _pools(self, request: Request) -> dict[str, object]:
        return {"resourceSpecPools": _matching(self._site.pools, request, "processorType") or None}

    def _centres(self, request: Request) -> dict[str, object]:
        site = self._site
        cores = {spec["id"]: spec["specInfo"]["cpuCoreNum"] for spec in site.specs}
        allocated: Counter[str] = Counter()
        for job in site.jobs():
            if job.phase == "running":
                allocated[site.placement(job.id).centre] += cores.get(job.spec_id, 0) * job.nodes
        page = from_query(Page, request.query).of(site.centres)
        rows = [{"resource": [_load(allocated[centre["id"]])], **centre} for centre in page]
        return {"aiCenterInfos": rows or None}


def default_pools() -> list[dict[str, Any]]:
    return [
        {
            "id": id,
            "name": f"{centre}-{card or 'cpu'}",
            "centerId": centre,
            "centerName": centre.title(),
            "processorType": kind,
            "cardType": card,
            "cardNum": 64 if card else 0,
            "poolType": "2" if exclusive else "1",
            "isNetAccess": "1" if online else "2",
            "isSupportVisual": "2",
        }
        for id, centre, kind, card, exclusive, online in _POOLS
    ]


def default_specs() -> list[dict[str, Any]]:
    return [
        _spec("a100-1", GPU, "a100", 1, "40G", 8, "64Gi"),
        _spec("a100-2", GPU, "a100", 2, "40G", 16, "128Gi"),
        _spec("v100-1", GPU, "v100", 1, "32G", 8, "50Gi"),
        _spec("ascend910-1", NPU, "ascend910", 1, "32G", 24, "256G"),
        _spec("t20-1", GCU, "enflame-t20", 1, "", 8, "67108864Ki"),
        _spec("cpu-4", CPU, "", 0, "", 4, "16384Mi"),
    ]


def default_centres() -> list[dict[str, Any]]:
    return [
        {
            "id": id,
            "name": id.title(),
            "isNetAccess": id == "east",
            "accDevices": [{"kind": p[2], "model": p[3]} for p in _POOLS if p[1] == id and p[3]],
        }
        for id in ("east", "west")
    ]


def default_images() -> list[dict[str, Any]]:
    everywhere = [_image_copy("east"), _image_copy("west")]
    return [
        {
            "id": id,
            "name": name,
            "processorType": kind,
            "trainType": train_type,
            "aiCenterImages": list(copies),
        }
        for id, name, kind, copies in (
            ("img1", "torch2", GPU, everywhere),
            ("img-east", "torch2-east", GPU, [_image_copy("east", "A100", "18")]),
            ("img-npu", "mindspore2", NPU, [_image_copy("west", "ascend910")]),
        )
        for train_type in ("TrainJob", "Notebook")
    ]


def _spec(
    id: str, kind: str, card: str, cards: int, card_memory: str, cores: int, memory: str
) -> dict[str, Any]:
    keys = ("id", "name", "poolType", "isNetAccess", "isSupportVisual")
    return {
        "id": id,
        "name": f"{cards}x{card.upper()}" if cards else id,
        "processorType": kind,
        "specInfo": {
            "accDeviceKind": kind,
            "accDeviceModel": card,
            "accDeviceNum": cards,
            "accDeviceMemory": card_memory,
            "cpuCoreNum": cores,
            "memorySize": memory,
        },
        "centers": [
            {
                "id": pool["centerId"],
                "name": pool["centerName"],
                "resourceSpec": [{key: pool[key] for key in keys}],
            }
            for pool in default_pools()
            if pool["cardType"] == card
        ],
    }


def _image_copy(centre: str, model: str = "", *pools: str) -> dict[str, Any]:
    return {"aiCenterId": centre, "accDeviceModel": model, "poolIds": list(pools) or None}


def _has_image(copies: list[dict[str, Any]] | None, centre: str, pool: str, model: str) -> bool:
    return copies is None or any(
        copy["aiCenterId"] == centre
        and copy.get("accDeviceModel", "").lower() in ("", model)
        and pool in (copy.get("poolIds") or [pool])
        for copy in copies
    )


def _load(cores: int) -> dict[str, str]:
    return {"name": "cpu", "capacity": str(_CORES_PER_CENTRE), "allocated": str(cores)}


def _images(images: list[dict[str, Any]], request: Request) -> dict[str, object]:
    found = _matching(images, request, "processorType", "trainType")
    return {"totalSize": len(found), "images": found or None}


def _matching(rows: list[Any], request: Request, *keys: str) -> list[Any]:
    query = request.query
    return [row for row in rows if all(query.get(key, "") in ("", row[key]) for key in keys)]
