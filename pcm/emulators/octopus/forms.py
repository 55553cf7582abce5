"""The bodies of requests about train jobs, and the checks that need nothing but the body."""

from dataclasses import dataclass, field, replace
from typing import Self

from pcm.emulators.octopus.api import Page
from pcm.emulators.octopus.envelope import Error, require


@dataclass(frozen=True)
class Parameter:
    key: str = ""
    value: str = ""


@dataclass(frozen=True)
class Role:
    name: str = ""
    command: str = ""
    resource_spec_id: str = ""
    task_number: int = 0
    min_failed_task_count: int = 0
    min_succeeded_task_count: int = 0
    envs: dict[str, str] = field(default_factory=dict)
    parameters: list[Parameter] = field(default_factory=list)
    is_main_role: bool = False

    def validate(self) -> None:
        require(self.command and self.resource_spec_id and len(self.name) <= 40)
        require(1 <= self.min_failed_task_count <= self.task_number)
        require(self.min_succeeded_task_count >= 1)

    @property
    def kept_parameters(self) -> list[Parameter]:
        return [each for each in self.parameters if each.key and each.value]

    def shell_line(self, has_algorithm: bool) -> str:
        """Return the command with its parameters appended, as Octopus builds it.

        Nothing is quoted. A space follows the command if the job has an algorithm, whether or not
        there are parameters. The commands that then come first, to copy the code, are left out.
        """
        arguments = "".join(f"--{each.key}={each.value} " for each in self.kept_parameters)
        return self.command + (" " if has_algorithm else "") + arguments


@dataclass(frozen=True)
class NfsSource:
    server: str = ""
    path: str = ""


@dataclass(frozen=True)
class BucketSource:
    bucket: str = ""
    object: str = ""


@dataclass(frozen=True)
class Mount:
    container_path: str = ""
    read_only: bool = False
    is_tensorboard_log_dir: bool = False
    nfs: NfsSource = NfsSource()
    octopus: BucketSource = BucketSource()

    @property
    def uses_nfs(self) -> bool:
        return self.nfs != NfsSource()


@dataclass(frozen=True)
class TrainJobForm:
    name: str = ""
    desc: str = ""
    resource_pool: str = ""
    image_id: str = ""
    image_url: str = ""
    algorithm_id: str = ""
    algorithm_version: str = ""
    data_set_id: str = ""
    data_set_version: str = ""
    pre_train_model_id: str = ""
    pre_train_model_version: str = ""
    is_distributed: bool = False
    disable_mount_user_home: bool = False
    disable_mount_model: bool = False
    mounts: list[Mount] = field(default_factory=list)
    config: list[Role] = field(default_factory=list)

    def validate(self) -> None:
        require(1 <= len(self.name) <= 40 and len(self.desc) <= 300)
        require(self.resource_pool and (self.image_id or self.image_url) and self.config)
        for role in self.config:
            role.validate()
        require(self.is_distributed or len(self.config) == 1)
        names = {role.name for role in self.config}
        require(len(names) == len(self.config), Error.ROLE_NAME_REPEATED)

    def as_stored(self) -> Self:
        """Return the form as the server stores it, after silently overriding some fields."""
        config = self.config
        if not self.is_distributed:
            config = [
                replace(
                    config[0], task_number=1, min_failed_task_count=1, min_succeeded_task_count=1
                )
            ]
        return replace(self, config=config, image_url="" if self.image_id else self.image_url)

    @property
    def main_role(self) -> Role:
        return next((role for role in self.config if role.is_main_role), self.config[0])


@dataclass(frozen=True)
class ListForm(Page):
    search_key: str = ""
    status: str = ""
    created_at_gte: int = 0
    created_at_lt: int = 0
    sort_by: str = ""
    order_by: str = ""


@dataclass(frozen=True)
class EventsForm(Page):
    id: str = ""
    task_index: int = 0
    replica_index: int = 0


@dataclass(frozen=True)
class DeleteForm:
    job_ids: list[str] = field(default_factory=list)
