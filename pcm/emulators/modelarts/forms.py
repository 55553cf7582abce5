"""The body of a v2 request to create a training job, and the checks that need only that body."""

import re
from dataclasses import dataclass, field

from pcm.emulators.binding import SnakeCase
from pcm.emulators.modelarts.errors import Error, require
from pcm.emulators.modelarts.obs import V2_CODE_ROOT, Folder, Layout

JOB_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class Metadata(SnakeCase):
    name: str = ""
    workspace_id: str = "0"
    description: str = ""


@dataclass(frozen=True)
class Engine(SnakeCase):
    image_url: str = ""
    engine_id: str = ""
    engine_name: str = ""
    engine_version: str = ""


@dataclass(frozen=True)
class Parameter:
    name: str = ""
    value: str = ""


@dataclass(frozen=True)
class Obs(SnakeCase):
    obs_url: str = ""


@dataclass(frozen=True)
class Remote:
    obs: Obs = Obs()


@dataclass(frozen=True)
class Channel(SnakeCase):
    name: str = ""
    remote: Remote = Remote()
    local_dir: str = ""
    access_method: str = "parameter"

    def folder(self, side: str) -> Folder:
        local_path = self.local_dir or f"/home/ma-user/modelarts/{side}/{self.name}"
        return Folder(self.remote.obs.obs_url, local_path)


@dataclass(frozen=True)
class Algorithm(SnakeCase):
    engine: Engine = Engine()
    command: str = ""
    code_dir: str = ""
    boot_file: str = ""
    local_code_dir: str = ""
    working_dir: str = ""
    parameters: list[Parameter] = field(default_factory=list)
    environments: dict[str, str] = field(default_factory=dict)
    inputs: list[Channel] = field(default_factory=list)
    outputs: list[Channel] = field(default_factory=list)

    def validate(self) -> None:
        engine = self.engine
        choices = sum(map(bool, (engine.image_url, engine.engine_id, engine.engine_name)))
        require(choices and (self.command or not engine.image_url), Error.COMMAND_OR_IMAGE_MISSING)
        require(choices == 1 and bool(engine.engine_name) == bool(engine.engine_version))
        require(engine.image_url or self.boot_file)
        require_code(self.code_dir, self.boot_file)
        require(not self.local_code_dir or self.local_code_dir.startswith("/home/"))
        require(all(each.name for each in self.parameters) and len(self.environments) <= 100)
        for name, value in self.environments.items():
            require(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and len(value) <= 4096)
        for channel in (*self.inputs, *self.outputs):
            require(channel.name and channel.access_method in ("parameter", "env"))
            require(channel.remote.obs.obs_url, Error.BAD_OBS_PATH)
            require_obs_paths(channel.remote.obs.obs_url)

    def shell_line(self) -> str:
        pairs = [(each.name, each.value) for each in self.parameters]
        pairs += self.directories("parameter").items()
        return shell_line(self.command, self.boot_file, pairs)

    def layout(self) -> Layout:
        return Layout(
            code=self.code_dir,
            boot_file=self.boot_file,
            code_root=self.local_code_dir or V2_CODE_ROOT,
            working_folder=self.working_dir,
            inputs=[each.folder("inputs") for each in self.inputs],
            outputs={each.name: each.folder("outputs") for each in self.outputs},
        )

    def directories(self, access_method: str) -> dict[str, str]:
        """Return the container folder of each input and output that has this access method."""
        return {
            channel.name: channel.folder(side).local_path
            for side, channels in (("inputs", self.inputs), ("outputs", self.outputs))
            for channel in channels
            if channel.access_method == access_method
        }


@dataclass(frozen=True)
class Resource(SnakeCase):
    flavor_id: str = ""
    node_count: int = 1
    pool_id: str = ""


@dataclass(frozen=True)
class AutoStop(SnakeCase):
    time_unit: str = ""
    duration: int = 0


@dataclass(frozen=True)
class Nfs(SnakeCase):
    nfs_server_path: str = ""
    local_path: str = ""
    read_only: bool = False


@dataclass(frozen=True)
class Volume:
    nfs: Nfs = Nfs()


@dataclass(frozen=True)
class Spec(SnakeCase):
    resource: Resource = Resource()
    log_export_path: Obs = Obs()
    auto_stop: AutoStop = AutoStop()
    volumes: list[Volume] = field(default_factory=list)

    def validate(self) -> None:
        stop = self.auto_stop
        require(self.resource.node_count >= 1)
        require(stop == AutoStop() or (stop.time_unit == "HOURS" and stop.duration >= 1))
        require(all(v.nfs.nfs_server_path and v.nfs.local_path for v in self.volumes))
        require_obs_paths(self.log_export_path.obs_url)


@dataclass(frozen=True)
class JobForm:
    kind: str = ""
    metadata: Metadata = Metadata()
    algorithm: Algorithm = field(default_factory=Algorithm)
    spec: Spec = field(default_factory=Spec)

    def validate(self) -> None:
        require(self.kind == "job" and JOB_NAME.fullmatch(self.metadata.name))
        require(len(self.metadata.description) <= 256)
        self.algorithm.validate()
        self.spec.validate()


def shell_line(command: str, boot_file: str, parameters: list[tuple[str, str]]) -> str:
    """Return the command with its parameters appended. Nothing is quoted."""
    arguments = "".join(f" --{name}={value}" for name, value in parameters)
    return (command or f"python {boot_file}") + arguments


def require_code(directory: str, boot_file: str) -> None:
    require(bool(directory) == bool(boot_file))
    require_obs_paths(directory, boot_file)
    require(not directory or boot_file.startswith(directory.removesuffix("/") + "/"))


def require_obs_paths(*paths: str) -> None:
    """Refuse the call unless each path that is not empty starts with `/bucket/`."""
    require(all(re.match(r"/[a-z0-9.-]+/", path) for path in paths if path), Error.BAD_OBS_PATH)
