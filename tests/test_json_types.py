"""For real values of every type that a `Client` returns, the JSON, schema and decoder agree."""

import dataclasses
import inspect
import json
import os
from contextlib import chdir
from datetime import datetime
from typing import get_args, get_type_hints
from unittest import mock

import pytest
from jsonschema import Draft202012Validator

from pcm import Client, Job
from pcm.domain.jobs.views import Candidate
from pcm.domain.json_types import decode, encode, schemas
from pcm.domain.monitoring.health import ComponentHealth, of_beat, of_control
from pcm.domain.platforms.inquiries import Load
from pcm.domain.reasons import Objection
from pcm.emulators.c2net import C2NetEmulator
from pcm.server.replies import result_to_bytes, to_bytes
from tests.compatibility import scenarios, views
from tests.compatibility.stage import staged
from tests.support.imported_jobs import imported
from tests.support.rig import JOB, Rig
from tests.support.waiting import eventually

RETURNED = {
    name: get_type_hints(method)["return"]
    for name, method in inspect.getmembers(Client, inspect.isfunction)
    if not name.startswith("_")
}
ANNOTATIONS = list(dict.fromkeys([*RETURNED.values(), ComponentHealth, Objection]))


def from_a_busy_installation(folder):
    """Yield results from the installation that the compatibility tests store."""
    with staged(folder, f"sqlite:///{folder / 'pcm.db'}", scenarios.START) as stage, chdir(folder):
        client = stage.client
        calls = scenarios.working(stage) + views.calls(client, scenarios.MONTHS)
        for method, arguments, keywords in calls:
            yield getattr(client, method)(*arguments, **keywords)
        yield client.submit(JOB | {"command": "python train.py &"})
        yield client.import_jobs("earlier.jsonl")
        imported(stage.rig, {"flavour": "no-such-flavour"})
        yield client.backfill(offline=True)
        yield client.add_user("root", role="operator")
        yield client.revoke_token((token := client.create_token("root")).id)
        yield token
        yield client.set_secret("API_KEY", "hunter22")
        yield client.secrets()
        yield client.add_schedule("weekly", JOB, cron="@weekly")
        yield client.schedules()
        yield client.whoami()
        yield client.snapshot_limits()
        yield client.check_storage()
        yield client.mark_restored()


def from_a_platform_that_reports_its_load(folder):
    """Yield results whose times come from a running clock, and so have microseconds."""
    url = f"sqlite:///{folder / 'pcm.db'}"
    with C2NetEmulator() as site, Rig(folder, url, {"net": site}) as rig:
        rig.add_worker()
        rig.step()
        yield rig.answer(rig.client.overview, "net")
        yield rig.answer(rig.client.images, "net")
        rig.client.add_org("vision")
        yield rig.client.apply({"orgs": [{"name": "speech", "members": ["alice"]}]})
        yield of_beat(None, of_control(None, rig.now, rig.now), rig.now)
        yield of_control(None, rig.now, rig.now)


def from_a_sweep_that_leaves_files(folder):
    url, command = (
        f"sqlite:///{folder / 'pcm.db'}",
        """echo '{"n": 1}' >"${PCM_OUTPUT:?}/metrics.json" """,
    )
    with (
        mock.patch.dict(os.environ, PCM_HOME=str(folder)),
        Rig(folder, url, {"local": {"type": "local"}}) as rig,
    ):
        rig.add_worker()
        rig.step()
        document = {
            "user": "alice",
            "command": f'{command} && : "$@"',
            "sweep": {"grid": {"n": [1]}},
        }
        sweep = rig.client.submit_sweep(document)
        eventually(lambda: rig.run_for(1) or rig.client.get(sweep.jobs[0]).metrics)
        yield rig.client.best_of_sweep(sweep.id, max="n")
        yield rig.client.outputs(sweep.jobs[0])
        yield rig.client.download(sweep.jobs[0], to=folder / "results")


def records_in(value):
    """Yield each dataclass instance in a value, however deep it lies."""
    if dataclasses.is_dataclass(value):
        yield value
        value = vars(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for each in value:
            yield from records_in(each)


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """Real values, by their class."""
    found = {}
    for source in (
        from_a_busy_installation,
        from_a_platform_that_reports_its_load,
        from_a_sweep_that_leaves_files,
    ):
        for record in records_in(list(source(tmp_path_factory.mktemp("json")))):
            found.setdefault(type(record), []).append(record)
    return found


def classes_in(annotation):
    """Yield the dataclasses that an annotation names, and those that their fields name."""
    inner = get_args(annotation)
    if dataclasses.is_dataclass(annotation):
        yield annotation
        hints = get_type_hints(annotation)
        inner = [hints[field.name] for field in dataclasses.fields(annotation)]
    for each in inner:
        yield from classes_in(each)


CLASSES = {cls for annotation in ANNOTATIONS for cls in classes_in(annotation)}
each_class = pytest.mark.parametrize("cls", sorted(CLASSES, key=str), ids=lambda x: x.__name__)


def as_received(value):
    """Return what should survive of a value. Unlike `==`, it also compares types and warnings."""
    if dataclasses.is_dataclass(value):
        return type(value), {k: as_received(v) for k, v in vars(value).items() if k != "repeated"}
    if isinstance(value, dict):
        return {key: as_received(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(as_received, value))
    if isinstance(value, datetime):
        return value.replace(microsecond=value.microsecond // 1000 * 1000)
    return type(value), value


def sent(cls, value):
    return json.loads(json.dumps(encode(cls, value), allow_nan=False))


@each_class
def test_every_returned_type_has_a_real_value_here(cls, records):
    assert cls in records, "make one of this file's sources of values yield one"


@each_class
def test_the_json_matches_its_schema_and_has_no_other_key(cls, records):
    (root,), components = schemas([cls])
    closed = {name: each | {"additionalProperties": False} for name, each in components.items()}
    validator = Draft202012Validator(root | {"components": {"schemas": closed}})

    for record in records.get(cls, ()):
        validator.validate(sent(cls, record))


@each_class
def test_the_json_is_read_back_as_the_same_value(cls, records):
    for record in records.get(cls, ()):
        received = decode(cls, sent(cls, record) | {"added_later": 1})

        assert as_received(received) == as_received(record)
        assert json.dumps(encode(cls, received)) == json.dumps(encode(cls, record))


@each_class
def test_the_servers_faster_writing_gives_the_same_text(cls, records):
    for record in 2 * list(records.get(cls, ())):
        assert result_to_bytes(cls, record) == to_bytes(encode(cls, record))


def test_text_that_is_not_unicode_is_replaced_in_a_shared_value_and_beside_one(records):
    job = next(job for job in records[Job] if job.candidates)
    in_shared = dataclasses.replace(job, candidates=(Candidate("east", "a\ud800"),))
    beside = dataclasses.replace(job, name="a\ud800")

    assert json.loads(result_to_bytes(Job, in_shared))["candidates"][0]["cluster_id"] == "a?"
    assert json.loads(result_to_bytes(Job, beside)) == job.to_json() | {"name": "a?"}


def test_all_returned_types_share_one_valid_set_of_components():
    roots, components = schemas(ANNOTATIONS)

    for schema in (*roots, *components.values()):
        Draft202012Validator.check_schema(schema)
        assert schema.get("additionalProperties") is not False
    assert {"Job", "JobState", "ReasonCode", "PlatformHealth", "Objection"} <= components.keys()


def test_a_repeated_submit_has_the_json_of_the_first(records):
    repeated = next(job for job in records[Job] if job.repeated)

    assert repeated.to_json() == dataclasses.replace(repeated, repeated=False).to_json()


def test_a_name_that_a_platform_lacks_is_null(records):
    assert {(load.queue, load.to_json()["queue"]) for load in records[Load]} == {("", None)}
