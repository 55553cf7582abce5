"""Which jobs may be named in `inputs` and `resume`, and what a restart makes of those fields."""

import pytest
import sqlalchemy as sa

from pcm import Forbidden, Refused
from pcm.domain.duties import Duty
from pcm.store.tables.transfers import sources
from tests.support.api import api, serve  # noqa: F401
from tests.support.memory_site import MemorySite, memory_type  # noqa: F401
from tests.support.rig import JOB, both_ways

pytestmark = pytest.mark.usefixtures("memory_type")

UNKNOWN = "abcdefabcdef"
ANYONES = {name: value for name, value in JOB.items() if name != "user"}
STEPS = {"train": {}, "evaluate": {"inputs": {"weights": "train"}}}


@pytest.fixture
def site():
    return MemorySite()


@pytest.fixture
def rig(build, site):
    return build(site=site.entry())


@pytest.fixture
def sql_rig(build, database_url, site):
    return build(database_url, site=site.entry())


def ended(rig, site, state="succeeded", **fields):
    job_id, _ = rig.running(**fields)
    site.end(job_id, state, output={"model": b"1"}, checkpoint={"epoch": b"2"})
    return rig.reach(job_id, state).id


def without_collecting():
    site = MemorySite()
    site.abilities = site.abilities.model_copy(update={"collects": frozenset()})
    return site


def stored_sources(rig):
    with rig.db.read() as tx:
        return {(row.job_id, row.source_id) for row in tx.run(sa.select(sources))}


def test_an_input_is_a_dependency_and_a_source(site, sql_rig):
    rig = sql_rig
    first, _ = rig.running()
    second = rig.submit(inputs={"weights": first.upper(), "again": first}, after=first, hold=True)
    third = rig.submit(inputs={"weights": first})

    assert rig.client.get(second).document["inputs"] == {"weights": first, "again": first}
    assert stored_sources(rig) == {(second, first), (third, first)}
    assert rig.client.why(third).reason.message == f"it comes after {first}"
    site.end(first, "failed")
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


def test_expired_files_refuse_a_new_job_but_not_a_repeated_one(site, rig):
    first = ended(rig, site)
    document = JOB | {"inputs": {"weights": first}, "resume": first, "key": "k"}
    reader = rig.reach(rig.client.submit(document).id, "running").id
    site.end(reader)
    rig.reach(reader, "succeeded")
    rig.advance(100 * 86_400)
    rig.run(Duty.PRUNE)

    with pytest.raises(
        Refused, match=f"inputs.weights: the outputs of the job {first} .*retention"
    ):
        rig.client.submit(document | {"key": "another"})
    with pytest.raises(Refused, match=f"resume: the checkpoint of the job {first} .*retention"):
        rig.client.restart(first, resume=True)
    assert rig.client.submit(document).id == reader


def test_files_that_the_platform_cannot_hand_over_refuse_the_job(build):
    rig = build(site=(site := without_collecting()).entry())
    first = ended(rig, site)

    with pytest.raises(Refused, match="site cannot hand over a job's output"):
        rig.submit(inputs={"weights": first})
    with pytest.raises(Refused, match="site cannot hand over a job's checkpoint"):
        rig.submit(resume=first)


def test_a_step_is_not_started_where_the_next_could_never_get_its_outputs(build, site):
    rig = build(open=site.entry(), closed=without_collecting().entry())
    document = JOB | {"steps": STEPS}

    for call in (rig.client.plan_pipeline, rig.client.submit_pipeline):
        with pytest.raises(Refused, match=r"step train: .* cannot collect them from closed"):
            call(document | {"platforms": "closed"})
    assert rig.client.list() == []
    (warning,) = rig.client.submit_pipeline(document).steps[0].warnings
    assert "would fail if it ran on closed" in warning.message
    assert not rig.client.submit_pipeline(document | {"platforms": "open"}).warnings


@both_ways
def test_a_retried_pipeline_resumes_its_step_and_passes_on_the_new_outputs(build, site, tmp_path):
    other = MemorySite()
    rig = build(site=site.entry(), other=other.entry(price_factor=2))
    (tmp_path / "train.py").write_text("pass")
    steps = STEPS | {"evaluate": STEPS["evaluate"] | {"platforms": "other"}}
    pipeline = rig.client.submit_pipeline(JOB | {"workdir": str(tmp_path), "steps": steps})
    site.end(rig.reach(pipeline.jobs[0], "running").id, "failed", checkpoint={"epoch": b"2"})
    rig.reach(pipeline.jobs[1], "failed")

    train, evaluate = rig.client.retry_pipeline(pipeline.id, resume=True).jobs

    site.end(rig.reach(train, "running").id, output={"model": b"final"})
    rig.reach(evaluate, "running")
    assert site.checkpoints[train] == {"epoch": b"2"}
    assert other.staged[other.last_run(evaluate).launch.run_name] == {
        "workdir": {"train.py": b"pass"},
        "weights": {"model": b"final"},
    }


def test_a_job_resumes_only_an_ended_run_of_its_user_with_as_many_replicas(site, rig):
    first, _ = rig.running()
    never_ran = rig.client.stop(rig.submit()).id

    with pytest.raises(Refused, match="has not ended: it is running"):
        rig.submit(resume=first)
    site.end(first, "failed")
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
def test_a_restart_resumes_only_when_asked_to(site, rig):
    first = ended(rig, site, "failed")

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


def test_a_restart_and_a_retry_take_the_latest_copy_of_a_source(site, rig):
    source, _ = rig.running()
    reader = rig.submit(inputs={"weights": source})
    grid = {"inputs": {"weights": source}, "sweep": {"grid": {"lr": [1, 2]}}}
    sweep = rig.client.submit_sweep(JOB | grid)
    site.end(source, "failed")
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
def test_another_users_job_is_refused_as_an_unknown_one_is(api, site, rig, naming):  # noqa: F811
    bobs, alice = ended(rig, site, user="bob"), api.client("alice")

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
