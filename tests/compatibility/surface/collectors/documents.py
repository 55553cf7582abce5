"""Collects the keys of job documents and of the configuration, from fresh JSON Schemas."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from tests.compatibility.surface.running import run_module

_GROUP = "pcm.platforms"
_PLUG_IN = "plugged"


def collect():
    with TemporaryDirectory() as name:
        folder = Path(name)
        _install_plug_in(folder)
        with mock.patch.object(sys, "path", [*sys.path, name]):
            run_module("pcm.schemas", folder)
        job, config = (json.loads((folder / f"{x}.json").read_text()) for x in ("job", "config"))
    yield from _schema_lines("job", job)
    for line in _schema_lines("configuration", config):
        if f"[{_PLUG_IN}]" in line:
            yield f"a package: adds a type of platform with an entry point in {_GROUP}"
        else:
            yield line


def _install_plug_in(folder):
    package = folder / "sample-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: sample\nVersion: 1\n")
    entry = f"[{_GROUP}]\n{_PLUG_IN} = pcm.platforms:HttpSettings\n"
    (package / "entry_points.txt").write_text(entry)


def _schema_lines(subject, schema):
    """In a subject, `*` is any name, `[]` any item of a list, and `[slurm]` a platform's type."""
    if not isinstance(schema, dict):
        return
    types = schema.get("type", [])
    for each in [types] if isinstance(types, str) else types:
        if each in ("array", "object"):
            yield f"{subject}: may be a {'list' if each == 'array' else 'mapping'}"
    yield from (f"{subject}: may be {each!r}" for each in schema.get("enum", ()))
    yield from (f"{subject}: requires {key}" for key in schema.get("required", ()))
    for key, inner in schema.get("properties", {}).items():
        yield f"{subject}: has the key {key}"
        yield from _schema_lines(f"{subject}.{key}", inner)
    yield from _schema_lines(f"{subject}.*", schema.get("additionalProperties"))
    yield from _schema_lines(f"{subject}[]", schema.get("items"))
    for choice in schema.get("anyOf", ()):
        yield from _schema_lines(subject, choice)
    for case in schema.get("allOf", ()):
        (platform_type,) = case["if"]["properties"]["type"]["anyOf"][0]["enum"]
        yield from _schema_lines(f"{subject}[{platform_type}]", case["then"])
