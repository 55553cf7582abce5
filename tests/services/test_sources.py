"""Which jobs may be named in `inputs` and `resume`, and what a restart makes of those fields."""

import pytest
import sqlalchemy as sa

from pcm import Forbidden, Refused
from pcm.store.tables.transfers import collections, sources
from tests.support.api import api, serve  # noqa: F401
from tests.support.rig import JOB, both_ways
from tests.support.sources import takes_files  # noqa: F401

pytestmark = pytest.mark.usefixtures("takes_files")

UNKNOWN = "abcdefabcdef"
ANYONES = {name: value for name, value in JOB.items() if name != "user"}


def ended(rig, east, state="succeeded", **fields):
    job_id, remote = rig.running(**fields)
    east.finish(remote, state)
    return rig.reach(job_id, state).id


def stored_sources(rig):
    with rig.db.read() as tx:
        return {(row.job_id, row.source_id) for row in tx.run(sa.select(sources))}


def set_collection(rig, job_id, folder, state):
    row = {"attempt": rig.attempts(job_id)[-1].remote_name, "folder": folder, "job_id": job_id}
    rest = {"platform": "east", "files": 0, "bytes": 0, "metrics": {}, "tries": 0}
    now = rig.now
    with rig.db.write() as tx:
        tx.run(collections.delete().filter_by(**row))
        tx.run(collections.insert().values(row | rest | {"state": state, "asked_at": now}))


def test_an_input_is_a_dependency_and_a_source(east, sql_rig):
    rig = sql_rig
    first, remote = rig.running()
    second = rig.submit(inputs={"weights": first.upper(), "again": first}, after=first, hold=True)
    third = rig.submit(inputs={"weights": first})

    assert rig.client.get(second).document["inputs"] == {"weights": first, "again": first}
    assert stored_sources(rig) == {(second, first), (third, first)}
    assert rig.client.why(third).reason.message == f"it comes after {first}"
    east.finish(remote, "failed")
    assert rig.reach(third, "failed").reason.code == "dependency_failed"


def test_a_source_must_be_one_known_job(rig):
    sweep = rig.client.submit_sweep(JOB | {"sweep": {"grid": {"lr": [1]}}})

    with pytest.raises(Refused, match=r"inputs.weights: .* is the id of a sweep"):
        rig.submit(inputs={"weights": sweep.id})
    with pytest.raises(Refused, match=f"inputs.weights: there is no job '{UNKNOWN}'"):
        rig.client.plan(JOB | {"inputs": {"weights": UNKNOWN}})
    with pytest.raises(Refused, match=f"resume: there is no job '{UNKNOWN}'"):
        rig.submit(resume=UNKNOWN)
    assert len(rig.client.list()) == 1


@pytest.mark.parametrize("state", ["expired", "unavailable"])
def test_files_that_are_gone_refuse_a_new_job_but_not_a_repeated_one(east, rig, state):
    first = ended(rig, east)
    document = JOB | {"inputs": {"weights": first}, "key": "k", "hold": True}
    accepted = rig.client.submit(document)
    set_collection(rig, first, "output", state)

    with pytest.raises(Refused, match=f"inputs.weights: the outputs of the job {first} cannot"):
        rig.client.submit(document | {"key": "another"})
    assert rig.client.submit(document).id == accepted.id
    rig.submit(resume=first, hold=True)
    set_collection(rig, first, "checkpoint", state)
    with pytest.raises(Refused, match="resume: the checkpoint files of the job"):
        rig.client.restart(first, resume=True)


def test_a_job_resumes_only_an_ended_run_of_its_user_with_as_many_replicas(east, rig):
    first, remote = rig.running()
    never_ran = rig.client.stop(rig.submit()).id

    with pytest.raises(Refused, match="has not ended: it is running"):
        rig.submit(resume=first)
    east.finish(remote, "failed")
    rig.reach(first, "failed")
    with pytest.raises(Refused, match="replicas must be 1"):
        rig.submit(resume=first, replicas=2)
    with pytest.raises(Refused, match="is another user's"):
        rig.submit(resume=first, user="bob")
    with pytest.raises(Refused, match="PCM never ran it"):
        rig.submit(resume=never_ran)
    assert stored_sources(rig) == set()
    second = rig.submit(resume=first)
    assert stored_sources(rig) == {(second, first)}


@both_ways
def test_a_restart_resumes_only_when_asked_to(east, rig):
    first = ended(rig, east, "failed")

    def stopped_copy(job_id, **options):
        return rig.client.stop(rig.client.restart(job_id, **options).id)

    resumed = stopped_copy(first, resume=True)
    assert resumed.document["resume"] == first
    assert (resumed.id, first) in stored_sources(rig)
    assert stopped_copy(resumed.id, resume=True).document["resume"] == first
    assert not stopped_copy(resumed.id).document["resume"]
    written = rig.client.stop(rig.submit(resume=first)).id
    assert stopped_copy(written).document["resume"] == first
    assert "resume" not in stopped_copy(rig.client.stop(rig.submit()).id, resume=True).document


def test_a_restart_and_a_retry_take_the_latest_copy_of_a_source(east, rig):
    source, remote = rig.running()
    reader = rig.submit(inputs={"weights": source})
    grid = {"inputs": {"weights": source}, "sweep": {"grid": {"lr": [1, 2]}}}
    sweep = rig.client.submit_sweep(JOB | grid)
    east.finish(remote, "failed")
    rig.reach(reader, "failed")

    with pytest.raises(Refused, match="would fail at once"):
        rig.client.restart(reader)
    again = rig.client.restart(source).id
    copies = [rig.client.restart(reader).id, *rig.client.retry_sweep(sweep.id).jobs]

    for copy in rig.client.get_many(copies):
        assert copy.document["inputs"] == {"weights": again}
        assert "after" not in copy.document
        assert (copy.id, again) in stored_sources(rig)


@pytest.mark.parametrize("naming", [lambda x: {"inputs": {"w": x}}, lambda x: {"resume": x}])
def test_another_users_job_is_refused_as_an_unknown_one_is(api, east, rig, naming):  # noqa: F811
    bobs, alice = ended(rig, east, user="bob"), api.client("alice")

    def refusal(job_id):
        with pytest.raises(Refused) as caught:
            alice.submit(ANYONES | naming(job_id))
        return type(caught.value), str(caught.value).replace(job_id, "ID")

    assert refusal(bobs) == refusal(UNKNOWN)
    with pytest.raises(Forbidden):
        api.client("vera", "viewer").submit(ANYONES | naming(bobs))


def test_an_input_that_an_operator_granted_is_concealed_and_not_granted_again(api, rig):  # noqa: F811
    bobs, alice = rig.submit(user="bob"), api.client("alice")
    granted = rig.client.stop(rig.submit(inputs={"weights": bobs})).id

    assert alice.get(granted).document["inputs"] == {"weights": "another user's job"}
    with pytest.raises(Forbidden, match="outputs that you may not read"):
        alice.restart(granted)
