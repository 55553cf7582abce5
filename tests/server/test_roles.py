"""Walks every route of the OpenAPI document as every kind of caller.

Each request is well formed, and is about alice's job, sweep or token, which the organisation lab
pays for. A new route fails here until it has an entry in `ROUTES`.
"""

import hashlib
import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import pytest

from pcm.domain.identity.policy import Action
from pcm.server import app
from pcm.server.console.routes import console_routes
from pcm.store import webhooks
from tests.support.rig import JOB
from tests.support.workdirs import archive_of

# Each caller's registered name, role, and the user whom they act for.
CALLERS = {
    "owner": ("alice", "user", None),
    "manager": ("mia", "user", None),
    "stranger": ("bob", "user", None),
    "viewer": ("vera", "viewer", None),
    "service": ("portal", "service", None),
    "service for owner": ("portal", "service", "alice"),
    "service for manager": ("portal", "service", "mia"),
    "operator": ("olga", "operator", None),
    "operator for stranger": ("olga", "operator", "bob"),
}
AS_OWNER = {"owner", "service for owner"}
AS_USERS = AS_OWNER | {"manager", "stranger", "service for manager", "operator for stranger"}


class Access(NamedTuple):
    """Operators are always allowed. Whoever is neither `allowed` nor `hidden` gets 403."""

    allowed: set[str] = frozenset()
    hidden: set[str] = frozenset()
    """These get 404, as if there were no such thing."""


OPERATORS = Access()
VIEWERS = Access({"viewer"})
USERS = Access(AS_USERS)
USERS_AND_VIEWERS = Access(AS_USERS | {"viewer"})
EVERYONE = Access(set(CALLERS))
THEMSELVES = Access({name for name in CALLERS if " for " not in name})
JOB_READERS = Access(AS_OWNER | {"manager", "viewer"}, AS_USERS - AS_OWNER - {"manager"})
JOB_MANAGERS = JOB_READERS._replace(allowed=AS_OWNER | {"manager"})
JOB_OWNER = JOB_READERS._replace(allowed=AS_OWNER)
TOKEN_OWNER = Access({"owner"}, THEMSELVES.allowed - {"owner", "operator"})

DOCUMENT = {"image": "img1", "command": "python train.py"}
GRID = {"sweep": {"grid": {"lr": [1, 2]}}}
STEPS = {"steps": {"train": {}, "evaluate": {"after": "train"}}}
IMPORT = "id,platform,user,state,created_at\nold-1,east,alice,succeeded,2020-01-01T00:00Z\n"

# Each route has who may use it, and what to send: a query, or a body.
ROUTES = {
    "GET /v1/whoami": (EVERYONE,),
    "GET /v1/jobs": (USERS_AND_VIEWERS,),
    "GET /v1/jobs/{id}": (JOB_READERS,),
    "GET /v1/jobs/{id}/why": (JOB_READERS,),
    "GET /v1/jobs/{id}/events": (JOB_READERS,),
    "GET /v1/jobs/{id}/wait": (JOB_READERS, "?timeout=0"),
    "GET /v1/jobs/{id}/logs": (JOB_MANAGERS, "?timeout=0"),
    "GET /v1/jobs/{id}/outputs": (JOB_MANAGERS,),
    "GET /v1/jobs/{id}/outputs/{path}": (JOB_MANAGERS,),
    "GET /v1/jobs/{id}/output-bytes": (JOB_MANAGERS, "?path=a"),
    "GET /v1/jobs/{id}/address": (JOB_OWNER,),
    "POST /v1/job-lookups": (JOB_READERS, {"job_ids": ["JOB"]}),
    "POST /v1/id-lookups": (JOB_READERS, {"references": ["JOB"]}),
    "POST /v1/jobs": (USERS, DOCUMENT),
    "POST /v1/job-batches": (USERS, {"documents": [DOCUMENT]}),
    "POST /v1/plans": (USERS, DOCUMENT),
    "GET /v1/snapshot-limits": (USERS,),
    "POST /v1/snapshots": (USERS, archive_of()),
    # Each caller renews the snapshot that they have just uploaded.
    "POST /v1/snapshots/{digest}/renew": (USERS,),
    "POST /v1/priorities": (OPERATORS, {"job_ids": ["JOB"], "reason": "a deadline"}),
    "POST /v1/jobs/{id}/refresh": (JOB_MANAGERS, {"timeout": 0}),
    "POST /v1/jobs/{id}/release": (JOB_OWNER,),
    "POST /v1/jobs/{id}/stop": (JOB_MANAGERS,),
    "POST /v1/stops": (JOB_MANAGERS, {"job_ids": ["JOB"]}),
    "POST /v1/jobs/{id}/restart": (JOB_OWNER,),
    "POST /v1/jobs/{id}/abandon": (OPERATORS,),
    "POST /v1/jobs/{id}/corrections": (OPERATORS, {"amount": "1", "reason": "a mistake"}),
    "POST /v1/sweeps": (USERS, DOCUMENT | GRID),
    "GET /v1/sweeps/{id}": (JOB_READERS,),
    "GET /v1/sweeps/{id}/best": (JOB_MANAGERS, "?max=accuracy"),
    "POST /v1/sweeps/{id}/resume": (JOB_OWNER,),
    "POST /v1/sweeps/{id}/retry": (JOB_OWNER,),
    "POST /v1/pipelines": (USERS, DOCUMENT | STEPS),
    "POST /v1/pipelines/plans": (USERS, DOCUMENT | STEPS),
    "GET /v1/pipelines": (USERS_AND_VIEWERS,),
    "GET /v1/pipelines/{id}": (JOB_READERS,),
    "POST /v1/pipelines/{id}/retry": (JOB_OWNER,),
    "GET /v1/events": (EVERYONE,),
    "GET /v1/accounts": (USERS_AND_VIEWERS,),
    "GET /v1/usage": (USERS_AND_VIEWERS,),
    "GET /v1/ledger": (JOB_READERS, "?job_id=JOB"),
    "GET /v1/quotas": (USERS_AND_VIEWERS,),
    "PATCH /v1/quotas": (OPERATORS, {"org": "lab", "budget": "1000000"}),
    "DELETE /v1/quotas": (OPERATORS, "?org=lab"),
    "GET /v1/specs": (USERS_AND_VIEWERS,),
    "GET /v1/queues": (VIEWERS,),
    "GET /v1/spec-changes": (VIEWERS,),
    "POST /v1/specs": (OPERATORS, {"platform": "east", "source_id": "big", "cpu": 4}),
    "PUT /v1/specs/{id}/price": (OPERATORS, {"price": "0"}),
    "POST /v1/specs/{id}/unshelve": (OPERATORS,),
    "POST /v1/specs/{id}/shelve": (OPERATORS,),
    "POST /v1/syncs": (OPERATORS, {"timeout": 0}),
    "GET /v1/orgs": (VIEWERS,),
    "POST /v1/orgs": (OPERATORS, {"name": "another"}),
    "GET /v1/orgs/{name}": (VIEWERS,),
    "PATCH /v1/orgs/{name}/members": (OPERATORS, {"add": ["bob"]}),
    "PATCH /v1/orgs/{name}/managers": (OPERATORS, {"add": ["bob"]}),
    "DELETE /v1/orgs/{name}": (OPERATORS,),
    "GET /v1/scenes": (VIEWERS,),
    "POST /v1/scenes": (OPERATORS, {"name": "own", "kind": "train", "specs": [1]}),
    "PATCH /v1/scenes/{name}": (OPERATORS, {"orgs": ["lab"]}),
    "DELETE /v1/scenes/{name}": (OPERATORS,),
    "GET /v1/data-copies": (VIEWERS,),
    "PATCH /v1/data-copies": (OPERATORS, {"data_type": "image", "name": "a", "on": {"east": "b"}}),
    "DELETE /v1/data-copies": (OPERATORS, "?data_type=image&name=a"),
    "GET /v1/platforms": (EVERYONE,),
    "GET /v1/components": (EVERYONE,),
    "GET /v1/platforms/{name}": (VIEWERS, "?timeout=0"),
    "GET /v1/platforms/{name}/images": (OPERATORS, "?timeout=0"),
    "GET /v1/platforms/{name}/datasets": (OPERATORS, "?timeout=0"),
    "GET /v1/platforms/{name}/algorithms": (OPERATORS, "?timeout=0"),
    "PUT /v1/platforms/{name}/cordon": (OPERATORS,),
    "DELETE /v1/platforms/{name}/cordon": (OPERATORS,),
    "GET /v1/snapshot": (VIEWERS,),
    "GET /v1/metrics": (VIEWERS,),
    "POST /v1/storage-checks": (OPERATORS,),
    "GET /v1/audit-entries": (OPERATORS,),
    "POST /v1/imports": (OPERATORS, IMPORT.encode()),
    "POST /v1/backfills": (OPERATORS, {"offline": True}),
    "POST /v1/backfill-lookups": (OPERATORS,),
    "GET /v1/webhooks": (OPERATORS,),
    "GET /v1/deliveries": (OPERATORS,),
    "POST /v1/resends": (OPERATORS, {"delivery_ids": []}),
    "DELETE /v1/webhooks/{name}": (OPERATORS,),
    "GET /v1/users": (OPERATORS,),
    "POST /v1/users": (OPERATORS, {"name": "eve", "role": "operator"}),
    "GET /v1/users/{name}": (OPERATORS,),
    "PATCH /v1/users/{name}": (OPERATORS, {"role": "operator"}),
    "GET /v1/tokens": (THEMSELVES,),
    "POST /v1/tokens": (OPERATORS, {"user": "alice"}),
    "DELETE /v1/tokens/{id}": (TOKEN_OWNER,),
    "GET /v1/secrets": (USERS,),
    "PUT /v1/secrets/{name}": (Access(AS_USERS - {"operator for stranger"}), {"value": "hunter22"}),
    "DELETE /v1/secrets/{name}": (Access(AS_OWNER), "?user=alice"),
    "GET /v1/schedules": (USERS,),
    "POST /v1/schedules": (USERS, {"name": "other", "cron": "@daily", "document": DOCUMENT}),
    "POST /v1/schedules/{name}/pause": (Access(AS_OWNER), {"user": "alice"}),
    "POST /v1/schedules/{name}/resume": (Access(AS_OWNER), {"user": "alice"}),
    "DELETE /v1/schedules/{name}": (Access(AS_OWNER), "?user=alice"),
    "GET /v1/declaration": (OPERATORS,),
    "PATCH /v1/declaration": (OPERATORS, {}),
    "POST /v1/surveys": (OPERATORS,),
    "GET /v1/surveys": (VIEWERS,),
    "POST /v1/surveys/{platform}/skip": (OPERATORS,),
}


@pytest.fixture
def send(api, rig):
    """`send(session, route)` makes the route's request."""
    api.token("mia"), api.token("alice")
    rig.direct.set_secret("API_KEY", "hunter22", user="alice")
    rig.client.add_org("lab", ["alice"])
    rig.client.change_managers("lab", add=["mia"])
    with rig.db.write() as tx:
        webhooks.register(tx, ["old"], 0)
    subjects = {
        "jobs": rig.submit(hold=True),
        "sweeps": rig.client.submit_sweep(JOB | GRID).id,
        "pipelines": rig.client.submit_pipeline(JOB | STEPS).id,
        "tokens": rig.client.create_token("alice").id,
        "snapshots": hashlib.sha256().hexdigest(),
        "specs": "1",
        "orgs": "lab",
        "scenes": "own",
        "platforms": "east",
        "surveys": "east",
        "webhooks": "old",
        "users": "alice",
        "secrets": "API_KEY",
        "schedules": rig.client.add_schedule("nightly", JOB, cron="@daily").name,
    }

    def send(session, route):
        (verb, path), (_, *given) = route.split(), ROUTES[route]
        path = re.sub(r"\{\w+\}", lambda _: subjects[path.split("/")[2]], path)
        what = given[0] if given else b""
        if isinstance(what, dict):
            what = json.dumps(what).encode()
        if isinstance(what, str):
            return session.request(verb, path + what.replace("JOB", subjects["jobs"]))
        return session.request(verb, path, data=what.replace(b"JOB", subjects["jobs"].encode()))

    return send


@pytest.fixture
def commits(rig):
    """`commits()` gives a number that changes whenever anything in the database does."""
    rig.workers[0].stop_timer()
    with closing(sqlite3.connect(rig.db.url.database)) as connection:
        yield lambda: connection.execute("PRAGMA data_version").fetchone()


def test_every_route_has_an_entry(api):
    paths = api.session().get("/openapi.json").json()["paths"]

    assert {f"{verb.upper()} {path}" for path in paths for verb in paths[path]} == set(ROUTES)


def test_only_probes_sign_in_and_the_console_are_left_out_of_the_document(api):
    served = {route.path_format for route in app.create_app(api.runtime).routes}
    served -= {path.replace(":path}", "}") for _, path, _ in console_routes()}

    assert served - {route.split()[1] for route in ROUTES} == {
        "/openapi.json",
        "/healthz",
        "/readyz",
        "/auth/login",
        "/auth/callback",
        "/auth/methods",
    }


@pytest.mark.parametrize("header", [None, "Bearer pcm_unknown", "Basic b2xnYTo="])
def test_without_a_good_token_every_route_answers_401(api, rig, send, header):
    session, before = api.session(), rig.dump()
    session.headers.update({"Authorization": header, "PCM-On-Behalf-Of": "alice"})

    assert {route: send(session, route).status_code for route in ROUTES} == dict.fromkeys(
        ROUTES, 401
    )
    assert rig.dump() == before


@pytest.mark.parametrize("checked_by", ["routes and services", "services alone"])
@pytest.mark.parametrize("caller", CALLERS)
def test_each_caller_gets_what_the_table_says(
    api, rig, commits, send, caller, checked_by, monkeypatch
):
    if checked_by == "services alone":
        for route in app._operation_routes():
            open_to_all = replace(route.operation, needs=Action.IDENTIFY_SELF)
            monkeypatch.setattr(route, "operation", open_to_all)
    name, role, on_behalf_of = CALLERS[caller]
    session, expected, found = api.session(name, role), {}, {}
    session.headers["PCM-On-Behalf-Of"] = on_behalf_of

    for route, (access, *_) in ROUTES.items():
        is_allowed = caller == "operator" or caller in access.allowed
        expected[route] = "allowed" if is_allowed else 404 if caller in access.hidden else 403
        rig.workers[0].heartbeat()
        before = commits()
        status = send(session, route).status_code
        # A request that is allowed may still find that the job is in the wrong state, or time out.
        found[route] = "allowed" if status in (200, 201, 204, 408, 409) else status
        assert is_allowed or commits() == before, f"{route} changed something"

    assert found == expected
