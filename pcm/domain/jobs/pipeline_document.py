"""Reads a pipeline: one document whose `steps` are jobs that may depend on one another."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

from pcm.domain.errors import InvalidInput
from pcm.domain.jobs import step_defaults
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.job_fields import read_at
from pcm.domain.jobs.origin import Origin
from pcm.domain.names import looks_like_id
from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.field_errors import FieldError, FieldPath, quoted, suggestion
from pcm.domain.parsing.fields import MAX_LABEL_LENGTH, as_label, as_mapping, is_null
from pcm.domain.parsing.tree import MAX_BYTES, check_limits
from pcm.domain.parsing.validation import InputSource, first_error

MAX_STEPS = 100
STEP_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,62}")
ONLY_AT_THE_TOP = ("key", "user", "org")
"""The fields that a step may not have, because they belong to the whole pipeline."""

_SAME_FOR_ALL = {"user", "org"}
_NO_SWEEPS = "a pipeline cannot contain a sweep; submit the sweep by itself, and name it in after"
_NOT_IN_A_STEP = {
    "sweep": _NO_SWEEPS,
    "steps": "a step cannot have steps of its own",
    **dict.fromkeys(ONLY_AT_THE_TOP, "belongs to the whole pipeline; move it to the top"),
}


@dataclass(frozen=True)
class PipelineSpec:
    """A validated pipeline. Make one with `from_mapping`, `from_bytes` or `pcm.read_pipeline`.

    They raise `InvalidInput` if the document is invalid.
    """

    name: str | None
    key: str | None
    """An idempotency key: the user's second submit with this key returns the first pipeline."""
    steps: Mapping[str, JobSpec]
    """Each step's document, with the defaults applied. A step follows those that it depends on.

    In `after` and `inputs`, a step's name stands for the job that the step will have.
    """

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> Self:
        return cls.from_tree(mapping, InputSource())

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild a pipeline from the result of `to_json`, without the limits on its size."""
        return cls.from_tree(stored, InputSource(), check_size=False)

    @classmethod
    def from_bytes(cls, data: bytes, *, source: str, folder: str | None = None) -> Self:
        """Read YAML or JSON. `source` names the file in errors."""
        tree = read_tree(data, source)
        return cls.from_tree(tree, InputSource(source, tree)).with_defaults(folder=folder)

    @classmethod
    def from_tree(cls, tree: object, origin: InputSource, *, check_size: bool = True) -> Self:
        try:
            if check_size:
                check_limits(tree)
            reader = _Reader(as_mapping(tree), origin)
            steps = reader.steps(MAX_BYTES if check_size else None)
            return cls(reader.label("name"), reader.label("key"), steps)
        except ValueError as error:
            raise origin.invalid_input(error) from None

    def to_json(self) -> dict[str, Any]:
        """Return a document with the same meaning, whose steps need no defaults."""
        whole = {"name": self.name, "key": self.key, "user": self.user, "org": self.org}
        steps = {name: _without(x.to_json(), _SAME_FOR_ALL) for name, x in self.steps.items()}
        return {name: value for name, value in whole.items() if value} | {"steps": steps}

    @property
    def user(self) -> str | None:
        return self._first.user

    @property
    def org(self) -> str | None:
        return self._first.org

    @property
    def folder(self) -> str | None:
        """The folder that the pipeline was submitted from. It is not part of the document."""
        return self._first.folder

    def graph(self) -> dict[str, list[str]]:
        """Return the names of the steps that each step waits for."""
        return _graph(self.steps)

    def with_steps(self, change: Callable[[JobSpec], JobSpec]) -> Self:
        """Return a copy in which `change` has been applied to each step."""
        return replace(self, steps={name: change(step) for name, step in self.steps.items()})

    def with_defaults(self, *, user: str | None = None, folder: str | None = None) -> Self:
        """Return a copy that has this user and this folder, wherever the document has none."""
        return self.with_steps(lambda step: step.with_defaults(user=user, folder=folder))

    def with_origin(self, origin: Origin) -> Self:
        return self.with_steps(lambda step: step.with_origin(origin))

    def job_for(self, step: str, job_ids: Mapping[str, str]) -> JobSpec:
        """Return the document of a step's job, given the jobs of the steps before it."""
        document = self.steps[step]
        changes: dict[str, object] = {}
        if document.after:
            changes["after"] = tuple(job_ids.get(each, each) for each in document.after)
        if document.inputs:
            changes["inputs"] = {k: job_ids.get(v, v) for k, v in document.inputs.items()}
        if document.name is None:
            prefix = f"{self.name[: MAX_LABEL_LENGTH - len(step) - 1]}-" if self.name else ""
            changes["name"] = prefix + step
        return document.model_copy(update=changes)

    def differences(self, other: "PipelineSpec") -> list[str]:
        """Return the fields that differ in meaning, such as `steps.train.params`."""
        found = ["name"] if self.name != other.name else []
        if self.steps.keys() != other.steps.keys():
            return [*found, "steps"]
        for name, step in self.steps.items():
            for field in step.differences(other.steps[name]):
                found.append(field if field in _SAME_FOR_ALL else f"steps.{name}.{field}")
        return list(dict.fromkeys(found))

    @property
    def _first(self) -> JobSpec:
        return next(iter(self.steps.values()))


@dataclass(frozen=True, kw_only=True)
class _StepSource(InputSource):
    """Points an error in a step's document at the step or at the default that caused it."""

    step: str
    own: step_defaults.Fields
    defaults: step_defaults.Fields

    def invalid_input(self, error: ValueError, *path: str | int) -> InvalidInput:
        inner, cause = first_error(error)
        path += inner
        if step_defaults.is_inherited(self.defaults, self.own, path):
            return super().invalid_input(ValueError(f"{cause} (for the step {self.step})"), *path)
        return super().invalid_input(ValueError(cause), "steps", self.step, *path)


class _Reader:
    """Validates the parts of one document. It raises `FieldError` or `InvalidInput`."""

    def __init__(self, fields: step_defaults.Fields, origin: InputSource) -> None:
        known = [*JobSpec.key_names(), "steps"]
        for key in fields:
            if key not in known:
                cause = _NO_SWEEPS if key == "sweep" else f"unknown key; {suggestion(key, known)}"
                raise FieldError(cause, key)
        self._fields, self._origin = fields, origin
        self._defaults = _without(fields, ("name", "key", "steps"))
        self._written = read_at("steps", _as_steps, fields.get("steps"))

    def label(self, key: str) -> str | None:
        value = self._fields.get(key)
        return None if is_null(value) else read_at(key, as_label, value)

    def steps(self, max_bytes: int | None) -> dict[str, JobSpec]:
        """Return the steps in the file's order, except that each follows those that it needs."""
        steps, size = {}, 0
        for name, own in self._written.items():
            steps[name] = self._step(name, own)
            # The client sends a server the steps with their defaults, so this limit is a request's.
            size += len(json.dumps(steps[name].to_json(), ensure_ascii=False).encode())
            if max_bytes is not None and size > max_bytes:
                limit = f"{max_bytes // 2**20} MiB"
                raise FieldError(f"with their defaults, the steps are larger than {limit}", "steps")
        return {name: steps[name] for name in _in_order(_graph(steps))}

    def _step(self, name: str, own: step_defaults.Fields) -> JobSpec:
        origin = _StepSource(
            self._origin.source, self._origin.tree, step=name, own=own, defaults=self._defaults
        )
        document = JobSpec.from_tree(step_defaults.with_defaults(self._defaults, own), origin)
        for path, named in _references(document):
            if cause := self._reference_problem(name, path[0], named):
                raise origin.invalid_input(ValueError(cause), *path)
        return document

    def _reference_problem(self, step: str, field: str | int, named: str) -> str | None:
        if named not in self._written:
            advice = suggestion(named, self._written)
            # A misspelt name of twelve letters has the form of a job's id.
            if field == "resume" or (looks_like_id(named) and not advice.startswith("did you")):
                return None
            return f"{quoted(named)} is neither a step nor a job's full id; {advice}"
        if field == "resume":
            return "must be the id of a job that has ended; to read a step's files, use inputs"
        return "a step cannot wait for itself" if named == step else None


def _as_steps(value: object) -> dict[str, step_defaults.Fields]:
    if value is None:
        raise ValueError("is required in a pipeline")
    steps = {} if is_null(value) else as_mapping(value)
    if not 1 <= len(steps) <= MAX_STEPS:
        raise ValueError(f"a pipeline must have between 1 and {MAX_STEPS} steps")
    for name in steps:
        if not STEP_NAME.fullmatch(name):
            raise FieldError(
                "a step's name may have up to 63 lower-case letters and digits, and after the"
                " first also _, . and -",
                name,
            )
    return {name: read_at(name, _as_step, step) for name, step in steps.items()}


def _as_step(value: object) -> step_defaults.Fields:
    if isinstance(value, JobSpec):
        value = value.to_json()
    fields = {} if is_null(value) else as_mapping(value)
    for name, cause in _NOT_IN_A_STEP.items():
        if name in fields:
            raise FieldError(cause, name)
    return fields


def _references(document: JobSpec) -> Iterator[tuple[FieldPath, str]]:
    """Yield each job or step that a document names, after the field that names it."""
    yield from ((("after",), each) for each in document.after)
    yield from ((("inputs", name), each) for name, each in (document.inputs or {}).items())
    if document.resume:
        yield ("resume",), document.resume


def _graph(steps: Mapping[str, JobSpec]) -> dict[str, list[str]]:
    return {name: [x for x in step.dependencies if x in steps] for name, step in steps.items()}


def _in_order(graph: Mapping[str, list[str]]) -> list[str]:
    sorter, ready, ordered = TopologicalSorter(graph), set[str](), []
    try:
        sorter.prepare()
    except CycleError as error:
        first, *others = reversed(error.args[1])
        chain = ", which waits for ".join(others)
        cause = f"no step of a cycle could start: {first} waits for {chain}"
        raise FieldError(cause, "steps", first) from None
    while sorter.is_active():
        ready.update(sorter.get_ready())
        ordered.append(name := next(each for each in graph if each in ready))
        ready.remove(name)
        sorter.done(name)
    return ordered


def _without(fields: step_defaults.Fields, names: Collection[str]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if name not in names}
