"""What the site offers: specs, images and repositories."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pcm.emulators.openi.codes import Code, Refused, require
from pcm.emulators.openi.forms import CLUSTER, KINDS, NEEDS_INTERNET

if TYPE_CHECKING:
    from pcm.emulators.openi.emulator import OpenIEmulator

Spec = dict[str, Any]

COMPUTE_SOURCES = (
    *("GPU", "NPU", "GCU", "MLU", "DCU", "CPU"),
    *("ILUVATAR-GPGPU", "METAX-GPGPU", "BIREN-GPU"),
)
MAX_INPUTS = 5

_CLUSTERS = (CLUSTER, "OpenICloudbrainOne", "OpenICloudbrainTwo", "IFLYTEKTraining")
_GIB = 2**30


@dataclass(frozen=True)
class Repository:
    id: int
    owner: str
    name: str
    branches: dict[str, set[str]]
    """The files on each branch. The first branch is the default."""
    private: bool = True

    @property
    def path(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def default_branch(self) -> str:
        return next(iter(self.branches), "")

    def document(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "full_name": self.path,
            "owner": {"login": self.owner},
            "default_branch": self.default_branch,
            "private": self.private,
        }


@dataclass(frozen=True)
class SpecFilter:
    """The fields of a request that select which specs and images it asks about."""

    job_type: str = ""
    compute_source: str = ""
    cluster_type: str = ""


class Catalogue:
    def __init__(self, site: "OpenIEmulator") -> None:
        self._site = site

    def repositories(self) -> list[Repository]:
        return [
            Repository(id, *path.partition("/")[::2], branches, path not in self._site.public)
            for id, (path, branches) in enumerate(self._site.repos.items(), 9)
        ]

    def repository(self, owner: str, name: str) -> Repository:
        for repo in self.repositories():
            if (repo.owner.lower(), repo.name.lower()) == (owner.lower(), name.lower()):
                require(repo.path not in self._site.forbidden, Code.FORBIDDEN)
                return repo
        raise Refused(Code.NOT_FOUND)

    def specs(self, spec_filter: SpecFilter) -> list[Spec]:
        require(spec_filter.job_type in KINDS and spec_filter.cluster_type in _CLUSTERS)
        require(spec_filter.compute_source in COMPUTE_SOURCES)
        inference_off_gpu = (
            spec_filter.job_type == "ONLINEINFERENCE" and spec_filter.compute_source != "GPU"
        )
        if spec_filter.cluster_type != CLUSTER or inference_off_gpu:
            return []
        return [
            s for s in self._site.specs if s.get("compute_resource") == spec_filter.compute_source
        ]

    def spec(self, spec_filter: SpecFilter, id: int, has_internet: int) -> Spec:
        for spec in self.specs(spec_filter):
            if spec.get("id") == id and (has_internet != NEEDS_INTERNET or _has_internet(spec)):
                return dict(spec)
        raise Refused(Code.SPEC_NOT_AVAILABLE)

    def images(self, spec_filter: SpecFilter) -> dict[str, Any]:
        images = self._site.images.get(spec_filter.compute_source)
        return {"images": images or None, "can_use_all_images": spec_filter.compute_source == "GPU"}

    def creation_required(self, spec_filter: SpecFilter, repo: Repository | None) -> dict[str, Any]:
        """Return what a client needs before it creates a job: specs, images, balance and limits."""
        site, specs = self._site, self.specs(spec_filter)
        active = site.tasks.active(spec_filter.job_type)
        waiting = [task for task in active if task.status == "WAITING"]
        return {
            "specs": {
                "all": specs or None,
                "has_internet": [spec for spec in specs if _has_internet(spec)] or None,
                "no_internet": [s for s in specs if s.get("NetworkIncapableQueuesExist")] or None,
            },
            **self.images(spec_filter),
            "point_account": {
                "account_code": "acct-1",
                "balance": site.balance,
                "total_earned": site.balance,
                "total_consumed": 0,
            },
            "pay_switch": site.pay_switch,
            "not_stop_task_count": len(active),
            "limit_count": site.limit,
            "can_create_more": len(active) < site.limit,
            "notebook_limit_count": site.notebook_limit,
            "notebook_can_create_more": site.tasks.notebook_count() < site.notebook_limit,
            "wait_count": sum(t.form.compute_source == spec_filter.compute_source for t in waiting),
            "allowed_worker_num": site.allowed_nodes,
            "branches": list(repo.branches) if repo else None,
            "default_branch": repo.default_branch if repo else "",
            "display_job_name": f"{site.username[:5]}-job",
            "config": {
                "dataset_max_size": 200 * _GIB,
                "model_max_size": 200 * _GIB,
                "dataset_max_num": MAX_INPUTS,
                "model_max_num": MAX_INPUTS,
            },
            "is_subscriber": False,
            "code_size_limit": 1,
            "output_size_limit": 20,
        }


def default_specs() -> list[Spec]:
    online, offline, both = (True, False), (False, True), (True, True)
    return [
        _spec(11, "GPU", "A100", 1, 40, 8, both),
        _spec(12, "GPU", "V100", 1, 32, 6, online),
        _spec(13, "GPU", "A100", 2, 40, 16, online),
        _spec(14, "GPU", "V100", 2, 32, 12, offline),
        _spec(21, "NPU", "ASCEND910", 1, 32, 4.5, both),
        _spec(31, "CPU", "CPU", 0, 0, 0.5, online),
        _spec(41, "GCU", "ENFLAME-T20", 1, 32, 3, offline),
    ]


def default_images() -> dict[str, list[dict[str, str]]]:
    ids = {"GPU": "img1", "NPU": "img-npu", "CPU": "img-cpu", "GCU": "img-gcu"}
    return {
        source: [{"image_id": id, "image_name": id, "image_url": f"images.example.test/{id}:1"}]
        for source, id in ids.items()
    }


def _spec(
    id: int,
    source: str,
    card: str,
    cards: int,
    card_memory: float,
    price: float,
    queues: tuple[bool, bool],
) -> Spec:
    online, offline = queues
    return {
        "id": id,
        "source_spec_id": f"s{id}",
        "ai_center_code": "",
        "compute_resource": source,
        "acc_card_type": card,
        "acc_cards_num": cards,
        "cpu_cores": 8 * cards or 4,
        "mem_gi_b": 50 * cards or 7.5,
        "gpu_mem_gi_b": card_memory,
        "share_mem_gi_b": 16 * cards,
        "unit_price": price,
        # This field describes only one of the spec's queues, so it misleads if they differ.
        "has_internet": 1 if offline else NEEDS_INTERNET,
        "enable_visualization": False,
        "NetworkCapableQueuesExist": online,
        "NetworkIncapableQueuesExist": offline,
        "VisualizeCapableQueuesExist": False,
        "VisualizeIncapableQueuesExist": True,
    }


def _has_internet(spec: Spec) -> bool:
    return bool(spec.get("NetworkCapableQueuesExist"))
