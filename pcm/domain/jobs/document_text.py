"""Writes the document of a job's view as YAML that a person would have written."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

_FIRST_FIELDS = ("name", "kind", "user", "org", "labels", "image", "code", "command", "script")
_NO_FOLDING = 2**31 - 1
# The dumper in C is twenty times as fast, but PyYAML can be built without it.
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Representer(yaml.representer.SafeRepresenter):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def as_yaml(document: Mapping[str, Any], env_names: Sequence[str] = ()) -> str:
    """Return the document's text.

    The names in `env` are comments, so that a copy of the text cannot set one to a placeholder.
    """
    fields = {name: document[name] for name in _FIRST_FIELDS if name in document} | dict(document)
    if "params" in fields:
        fields["params"] = dict(fields["params"])
    given = {name: value for name, value in fields.items() if value is not None}
    root = _Representer(sort_keys=False).represent_data(given)
    text: str = yaml.serialize(root, Dumper=_DUMPER, allow_unicode=True, width=_NO_FOLDING)
    if env_names:
        text += "# env:\n" + "".join(f"#   {name}: ...\n" for name in env_names)
    return text
