"""Reads the job, the sweep or the pipeline that was typed into a form, with the API's parser.

The result goes to the services, and never to `Client.submit` and its like. Those take a document
to be on their own machine, and so would look for its files on the server.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from pcm.domain.errors import InvalidInput, Refused
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.warnings import JobWarning, WarningCode
from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.field_errors import FieldPath
from pcm.domain.parsing.tree import line_of
from pcm.domain.parsing.validation import InputSource
from pcm.domain.schedules.documents import Runnable, type_of

_SOURCE = "document"
_PLACE = re.compile(rf"{_SOURCE}(?::(\d+))?: ")
# A service begins a refusal with the field that caused it, after the step if there is one.
_SUBJECT = re.compile(r"(?:step (\S+): )?(\w+)[\w.]*: ")
_NO_FOLDER = (
    "a browser cannot send a folder, and PCM reads no path on the server; submit this job with"
    " `pcm submit` on the machine that has the folder, or use code or an image in its place"
)
_SCRIPT_NOT_SENT = JobWarning(
    WarningCode.SCRIPT_NOT_SENT,
    "script is not sent with the job, so it must be in the image or on the platform already",
)


@dataclass(frozen=True)
class Mistake:
    """What is wrong with a document, and where that is."""

    message: str
    field: str | None
    line: int | None

    @classmethod
    def of(cls, error: InvalidInput | Refused, written: object = None) -> Self:
        """`written` is the parsed text, in which to find the field that a refusal names."""
        message, field = str(error), error.field if isinstance(error, InvalidInput) else None
        if place := _PLACE.match(message):
            return cls(message[place.end() :], field, int(place[1]) if place[1] else None)
        if (subject := _SUBJECT.match(message)) and subject[2] in JobSpec.key_names():
            path = _path_of(subject[2], subject[1], written)
            return cls(message, ".".join(map(str, path)), line_of(written, path))
        return cls(message, field, None)

    def in_text(self, name: str) -> InvalidInput:
        """Return the error to show at the text area that has this name."""
        place = f"line {self.line}: " if self.line else ""
        return InvalidInput(place + self.message, field=name)


@contextmanager
def errors_in_text(name: str, written: object = None) -> Iterator[None]:
    """Show whatever is refused in the block at a text area, with the line where that is known."""
    try:
        yield
    except (InvalidInput, Refused) as error:
        raise Mistake.of(error, written).in_text(name) from None


def parse(text: str, name: str) -> Mapping[str, object]:
    """Return the fields in a text area's YAML or JSON, without validating them."""
    with errors_in_text(name):
        tree = read_tree(text.encode(), _SOURCE)
    if tree is not None and not isinstance(tree, Mapping):
        raise InvalidInput("expected fields, such as command: python train.py", field=name)
    return tree or {}


def validate(fields: Mapping[str, object], written: object) -> Runnable:
    """Return the document. An error has a line if its field is in `written`, from `parse`."""
    origin = InputSource(_SOURCE, written)
    document = type_of(fields).from_tree(fields, origin)
    jobs = document.steps if isinstance(document, PipelineSpec) else {"": document}
    for step, job in jobs.items():
        if job.workdir and not job.snapshot:
            raise origin.invalid_input(ValueError(_NO_FOLDER), *_path_of("workdir", step, fields))
    return document


def for_browser(warning: JobWarning) -> JobWarning:
    """Return the warning without any advice to send a folder, which a browser cannot do."""
    return _SCRIPT_NOT_SENT if warning.code is WarningCode.SCRIPT_NOT_SENT else warning


def _path_of(field: str, step: str | None, fields: object) -> FieldPath:
    """Return where a field is written: in the step if that has it, and otherwise at the top."""
    inner = fields
    for key in (path := ("steps", step or "", field)):
        if not isinstance(inner, Mapping) or key not in inner:
            return (field,)
        inner = inner[key]
    return path
