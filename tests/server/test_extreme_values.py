"""Values that a generator seldom tries, one at a time in requests that are otherwise valid."""

from inspect import Parameter

import pytest

from pcm import DatabaseUnavailable, JobSpec, PcmError
from pcm.client.operations import OPERATIONS
from pcm.domain.errors import Unexpected
from tests.support.populated import CALLER, populate
from tests.support.rig import JOB

NUMBERS = [2**31 - 1, 2**31, 2**62 - 1, 2**63, 10**400]
AMOUNTS = ["1e400", "9" * 17, "9" * 400, "1e-400", "NaN"]
SIZES = ["8Ei", "9" * 30 + "Gi"]
DURATIONS = ["999999999d", "3000000d", "9" * 400 + "s"]
TIMES = ["0001-01-01T00:00:00+23:59", "0001-01-01", "9999-12-31T23:59:59-23:59", "9999-12-31"]
TEXTS = ["\U0001f600" * 255, "x" * 5000]
BY_NAME = {
    "cursor": ["9" * 18],
    "month": ["0000-01", "0001-01", "9999-12"],
    **dict.fromkeys(["memory", "card_memory", "shared_memory"], SIZES),
    "expires": DURATIONS + TIMES,
}


def extremes(name, annotation):
    """Return the values to try for a parameter, by its name and the types that it takes."""
    written = str(annotation)
    found = [*BY_NAME.get(name, [])]
    if "Iterable[int]" in written:
        return [*([each] for each in NUMBERS), list(range(70_000))]
    if "Iterable[str]" in written:
        found += [TEXTS[:1], [f"n{each}" for each in range(3000)]]
    for word, values in {
        "int": NUMBERS,
        "Decimal": AMOUNTS,
        "float | str": AMOUNTS,
        "timedelta": DURATIONS,
        "datetime.datetime": TIMES,
        "str": TEXTS,
    }.items():
        found += values if word in written else []
    return found


def fault_of(function, *args):
    """Return the error of a call, if it is the server's fault and not the caller's."""
    try:
        function(*args)
    except (Unexpected, DatabaseUnavailable) as error:
        return error
    except PcmError:
        return None
    return None


@pytest.mark.timeout(600)
def test_no_argument_makes_the_server_fail(sql_rig, east, serve):
    client = serve(sql_rig, rate_limit="100000/s").client(CALLER, "operator")
    known = populate(sql_rig, east)
    usual = {
        "job_id": known["jobs"][0],
        "job_ids": known["jobs"][:1],
        "spec_id": known["specs"][0],
        "specs": known["specs"],
        "platform": "east",
        "kind": "train",
        "kinds": ["train"],
        "user": "other",
        "org": "vision",
        "data_type": "dataset",
        "on": {"east": "ds1"},
        "data": b"job_id\n1\n",
        "document": JobSpec(**JOB),
        "amount": "1",
        "price": "1",
    }
    also = {"set_quota": {"user": "other", "jobs": 1}, "add_spec": {"cpu": 1, "memory": "1Gi"}}
    faults = []

    for operation in OPERATIONS:
        valid = {}
        for name in operation.types:
            default = operation.signature.parameters[name].default
            valid[name] = usual.get(name, "other") if default is Parameter.empty else default
        valid |= {"timeout": 0} | also.get(operation.name, {})
        for name, annotation in operation.types.items():
            for number, value in enumerate(extremes(name, annotation)):
                # A new name for each thing that is added keeps it from being refused as taken.
                new = dict.fromkeys(["name", "source_id"], f"{name}{number}")
                given = valid | (new if operation.creates else {}) | {name: value}
                if fault_of(client._remote.call, operation, given):
                    faults.append(f"{operation.name}({name}={str(value)[:30]})")

    # What was accepted must not spoil later reads.
    reads = (client.snapshot, client.metrics, client.export, client.accounts, client.specs)
    faults += [read.__name__ for read in reads if fault_of(read)]
    assert not faults, "\n".join(faults)


def test_no_field_of_a_job_makes_the_server_fail(sql_rig, serve):
    session = serve(sql_rig, rate_limit="100000/s").session("alice")
    values = NUMBERS + AMOUNTS + SIZES + DURATIONS + TEXTS
    schemas = session.get("/openapi.json").json()["components"]["schemas"]
    fields = schemas["JobDocument"]["properties"]
    changes = [{name: value} for name in fields for value in values]
    changes += [{"resources": {x: y}} for x in fields["resources"]["properties"] for y in values]

    statuses = [session.post("/v1/jobs", json=JOB | each).status_code for each in changes]

    assert [str(x)[:60] for x, status in zip(changes, statuses, strict=True) if status >= 500] == []
    assert session.get("/v1/jobs").status_code == 200


@pytest.mark.parametrize("name", ["Authorization", "Idempotency-Key", "PCM-On-Behalf-Of"])
def test_an_odd_header_is_refused(api, name):
    session = api.session("portal", "operator")

    for value in (b"", b"\xff\xfe", b"x" * 20_000, b"Bearer \xe9", b"\xed\xa0\x80"):
        reply = session.post("/v1/jobs", json=JOB, headers={name: value})
        assert reply.status_code == (401 if name == "Authorization" else 422)
