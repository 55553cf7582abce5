"""The job document: what a user asks for."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from pcm.domain.cards import ACCELERATORS, CPU, identify_card, known_card
from pcm.domain.jobs.job_fields import (
    Command,
    JobIds,
    Params,
    PlatformNames,
    Reference,
    References,
    Replicas,
    Variables,
    Weights,
    on_platform,
)
from pcm.domain.jobs.work import Work
from pcm.domain.kinds import KIND_ALIASES, Kind
from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.field_errors import FieldError, field_name
from pcm.domain.parsing.fields import (
    Cores,
    Count,
    Duration,
    Flag,
    Form,
    Label,
    Size,
    as_label,
    one_of,
)
from pcm.domain.parsing.tree import check_limits
from pcm.domain.parsing.validation import Origin
from pcm.domain.placement.copies import DATA_TYPES, copy_key
from pcm.domain.placement.strategies import STRATEGIES, Strategy

MAX_CARDS = 1024
MAX_NODES = 10_000
MAX_RETRIES = 100
MAX_PRIORITY = 1_000_000

_REFERENCES = ("image", "code", "dataset", "model", "output")
_BY_PLATFORM = (*_REFERENCES, "script", "command")
_KINDS = {kind.value: kind for kind in Kind} | KIND_ALIASES
_NO_FILE = Origin()
# No platform has this name, so it stands for all those that the document's maps leave out.
_ANY_OTHER = ""


class Resources(Form):
    """The size of one node. `cards` is exact; `cpu`, `memory` and `card_memory` are minimums."""

    card: Label | None = None
    accelerator: Annotated[str, one_of({name: name for name in ACCELERATORS})] | None = None
    spec: Annotated[Count, Field(ge=1)] | None = None
    cards: Annotated[Count, Field(ge=0, le=MAX_CARDS)] | None = None
    cpu: Annotated[Cores, Field(gt=0)] | None = None
    memory: Annotated[Size, Field(gt=0)] | None = None
    card_memory: Annotated[Size, Field(gt=0)] | None = None
    nodes: Annotated[Count, Field(ge=1, le=MAX_NODES)] = 1
    internet: Flag | None = None

    @property
    def card_count(self) -> int:
        return int(self._wants_card()) if self.cards is None else self.cards

    def meaning(self) -> tuple[object, ...]:
        """A value that is equal for two spellings of one request."""
        card = identify_card(self.card) if self.card else None
        accelerator = self.accelerator or (card and card.accelerator)
        # A spec brings its own count, so beside one the default does not apply.
        cards = self.cards if self.spec else self.card_count
        minimums = (self.cpu, self.memory, self.card_memory)
        return (card, accelerator, self.spec, cards, minimums, self.nodes, self.internet)

    def _wants_card(self) -> bool:
        return bool(self.card or self.card_memory or self.accelerator not in (None, CPU))

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.cards == 0 and self._wants_card():
            raise FieldError(
                "cannot be 0 when card, card_memory or accelerator asks for a card", "cards"
            )
        if self.accelerator == CPU and (self.cards or self._wants_card()):
            raise FieldError(
                "cannot be CPU when card, cards or card_memory asks for a card", "accelerator"
            )
        card = known_card(self.card) if self.card and self.accelerator else None
        if card and card.accelerator != self.accelerator:
            cause = f"the card {card.name} is {card.accelerator}, not {self.accelerator}"
            raise FieldError(cause, "accelerator")
        return self


class Service(Form):
    port: Annotated[Count, Field(ge=1, le=65535)] | None = None
    framework: Label | None = None


_NO_RESOURCES = Resources()
_NO_SERVICE = Service()


class JobSpec(Form):
    """A checked job document. Every way of making one raises `InvalidInput` for a bad one."""

    name: Label | None = None
    key: Label | None = None
    user: Label | None = None
    kind: Annotated[Kind, one_of(_KINDS)] = Kind.TRAIN
    resources: Resources = Field(default_factory=lambda: _NO_RESOURCES)
    image: Reference | None = None
    code: Reference | None = None
    dataset: References | None = None
    model: References | None = None
    output: Reference | None = None
    script: Reference | None = None
    command: Command | None = None
    params: Params = ()
    env: Variables = Field(default=(), repr=False)
    service: Service | None = None
    platforms: PlatformNames | None = None
    retries: Annotated[Count, Field(ge=0, le=MAX_RETRIES)] = 0
    max_runtime: Duration | None = None
    max_wait: Duration | None = None
    org: Label | None = None
    strategy: Annotated[Strategy, one_of(STRATEGIES)] = Strategy.CHEAPEST
    weights: Weights | None = None
    replicas: Replicas = 1
    priority: Annotated[Count, Field(ge=-MAX_PRIORITY, le=MAX_PRIORITY)] = 0
    move_after: Duration | None = None
    hold: Flag = False
    after: JobIds = ()

    _folder: str | None = None

    def __init__(self, /, **fields: Any) -> None:
        self._fill(fields, _NO_FILE, limited=True)

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> Self:
        return cls.__new__(cls)._fill(mapping, _NO_FILE, limited=True)

    @classmethod
    def from_bytes(cls, data: bytes, *, source: str, folder: str | None = None) -> Self:
        """Read YAML or JSON. `source` names the file in errors."""
        tree = read_tree(data, source)
        origin = Origin(source, tree)
        if tree is None:
            raise origin.refusal(ValueError("the document is empty"))
        spec = cls.__new__(cls)._fill(tree, origin)
        spec._folder = folder
        return spec

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Read back what `to_json` gave."""
        return cls.__new__(cls)._fill(stored, _NO_FILE)

    def to_json(self) -> dict[str, Any]:
        """The supplied fields. `params` and `env` are pairs, since JSON objects have no order."""
        return self.model_dump(mode="json", exclude_unset=True)

    @property
    def folder(self) -> str | None:
        """Where the job was submitted from. It is no part of the document."""
        # Through the attribute, pydantic takes twenty times as long.
        return (self.__pydantic_private__ or {}).get("_folder")

    def with_defaults(self, *, user: str | None = None, folder: str | None = None) -> Self:
        """A copy with these in place of whatever is missing."""
        update = {}
        if self.user is None and user is not None:
            try:
                update["user"] = as_label(user)
            except ValueError as error:
                raise _NO_FILE.refusal(error, "user") from None
        spec = self.model_copy(update=update)
        spec._folder = self.folder or folder
        return spec

    def differences(self, other: "JobSpec") -> list[str]:
        """The fields that mean something else in `other`, however each is spelt."""
        return [
            name for name in type(self).model_fields if self._meaning(name) != other._meaning(name)
        ]

    def missing_on(self, platform: str, *, data: bool = True) -> str | None:
        """The field whose map leaves it out. `data` includes those that a release can fill."""
        for name in _REFERENCES if data else ("output",):
            value = getattr(self, name)
            if isinstance(value, dict) and platform not in value:
                return name
        if (self.script or self.command) and not self._programs_on(platform):
            return "script" if self.script else "command"
        return None

    @property
    def pinned(self) -> tuple[str, ...]:
        """Each replica's platform, where `replicas` is given by platform."""
        counts = self.replicas if isinstance(self.replicas, dict) else {}
        return tuple(name for name, count in counts.items() for _ in range(count))

    @property
    def replica_count(self) -> int:
        return self.replicas if isinstance(self.replicas, int) else len(self.pinned)

    def chosen_platforms(self) -> tuple[str, ...] | None:
        """The only candidates, in the user's order. None means all."""
        counts = self.replicas if isinstance(self.replicas, dict) else self.weights
        return tuple(name for name in counts if counts[name]) if counts else self.platforms

    def copies_needed(self, platform: str) -> list[str]:
        """The keys of the registered data that the job's `@names` stand for there."""
        return [
            key
            for name in DATA_TYPES
            for reference in _listed(on_platform(getattr(self, name), platform))
            if (key := copy_key(name, reference))
        ]

    def work_on(self, platform: str, copies: Mapping[str, str] | None = None) -> Work:
        """`copies` gives the platform's references for `copies_needed`."""

        def resolved(name: str) -> tuple[str, ...]:
            given = _listed(on_platform(getattr(self, name), platform))
            return tuple(copies.get(copy_key(name, x) or "", x) for x in given) if copies else given

        code, script = next(iter(resolved("code")), None), on_platform(self.script, platform)
        if code and code.endswith(".py") and not self._names_program(platform):
            folder, slash, script = code.rpartition("/")
            code = folder or slash or None
        service = self.service or _NO_SERVICE
        return Work(
            kind=self.kind,
            image=next(iter(resolved("image")), None),
            code=code,
            script=script,
            command=on_platform(self.command, platform),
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
        )

    def __eq__(self, other: object) -> bool:
        # pydantic's own would compare `folder` too.
        return self.__dict__ == other.__dict__ if isinstance(other, JobSpec) else NotImplemented

    def _fill(self, data: object, origin: Origin, *, limited: bool = False) -> Self:
        try:
            if limited:
                check_limits(data)
            fields = data.to_json() if isinstance(data, JobSpec) else data
            if type(self) is JobSpec and isinstance(fields, Mapping) and "sweep" in fields:
                raise FieldError(
                    "this document is a sweep; submit it with `pcm sweep submit`", "sweep"
                )
            self.__pydantic_validator__.validate_python(fields, self_instance=self)
        except ValueError as error:
            raise origin.refusal(error) from None
        return self

    def _meaning(self, name: str) -> object:
        value = getattr(self, name)
        match name:
            case "resources":
                return self.resources.meaning()
            case "after":
                return set(self.after)
            case "env":
                return dict(self.env)
            case "service":
                return dict(self.service or _NO_SERVICE)
            case "dataset" | "model" if isinstance(value, dict):
                return {platform: _listed(each) for platform, each in value.items()}
            case "dataset" | "model":
                return _listed(value)
        return value

    def _mapped_platforms(self) -> set[str]:
        values = [getattr(self, name) for name in _BY_PLATFORM]
        return {platform for value in values if isinstance(value, dict) for platform in value}

    def _names_program(self, platform: str) -> bool:
        return bool(on_platform(self.script, platform) or on_platform(self.command, platform))

    def _programs_on(self, platform: str) -> list[str]:
        """The fields that say what to run there."""
        given = {
            "code": (on_platform(self.code, platform) or "").endswith(".py"),
            "script": on_platform(self.script, platform),
            "command": on_platform(self.command, platform),
        }
        return [name for name, value in given.items() if value]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        runs_something = self.script or self.command or self.code or self.model
        if not runs_something and self.kind is not Kind.NOTEBOOK and not self.hold:
            raise FieldError("a job needs one of script, command, code or model")
        if self.service and self.kind is not Kind.SERVICE:
            raise FieldError(f"is only for kind service, and this job is {self.kind}", "service")
        for platform in (_ANY_OTHER, *sorted(self._mapped_platforms())):
            programs = self._programs_on(platform)
            if len(programs) > 1:
                first = "code that ends in .py" if programs[0] == "code" else programs[0]
                where = f" for {field_name((platform,))}" if platform else ""
                raise FieldError(f"give {first} or {programs[1]}{where}, not both", programs[1])
        return self

    @model_validator(mode="after")
    def _can_be_spread(self) -> Self:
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


def _listed(references: str | Sequence[str] | None) -> tuple[str, ...]:
    return (references,) if isinstance(references, str) else tuple(references or ())
