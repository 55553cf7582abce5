"""Writes the document of a job's view as YAML that a person would have written."""

from collections.abc import Mapping, Sequence
from typing import Any

from pcm.domain.parsing.yaml_writer import write_yaml

_FIRST_FIELDS = ("name", "kind", "user", "org", "labels", "image", "code", "command", "script")


def as_yaml(document: Mapping[str, Any], env_names: Sequence[str] = ()) -> str:
    """Return the document's text.

    The names in `env` are comments, so that a copy of the text cannot set one to a placeholder.
    """
    fields = {name: document[name] for name in _FIRST_FIELDS if name in document} | dict(document)
    if "params" in fields:
        fields["params"] = dict(fields["params"])
    given = {name: value for name, value in fields.items() if value is not None}
    text = write_yaml(given, fast=True)
    if env_names:
        text += "# env:\n" + "".join(f"#   {name}: ...\n" for name in env_names)
    return text
