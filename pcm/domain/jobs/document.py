"""Defines and validates the job document, in which a user says what to run and on what.

docs/job-document.md describes every field for users.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.job_fields import (
    Command,
    Digest,
    Inputs,
    JobId,
    JobIds,
    LocalFolder,
    Params,
    PlatformNames,
    Reference,
    References,
    Replicas,
    Script,
    SecretNames,
    Setup,
    Variables,
    Weights,
    on_platform,
)
from pcm.domain.jobs.labels import Labels
from pcm.domain.jobs.origin import Origin
from pcm.domain.jobs.resources import Resources
from pcm.domain.jobs.work import Shell, Work
from pcm.domain.kinds import KIND_ALIASES, Kind
from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.field_errors import FieldError, field_name
from pcm.domain.parsing.fields import (
    Count,
    Duration,
    Flag,
    Form,
    Label,
    as_label,
    one_of,
)
from pcm.domain.parsing.tree import check_limits
from pcm.domain.parsing.validation import InputSource
from pcm.domain.placement.copies import DATA_TYPES, copy_key
from pcm.domain.placement.strategies import STRATEGIES, Strategy
from pcm.domain.secrets.values import RESERVED_PREFIX

MAX_RETRIES = 100
MAX_PRIORITY = 1_000_000

REFERENCE_FIELDS = ("image", "code", "dataset", "model", "output")
BY_PLATFORM_FIELDS = (*REFERENCE_FIELDS, "script", "command")
_KINDS = {kind.value: kind for kind in Kind} | KIND_ALIASES
_IS_A_PIPELINE = (
    "this document is a pipeline; submit it with `pcm submit`, Client.submit_pipeline,"
    " POST /v1/pipelines or the task pcm.schedule_pipeline"
)
_NO_FILE = InputSource()
# No platform has this name, so it stands for all those that the document's maps leave out.
_ANY_OTHER_PLATFORM = ""


class Service(Form):
    """The settings that only a job of kind `service` has."""

    port: Annotated[Count, Field(ge=1, le=65535)] | None = None
    framework: Label | None = None


_NO_RESOURCES = Resources()
_NO_SERVICE = Service()


class JobSpec(Form):
    """A validated job document. Every way of making one raises `InvalidInput` if it is invalid.

    The fields from `image` to `command` take either one value or a map from platform name to value.
    A platform that such a map leaves out cannot run the job. In the maps from `image` to `output`,
    None lets the job run on that platform without the field.
    """

    name: Label | None = None
    key: Label | None = None
    """An idempotency key: the user's second submit with this key returns the first job."""
    user: Label | None = None
    kind: Annotated[Kind, one_of(_KINDS)] = Kind.TRAIN
    resources: Resources = Field(default_factory=lambda: _NO_RESOURCES)
    image: Reference | None = None
    code: Reference | None = None
    dataset: References | None = None
    model: References | None = None
    output: Reference | None = None
    script: Script | None = None
    """A file in `code` to run. `command` is the alternative: a shell line."""
    command: Command | None = None
    shell: Annotated[Shell, one_of({"sh": "sh", "bash": "bash"})] | None = None
    """The shell that runs `setup` and `command`. Without it, each platform uses its usual one."""
    params: Params = ()
    """Pairs of name and value, which reach the program in order as `--name=value`."""
    env: Variables = Field(default=(), repr=False)
    service: Service | None = None
    platforms: PlatformNames | None = None
    """The only platforms that may run the job, or None for all."""
    retries: Annotated[Count, Field(ge=0, le=MAX_RETRIES)] = 0
    """How many new attempts a replica gets after the job itself has failed on a platform."""
    max_runtime: Duration | None = None
    """The longest that each attempt may run."""
    max_wait: Duration | None = None
    """The longest that the job may wait before it runs."""
    org: Label | None = None
    """The organisation that pays."""
    strategy: Annotated[Strategy, one_of(STRATEGIES)] = Strategy.CHEAPEST
    weights: Weights | None = None
    """Each platform's share under the `weighted` strategy."""
    replicas: Replicas = 1
    """How many full copies of the work to run: a number, or a number for each platform."""
    priority: Annotated[Count, Field(ge=-MAX_PRIORITY, le=MAX_PRIORITY)] = 0
    """Orders one user's jobs, the highest first."""
    move_after: Duration | None = None
    """How long the job may wait in a platform's own queue before PCM tries another platform."""
    hold: Flag = False
    """Whether the job is saved, and is not queued until it is released."""
    after: JobIds = ()
    """The ids of the jobs, sweeps and pipelines that must succeed first."""
    labels: Labels | None = None
    """Short texts by name, to find the job by. They have no effect on how it runs."""

    workdir: LocalFolder | None = None
    """A folder on the sender's machine, which is sent with the job as its working folder."""
    snapshot: Digest | None = None
    """Identifies the user's upload of `workdir`. The client sets it when it submits the job."""
    setup: Setup | None = None
    """Shell lines that run in the working folder before the command."""

    secrets: SecretNames = ()
    """The names of the user's stored secrets, which become variables."""

    inputs: Inputs | None = None
    """Jobs by name. Each must succeed first, and its outputs become the folder `PCM_INPUT_NAME`."""
    resume: JobId | None = None
    """The id of an ended job, whose checkpoint this job starts from."""

    _folder: str | None = None
    _origin: Origin = Origin.DIRECT

    def __init__(self, /, **fields: Any) -> None:
        self._validate_into_self(fields, _NO_FILE, check_size=True)

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> Self:
        return cls.__new__(cls)._validate_into_self(mapping, _NO_FILE, check_size=True)

    @classmethod
    def from_bytes(cls, data: bytes, *, source: str, folder: str | None = None) -> Self:
        """Read YAML or JSON. `source` names the file in errors."""
        tree = read_tree(data, source)
        return cls.from_tree(tree, InputSource(source, tree)).with_defaults(folder=folder)

    @classmethod
    def from_tree(cls, tree: object, origin: InputSource) -> Self:
        """Validate what `read_tree` has parsed. `origin` gives errors their file and line."""
        if tree is None:
            raise origin.invalid_input(ValueError("the document is empty"))
        return cls.__new__(cls)._validate_into_self(tree, origin)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild a document from the result of `to_json`, without the limits on its size."""
        return cls.__new__(cls)._validate_into_self(stored, _NO_FILE)

    def to_json(self) -> dict[str, Any]:
        """Return the fields that were supplied.

        `params` and `env` are lists of pairs, because JSON objects do not keep their order.
        """
        return self.model_dump(mode="json", exclude_unset=True)

    @property
    def folder(self) -> str | None:
        """The folder that the job was submitted from. It is not part of the document."""
        # Reading `self._folder` through pydantic takes twenty times as long.
        return (self.__pydantic_private__ or {}).get("_folder")

    @property
    def origin(self) -> Origin:
        """How the job reached PCM. It is not part of the document."""
        return Origin((self.__pydantic_private__ or {}).get("_origin", Origin.DIRECT))

    def with_origin(self, origin: Origin) -> Self:
        if origin is self.origin:
            return self
        spec = self.model_copy()
        spec._origin = origin
        return spec

    def with_defaults(self, *, user: str | None = None, folder: str | None = None) -> Self:
        """Return a copy that has this user and this folder, wherever the document has none."""
        update = {}
        if self.user is None and user is not None:
            try:
                update["user"] = as_label(user)
            except ValueError as error:
                raise _NO_FILE.invalid_input(error, "user") from None
        spec = self.model_copy(update=update)
        spec._folder = self.folder or folder
        return spec

    def differences(self, other: "JobSpec") -> list[str]:
        """Return the names of the fields that differ in meaning, and not only in spelling."""
        return [
            name
            for name in type(self).model_fields
            if self._normalised(name) != other._normalised(name)
        ]

    def missing_on(self, platform: str, *, data: bool = True) -> str | None:
        """Return the first field whose map leaves this platform out, or None if none does.

        With `data=False`, the fields that a release can fill in are not checked: `image`, `code`,
        `dataset` and `model`.
        """
        for name in REFERENCE_FIELDS if data else ("output",):
            value = getattr(self, name)
            if isinstance(value, dict) and platform not in value:
                return name
        if (self.script or self.command) and not self._program_fields_on(platform):
            return "script" if self.script else "command"
        return None

    @property
    def has_platform_map(self) -> bool:
        """Whether a reference, the script or the command is given as a map by platform."""
        return any(isinstance(getattr(self, name), dict) for name in BY_PLATFORM_FIELDS)

    @property
    def brings_files(self) -> bool:
        """Whether files must be sent to the platform before each run of the job."""
        return bool(self.workdir or self.snapshot or self.inputs or self.resume)

    @property
    def dependencies(self) -> tuple[str, ...]:
        """The ids of all that must succeed first: those in `after`, then those in `inputs`."""
        if not self.inputs:
            return self.after
        return tuple(dict.fromkeys((*self.after, *self.inputs.values())))

    @property
    def sources(self) -> set[str]:
        """The ids of the jobs whose outputs or checkpoint this job reads."""
        return {*(self.inputs or {}).values(), *filter(None, [self.resume])}

    @property
    def pinned(self) -> tuple[str, ...]:
        """Each replica's platform if `replicas` is a map by platform. Otherwise it is empty."""
        counts = self.replicas if isinstance(self.replicas, dict) else {}
        return tuple(name for name, count in counts.items() for _ in range(count))

    @property
    def replica_count(self) -> int:
        return self.replicas if isinstance(self.replicas, int) else len(self.pinned)

    def chosen_platforms(self) -> tuple[str, ...] | None:
        """Return the only platforms that the job allows, in the user's order, or None for all."""
        counts = self.replicas if isinstance(self.replicas, dict) else self.weights
        return tuple(name for name in counts if counts[name]) if counts else self.platforms

    def copies_needed(self, platform: str) -> list[str]:
        """Return the `DataCopy.key` of each `@name` that the job uses on this platform."""
        return [
            key
            for name in DATA_TYPES
            for reference in _as_tuple(on_platform(getattr(self, name), platform))
            if (key := copy_key(name, reference))
        ]

    def work_on(self, platform: str, copies: Mapping[str, str] | None = None) -> Work:
        """Return what the job would run on one platform.

        `copies` maps the keys from `copies_needed` to the platform's references. An `@name` that
        has no copy is left as it is.
        """

        def resolved(name: str) -> tuple[str, ...]:
            given = _as_tuple(on_platform(getattr(self, name), platform))
            return tuple(copies.get(copy_key(name, x) or "", x) for x in given) if copies else given

        code, script = next(iter(resolved("code")), None), on_platform(self.script, platform)
        if code and code.endswith(".py") and not self._has_script_or_command(platform):
            folder, slash, script = code.rpartition("/")
            code = folder or slash or None
        service = self.service or _NO_SERVICE
        return Work(
            kind=self.kind,
            image=next(iter(resolved("image")), None),
            code=code,
            script=script,
            command=on_platform(self.command, platform),
            shell=self.shell,
            datasets=resolved("dataset"),
            models=resolved("model"),
            output=on_platform(self.output, platform),
            params=self.params,
            env=self.env,
            nodes=self.resources.nodes,
            cpu=self.resources.cpu,
            memory_bytes=self.resources.memory,
            internet=self.resources.internet,
            port=service.port,
            framework=service.framework,
            max_runtime=self.max_runtime,
            workdir=bool(self.workdir or self.snapshot),
            snapshot=self.snapshot,
            setup=self.setup,
            secrets=self.secrets,
            inputs=tuple(self.inputs or ()),
            resume=bool(self.resume),
        )

    def __eq__(self, other: object) -> bool:
        # pydantic's own `__eq__` would compare `folder` and `origin` too.
        return self.__dict__ == other.__dict__ if isinstance(other, JobSpec) else NotImplemented

    def _validate_into_self(
        self, data: object, origin: InputSource, *, check_size: bool = False
    ) -> Self:
        """Validate `data` and set this object's fields from it, or raise `InvalidInput`."""
        try:
            if check_size:
                check_limits(data)
            fields = data.to_json() if isinstance(data, JobSpec) else data
            if isinstance(fields, Mapping) and "steps" in fields:
                raise FieldError(_IS_A_PIPELINE, "steps")
            if type(self) is JobSpec and isinstance(fields, Mapping) and "sweep" in fields:
                raise FieldError(
                    "this document is a sweep; submit it with `pcm sweep submit`", "sweep"
                )
            self.__pydantic_validator__.validate_python(fields, self_instance=self)
        except ValueError as error:
            raise origin.invalid_input(error) from None
        return self

    def _normalised(self, name: str) -> object:
        """Return a field's value in a form that is equal for two spellings of the same thing."""
        value = getattr(self, name)
        match name:
            case "resources":
                return self.resources.meaning()
            case "after":
                return set(self.after)
            case "env":
                return dict(self.env)
            case "labels" | "inputs":
                return value or {}
            case "service":
                return dict(self.service or _NO_SERVICE)
            case "dataset" | "model" if isinstance(value, dict):
                return {platform: _as_tuple(each) for platform, each in value.items()}
            case "dataset" | "model":
                return _as_tuple(value)
        return value

    def _platforms_in_maps(self) -> set[str]:
        values = [getattr(self, name) for name in BY_PLATFORM_FIELDS]
        return {platform for value in values if isinstance(value, dict) for platform in value}

    def _has_script_or_command(self, platform: str) -> bool:
        return bool(on_platform(self.script, platform) or on_platform(self.command, platform))

    def _program_fields_on(self, platform: str) -> list[str]:
        """Return the fields that name a program to run on this platform. At most one may."""
        given = {
            "code": (on_platform(self.code, platform) or "").endswith(".py"),
            "script": on_platform(self.script, platform),
            "command": on_platform(self.command, platform),
        }
        return [name for name, value in given.items() if value]

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        runs_something = any(
            any(value.values()) if isinstance(value, dict) else value
            for value in (self.script, self.command, self.code, self.model)
        )
        if not runs_something and self.kind is not Kind.NOTEBOOK and not self.hold:
            raise FieldError("a job needs one of script, command, code or model")
        if self.service and self.kind is not Kind.SERVICE:
            raise FieldError(f"is only for kind service, and this job is {self.kind}", "service")
        for platform in (_ANY_OTHER_PLATFORM, *sorted(self._platforms_in_maps())):
            programs = self._program_fields_on(platform)
            if len(programs) > 1:
                first = "code that ends in .py" if programs[0] == "code" else programs[0]
                where = f" for {field_name((platform,))}" if platform else ""
                raise FieldError(f"give {first} or {programs[1]}{where}, not both", programs[1])
        return self

    @model_validator(mode="after")
    def _check_secrets(self) -> Self:
        for name in self.secrets:
            if name.startswith(RESERVED_PREFIX):
                raise FieldError(f"{RESERVED_PREFIX} is for PCM's own variables", "secrets", name)
            if any(name == variable for variable, _ in self.env):
                raise FieldError("is in env too; remove it from there", "secrets", name)
        return self

    @model_validator(mode="after")
    def _check_working_folder(self) -> Self:
        has_code = any(self.code.values()) if isinstance(self.code, dict) else self.code
        if has_code and (self.workdir or self.snapshot):
            field = "workdir" if self.workdir else "snapshot"
            raise FieldError("cannot be used with code, which is a working folder too", field)
        if self.setup and not (self.script or self.command or has_code or self.hold):
            raise FieldError("needs a script or a command to run before", "setup")
        return self

    @model_validator(mode="after")
    def _check_placement_fields(self) -> Self:
        if (self.strategy is Strategy.WEIGHTED) != (self.weights is not None):
            raise FieldError("give both weights and `strategy: weighted`, or neither", "weights")
        if self.strategy is Strategy.ORDERED and not self.platforms:
            raise FieldError("ordered needs platforms, in the order to try them", "strategy")
        if self.pinned and self.strategy is not Strategy.CHEAPEST:
            raise FieldError("cannot be used when replicas names the platforms", "strategy")
        if self.pinned and self.move_after:
            raise FieldError("cannot be used when replicas names the platforms", "move_after")
        for name in self.chosen_platforms() or () if self.platforms else ():
            if name not in (self.platforms or ()):
                raise FieldError(
                    "is not among the job's platforms",
                    "replicas" if self.pinned else "weights",
                    name,
                )
        return self


def owner(document: JobSpec) -> str:
    """Return the user that the document names. Raise `InvalidInput` if it names none."""
    if document.user is None:
        raise InvalidInput("user: is required; say whose job this is", field="user")
    return document.user


def _as_tuple(references: str | Sequence[str] | None) -> tuple[str, ...]:
    return (references,) if isinstance(references, str) else tuple(references or ())
