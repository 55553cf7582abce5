"""What has been typed for a new job, in either of the page's two views: the form, or YAML."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from pcm.domain.errors import InvalidInput, Refused
from pcm.domain.parsing.tree import check_limits
from pcm.domain.parsing.validation import InputSource
from pcm.domain.parsing.yaml_writer import write_yaml
from pcm.domain.schedules.documents import Runnable
from pcm.server.console import documents
from pcm.server.console.documents import Mistake
from pcm.server.console.fields import Fields
from pcm.server.console.pages.new_job.controls import CONTROLS


@dataclass(frozen=True)
class YamlDraft:
    view: ClassVar[str] = "yaml"

    typed: Fields

    @classmethod
    def of(cls, text: str) -> "YamlDraft":
        return cls(Fields((("yaml", text),)))

    def fields(self) -> Mapping[str, object]:
        """Return the fields in the text, without validating them."""
        return self._fields

    def document(self) -> Runnable:
        if not self._fields:
            raise InvalidInput("the document is empty", field="yaml")
        with self.errors_at_fields():
            return documents.validate(self._fields, self._fields)

    def errors_at_fields(self) -> AbstractContextManager[None]:
        return documents.errors_in_text("yaml", self._fields)

    def switched(self) -> "FormDraft":
        """Return the same fields in the form, which also keeps the text for its comments."""
        draft, text = FormDraft.of(self._fields), self.typed.exact("yaml")
        if text == write_yaml(draft.fields()):
            return draft
        return FormDraft(Fields((*draft.typed.pairs, ("original", text))))

    @cached_property
    def _fields(self) -> Mapping[str, object]:
        return documents.parse(self.typed.exact("yaml"), "yaml")


@dataclass(frozen=True)
class FormDraft:
    """Whatever no control can express is in the text area `other`, as YAML."""

    view: ClassVar[str] = "form"

    typed: Fields

    @classmethod
    def of(cls, fields: Mapping[str, object]) -> "FormDraft":
        other, pairs = _copy(fields), list[tuple[str, str]]()
        for control in CONTROLS:
            section, _, key = control.name.rpartition(".")
            parent = other.get(section) if section else other
            if isinstance(parent, dict) and (shown := control.show(parent.get(key))):
                pairs += [(control.name, each) for each in shown]
                del parent[key]
                if section and not parent:
                    del other[section]
        return cls(Fields((*pairs, ("other", write_yaml(other)))))

    def fields(self) -> dict[str, object]:
        """Return the fields of the controls and of `other` together, without validating them."""
        fields: dict[str, object] = {}
        other = _copy(self._other)
        for control in CONTROLS:
            if value := control.read(self.typed):
                section, _, key = control.name.rpartition(".")
                parent = fields.setdefault(section, other.pop(section, {})) if section else fields
                if not isinstance(parent, dict) or key in (parent if section else other):
                    cause = "is also given under other fields; remove one of the two"
                    raise InvalidInput(f"{control.name}: {cause}", field=control.name)
                parent[key] = value
        return fields | other

    def document(self) -> Runnable:
        fields = self.fields()
        try:
            check_limits(fields)
        except ValueError as error:
            raise InputSource().invalid_input(error) from None
        # The only mistake that is in no field is to have nothing to run.
        with self.errors_at_fields(default="command"):
            return documents.validate(fields, self._other)

    @contextmanager
    def errors_at_fields(self, default: str | None = None) -> Iterator[None]:
        """Show what is refused in the block at its control or, if it has no field, at `default`."""
        try:
            yield
        except (InvalidInput, Refused) as error:
            mistake = Mistake.of(error, self._other)
            control = self._control_of(mistake.field) if mistake.field else default
            if mistake.field and control is None:
                raise mistake.in_text("other") from None
            raise InvalidInput(mistake.message, field=control) from None

    def switched(self) -> YamlDraft:
        """Return the YAML that the form came from or, if a field has changed, write it anew."""
        text, original = write_yaml(self.fields()), self.typed.exact("original")
        unchanged = FormDraft.of(documents.parse(original, "original"))
        return YamlDraft.of(original if write_yaml(unchanged.fields()) == text else text)

    @cached_property
    def _other(self) -> Mapping[str, object]:
        return documents.parse(self.typed.exact("other"), "other")

    def _control_of(self, field: str) -> str | None:
        """Return the control that a field comes from, or None if that is `other`."""
        for control in CONTROLS:
            section, _, key = control.name.rpartition(".")
            if f"{field}.".startswith((f"{control.name}.", f"{control.name}[")):
                parent = self._other.get(section) if section else self._other
                return None if isinstance(parent, Mapping) and key in parent else control.name
            if field == section and control.read(self.typed):
                return control.name
        return None


Draft = FormDraft | YamlDraft


def draft_in(form: Fields) -> Draft:
    return YamlDraft(form) if form.text("view") == YamlDraft.view else FormDraft(form)


def _copy(fields: Mapping[str, object]) -> dict[str, object]:
    """Copy the sections too, because an alias may have made one of them part of another field."""
    return {name: dict(x) if isinstance(x, Mapping) else x for name, x in fields.items()}
