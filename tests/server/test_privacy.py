"""What one caller can learn of another's jobs, and whom the records name."""

import json
from dataclasses import replace

import pytest

from pcm import Client, Forbidden, NotFound, Refused
from pcm.domain.identity.concealment import Concealer, mentioned_ids
from pcm.domain.identity.policy import Ownership
from pcm.domain.identity.principal import Principal, Role
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import Stray
from pcm.domain.kinds import Kind
from pcm.domain.placement.explanations import Explanation
from pcm.domain.platforms.state import Health
from pcm.domain.reasons import Code, Reason
from pcm.platforms.errors import Rejected
from pcm.store import platforms, strays, sweeps
from tests.support.metering import run_job
from tests.support.rig import JOB

DOCUMENT = {name: value for name, value in JOB.items() if name != "user"}
NOTEBOOK = {"user": "alice", "kind": "notebook", "image": "img1", "resources": {"card": "A100"}}


def everything_shown_to(client, job_id, document=DOCUMENT):
    answers = [client.get(job_id), client.why(job_id), client.plan(document), *client.list()]
    answers += [*client.events(), *client.events(job_id), *client.events(after=0)]
    answers += [*client.accounts(), *client.quotas(), *client.platforms(), *client.ledger()]
    return json.dumps([each.to_json() for each in [*answers, *client.usage(group_by="job")]])


def test_a_full_quota_names_only_the_readers_own_jobs(sql_rig, serve):
    rig, alice = sql_rig, serve(sql_rig).client("alice")
    rig.client.add_org("lab", ["alice", "bob"])
    rig.client.set_quota(org="lab", jobs=2)
    rig.client.set_quota(user="bob", jobs=5)
    (own, _), (bobs, _) = rig.running(), rig.running(user="bob", name="bobs-idea")
    document = DOCUMENT | {"max_wait": "1m", "key": "k"}
    waiting = alice.submit(document).id
    rig.step()

    assert bobs in rig.client.get(waiting).reason.message
    assert own in alice.get(waiting).reason.message
    assert alice.submit(document).reason == alice.get(waiting).reason
    assert "another user's job" in alice.why(waiting).reason.message
    assert [(x.subject, x.jobs, x.holders) for x in alice.accounts()] == [
        ("alice", 1, (own,)),
        ("lab", 2, (own,)),
    ]
    shown = everything_shown_to(alice, waiting)
    rig.reach(waiting, "failed", pace=10)
    shown += everything_shown_to(alice, waiting)
    assert bobs not in shown
    assert "bob" not in shown


def test_a_dependency_on_another_users_sweep_names_neither_it_nor_its_jobs(api, rig):
    sweep = rig.client.submit_sweep(JOB | {"user": "bob", "sweep": {"grid": {"lr": [1]}}})
    alice, job_id = api.client("alice"), rig.submit(after=[sweep.id])
    shown = everything_shown_to(alice, job_id)

    rig.client.stop_many([sweep.id])
    rig.reach(job_id, "failed")

    assert sweep.id in rig.client.get(job_id).reason.message
    assert sweep.id not in shown + everything_shown_to(alice, job_id)
    with pytest.raises(Refused, match="its dependency another user's job ended as stopped"):
        alice.restart(job_id)


def test_a_platforms_trouble_does_not_name_another_users_job(api, rig):
    bobs, alice = rig.submit(user="bob", hold=True), api.client("alice")
    rig.client.cordon("east", reason=f"{bobs} filled the disk")
    with rig.db.write() as tx:
        platforms.update(
            tx, "east", health=Health.UNREACHABLE, health_message=f"cannot send {bobs}"
        )

    for read in (Client.platforms, Client.health):
        assert bobs in repr(read(rig.client))
        assert bobs not in repr(read(alice))


def test_an_unavailable_log_or_address_does_not_name_another_users_job(api, rig):
    bobs, alice = rig.submit(user="bob", hold=True), api.client("alice")
    notebook = rig.client.submit(NOTEBOOK).id
    rig.run_until(lambda: rig.client.get(notebook).endpoint)
    with rig.db.write() as tx:
        abilities = platforms.get(tx, "east").abilities
        abilities = abilities.model_copy(update={"extras": frozenset({"notebook_token"})})
        trouble = {"health": Health.UNREACHABLE, "health_message": f"cannot send {bobs}"}
        platforms.update(tx, "east", abilities=abilities, **trouble)

    assert "cannot send a job" in alice.logs(notebook).problem
    url = f"/v1/jobs/{notebook}/logs?follow=true"
    with api.session("alice").get(url, stream=True) as stream:
        first = next(line for line in stream.iter_lines(1) if line.startswith(b"data: "))
    assert b"cannot send a job" in first
    with pytest.raises(Refused, match="cannot send another user's job"):
        alice.address(notebook)


def test_a_user_is_not_shown_a_platforms_strays_or_its_last_sync(api, rig):
    with rig.db.write() as tx:
        stray = {"remote_id": "7", "remote_name": "n", "kind": Kind.TRAIN, "job_id": None}
        strays.add(tx, Stray(platform="east", found_at=tx.now, **stray))

    (for_viewer,), (for_user,) = (api.client(x, x).platforms() for x in ("viewer", "user"))

    assert (len(for_viewer.strays), for_viewer.last_sync.platform) == (1, "east")
    assert (for_user.strays, for_user.last_sync) == ((), None)


def test_an_env_value_that_a_platform_quotes_is_hidden(api, rig, monkeypatch):
    def refuse(launch):
        raise Rejected(f"bad variables: {dict(launch.work.env)}")

    monkeypatch.setattr(rig.adapter("east"), "create", refuse)
    job_id = rig.submit(env={"KEY": "a-long-secret", "DEBUG": "1"})

    assert "{'KEY': '***', 'DEBUG': '1'}" in rig.reach(job_id, "failed").reason.message
    assert "a-long-secret" not in everything_shown_to(api.client("alice"), job_id)


def test_a_reservation_does_not_name_its_job(sites, serve):
    pool = sites(east={"max_cards": 8})
    pool.submit(6, 2, user="bob")
    reserved = pool.submit(8, 1, user="bob")
    waiting = pool.submit(1, 5)
    alice = serve(pool.rig).client("alice")

    assert f"kept for the job {reserved}" in pool.client.why(waiting).reason.message
    assert "kept for another user's job, which" in alice.why(waiting).reason.message
    assert reserved not in everything_shown_to(alice, waiting, pool.document(1, 5))


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("by bobs00000001, bobs00000002, mine00000001", "by 2 jobs of other users, mine00000001"),
        ("pod pcmabcdebobs0000000100000-0 took it", "pod another user's job-0 took it"),
        ("it comes after sweep-0bobs0000001", "it comes after another user's job"),
        ("the job mine00000001 of the organisation", "the job mine00000001 of the organisation"),
    ],
)
def test_a_message_loses_other_users_ids_and_nothing_else(stored, shown):
    jobs = {"bobs00000001": "bob", "bobs00000002": "bob", "mine00000001": "alice"}
    jobs["sweep-0bobs0000001"] = "bob"
    mentioned = mentioned_ids([stored]) & jobs.keys()
    owners = {each: Ownership(jobs[each], None, Kind.TRAIN, None) for each in mentioned}
    answer = Explanation(job_id="x", state="queued", reason=Reason(Code.QUOTA, stored))

    concealer = Concealer(Principal(name="alice", role=Role.USER), owners)

    assert concealer.answer(answer).reason.message == shown


def test_another_users_job_or_sweep_looks_like_one_that_does_not_exist(api, rig):
    bob = api.client("bob")
    sweep = rig.client.submit_sweep(JOB | {"sweep": {"grid": {"lr": [1, 2]}}})
    calls = [bob.get, bob.why, bob.logs, bob.events, bob.stop, bob.restart, bob.ledger, bob.address]
    calls += [bob.get_sweep, bob.retry_sweep, bob.release, bob.refresh, bob.wait]
    calls += [lambda x: bob.stop_many([x]), lambda x: bob.get_many([x])]
    calls += [lambda x: bob.submit(DOCUMENT | {"after": [x]})]

    for call in calls:
        for real, unknown in ((sweep.jobs[0], "a" * 12), (sweep.id, "sweep-" + "a" * 12)):
            with pytest.raises((NotFound, Refused)) as existing:
                call(real)
            with pytest.raises(type(existing.value)) as missing:
                call(unknown)
            assert str(existing.value).replace(real, unknown) == str(missing.value)
    assert {job.state for job in rig.client.list()} == {"queued"}


def test_a_user_cannot_submit_or_ask_as_somebody_else(api, rig):
    bob, portal = api.client("bob"), api.client("portal", "service", on_behalf_of="bob")
    rig.client.add_org("lab", ["alice", "bob"])

    for client in (bob, portal):
        for call in (client.submit, client.plan, lambda x, y=client: y.submit_many([DOCUMENT, x])):
            with pytest.raises(Forbidden, match="may not submit a job for"):
                call(JOB)
        for ask in (client.specs, client.accounts):
            with pytest.raises(Forbidden, match="another user"):
                ask(user="alice")
        with pytest.raises(Forbidden, match="does not manage"):
            client.accounts(org="lab")
    assert rig.client.list() == []


def test_a_user_sees_the_specs_that_they_may_use_and_their_own_charges(api, rig, east, clock):
    clock.attach(rig)
    own, _ = run_job(rig, clock, east, 1), run_job(rig, clock, east, 3, user="bob")
    east.pending_for = 0
    rig.running(user="bob")
    rig.client.add_org("lab", ["bob"])
    rig.client.add_scene("private", kind="train", specs=[2], orgs=["lab"])
    alice = api.client("alice")

    assert alice.specs(kind="train") == rig.client.specs(kind="train", user="alice")
    assert 2 not in [spec.id for spec in alice.specs(kind="train")]
    assert [line.job_id for line in alice.ledger()] == [own.id]
    assert [(x.cost, x.running) for x in alice.usage(group_by="platform")] == [(own.cost, 0)]
    assert rig.platform("east").balance is not None
    assert [(each.health, each.balance) for each in alice.platforms()] == [("ok", None)]


def test_only_a_notebooks_user_and_operators_see_its_address(api, rig):
    job_id = rig.client.submit(NOTEBOOK).id
    address = rig.run_until(lambda: rig.client.get(job_id).endpoint)
    rig.client.stop(rig.submit())

    def sees_address(client):
        answers = [client.get(job_id), *client.list(), *client.events(), *client.events(job_id)]
        return address in json.dumps([each.to_json() for each in answers])

    assert sees_address(api.client("alice"))
    assert sees_address(api.client("olga", "operator"))
    assert not sees_address(api.client("vera", "viewer"))


def test_records_name_the_real_caller_and_the_user_that_a_service_acted_for(api, rig):
    portal = api.client("portal", "service", on_behalf_of="李雷")
    olga, alice = api.client("olga", "operator"), api.client("alice")
    first, second, own = portal.submit(DOCUMENT), portal.submit(DOCUMENT), alice.submit(DOCUMENT)

    stopped = portal.stop(first.id, by="somebody else")
    olga.stop(second.id)
    alice.stop(own.id)
    olga.cordon("east", by="somebody else")

    assert (stopped.user, stopped.reason.message) == ("李雷", "stopped by portal for 李雷")
    assert [(x.actor, x.on_behalf_of, x.action, x.subject) for x in rig.client.audit("job")] == [
        ("portal", "李雷", "submit", first.id),
        ("portal", "李雷", "submit", second.id),
        ("portal", "李雷", "stop", first.id),
        ("olga", None, "stop", second.id),
    ]
    assert [entry.actor for entry in rig.client.audit("platform")] == ["olga"]


def test_resuming_another_users_paused_sweep_is_audited(api, rig):
    sweep_id = rig.client.submit_sweep(JOB | {"sweep": {"grid": {"lr": [1]}}}).id
    with rig.db.write() as tx:
        record = sweeps.get(tx, [sweep_id])[sweep_id]
        sweeps.save(tx, [(record, replace(record, paused=True))])

    for _ in range(2):
        api.client("olga", "operator").resume_sweep(sweep_id)

    entries = [(x.actor, x.action, x.subject) for x in rig.client.audit("job")]
    assert entries == [("olga", "resume", sweep_id)]


def test_what_an_adapter_is_given_has_no_env_value_in_its_repr():
    work = JobSpec.from_mapping(JOB | {"env": {"KEY": "a-secret"}}).work_on("east", {})

    assert work.env == (("KEY", "a-secret"),)
    assert "a-secret" not in repr(work)


def test_a_service_that_acts_for_an_operator_has_a_plain_users_rights(api):
    api.token("olga", "operator")

    with pytest.raises(Forbidden, match="a user may not"):
        api.client("portal", "service", on_behalf_of="olga").cordon("east")
    with pytest.raises(Forbidden, match="may not act for another user"):
        api.client("bob", on_behalf_of="alice").list()


def test_another_spelling_of_a_name_does_not_escape_the_users_limits(rig, serve):
    api = serve(rig, trusted_proxy={"header": "X-User", "addresses": ["127.0.0.1"]})
    api.token("alice")

    replies = [
        api.session().post("/v1/jobs", json=DOCUMENT, headers={"X-User": "ALICE"}),
        api.session("portal", "service").post(
            "/v1/jobs", json=DOCUMENT, headers={"PCM-On-Behalf-Of": "Alice"}
        ),
    ]

    assert [each.status_code for each in replies] == [403, 403]
    assert all("only in letter case from the user 'alice'" in each.text for each in replies)
    assert rig.client.list() == []


def test_a_manager_may_read_a_members_log_unless_it_is_a_notebooks(api, rig):
    rig.client.add_org("lab", ["alice"])
    rig.client.change_managers("lab", add=["mia"])
    training, notebook = rig.submit(), rig.client.submit(NOTEBOOK).id
    mia = api.session("mia")

    assert mia.get(f"/v1/jobs/{training}/logs").status_code == 200
    assert api.session("alice").get(f"/v1/jobs/{notebook}/logs").status_code == 200
    for follow in ("false", "true"):
        assert mia.get(f"/v1/jobs/{notebook}/logs?follow={follow}").status_code == 403
