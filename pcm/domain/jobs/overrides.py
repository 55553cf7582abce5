"""Changes a job, a sweep or a pipeline as the options of a command ask."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.pipeline_document import PipelineSpec

Document = TypeVar("Document", bound=JobSpec | PipelineSpec)


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """Values that replace a document's own. A name that the document has keeps its position."""

    params: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    platforms: tuple[str, ...] = ()
    name: str | None = None

    def on(self, document: Document) -> Document:
        """Return the document with these values, or raise `InvalidInput` if they do not fit it."""
        if self == Overrides():
            return document
        if isinstance(document, PipelineSpec):
            return cast(Document, self._on_pipeline(document))
        return cast(Document, self._on_job(document))

    def _on_job(self, document: JobSpec) -> JobSpec:
        """Return the changed job or sweep. A parameter of a grid is left with the one value."""
        fields, params = document.to_json(), dict(self.params)
        if sweep := fields.get("sweep"):
            sweep["grid"] = [
                (name, [params.pop(name)] if name in params else values)
                for name, values in sweep["grid"]
            ]
        changes: dict[str, Any] = {
            "params": params and list((dict(document.params) | params).items()),
            "env": self.env and list({**dict(document.env), **self.env}.items()),
            "platforms": self.platforms,
            "name": self.name,
        }
        changed = type(document).from_mapping(fields | {k: v for k, v in changes.items() if v})
        return changed.with_defaults(folder=document.folder).with_origin(document.origin)

    def _on_pipeline(self, document: PipelineSpec) -> PipelineSpec:
        """Return the pipeline with this name, and with the other values in each step.

        A parameter that some steps have changes only in those, because a program usually fails on
        an option that it does not know.
        """
        in_some = {name for step in document.steps.values() for name, _ in step.params}
        steps = {}
        for name, step in document.steps.items():
            only_in_others = in_some - dict(step.params).keys()
            params = {k: v for k, v in self.params.items() if k not in only_in_others}
            try:
                steps[name] = replace(self, params=params, name=None)._on_job(step)
            except InvalidInput as error:
                raise error.prefixed(f"step {name}") from None
        return replace(document, name=self.name or document.name, steps=steps)
