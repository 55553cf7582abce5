"""Users, tokens and managers, directly and through the server."""

import logging
from datetime import timedelta

import pytest
import sqlalchemy as sa

from pcm import Client, Forbidden, InvalidInput, NotFound, Refused, Unauthorized
from pcm.domain.identity.principal import token_digest
from pcm.store.tables.base import metadata


@pytest.fixture
def rig(database_url, east, build):
    """Every test here runs on each kind of database."""
    return build(database_url, east=east)


@pytest.fixture
def root(api):
    return api.client("root", "operator")


def everything_stored(rig, but=()):
    with rig.db.read() as tx:
        tables = [each for each in metadata.sorted_tables if each.name not in but]
        return repr([tx.run(sa.select(each)).all() for each in tables])


def test_a_new_token_works_and_only_its_digest_is_stored(api, root, rig):
    rig.client.add_org("vision", ["alice"])
    rig.client.add_org("speech")
    root.add_user("alice", manages=["speech"])

    reply = api.session("root").post(
        "/v1/tokens", json={"user": "alice"}, headers={"Idempotency-Key": "k"}
    )
    token = reply.json()["token"]
    with Client(url=api.url, token=token) as alice:
        me = alice.whoami()

    assert (me.name, me.role, me.orgs, me.manages) == ("alice", "user", {"vision"}, {"speech"})
    assert me.credential.id == reply.json()["id"]
    assert me.credential.expires_at - me.credential.created_at == timedelta(days=90)
    assert token[4:] not in everything_stored(rig)
    assert token_digest(token) not in everything_stored(rig, but=["tokens"])


def test_whoami_answers_every_kind_of_caller(api, rig):
    rig.client.add_org("vision", ["alice"])
    acting = api.client("portal", "service", on_behalf_of="alice").whoami()

    assert (acting.name, acting.on_behalf_of, acting.orgs) == ("portal", "alice", {"vision"})
    assert api.client("portal", "service").whoami().orgs == set()
    assert api.client("screen", "viewer").whoami().role == "viewer"
    assert (rig.client.whoami().direct, rig.client.whoami().role) == (True, "operator")


def test_people_list_and_revoke_only_their_own_tokens(api, root):
    alice, bob = api.client("alice"), api.client("bob")
    (own,) = alice.tokens()

    with pytest.raises(NotFound):
        bob.revoke_token(own.id)
    with pytest.raises(Forbidden):
        bob.tokens("alice")
    with pytest.raises(Forbidden):
        bob.create_token("bob")
    assert alice.revoke_token(own.id).state == "revoked"
    with pytest.raises(Unauthorized, match="revoked"):
        alice.whoami()
    root.revoke_token(own.id)
    assert [x.action for x in root.audit("token", own.id)] == ["create", "revoke"]
    assert {each.user for each in root.tokens()} == {"root", "alice", "bob"}


def test_disabling_a_user_stops_their_tokens_until_they_are_enabled(api, root):
    alice = api.client("alice")

    root.set_user("alice", disabled=True)
    with pytest.raises(Unauthorized, match="disabled"):
        alice.whoami()
    with pytest.raises(Refused, match="disabled"):
        root.create_token("alice")
    with pytest.raises(Forbidden, match="disabled"):
        api.client("portal", "service", on_behalf_of="alice").list()
    root.set_user("alice", disabled=False, role="viewer")

    assert alice.whoami().role == "viewer"
    last = root.audit("user", "alice")[-1]
    assert (last.actor, last.old["role"], last.new["role"]) == ("root", "user", "viewer")


@pytest.mark.parametrize("change", [{"disabled": True}, {"role": "user"}])
def test_the_last_operator_stays_unless_the_caller_has_the_database(root, rig, change):
    with pytest.raises(Refused, match="without an operator"):
        root.set_user("root", **change)
    root.add_user("second", role="operator")

    assert not root.set_user("root", **change).administers
    assert not rig.client.set_user("second", **change).administers


def test_operators_who_all_step_down_at_once_leave_one(api, rig):
    operators = {name: api.client(name, "operator") for name in "abcdef"}

    asked = [rig.spawn(each.set_user, name, role="user") for name, each in operators.items()]

    assert [type(each.exception()) for each in asked].count(Refused) == 1
    assert sum(user.administers for user in rig.client.users()) == 1


@pytest.mark.parametrize("twin", ["Émile", "ÉMILE", "e\u0301mile"])
def test_a_name_that_differs_only_in_case_is_taken(root, twin):
    root.add_user("émile")

    with pytest.raises(Refused, match="exists already"):
        root.add_user(twin)
    with pytest.raises(NotFound, match="did you mean"):
        root.create_token(twin)


def test_a_pasted_token_is_never_repeated(api, root, rig, caplog):
    caplog.set_level(logging.INFO)
    made = root.create_token("root")
    shown = [repr(made), api.session("root").delete(f"/v1/tokens/{made.token}").text]
    for misuse in (root.revoke_token, root.get_user, root.add_user, root.create_token, root.get):
        with pytest.raises((InvalidInput, NotFound)) as error:
            misuse(made.token)
        shown.append(repr(error.value))

    # The server turns uvicorn's access log off, but pytest attaches its handler there too.
    logged = "".join(x.getMessage() for x in caplog.records if x.name != "uvicorn.access")
    assert "/v1/tokens/pcm_..." in logged
    assert made.token[4:20] not in "".join([*shown, logged, everything_stored(rig)])


@pytest.mark.parametrize("expires", ["0s", "never", "3651d", "99999999999d"])
def test_every_token_expires(root, expires):
    with pytest.raises(InvalidInput, match="expires"):
        root.create_token("root", expires=expires)


def test_a_token_stops_working_when_it_expires(api, rig):
    rig.client.add_user("alice")
    with Client(url=api.url, token=rig.client.create_token("alice", expires="1h").token) as alice:
        assert alice.whoami().name == "alice"

        rig.advance(3600)

        with pytest.raises(Unauthorized, match="expired at"):
            alice.whoami()


def test_a_token_is_pruned_a_week_after_it_stopped_working(rig):
    rig.client.add_user("alice")
    made = [rig.client.create_token("alice", expires=x) for x in ("1h", "90d", "5d", "90d")]
    rig.client.revoke_token(made[1].id)

    rig.advance(timedelta(days=8).total_seconds())
    rig.step()

    left = {each.id: each.state for each in rig.client.tokens()}
    assert left == {made[2].id: "expired", made[3].id: "active"}


def test_managers_are_changed_from_either_side_and_outlast_changes_of_members(root):
    root.add_org("vision")
    root.add_org("speech")
    root.add_user("alice", manages=["vision"])
    root.change_managers("vision", add=["bob"])

    assert root.change_members("vision", add=["carol"]).managers == {"alice", "bob"}
    assert root.set_user("alice", manages=["speech"]).manages == {"speech"}
    assert root.get_org("vision").managers == {"bob"}
    with pytest.raises(NotFound, match="does not manage"):
        root.change_managers("vision", remove=["alice"])
    with pytest.raises(NotFound, match="no user"):
        root.set_user("nobody", manages=["vision"])
    assert root.get_org("vision").managers == {"bob"}
    root.remove_org("speech")
    assert root.get_user("alice").manages == set()
