"""Applying and exporting declarations, on each kind of database, directly and through a server."""

import json
import random
from dataclasses import replace
from decimal import Decimal

import pytest
import yaml

from pcm import Declaration, Forbidden, InvalidInput, Refused
from pcm.domain.declaration.writing import to_yaml
from pcm.domain.parsing.tree import MAX_BYTES
from pcm.store import specs, users
from tests.support.rig import statements

ROOT = {"name": "root", "role": "operator"}
AWKWARD_NAMES = [
    *("no", "1e3", "null", "007", "~", "a: b", "a:b", "视觉：组", "“x”", "<<", "# x", "- x", "1_0"),
    *("a, b", "{x}", "it's", 'a"b', "a\\b", "*x", "!x", "🙂", "\u200bx", "a\u00a0b", "2027-01-01"),
]


@pytest.fixture(params=["direct", "http"])
def client(request, sql_rig, serve):
    """An operator's client. Either way, `root` is the only user."""
    remote = serve(sql_rig).client("root", "operator")
    return remote if request.param == "http" else sql_rig.client


def named(spec):
    return {"platform": spec.platform, "source_id": spec.source_id, "queue": spec.queue}


def site(rig):
    first, second = map(named, rig.client.specs()[:2])
    return {
        "users": [ROOT, {"name": "alice"}, {"name": "bob", "role": "viewer"}],
        "orgs": [{"name": "vision", "members": ["alice", "bob"], "managers": ["carol"]}],
        "quotas": [{"each": "user", "jobs": 2}, {"org": "vision", "cards": 8, "budget": "0.1"}],
        "scenes": [{"name": "big", "kind": "train", "orgs": ["vision"], "specs": [first]}],
        "prices": [second | {"price": "999999999999.000001"}],
    }


def as_file(declaration):
    return Declaration.from_bytes(to_yaml(declaration).encode(), source="site.yaml")


def actions(report):
    return [(change.action, change.section) for change in report.changes]


def test_a_file_is_stored_and_audited_and_applying_it_again_writes_nothing(client, sql_rig):
    last_entry, file = client.audit(limit=1)[0].id, as_file(site(sql_rig))

    report = client.apply(file, by="mallory" if client._remote else "root")

    assert [x.name for x in report.changes[:5]] == [
        *("alice", "bob", "vision", "each user", "org vision")
    ]
    assert client.get_org("vision").managers == {"carol"}
    assert [(x.jobs, x.budget) for x in client.quotas()] == [(None, Decimal("0.1")), (2, None)]
    assert client.scenes()[0].specs == {client.specs()[0].id}
    assert client.specs()[1].unit_price == Decimal("999999999999.000001")
    audited = [(x.actor, x.topic) for x in client.audit(limit=None) if x.id > last_entry]
    topics = ["org", "quota", "quota", "scene", "spec", "user", "user"]
    assert sorted(audited) == [("root", topic) for topic in topics]

    before = sql_rig.dump()
    for same in (file, client.export()):
        assert client.apply(same, prune=True).changes == ()
    assert sql_rig.dump() == before


def test_an_unchanged_apply_runs_no_statement_that_writes(sql_rig):
    sql_rig.client.apply(declaration := site(sql_rig))

    with statements(sql_rig.db) as seen:
        sql_rig.client.apply(declaration)

    assert {each.split()[0] for each in seen} - {"BEGIN"} == {"SELECT"}


def test_a_dry_run_reports_what_the_real_run_does_and_stores_nothing(client, sql_rig):
    declaration, before = site(sql_rig), sql_rig.dump()

    tried = client.apply(declaration, dry_run=True)

    assert (sql_rig.dump(), tried.dry_run) == (before, True)
    assert replace(tried, dry_run=False) == client.apply(declaration)


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_mistake_in_the_last_section_has_its_line_and_changes_nothing(client, sql_rig, dry_run):
    declaration, before = site(sql_rig), sql_rig.dump()
    declaration["prices"][0]["platform"] = "eats"

    with pytest.raises(InvalidInput) as caught:
        client.apply(as_file(declaration), dry_run=dry_run)

    line = to_yaml(declaration).count("\n")
    assert str(caught.value) == (
        f"site.yaml:{line}: prices[0].platform: there is no platform 'eats'; did you mean east?"
    )
    assert sql_rig.dump() == before


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_refusal_after_other_changes_were_written_undoes_them(client, sql_rig, dry_run):
    client.add_org("speech", ["alice"])
    sql_rig.submit(org="speech")
    declaration, before = site(sql_rig), sql_rig.dump()

    with pytest.raises(Refused, match="'speech' pays for jobs"):
        client.apply(declaration, prune=True, dry_run=dry_run)

    assert sql_rig.dump() == before


def test_of_several_applies_at_once_one_makes_the_changes(sql_rig):
    declaration = site(sql_rig)

    calls = [sql_rig.spawn(sql_rig.client.apply, declaration) for _ in range(4)]

    assert sorted(len(call.result().changes) for call in calls) == [0, 0, 0, 8]


def test_what_is_not_listed_is_kept_unless_pruned(client, sql_rig):
    platforms_price = client.specs()[1].unit_price
    client.apply(site(sql_rig))
    emptied = {"users": [ROOT], "orgs": [], "quotas": [], "scenes": [], "prices": []}

    assert client.apply({}, prune=True).changes == ()
    kept = client.apply(emptied)
    assert (kept.changes, len(kept.unlisted)) == ((), 7)
    with pytest.raises(Refused, match="the scene 'big' names 'vision'"):
        client.apply({"orgs": []}, prune=True)

    pruned = client.apply(emptied, prune=True)

    assert [x.name for x in pruned.changes] == [x.name for x in kept.unlisted]
    disabled = [{"name": "alice", "role": "user"}, {"name": "bob", "role": "viewer"}]
    assert client.export() == emptied | {
        "users": [x | {"disabled": True} for x in disabled] + [ROOT]
    }
    assert client.apply(emptied).unlisted == ()
    sql_rig.run_for(2)
    assert client.specs()[1].unit_price == platforms_price


def test_an_entry_replaces_the_whole_record(rig):
    rig.client.apply(declaration := site(rig))
    declaration["orgs"] = [{"name": "vision", "members": ["alice"]}]
    declaration["quotas"][1] = {"org": "vision", "cards": 16}
    declaration["scenes"][0]["kind"] = "inference"

    org, quota, _ = rig.client.apply(declaration).changes

    assert (quota.old, quota.new) == (
        {"org": "vision", "cards": 8, "budget": "0.10"},
        {"org": "vision", "cards": 16},
    )
    assert rig.client.export()["orgs"] == [org.new] == declaration["orgs"]
    assert (rig.client.quotas()[0].budget, rig.client.scenes()[0].kind) == (None, "inference")


def test_pruning_spares_plain_users_who_registered_by_signing_in(rig):
    rig.client.apply({"users": [ROOT, {"name": "alice"}, {"name": "bob", "role": "viewer"}]})
    with rig.db.write() as tx:
        for name in ("alice", "bob"):
            users.put(tx, replace(users.named(tx, name), oidc_subject=f"issuer#{name}"))

    report = rig.client.apply({"users": [ROOT]}, prune=True)

    assert ([x.name for x in report.unlisted], [x.name for x in report.changes]) == (
        ["alice"],
        ["bob"],
    )
    with rig.db.read() as tx:
        assert users.named(tx, "bob").oidc_subject == "issuer#bob"


@pytest.mark.parametrize("listed", [[], [{"name": "root"}], [ROOT | {"disabled": True}]])
def test_neither_the_caller_nor_the_last_operator_is_locked_out(rig, api, listed):
    root, heir = api.client("root", "operator"), {"name": "heir", "role": "operator"}

    with pytest.raises(Refused, match="lock you out"):
        root.apply({"users": [*listed, heir]}, prune=True)
    with pytest.raises(Refused, match="no operator"):
        rig.client.apply({"users": listed}, prune=True)

    assert len(rig.client.apply({"users": [*listed, heir]}, prune=True).changes) == 2


@pytest.mark.parametrize("role", ["user", "viewer", "service"])
def test_only_operators_may_apply_or_export(api, role):
    caller = api.client("eve", role)

    for call in (caller.export, lambda: caller.apply({}, dry_run=True)):
        with pytest.raises(Forbidden):
            call()


def test_the_file_itself_may_be_the_body(api):
    root, text = api.session("root", "operator"), "quotas:\n- {org: vison, jobs: 1}\n"

    error = root.patch("/v1/declaration", data=f"{text}orgs: [{{name: vision}}]").json()["error"]

    assert error["message"] == (
        "body:2: quotas[0].org: there is no organisation 'vison'; did you mean vision?"
    )


@pytest.mark.parametrize(
    ("declaration", "words"),
    [
        ({"users": [{"name": "Alice"}]}, r"users\[0\].name: the user 'alice' exists already"),
        ({"orgs": [{"name": "Vision"}]}, r"orgs\[0\].name: 'vision' exists already"),
        ({"quotas": [{"each": "org", "platforms": ["est"], "jobs": 1}]}, "did you mean east"),
        ({"quotas": [{"each": "org", "accelerators": ["GPX"], "jobs": 1}]}, "no accelerator"),
        ({"prices": [{"platform": "east", "source_id": "?", "price": 1}]}, "east has no spec"),
    ],
)
def test_a_name_that_does_not_fit_the_installation_is_refused(rig, declaration, words):
    rig.client.apply(site(rig))

    with pytest.raises(InvalidInput, match=words):
        rig.client.apply(declaration)


def test_a_quota_may_not_name_an_organisation_that_is_being_pruned(rig):
    rig.client.apply(declaration := site(rig))

    with pytest.raises(InvalidInput, match=r"quotas\[1\].org: orgs does not list 'vision'"):
        rig.client.apply(declaration | {"orgs": [], "scenes": []}, prune=True)


def test_temporary_quotas_are_neither_exported_nor_pruned(rig):
    temporary = rig.client.set_quota(user="alice", jobs=9, expires="1d")

    assert rig.client.export()["quotas"] == []
    rig.client.apply({"quotas": [{"user": "alice", "jobs": 1}]})
    rig.client.apply({"quotas": []}, prune=True)
    assert rig.client.quotas() == [temporary]


def test_queued_jobs_follow_an_applied_quota(client, sql_rig):
    client.apply({"quotas": [{"user": "alice", "jobs": 1}]})
    sql_rig.running()
    waiting = sql_rig.submit()
    sql_rig.run_for(2)
    assert sql_rig.state(waiting) == "queued"

    client.apply({"quotas": [{"user": "alice", "jobs": 2}]})
    sql_rig.step()

    assert sql_rig.state(waiting) != "queued"


def test_what_a_sync_would_not_bring_does_not_stop_a_new_installation(build, east):
    old = build(east=east)
    own = old.client.add_spec("east", "own", cpu=4, price="2")
    old.client.add_scene("own", kind="train", specs=[own.id])
    old.client.add_org("gone")
    old.client.set_quota(org="gone", jobs=1)
    old.client.remove_org("gone")
    exported = old.client.export()

    report = build(east=east).client.apply(exported)

    assert old.client.apply(exported).changes == report.changes == ()
    assert [(x.section, x.name) for x in report.skipped] == [
        ("scenes", "east/own"),
        ("prices", "east/own"),
    ]


def test_a_source_id_that_is_in_two_queues_needs_its_queue(rig):
    for queue in (None, "fast"):
        rig.client.add_spec("east", "own", cpu=4, queue=queue)
    price = {"platform": "east", "source_id": "own", "price": 1}

    with pytest.raises(InvalidInput, match=r"several places.*queue ''.*queue 'fast'"):
        rig.client.apply({"prices": [price]})
    with pytest.raises(InvalidInput, match=r"prices\[1\]: names the same spec as entry \[0\]"):
        rig.client.apply({"prices": [price | {"queue": "fast"}] * 2})
    rig.client.apply({"prices": [price | {"queue": ""}]})

    assert [x.unit_price for x in rig.client.specs(source_id="own")] == [1, None]
    assert rig.client.apply(as_file(rig.client.export())).changes == ()


def fill_at_random(client, chance):
    def some(items, least=0):
        return chance.sample(items, chance.randint(least, min(len(items), 6)))

    def amount():
        return Decimal(chance.randrange(10 ** chance.randint(1, 18))).scaleb(-6)

    orgs, ids = some(AWKWARD_NAMES, 1), [spec.id for spec in client.specs()]
    for name in AWKWARD_NAMES:
        client.add_user(name, role=chance.choice(["user", "viewer", "service", "operator"]))
    for name in orgs:
        client.add_org(name, some(AWKWARD_NAMES))
        client.change_managers(name, add=some(AWKWARD_NAMES, 1))
    for name in some(AWKWARD_NAMES, 3):
        subject = chance.choice([{"user": name}, {"org": chance.choice(orgs)}, {"each": "org"}])
        limits = {"jobs": 0, "cards": 2**61, "budget": amount(), "stop_running": False}
        only = {"kind": ["train", "debug"], "platform": "east", "accelerator": "cpu/gpu"}
        given = some(list(limits.items()), 1) + some(list(only.items()))
        client.set_quota(**subject, **dict(given))
        client.add_scene(name, kind="train", specs=some(ids, 1), orgs=some(orgs))
    for spec_id in some(ids, 1):
        client.price_spec(spec_id, amount())


@pytest.mark.parametrize("seed", range(4))
def test_an_export_applies_to_another_installation_and_exports_the_same(
    build, serve, east, west, database_url, seed
):
    source = build(east=east, west=west).client
    fill_at_random(source, random.Random(seed))
    source.add_user("root", role="operator")
    # This one syncs the platforms in the other order, so its specs have other ids.
    target = build(database_url, west=west)
    target.config = build(database_url, east=east, west=west).config
    client = serve(target).client("root", "operator") if seed % 2 else target.client
    assert [x.platform for x in client.specs()] != [x.platform for x in source.specs()]
    text = to_yaml(exported := source.export())

    client.apply(Declaration.from_bytes(text.encode(), source="site.yaml"))

    assert to_yaml(client.export()) == text
    assert (client.orgs(), set(client.quotas())) == (source.orgs(), set(source.quotas()))
    assert yaml.safe_load(text) == exported
    as_json = Declaration.from_bytes(json.dumps(exported).encode(), source="site.json")
    assert client.apply(as_json, prune=True).changes == ()


def institute(rig):
    """Add 2,000 specs, and return the declaration of a large installation that has them."""
    model = rig.client.specs()[0]
    added = [replace(model, source_id=f"{number:032x}", synced=False) for number in range(2000)]
    with rig.db.write() as tx:
        specs.add(tx, added)
    people = [f"given.family{number:04}@institute.example" for number in range(5000)]
    orgs = [f"laboratory-{number:03}" for number in range(500)]
    return {
        "users": [ROOT, *({"name": name} for name in people)],
        "orgs": [
            {"name": name, "managers": [people[i]], "members": people[i % 250 :: 250]}
            for i, name in enumerate(orgs)
        ],
        "quotas": [
            {"user": name, "platforms": ["east"], "cards": 8, "budget": "500"}
            for name in people[:2000]
        ],
        "scenes": [
            {"name": name, "kind": "train", "orgs": [name], "specs": [*map(named, added[i::100])]}
            for i, name in enumerate(orgs[:100])
        ],
        "prices": [named(spec) | {"price": "6.5"} for spec in added],
    }


def test_the_export_of_a_large_installation_applies_again(sql_rig, serve):
    client = serve(sql_rig).client("root", "operator")

    assert len(client.apply(institute(sql_rig)).changes) == 9600

    exported = client.export()
    assert len(to_yaml(exported)) > MAX_BYTES
    assert client.apply(as_file(exported), prune=True).changes == ()
