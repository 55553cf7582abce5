"""Walks every route of the console as every kind of caller, and then with odd input.

Each request in `ROUTES` is well formed, and is about something of Alice's, for which the
organisation vision pays. A new route fails here until it has an entry.
"""

import re
import secrets
from contextlib import contextmanager, nullcontext
from typing import NamedTuple
from unittest import mock
from urllib.parse import parse_qsl, quote, urlencode

import pytest

from pcm.platforms import LogPage
from pcm.server.console.fields import Fields
from pcm.server.console.pages.people.quota_fields import fingerprint
from pcm.server.console.routes import all_pages
from pcm.store.database import Database
from tests.support.console import HOSTILE, PEOPLE
from tests.support.console_requests import signed_in
from tests.support.memory_site import MemorySite, memory_type  # noqa: F401
from tests.support.rig import JOB
from tests.support.transfers import finished, outputs_in

NAMES = {
    "owner": "alice",
    "manager": "mona",
    "stranger": "bob",
    "viewer": "vera",
    "operator": "olga",
}
SIGNED_OUT = {"service", "nobody"}


class Access(NamedTuple):
    """Whoever has signed in, and is neither `allowed` nor `hidden`, gets 403."""

    allowed: set[str]
    hidden: set[str] = frozenset()
    """These get 404, as if there were no such thing."""


EVERYBODY = Access({*NAMES, *SIGNED_OUT})
SIGNED_IN = Access({*NAMES})
USERS = Access({*NAMES} - {"viewer"})
VIEWERS = Access({"viewer", "operator"})
OPERATORS = Access({"operator"})
JOB_READERS = Access({"owner", "manager", "viewer", "operator"}, {"stranger"})
JOB_MANAGERS = Access({"owner", "manager", "operator"}, {"stranger"})
JOB_OWNER = Access({"owner", "operator"}, {"stranger"})
# The page of one's account is about one's own things, even for an operator.
ACCOUNT_OWNER = Access({"owner"}, {"manager", "stranger", "operator"})
TOKEN_OWNER = Access({"owner"}, {*NAMES} - {"owner"})


class Case(NamedTuple):
    """In each text, a name in braces stands for one of the world's `subjects`."""

    access: Access
    segment: str = ""
    """What fills the path's placeholder."""
    query: str = ""
    form: str = ""


DOCUMENT = "image: img1%0Acommand: python train.py"
QUOTA = "scope=org&name=vision"
NEEDS_A_WORKER = {"POST /catalogue/sync", "GET /jobs/{id}/open"}

# Requests that take something away come after those that need it.
ROUTES = {
    "GET /sign-in": Case(EVERYBODY),
    "POST /preferences": Case(EVERYBODY, form="language=en&theme=dark"),
    "GET /": Case(SIGNED_IN),
    "GET /jobs": Case(SIGNED_IN),
    "GET /jobs/new": Case(USERS),
    "POST /jobs/new": Case(USERS, form="image=img1&command=python train.py"),
    "GET /jobs/{id}": Case(JOB_READERS, "{ended}"),
    "GET /jobs/{id}/document": Case(JOB_READERS, "{ended}"),
    "GET /jobs/{id}/log": Case(JOB_MANAGERS, "{ended}"),
    "GET /jobs/{id}/log/excerpt": Case(JOB_MANAGERS, "{ended}"),
    "GET /jobs/{id}/log/matches": Case(JOB_MANAGERS, "{ended}", "q=line"),
    "GET /jobs/{id}/log/download": Case(JOB_MANAGERS, "{ended}"),
    "GET /jobs/{id}/output": Case(JOB_MANAGERS, "{ended}", "path=metrics.json"),
    "GET /jobs/{id}/open": Case(JOB_OWNER, "{notebook}"),
    "POST /jobs/{id}/collect": Case(JOB_MANAGERS, "{ended}"),
    "POST /jobs/{id}/restart": Case(JOB_OWNER, "{ended}"),
    "POST /jobs/{id}/release": Case(JOB_OWNER, "{held}"),
    "POST /jobs/{id}/priority": Case(OPERATORS, "{held}", form="reason=a deadline"),
    "POST /priorities": Case(OPERATORS, form="job={held}&reason=a deadline"),
    "GET /sweeps/{id}": Case(JOB_READERS, "{sweep}"),
    "POST /sweeps/{id}/collect": Case(JOB_MANAGERS, "{sweep}"),
    "POST /sweeps/{id}/resume": Case(JOB_OWNER, "{sweep}"),
    "POST /sweeps/{id}/retry": Case(JOB_OWNER, "{sweep}"),
    "GET /pipelines/{id}": Case(JOB_READERS, "{pipeline}"),
    "POST /pipelines/{id}/retry": Case(JOB_OWNER, "{pipeline}"),
    "GET /usage": Case(SIGNED_IN),
    "GET /usage/limits": Case(SIGNED_IN),
    "GET /usage/totals.csv": Case(SIGNED_IN, query="month={month}"),
    "GET /usage/ledger.csv": Case(SIGNED_IN, query="month={month}"),
    "GET /platforms": Case(SIGNED_IN),
    "GET /platforms/{name}": Case(SIGNED_IN, "east"),
    "GET /account": Case(SIGNED_IN),
    "POST /account/secrets": Case(USERS, form="name=OTHER&secret_value={secret}"),
    "GET /account/secrets/{name}": Case(USERS, "API_KEY"),
    "POST /account/schedules": Case(USERS, form=f"name=other&cron=@daily&document={DOCUMENT}"),
    "POST /account/schedules/{name}/pause": Case(ACCOUNT_OWNER, "nightly"),
    "POST /account/schedules/{name}/resume": Case(ACCOUNT_OWNER, "nightly"),
    "GET /catalogue": Case(VIEWERS),
    "GET /catalogue/specs/{id}": Case(VIEWERS, "1"),
    "GET /catalogue/history": Case(VIEWERS),
    "GET /catalogue/history/scenes": Case(OPERATORS),
    "GET /catalogue/sync": Case(VIEWERS),
    "POST /catalogue/sync": Case(OPERATORS, form="platform=east"),
    "POST /catalogue/price": Case(OPERATORS, form="spec=1&price=2"),
    "POST /catalogue/shelve": Case(OPERATORS, form="spec=1"),
    "GET /catalogue/scenes": Case(VIEWERS),
    "GET /catalogue/scenes/new": Case(OPERATORS),
    "POST /catalogue/scenes/new": Case(OPERATORS, form="scene=new&kind=train&specs=1"),
    "GET /catalogue/scenes/edit": Case(OPERATORS, query="scene=own"),
    "POST /catalogue/scenes/edit": Case(OPERATORS, form="scene=own&specs=1&orgs=vision"),
    "GET /people": Case(VIEWERS),
    "GET /people/audit": Case(OPERATORS),
    "GET /people/users": Case(OPERATORS),
    "GET /people/users/new": Case(OPERATORS),
    "POST /people/users": Case(OPERATORS, form="user=eve&role=operator"),
    "GET /people/user": Case(OPERATORS, query="name=alice"),
    "POST /people/user/rights": Case(OPERATORS, query="name=bob", form="role=operator"),
    "POST /people/user/tokens": Case(OPERATORS, query="name=alice", form="expires=1d"),
    "GET /people/orgs": Case(VIEWERS),
    "POST /people/orgs": Case(OPERATORS, form="org=another"),
    "GET /people/org": Case(VIEWERS, query="name=vision"),
    "POST /people/org/members": Case(OPERATORS, query="name=vision", form="add=bob"),
    "POST /people/org/managers": Case(OPERATORS, query="name=vision", form="add=bob"),
    "GET /people/quotas": Case(VIEWERS),
    "GET /people/quotas/new": Case(OPERATORS),
    "POST /people/quotas": Case(OPERATORS, form="scope=user&name=bob&jobs=9"),
    "GET /people/quota": Case(OPERATORS, query=QUOTA),
    "POST /people/quota": Case(OPERATORS, query=QUOTA, form="seen={quota}&jobs=50"),
    "POST /people/quota/remove": Case(OPERATORS, query=QUOTA, form="seen={quota}"),
    "POST /jobs/stop": Case(JOB_MANAGERS, form="job={held}"),
    "POST /jobs/{id}/stop": Case(JOB_MANAGERS, "{notebook}"),
    "POST /jobs/{id}/abandon": Case(OPERATORS, "{notebook}"),
    "POST /sweeps/{id}/stop": Case(JOB_MANAGERS, "{sweep}"),
    "POST /pipelines/{id}/stop": Case(JOB_MANAGERS, "{pipeline}"),
    "POST /platforms/{name}/cordon": Case(OPERATORS, "east"),
    "POST /platforms/{name}/drain": Case(OPERATORS, "east"),
    "POST /platforms/{name}/uncordon": Case(OPERATORS, "east"),
    "POST /catalogue/unshelve": Case(OPERATORS, form="spec=1"),
    "POST /catalogue/scenes/remove": Case(OPERATORS, form="scene=own"),
    "POST /account/schedules/{name}/remove": Case(ACCOUNT_OWNER, "nightly"),
    "POST /account/secrets/{name}/remove": Case(ACCOUNT_OWNER, "API_KEY"),
    "POST /account/tokens/{token_id}/revoke": Case(TOKEN_OWNER, "{token}"),
    "POST /people/user/tokens/revoke": Case(OPERATORS, query="name=alice", form="id={token}"),
    "POST /people/user/disable": Case(OPERATORS, query="name=bob"),
    "POST /people/user/enable": Case(OPERATORS, query="name=bob"),
    "POST /people/org/members/remove": Case(OPERATORS, query="name=vision", form="user=alice"),
    "POST /people/org/managers/remove": Case(OPERATORS, query="name=vision", form="user=mona"),
    "POST /people/org/remove": Case(OPERATORS, query="name=speech"),
    "POST /sign-in": Case(EVERYBODY, form="secret_token={bobs_token}"),
    "POST /sign-out": Case(EVERYBODY),
}

# Each of these texts is in exactly one kind of thing that Alice has.
WHO_SEES = {
    "alices-job-name": JOB_READERS.allowed,
    "alices-command": JOB_READERS.allowed,
    "alices-log-line": JOB_MANAGERS.allowed,
    "alices-file-name": JOB_MANAGERS.allowed,
    "alices_metric": JOB_MANAGERS.allowed,
    "alices-laptop": {"owner", "operator"},
    "alices-env-value": set(),
    "alices-secret-value": set(),
}

ODD_VALUES = [
    *("", "-1", "1e999", str(2**63 - 1), "9" * 5000),
    *("9999-12-31", "9999999d", f"../长\r\n{HOSTILE}"),
]
UNREADABLE = ["%00", "%ff", "%ed%a0%80"]
"""NUL, a byte that is not UTF-8, and half of a surrogate pair."""
SHARES = 4
"""The routes are divided among this many tests of odd input, which can then run side by side."""


class LoggingSite(MemorySite):
    def logs(self, job, cursor):
        return LogPage(b"" if cursor else b"alices-log-line\n", "end")


class World:
    """An installation in which Alice has one of everything."""

    def __init__(self, rig, api, site):
        self.rig, self.api, client = rig, api, rig.client
        client.add_org("vision", ["alice", "mona"])
        client.add_org("speech", ["bob"])
        for name, settings in PEOPLE.items():
            client.add_user(name, **settings)
        client.set_secret("API_KEY", "alices-secret-value", user="alice")
        client.set_quota(org="vision", jobs=50)
        self.subjects = self._run_jobs(site) | {
            "token": client.create_token("alice", description="alices-laptop").id,
            "bobs_token": api.token("bob"),
            "secret": "alices-secret-value",
            "quota": fingerprint(client.quotas()[0]),
            "month": f"{rig.now:%Y-%m}",
        }
        client.add_scene("own", kind="train", specs=[1], orgs=["vision", "speech"])

    def _run_jobs(self, site):
        rig, client = self.rig, self.rig.client
        job = JOB | {
            "name": "alices-job-name",
            "command": "python alices-command.py",
            "env": {"KEY": "alices-env-value"},
            "platforms": ["memory"],
        }
        output = {"metrics.json": b'{"alices_metric": 0.5}', "alices-file-name": b"weights"}
        notebook = client.submit({"user": "alice", "kind": "notebook", "image": "img1"}).id
        sweep = client.submit_sweep(job | {"sweep": {"grid": {"lr": [1, 2]}}})
        pipeline = client.submit_pipeline(job | {"steps": {"a": {}, "b": {"after": "a"}}})
        ended = finished(rig, site, output, **job)
        point = rig.reach(sweep.jobs[0], "running").id
        site.end(point, output=output, has_outputs=True)
        outputs_in(rig, point, "ready")
        rig.run_until(lambda: client.get(notebook).ready)
        rig.answer(client.logs, ended)
        held = client.submit(job | {"hold": True}).id
        client.add_schedule("nightly", job, cron="@yearly")
        bobs = rig.submit(user="bob", after=[held])
        rig.step()
        jobs = {"ended": ended, "notebook": notebook, "held": held, "point": point, "bobs": bobs}
        return jobs | {"sweep": sweep.id, "pipeline": pipeline.id}

    def session(self, caller):
        if caller in NAMES:
            return signed_in(self.api, NAMES[caller])
        if caller == "nobody":
            return self.api.session()
        # A service cannot sign in, so this one has a session from when it was a user.
        session = signed_in(self.api, "portal")
        self.rig.client.set_user("portal", role="service")
        session.headers["Authorization"] = f"Bearer {self.api.token('portal')}"
        session.headers["PCM-On-Behalf-Of"] = "alice"
        return session

    def parts(self, route):
        """Return what the route's request has: the path's segment, the query and the form."""
        _, segment, query, form = ROUTES[route]
        if route.startswith("POST"):
            form += "&confirmed=yes"
        return {
            "segment": segment.format(**self.subjects),
            "query": query.format(**self.subjects),
            "form": form.format(**self.subjects),
        }

    def send(self, session, route, headers=None, **changes):
        """Make the route's request, with some parts replaced. Check what every reply must have."""
        (verb, path), parts = route.split(), self.parts(route) | changes
        url = re.sub(r"\{\w+\}", lambda _: parts["segment"], path) + "?" + parts["query"]
        form = f"{parts['form']}&nonce={secrets.token_hex(8)}" if verb == "POST" else None
        headers = {"Accept": "text/html"} | (headers or {})
        reply = session.request(verb, url, data=form, headers=headers, allow_redirects=False)
        assert_is_guarded(reply, route)
        return reply

    def worker_for(self, route):
        return self.rig.working() if route in NEEDS_A_WORKER else nullcontext()


def assert_is_guarded(reply, route):
    headers = reply.headers
    policy = set(headers.get("Content-Security-Policy", "").split("; "))
    assert headers["Cache-Control"] == "no-store", route
    assert headers["X-Content-Type-Options"] == "nosniff", route
    assert headers.get("Referrer-Policy") == "same-origin", route
    assert "default-src 'none'" in policy, route
    assert not any("unsafe" in each or "*" in each for each in policy), route
    if headers.get("Content-Type", "").startswith("text/html"):
        assert policy >= {"script-src 'self'", "frame-ancestors 'none'", "form-action 'self'"}
        assert "<img src=x" not in reply.text, route
    elif reply.content:
        assert headers["Content-Disposition"].startswith("attachment"), route
    if route != "GET /jobs/{id}/open":
        assert re.match(r"/(?![/\\])", headers.get("Location", "/")), route
    for cookie in reply.raw.headers.getlist("Set-Cookie"):
        assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; ")), route


@pytest.fixture
def make_world(build, serve, east, memory_type):  # noqa: F811
    def make_world(database_url=None):
        site = LoggingSite()
        rig = build(database_url, east=east, memory=site.entry())
        rig.restart(secret_key="a key that only tests use")
        return World(rig, serve(rig, rate_limit="100000/s"), site)

    return make_world


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture
def commits(world, monkeypatch):
    """`commits()` counts the server's transactions that could write, and that have committed."""
    database, committed = world.api.runtime._context.db, []
    write = Database.write

    @contextmanager
    def counted_write(self):
        with write(self) as tx:
            yield tx
        if self is database:
            committed.append(tx)

    monkeypatch.setattr(Database, "write", counted_write)
    return lambda: len(committed)


def outcome_of(reply):
    if reply.status_code == 401 or reply.headers.get("Location", "").startswith("/sign-in?"):
        return "must sign in"
    # A request that is allowed may still find that the job is in the wrong state.
    return "allowed" if reply.status_code in (200, 303, 409) else reply.status_code


def expected_of(access, caller):
    if caller in access.allowed:
        return "allowed"
    return "must sign in" if caller in SIGNED_OUT else 404 if caller in access.hidden else 403


def test_every_route_has_an_entry():
    assert sorted(f"{page.verb} {page.path}" for page in all_pages()) == sorted(ROUTES)


@pytest.mark.parametrize("caller", [*NAMES, *sorted(SIGNED_OUT)])
def test_each_caller_gets_what_the_table_says(world, commits, caller):
    session, found = world.session(caller), {}
    expected = {route: expected_of(case.access, caller) for route, case in ROUTES.items()}

    for route, wanted in expected.items():
        before = commits()
        with world.worker_for(route) if wanted == "allowed" else nullcontext():
            # With a query, even the front page names itself when it asks somebody to sign in.
            query = world.parts(route)["query"] or "unused=1"
            found[route] = outcome_of(world.send(session, route, query=query))
        assert wanted == "allowed" or commits() == before, f"{route} changed something"

    assert found == expected
    assert commits() > 0, "at least signing in writes"


def test_no_change_is_taken_from_another_site(world, commits):
    session = world.session("operator")
    before, posts = commits(), [route for route in ROUTES if route.startswith("POST")]

    for headers in ({"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}):
        for route in posts:
            reply = world.send(session, route, headers, form=world.parts(route)["form"] + "&back=/")

            assert (reply.status_code, "another site" in reply.text) == (403, True), route
            assert "Set-Cookie" not in reply.headers
    assert commits() == before


def test_each_caller_is_shown_only_what_they_may_see(world):
    subjects = world.subjects
    reads = [(route, {}) for route in ROUTES if route.startswith("GET")]
    for job_id in (subjects[each] for each in ("notebook", "held", "point", "bobs")):
        reads += [("GET /jobs/{id}" + part, {"segment": job_id}) for part in ("", "/document")]
        reads += [("GET /jobs/new", {"query": f"from={job_id}"})]
    reads += [("GET /platforms/{name}", {"segment": "memory"})]
    for query in ("user=alice", "org=vision", "q=alices", f"sweep={subjects['sweep']}"):
        reads += [("GET /", {"query": query})]
    # A form that has not been confirmed answers with a list of what it would affect.
    reads += [(route, {"form": f"job={subjects['held']}"}) for route in ROUTES if "/stop" in route]
    reads += [("POST /jobs/stop", {"form": "matching=/?user%3Dalice"})]
    who_sees = WHO_SEES | {world.rig.client.get(subjects["notebook"]).endpoint: JOB_OWNER.allowed}
    who_saw = {text: set() for text in who_sees}

    for caller in [*NAMES, *SIGNED_OUT]:
        session = world.session(caller)
        for route, changes in reads:
            with world.worker_for(route):
                reply = world.send(session, route, **changes)
            shown = reply.text + repr(reply.headers)
            assert not re.search("pcm_[0-9a-f]{16}", shown), route
            assert session.cookies.get("pcm_session", "no session") not in shown, route
            for text in who_sees:
                if text in shown:
                    assert caller in who_sees[text], f"{route} shows {text} to the {caller}"
                    who_saw[text].add(caller)

    assert who_saw == who_sees


@contextmanager
def fields_read():
    """Yield the names of the fields that pages look for during the block."""
    with (
        mock.patch.object(Fields, "exact", autospec=True, side_effect=Fields.exact) as exact,
        mock.patch.object(Fields, "all", autospec=True, side_effect=Fields.all) as every,
    ):
        names = set()
        yield names
    names |= {call.args[1] for call in exact.call_args_list + every.call_args_list}


def odd_requests(route, parts, names):
    """Yield changes to a request, each of which makes one value odd."""
    if "{" in route:
        encoded = (quote(value, safe="") for value in ODD_VALUES)
        yield from ({"segment": each} for each in (*encoded, *UNREADABLE))
    own = "form" if route.startswith("POST") else "query"
    for part in {own, "query"}:
        yield from ({part: f"{parts[part]}&x={each}"} for each in UNREADABLE)
    if own == "form":
        yield {"form": ""}
        yield {"form": parts["form"].removesuffix("&confirmed=yes")}
    # The frame reads these three in the same way for every page.
    for name in sorted(names - {"nonce", "confirmed", "back"}):
        part = "query" if name in dict(parse_qsl(parts["query"])) else own
        for value in ODD_VALUES:
            yield {part: urlencode(dict(parse_qsl(parts[part])) | {name: value})}


@pytest.mark.parametrize("share", range(SHARES))
def test_odd_input_never_makes_the_server_fail(make_world, postgres_url, share):
    """This uses PostgreSQL, which is stricter than SQLite about numbers and text."""
    world, failures = make_world(postgres_url), []
    sessions = {caller: world.session(caller) for caller in ("operator", "owner", "nobody")}
    dialect = world.api.runtime._context.db._engine.dialect
    # The server's changes are undone, so that each request finds what the table expects.
    undoing = mock.patch.object(dialect, "do_commit", dialect.do_rollback)

    for route in list(ROUTES)[share::SHARES]:
        allowed = ROUTES[route].access.allowed
        session = sessions[next(x for x in ("nobody", "operator", "owner") if x in allowed)]
        with world.rig.working() if route in NEEDS_A_WORKER else undoing:
            with fields_read() as names:
                assert outcome_of(world.send(session, route)) == "allowed", route
            for changes in odd_requests(route, world.parts(route), names):
                if (status := world.send(session, route, **changes).status_code) >= 500:
                    failures.append((route, status, repr(changes)[:120]))

    assert failures == []


def test_a_refused_form_shows_its_error_whatever_page_it_names(world):
    session = world.session("operator")

    for route in (each for each in ROUTES if each.startswith("GET")):
        parts = world.parts(route)
        path = re.sub(r"\{\w+\}", parts["segment"], route.split()[1])
        for back in (f"{path}?{parts['query']}", path.replace(parts["segment"] or "/", "/%ff")):
            with world.worker_for(route):
                form = urlencode({"back": back, "name": "not a name"})
                reply = world.send(session, "POST /account/secrets", form=form)

            assert reply.status_code == 422, back
            # The log's panel asks for parts of a page, which have no place for an error.
            assert "name: " in reply.text or "<html" not in reply.text, back
