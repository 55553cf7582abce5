"""An older program cannot read a new member, so the stored ones belong to the schema."""

from pydantic import TypeAdapter

from pcm.store import schema, tables
from pcm.store.columns import Choice, TypedJson

REVISION = "0001"
MEMBERS = {
    "AttemptState": "failed lost pending refused running stopped submitting succeeded",
    "Carries": """
        code command dataset env image model output params resources.internet resources.nodes script
        service.framework service.port
    """,
    "Code": """
        abandoned budget budget_exhausted call_failed cordoned credentials_rejected dependency
        dependency_failed imported in_line internal_error job_failed lost max_active max_parallel
        max_runtime max_wait missing_data moved no_capacity no_matching_spec no_platform no_worker
        not_a_candidate not_allowed not_synced outcome_unknown outranked over_limit platform_queue
        platform_throttled platform_unreachable quota rejected restoring saved spec_not_shelved
        spec_unavailable stopped_by_platform stopped_by_user sweep_paused unplaceable unpriced
        unsupported
    """,
    "DeliveryState": "delivered failed pending",
    "Duty": """
        pcm.answer_inquiries pcm.backfill_specs pcm.check_jobs pcm.fetch_logs pcm.place pcm.poll
        pcm.probe pcm.prune pcm.send_webhooks pcm.submit pcm.survey pcm.sweep_strays pcm.sync_specs
        pcm.tick
    """,
    "EventType": """
        abandoned accepted adopted call_failed endpoint in_doubt moving platform_held
        platform_resumed recovered remote_state restarted restored state stray sweep_paused
        sync_failed
    """,
    "Extras": "algorithms balance datasets images load notebook_token",
    "Health": "credentials_rejected ok throttled unknown unreachable",
    "JobState": "failed pending queued running saved stopped stopping submitting succeeded",
    "Kind": "benchmark inference notebook service train",
    "LineType": "charge correction twin",
    "Needs": """
        code command dataset env image model output params resources.internet resources.nodes script
        service.framework service.port
    """,
    "Scope": "org user",
    "Several": """
        code command dataset env image model output params resources.internet resources.nodes script
        service.framework service.port
    """,
    "Shelf": "off_shelf on_shelf unverified",
    "SurveyState": "listed skipped waiting",
    "Syntax": """
        code command dataset env image model output params resources.internet resources.nodes script
        service.framework service.port
    """,
}


def enumerations(node, name):
    """From a JSON schema. A `Literal` goes by the name of the field that holds it."""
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
            held = (
                column.type.members if isinstance(column.type, Choice) else column.type.value_type
            )
            for name, members in enumerations(TypeAdapter(held).json_schema(), str(column)):
                found.setdefault(name, set()).update(members)
    return found


def test_the_stored_members_change_only_with_the_revision():
    pinned = {name: set(members.split()) for name, members in MEMBERS.items()}

    assert schema.REVISIONS[-1] == REVISION, "pin the new revision's members here"
    assert stored_members() == pinned, "this needs a migration, even an empty one"
