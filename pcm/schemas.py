"""Generates JSON Schemas for editors. `python -m pcm.schemas FOLDER` writes them.

Pydantic's own schemas would describe the values after parsing, such as a size as a number of bytes.
These describe what people type. They check keys and shapes, and leave the finer rules to PCM.
"""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pcm.config import ConfigFile
from pcm.domain.declaration.document import Declaration
from pcm.domain.jobs import job_fields, labels, pipeline_document
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.release import Release
from pcm.domain.jobs.sweeps import SweepSpec
from pcm.domain.parsing import fields
from pcm.platforms import registry
from pcm.platforms.settings import FormWithSecrets, MaxCardsSetting

Schema = dict[str, Any]

_DIALECT = "http://json-schema.org/draft-07/schema#"
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum"}
# PCM reads every scalar as text, but an editor takes `1e-4` for a number and `no` for false. The
# schemas therefore allow those types too.
_TEXT: Schema = {"type": ["string", "number"]}
_SCALAR: Schema = {"type": ["string", "number", "boolean", "null"]}
_NAMES: Schema = {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]}
_SIZE: Schema = {
    "type": "string",
    "description": "A size with its unit, such as 64Gi or 500M",
    "pattern": r"^\s*\+?[0-9.]+([eE][+-]?[0-9]+)?\s*([KkMmGgTtPpEe][Ii]?[Bb]?|[Bb])\s*$",
}
_SIMPLE: dict[object, Schema] = {
    bool: {
        "type": ["boolean", "string", "integer"],
        "pattern": r"^\s*([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[Yy][Ee][Ss]|[Nn][Oo]|[Oo][Nn]"
        r"|[Oo][Ff][Ff]|[01])\s*$",
    },
    int: {"type": ["integer", "string"], "pattern": r"^\s*[+-]?[0-9]+(\.0*)?\s*$"},
    timedelta: {
        "type": "string",
        "description": "A duration with its unit, such as 90s, 1h30m or 12:00:00",
        "pattern": r"^\s*(([0-9.]+\s*[A-Za-z]+\s*)+|([0-9]+-)?[0-9]+:[0-5][0-9]:[0-5][0-9]\s*)$",
    },
    **dict.fromkeys((str, float, Decimal, Path), _TEXT),
}
_LABELS: Schema = {
    "type": "object",
    "additionalProperties": {"type": ["string", "number", "boolean"]},
    "maxProperties": labels.MAX_LABELS,
}
_CARDS = _SIMPLE[int] | {"minimum": 0}


def job_schema() -> Schema:
    schema = schema_of(SweepSpec)
    del schema["required"]
    schema["properties"]["steps"] = _steps_schema(lambda name: {"$ref": f"#/properties/{name}"})
    return {"$schema": _DIALECT, "title": "PCM job document", **schema}


def declaration_schema() -> Schema:
    return {"$schema": _DIALECT, "title": "PCM declaration", **schema_of(Declaration)}


def schema_of(document: type) -> Schema:
    """Return the schema of one type of document, as a part of a larger schema."""
    if document is Release:
        # Its keys may be in any letter case, and unknown ones are ignored.
        return {"type": "object", "description": "A data service's report, with `scheduledDatas`."}
    if document is PipelineSpec:
        schema = _form_schema(JobSpec)
        steps = _steps_schema(schema["properties"].__getitem__)
        return schema | {
            "properties": schema["properties"] | {"steps": steps},
            "required": ["steps"],
        }
    schema = _form_schema(document)
    if document is SweepSpec:
        grid = _mapping_or_pairs({"type": "array", "items": _SCALAR})
        schema["properties"]["sweep"]["properties"]["grid"] = grid
    return schema


def config_schema() -> Schema:
    """Return the configuration's schema. It covers a plug-in's platform only if it is installed."""
    cases = [
        {
            "if": {"properties": {"type": _one_of([name])}, "required": ["type"]},
            "then": _form_schema(settings),
        }
        for name in registry.type_names()
        if (settings := registry.settings_class(name))
    ]
    platform = {
        "type": "object",
        "required": ["type"],
        "properties": {"type": {"type": "string", "examples": registry.type_names()}},
        "allOf": cases,
    }
    schema = _form_schema(ConfigFile)
    schema["properties"]["platforms"]["additionalProperties"] = platform
    return {"$schema": _DIALECT, "title": "PCM configuration", **_nullable(schema)}


def files() -> dict[str, str]:
    """Return the text of each schema, by its file's name."""
    schemas = {"job.json": job_schema(), "config.json": config_schema()}
    schemas["declaration.json"] = declaration_schema()
    return {name: json.dumps(schema, indent=1) + "\n" for name, schema in schemas.items()}


def _steps_schema(field_schema: Callable[[str], Schema]) -> Schema:
    """Return the schema of a pipeline's `steps`, given that of each of a job's fields."""
    names = [name for name in JobSpec.key_names() if name not in pipeline_document.ONLY_AT_THE_TOP]
    properties = {name: field_schema(name) for name in names}
    # In a step, a null entry drops the default entry of that name.
    for name, entry in (("labels", _SCALAR), ("inputs", _nullable(_TEXT))):
        properties[name] = {"type": ["object", "null"], "additionalProperties": entry}
    step = {"type": ["object", "null"], "properties": properties, "additionalProperties": False}
    return {
        "type": "object",
        "propertyNames": {"pattern": f"^{pipeline_document.STEP_NAME.pattern}$"},
        "additionalProperties": step,
        "minProperties": 1,
        "maxProperties": pipeline_document.MAX_STEPS,
    }


def _form_schema(form: type[fields.Form]) -> Schema:
    secrets = form.secret_names() if issubclass(form, FormWithSecrets) else []
    properties, required = {}, []
    for name, field in form.model_fields.items():
        key = field.alias or name
        if name in secrets:
            properties[key] = _SCALAR | {"description": "As typed, or ${VARIABLE}"}
            properties[f"{key}_file"] = _nullable(_TEXT | {"description": f"A file with the {key}"})
        # A platform may work out a setting that is left out, as Kubernetes does its url.
        elif field.is_required() and key != "url":
            properties[key] = _value_schema(field.annotation, field.metadata)
            required.append(key)
        else:
            properties[key] = _nullable(_value_schema(field.annotation, field.metadata))
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return schema | ({"required": required} if required else {})


def _value_schema(annotation: Any, metadata: Sequence[Any] = ()) -> Schema:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _value_schema(arguments[0], [*metadata, *arguments[1:]])
    if custom := _custom_schema(metadata):
        return custom
    if origin in (Union, UnionType):
        choices = [_value_schema(each, metadata) for each in arguments if each is not NoneType]
        return choices[0] if len(choices) == 1 else {"anyOf": choices}
    if origin in (dict, Mapping):
        values = _value_schema(arguments[1])
        may_be_null = NoneType in get_args(arguments[1])
        return {
            "type": "object",
            "additionalProperties": _nullable(values) if may_be_null else values,
        }
    if origin in (tuple, list, frozenset):
        return {"type": "array", "items": _value_schema(arguments[0])}
    if isinstance(annotation, type) and issubclass(annotation, fields.Form):
        return _form_schema(annotation)
    limits = [limit for item in metadata for limit in getattr(item, "metadata", [item])]
    bounds = {
        keyword: getattr(limit, attribute)
        for limit in limits
        for attribute, keyword in _BOUNDS.items()
        if hasattr(limit, attribute)
    }
    return _SIMPLE.get(annotation, {}) | bounds


def _custom_schema(metadata: Sequence[Any]) -> Schema | None:
    """Return the schema of a type that is written in one shape and parsed into another, or None."""
    special = (
        (fields.Size, _SIZE),
        (job_fields.Params, _mapping_or_pairs(_SCALAR)),
        (job_fields.Variables, _mapping_or_pairs(_SCALAR)),
        (labels.Labels, _LABELS),
        (job_fields.PlatformNames, _NAMES),
        (job_fields.JobIds, _NAMES),
        (job_fields.Setup, {"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}),
        (MaxCardsSetting, {"anyOf": [_CARDS, {"type": "object", "additionalProperties": _CARDS}]}),
        (
            job_fields.Command,
            {"anyOf": [_SCALAR, {"type": "object", "additionalProperties": _SCALAR}]},
        ),
    )
    for item in metadata:
        if isinstance(item, fields.OneOf):
            return _one_of(item.spellings)
        for alias, schema in special:
            if item is get_args(alias)[1]:
                return schema
    return None


def _mapping_or_pairs(value: Schema) -> Schema:
    pair = {"type": "array", "items": [{"type": "string"}, value], "minItems": 2, "maxItems": 2}
    return {"type": ["object", "array"], "additionalProperties": value, "items": pair}


def _one_of(spellings: Sequence[str]) -> Schema:
    """Return the schema of a choice. An editor offers the list, and the pattern allows any case."""
    any_case = (
        "".join(f"[{c.upper()}{c.lower()}]" if c.isalpha() else c for c in word)
        for word in spellings
    )
    pattern = f"^({'|'.join(any_case)})$"
    return {"anyOf": [{"enum": list(spellings)}, {"type": "string", "pattern": pattern}]}


def _nullable(schema: Schema) -> Schema:
    """Return the schema with null allowed too, because PCM treats null as not given."""
    if "anyOf" in schema:
        return schema | {"anyOf": [*schema["anyOf"], {"type": "null"}]}
    if "type" not in schema:
        return schema
    types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    return schema | {"type": list(dict.fromkeys([*types, "null"]))}


if __name__ == "__main__":
    for file, text in files().items():
        Path(sys.argv[1], file).write_text(text, encoding="utf-8")
