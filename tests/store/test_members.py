"""An older program cannot read a new member or field, so the stored ones belong to the schema.

Only the schema's revision keeps an older program away from them. A change to any of them therefore
needs a migration, even an empty one.
"""

import json
from pathlib import Path
from typing import Annotated, get_args, get_origin

from pydantic import BaseModel, TypeAdapter

from pcm import JobSpec, SweepSpec
from pcm.domain.names import MAX_REPLICAS
from pcm.domain.parsing.fields import OneOf
from pcm.store import schema, tables
from pcm.store.columns import Choice, TypedJson

REVISION = "0006"
MEMBERS = {
    "AttemptState": "failed lost pending refused running stopped submitting succeeded",
    "Carries": """
        code command dataset env image inputs model output params resources.internet resources.nodes
        resume script secrets service.framework service.port setup shell workdir
    """,
    "Code": """
        abandoned budget budget_exhausted call_failed cordoned credentials_rejected dependency
        dependency_failed files_missing imported in_line internal_error job_failed lost max_active
        max_cards max_parallel max_runtime max_wait missing_data moved no_capacity no_matching_spec
        no_platform no_worker not_a_candidate not_allowed not_synced outcome_unknown outranked
        over_limit platform_queue platform_throttled platform_unreachable quota rejected reserved
        restoring saved spec_not_shelved spec_unavailable staging stopped_by_platform
        stopped_by_user sweep_paused unplaceable unpriced unsupported
    """,
    "DeliveryState": "delivered failed pending",
    "Duty": """
        pcm.answer_inquiries pcm.backfill_specs pcm.check_jobs pcm.collect pcm.discard
        pcm.enforce_budgets pcm.fetch_logs pcm.move_jobs pcm.place pcm.poll pcm.poll_parts pcm.probe
        pcm.prune pcm.resolve_dependencies pcm.run_schedules pcm.send_webhooks pcm.stage pcm.submit
        pcm.survey pcm.sweep_strays pcm.sync_specs pcm.tick
    """,
    "EventType": """
        abandoned accepted adopted call_failed endpoint in_doubt moving outputs platform_held
        platform_resumed recovered remote_state restarted restored state stray sweep_paused
        sync_failed
    """,
    "Extras": "algorithms balance datasets images load notebook_token",
    "Folder": "checkpoint output",
    "Health": "credentials_rejected ok throttled unknown unreachable",
    "JobState": "failed pending queued running saved stopped stopping submitting succeeded",
    "Kind": "benchmark inference notebook service train",
    "Level": "org platform sweep user",
    "LineType": "charge correction twin",
    "Needs": """
        code command dataset env image inputs model output params resources.internet resources.nodes
        resume script secrets service.framework service.port setup shell workdir
    """,
    "OccurrenceOutcome": "refused skipped submitted",
    "Only With Workdir": """
        code command dataset env image inputs model output params resources.internet resources.nodes
        resume script secrets service.framework service.port setup shell workdir
    """,
    "OutputState": "collecting expired failed not_collected ready unavailable",
    "Overlap": "allow replace skip",
    "Remedies": """
        code command dataset env image inputs model output params resources.internet resources.nodes
        resume script secrets service.framework service.port setup shell workdir
    """,
    "Rights": "direct owner plain_user",
    "Role": "operator service user viewer",
    "Scope": "org user",
    "Several": """
        code command dataset env image inputs model output params resources.internet resources.nodes
        resume script secrets service.framework service.port setup shell workdir
    """,
    "Shelf": "off_shelf on_shelf unverified",
    "SnapshotState": "expired stored uploading",
    "Stage": "done due",
    "SurveyState": "listed skipped waiting",
    "Syntax": """
        code command dataset env image inputs model output params resources.internet resources.nodes
        resume script secrets service.framework service.port setup shell workdir
    """,
    "Usual Shell": "bash sh",
}


def enumerations(node, name):
    """Yield the name and members of each enumeration in a JSON schema.

    A `Literal` has no name of its own, so it gets the name of its field.
    """
    if isinstance(node, list):
        for each in node:
            yield from enumerations(each, name)
    elif isinstance(node, dict):
        name = node.get("title", name)
        if "enum" in node or "const" in node:
            yield name, node.get("enum") or [node["const"]]
        yield from enumerations(list(node.values()), name)


def stored_members():
    found = {}
    for column in (each for table in tables.metadata.tables.values() for each in table.c):
        if isinstance(column.type, Choice | TypedJson):
            is_choice = isinstance(column.type, Choice)
            stored_type = column.type.members if is_choice else column.type.value_type
            for name, members in enumerations(TypeAdapter(stored_type).json_schema(), str(column)):
                found.setdefault(name, set()).update(members)
    return found


def test_the_stored_members_change_only_with_the_revision():
    pinned = {name: set(members.split()) for name, members in MEMBERS.items()}

    assert schema.REVISIONS[-1] == REVISION, "pin the new revision's members here"
    assert stored_members() == pinned, "add a migration if this change has none, and update MEMBERS"


def fields(node, path, definitions):
    """Yield a line for each value that a JSON schema allows: its path, type, limits and default."""
    node = {key: value for key, value in node.items() if key not in ("title", "description")}
    if reference := node.pop("$ref", None):
        yield from fields(definitions[reference.rpartition("/")[2]] | node, path, definitions)
        return
    if alternatives := node.pop("anyOf", None):
        for alternative in alternatives:
            yield from fields(node | alternative, path, definitions)
        return
    children = {f".{name}": child for name, child in node.pop("properties", {}).items()}
    children |= {f"[{index}]": child for index, child in enumerate(node.pop("prefixItems", ()))}
    for key, step in (("items", "[]"), ("additionalProperties", ".*"), ("propertyNames", ".key")):
        if isinstance(node.get(key), dict):
            children[step] = node.pop(key)
    # The pattern that pydantic gives for a decimal number varies with pydantic's version.
    node.pop("pattern", None)
    for key in node.keys() & {"enum", "required"}:
        node[key] = sorted(node[key])
    yield " ".join([path, *(f"{key}={json.dumps(node[key])}" for key in sorted(node))])
    for step, child in children.items():
        yield from fields(child, path + step, definitions)


def text_choices(annotation, path):
    """Yield a line for each text field with a fixed set of values, which its schema leaves out."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield from text_choices(field.rebuild_annotation(), f"{path}.{name}")
    for argument in get_args(annotation):
        is_text = get_origin(annotation) is Annotated and get_args(annotation)[0] is str
        if is_text and isinstance(argument, OneOf):
            yield f"{path} enum={json.dumps(sorted(argument.spellings))}"
        yield from text_choices(argument, path)


def stored_fields():
    types = {"jobs.document": JobSpec, "sweeps.document": SweepSpec}
    for table in tables.metadata.tables.values():
        types |= {str(x): x.type.value_type for x in table.c if isinstance(x.type, TypedJson)}
    # A validator checks this limit, so no schema shows it.
    lines = {f"jobs.document.replicas le={MAX_REPLICAS}"}
    for column, stored_type in types.items():
        root = TypeAdapter(stored_type).json_schema()
        definitions = root.pop("$defs", {})
        lines.update(fields(root, column, definitions), text_choices(stored_type, column))
    return sorted(lines)


def test_the_stored_fields_change_only_with_the_revision(tmp_path):
    pinned = Path(__file__).with_name("stored_fields") / f"{schema.REVISIONS[-1]}.txt"
    found = tmp_path / pinned.name
    found.write_text("".join(f"{line}\n" for line in stored_fields()))

    assert pinned.exists(), f"pin the new revision's fields: mv {found} {pinned}"
    assert found.read_text() == pinned.read_text(), "this needs a migration, even an empty one"
