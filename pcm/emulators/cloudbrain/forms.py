"""The body of a create request, and the checks that need nothing but that body."""

import re
from dataclasses import dataclass, field

from pcm.emulators.cloudbrain.api import Error, require

MAX_REPLICAS = 64
MAX_CORES = 128
MAX_CARDS = 8
MAX_MEMORY_MB = 1024 * 1024


@dataclass(frozen=True)
class Role:
    name: str = ""
    command: str = ""
    task_number: int = 0
    min_succeeded_task_count: int = 0
    min_failed_task_count: int = 0
    cpu_number: int = 0
    gpu_number: int = 0
    memory_mb: int = field(default=0, metadata={"key": "memoryMB"})
    shm_mb: int = field(default=0, metadata={"key": "shmMB"})
    need_ib_device: bool = field(default=False, metadata={"key": "needIBDevice"})
    use_nni: bool = field(default=False, metadata={"key": "useNNI"})
    is_main_role: bool = False

    def validate(self) -> None:
        needed = (self.name, self.command, self.task_number, self.cpu_number, self.memory_mb)
        require(all(needed), Error.MISSING_PARAMETER)
        require(re.fullmatch(r"[a-z0-9]{1,30}", self.name))
        for count in (self.min_succeeded_task_count, self.min_failed_task_count):
            require(1 <= count <= self.task_number <= MAX_REPLICAS)
        require(1 <= self.cpu_number <= MAX_CORES and 0 <= self.gpu_number <= MAX_CARDS)
        require(0 <= self.shm_mb <= self.memory_mb <= MAX_MEMORY_MB)


@dataclass(frozen=True)
class HostPath:
    path: str = ""
    mount_path: str = ""
    read_only: bool = False


@dataclass(frozen=True)
class Volume:
    host_path: HostPath = HostPath()


@dataclass(frozen=True)
class JobForm:
    job_name: str = ""
    image: str = ""
    gpu_type: str = ""
    retry_count: int = 0
    task_roles: list[Role] = field(default_factory=list)
    volumes: list[Volume] = field(default_factory=list)

    def validate(self) -> None:
        needed = (self.job_name, self.image, self.gpu_type, self.task_roles)
        require(all(needed), Error.MISSING_PARAMETER)
        require(re.fullmatch(r"[a-z0-9]{1,25}", self.job_name) and -2 <= self.retry_count <= 10)
        for role in self.task_roles:
            role.validate()
        require(len({role.name for role in self.task_roles}) == len(self.task_roles))
        mounts = [volume.host_path for volume in self.volumes]
        require(all(m.path.startswith("/") and m.mount_path.startswith("/") for m in mounts))
        require(len({mount.mount_path for mount in mounts}) == len(mounts))
