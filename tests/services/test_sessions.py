"""Browsers' sessions: what starts them, and everything that ends them."""

from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa

from pcm import Forbidden, Unauthorized
from pcm.domain.duties import Duty
from pcm.domain.identity.principal import Credential, token_digest
from pcm.domain.identity.sessions import MAX_SESSIONS_PER_TOKEN
from pcm.services.identity import sessions, sign_in
from pcm.services.identity.authentication import authenticate, authenticate_many
from pcm.services.identity.sign_in import Person
from pcm.store.tables import identity
from tests.support.rig import statements

DAY = 86400


@pytest.fixture
def rig(sql_rig):
    sql_rig.client.add_org("vision")
    sql_rig.client.add_user("alice", manages=["vision"])
    return sql_rig


def start(rig, token):
    caller = authenticate(rig.context, Credential(token_digest=token_digest(token.token)))
    return sessions.start(replace(rig.context, principal=caller))


def cookie(session):
    return Credential(session_digest=token_digest(session.secret))


def works(rig, session):
    outcome = authenticate_many(rig.context, [cookie(session)])[cookie(session)]
    return not isinstance(outcome, Unauthorized)


def stored(rig):
    with rig.db.read() as tx:
        return tx.run(sa.select(sa.func.count()).select_from(identity.sessions)).scalar_one()


def test_a_session_has_its_tokens_rights_for_as_many_queries(rig):
    token = rig.client.create_token("alice")
    session = start(rig, token)

    with statements(rig.db) as by_token:
        bearer = authenticate(rig.context, Credential(token_digest=token_digest(token.token)))
    with statements(rig.db) as by_session:
        browser = authenticate(rig.context, cookie(session))

    assert browser == bearer
    assert (browser.manages, browser.token_id) == ({"vision"}, token.id)
    assert len(by_session) == len(by_token) == 2, "one begins the transaction"


def test_the_secret_is_not_stored_and_neither_kind_of_secret_passes_as_the_other(rig):
    token = rig.client.create_token("alice")
    session = start(rig, token)

    assert session.secret not in rig.dump() + repr(session)
    with pytest.raises(Unauthorized):
        authenticate(rig.context, Credential(token_digest=token_digest(session.secret)))
    with pytest.raises(Unauthorized):
        authenticate(rig.context, Credential(session_digest=token_digest(token.token)))


@pytest.mark.parametrize(("token_lasts", "days"), [("90d", 7), ("2d", 2)])
def test_a_session_lasts_a_week_or_until_its_token_expires(rig, token_lasts, days):
    session = start(rig, rig.client.create_token("alice", expires=token_lasts))

    assert round(session.lifetime / timedelta(days=1), 2) == days
    rig.advance(days * DAY - 600)
    assert works(rig, session)
    rig.advance(600)
    assert not works(rig, session)


@pytest.mark.parametrize(
    "change",
    [
        lambda client, token: client.revoke_token(token.id),
        lambda client, token: client.set_user("alice", disabled=True),
        lambda client, token: client.set_user("alice", role="service", manages=[]),
    ],
    ids=["revoked", "disabled", "made a service"],
)
def test_a_session_ends_with_its_token_or_its_user(rig, change):
    rig.client.add_user("bob")
    token = rig.client.create_token("alice")
    hers, his = start(rig, token), start(rig, rig.client.create_token("bob"))

    change(rig.client, token)

    assert [works(rig, hers), works(rig, his)] == [False, True]


def test_signing_out_ends_one_session_and_leaves_a_pasted_token(rig):
    token = rig.client.create_token("alice")
    laptop, phone = start(rig, token), start(rig, token)

    sessions.end(rig.context, laptop.secret)
    sessions.end(rig.context, laptop.secret)

    assert [works(rig, laptop), works(rig, phone)] == [False, True]
    assert [each.state for each in rig.client.tokens()] == ["active"]


def test_signing_out_revokes_a_token_that_was_made_for_the_session(rig):
    person = Person(subject="https://id.example.org#1", name="dora", groups=frozenset())
    sign_in.admit(rig.context, person, {})
    for_the_command = sign_in.create_token(rig.context, person, timedelta(days=1))
    pasted = start(rig, for_the_command)
    own = sessions.start_for(rig.context, person, timedelta(days=30))

    sessions.end(rig.context, own.secret)
    sessions.end(rig.context, pasted.secret)

    assert own.lifetime == timedelta(days=7)
    states = {each.description: each.state for each in rig.client.tokens("dora")}
    assert states == {None: "active", "console": "revoked"}


def test_a_service_cannot_sign_in(rig):
    rig.client.add_user("portal", role="service")

    with pytest.raises(Forbidden, match="only people sign in"):
        start(rig, rig.client.create_token("portal"))
    assert stored(rig) == 0


def test_a_token_keeps_only_its_newest_sessions(rig):
    token, other = rig.client.create_token("alice"), start(rig, rig.client.create_token("alice"))

    started = [start(rig, token) for _ in range(MAX_SESSIONS_PER_TOKEN + 2)]
    assert [works(rig, each) for each in started] == [False] * 2 + [True] * MAX_SESSIONS_PER_TOKEN
    for racing in [rig.spawn(start, rig, token) for _ in range(8)]:
        racing.result()

    assert works(rig, other)
    assert stored(rig) == MAX_SESSIONS_PER_TOKEN + 1


def test_old_sessions_are_pruned(rig):
    token, revoked = rig.client.create_token("alice"), rig.client.create_token("alice")
    start(rig, token), start(rig, revoked)
    rig.client.revoke_token(revoked.id)
    rig.advance(8 * DAY)
    recent = start(rig, token)

    assert "sessions pruned 2" in rig.run(Duty.PRUNE)
    assert works(rig, recent)
    assert stored(rig) == 1
