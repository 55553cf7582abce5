"""The body of a create request, and the checks that need nothing but that body."""

import re
from dataclasses import dataclass, field

from pcm.emulators.c2net.api import require
from pcm.emulators.jobs import Kind

_PLATFORM_VARIABLES = re.compile(
    r"(CODE|DATASET|PRETRAIN_MODEL)_(URL|NEED_UNZIP)|OUTPUT_URL|DATA_DOWNLOAD_METHOD"
    r"|LOCAL_(CODE|DATASET|PRETRAIN_MODEL|OUTPUT|TENSORBOARD)_PATH"
)


@dataclass(frozen=True)
class Mount:
    name: str = ""
    id: str = ""
    bucket: str = ""
    end_point: str = ""
    object_key: str = ""
    container_path: str = ""
    get_back_endpoint: str = ""
    read_only: bool = False
    is_overwrite: bool = False
    is_need_unzip: bool = False
    is_need_tensorboard: bool = False
    size: int = 0
    size_limit: int = 0

    @property
    def used(self) -> bool:
        return self != Mount()

    @property
    def located(self) -> bool:
        return bool(self.bucket and self.end_point and self.object_key)


@dataclass(frozen=True)
class Port:
    port: int = 0
    end_point: str = ""


@dataclass(frozen=True)
class Task:
    name: str = ""
    resource_spec_id: str = ""
    image_id: str = ""
    image_url: str = ""
    command: str = ""
    boot_file: str = ""
    run_params: dict[str, str] = field(default_factory=dict)
    env_variables: dict[str, str] = field(default_factory=dict)
    placements: list[str] = field(default_factory=list, metadata={"key": "centerID"})
    replica_num: int = 0
    node_count: int = 0
    code: Mount = Mount()
    output: Mount = Mount()
    datasets: list[Mount] = field(default_factory=list)
    models: list[Mount] = field(default_factory=list)
    auto_stop_duration: int = 0
    capacity: int = 0
    endpoints: list[Port] = field(default_factory=list)

    @property
    def environment(self) -> dict[str, str]:
        """The task's variables, without those that the platform overwrites."""
        variables = self.env_variables.items()
        return {name: value for name, value in variables if not _PLATFORM_VARIABLES.fullmatch(name)}

    def shell_line(self, kind: Kind) -> str:
        if self.command or kind == "notebook":
            return self.command
        return f"python {self.boot_file}"

    def validate(self, kind: Kind) -> None:
        require(self.name and self.resource_spec_id)
        require(bool(self.image_id) != bool(self.image_url))
        if kind == "train":
            require(self.replica_num == 1 and self.node_count >= 1)
            require(self.command or (self.boot_file and self.code.used))
        else:
            require(self.auto_stop_duration == -1 or self.auto_stop_duration > 0)
        if kind == "service":
            require(self.command or self.boot_file)
            require(all(0 < each.port < 65536 and each.end_point for each in self.endpoints))
        self._validate_mounts()

    def _validate_mounts(self) -> None:
        mounts = [*self.datasets, *self.models, *([self.code] if self.code.used else [])]
        require(all(mount.located for mount in mounts))
        if self.output.used:
            require(self.output.get_back_endpoint or self.output.located)
            mounts.append(self.output)
        require(all(mount.container_path.startswith("/") for mount in mounts))
        require(len({mount.container_path.rstrip("/") for mount in mounts}) == len(mounts))


@dataclass(frozen=True)
class JobForm:
    name: str = ""
    tasks: list[Task] = field(default_factory=list)

    def validate(self, kind: Kind) -> None:
        require(re.fullmatch(r"[a-z0-9_-]{1,25}", self.name) and len(self.tasks) == 1)
        self.tasks[0].validate(kind)
