import inspect
import re
import typing
from decimal import Decimal

import pytest

import pcm
from pcm import Client, JobSpec
from pcm.config import load_config
from tests.support.rig import JOB, both_ways, build, east, rig, sql_rig  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def client(build):
    """A client of an installation that has no platform and no worker."""
    return build(started=False).client


def test_a_job_is_durable_on_return_with_no_worker_and_no_configuration():
    with Client() as client:
        job = client.submit(JobSpec(command="true", user="alice", params={"lr": "1e-4"}))

    with Client() as client:
        assert client.get(job.id.upper()) == job
    assert (job.state, job.params) == ("queued", {"lr": "1e-4"})


@both_ways
def test_a_key_names_one_job_for_each_user(sql_rig):
    first = sql_rig.submit(key="k")

    assert sql_rig.submit(key="k") == first
    assert sql_rig.submit(key="k", user="bob") != first
    with pytest.raises(pcm.KeyConflict, match=f"{first}, which differs in command"):
        sql_rig.submit(key="k", command="other")


@both_ways
def test_a_key_repeated_within_a_batch_makes_one_job(sql_rig):
    one, other = sql_rig.client.submit_many([JOB | {"key": "k"}] * 2)

    assert [one.id] == [other.id] == [job.id for job in sql_rig.client.list()]


@pytest.mark.parametrize(
    ("bad", "error"),
    [
        (JOB | {"retries": -1}, pcm.InvalidInput),
        (JOB | {"user": ""}, pcm.InvalidInput),
        (JOB | {"platforms": ["eats"]}, pcm.Unplaceable),
        (JOB | {"resources": {"cpu": 4000}}, pcm.Unplaceable),
        (JOB | {"kind": "service"}, pcm.Unplaceable),
    ],
)
@both_ways
def test_a_batch_with_one_bad_job_names_it_and_stores_nothing(rig, bad, error):
    with pytest.raises(error, match="job 2 of 2"):
        rig.client.submit_many([JOB, bad])

    assert (rig.client.list(), rig.client.events()) == ([], [])


def test_a_direct_client_must_name_each_jobs_user(rig):
    with pytest.raises(pcm.InvalidInput, match="job 2 of 2"):
        rig.client.submit_many([JOB, {"command": "true"}])


@both_ways
def test_jobs_are_listed_newest_first_and_filtered(sql_rig):
    running, _ = sql_rig.running()
    bobs, last = sql_rig.submit(user="bob"), sql_rig.submit()

    def ids(**filters):
        return [job.id for job in sql_rig.client.list(**filters)]

    assert ids() == [last, bobs, running]
    assert ids(limit=1) == [last]
    assert ids(user="bob") == [bobs]
    assert ids(state="RUNNING") == ids(platform="east") == [running]
    assert ids(state=["queued", "failed"], user="alice") == [last]


@both_ways
def test_waiting_returns_the_job_or_says_what_it_waits_for(rig, east):
    job_id = rig.submit()
    with pytest.raises(pcm.WaitTimeout, match=f"{job_id} is still queued"):
        rig.client.wait(job_id, timeout=0)

    assert rig.answer(rig.client.wait, job_id, 60, until="ready", pace=1).state == "running"
    east.finish(east.jobs()[0].id)
    assert rig.answer(rig.client.wait, job_id, 60, pace=1).state == "succeeded"


@both_ways
def test_refresh_asks_the_platform_without_waiting_for_a_poll(build, east):
    rig = build(east=(east, {"poll_interval": "1h"}))
    job_id, remote_id = rig.running()
    east.finish(remote_id)

    assert rig.answer(rig.client.refresh, job_id, 60).state == "succeeded"


@both_ways
def test_stopping_several_stops_none_if_one_is_unknown(rig):
    job_id = rig.submit()

    with pytest.raises(pcm.NotFound):
        rig.client.stop_many([job_id, "nosuchjob"])

    assert rig.state(job_id) == "queued"


@both_ways
def test_an_ended_job_is_left_as_it_is(rig):
    stopped = rig.client.stop(rig.submit(), by="alice")

    assert rig.client.stop(stopped.id, by="bob") == stopped
    with pytest.raises(pcm.Refused, match="already ended"):
        rig.client.abandon(stopped.id)


@both_ways
def test_shelving_a_spec_lets_the_jobs_that_wait_for_it_run(build, east):
    rig = build(east=(east, {"auto_shelve": False}))
    job_id = rig.submit(resources={"card": "BI-V100"})
    rig.step()
    (spec,) = rig.client.specs(card="bi-v100", status="unverified", platform="east")
    assert f"pcm specs shelve {spec.id}" in rig.client.get(job_id).reason.message

    rig.client.shelve(spec.id, price="6.5")

    assert rig.reach(job_id, "running").attempts[0].spec.unit_price == Decimal("6.5")


@both_ways
def test_a_prioritized_job_goes_ahead_of_an_older_one(rig):
    rig.client.cordon("east")
    _, newer = rig.submit(), rig.submit()

    assert [job.id for job in rig.client.prioritize([newer], reason="a deadline")] == [newer]

    assert rig.client.why(newer).queue_position == 1


@both_ways
def test_a_manager_shows_on_the_user_and_on_the_organisation(client):
    client.add_org("vision")
    client.add_user("ada")

    org = client.change_managers("vision", add="ada")

    assert (client.get_org("vision"), org.managers) == (org, {"ada"})
    assert client.get_user("ada").manages == {"vision"}
    assert client.get_user("ada") in client.users()


@both_ways
def test_health_is_given_for_the_components_that_are_named(rig):
    assert [each.name for each in rig.client.health("beat")] == ["beat"]
    with pytest.raises(pcm.NotFound, match="west"):
        rig.client.health(["beat", "west"])


@both_ways
def test_a_sync_that_no_worker_answers_says_so(build, east):
    with pytest.raises(pcm.WaitTimeout, match="no worker serves east"):
        build(east=east, started=False).client.sync_specs(timeout=0)


@pytest.mark.parametrize("method", ["get", "wait", "stop", "abandon", "refresh", "logs", "events"])
@both_ways
def test_an_unknown_or_malformed_id_is_refused(client, method):
    with pytest.raises(pcm.NotFound, match="nosuchjob"):
        getattr(client, method)("nosuchjob")
    for malformed in (7, "", "a\0b"):
        with pytest.raises(pcm.InvalidInput, match="job_id"):
            getattr(client, method)(malformed)


@pytest.mark.parametrize(
    ("method", "arguments", "words"),
    [
        ("list", {"state": "runing"}, "running"),
        ("list", {"limit": -1}, "limit"),
        ("get_many", {"job_ids": "abc"}, "a list of ids"),
        ("get_many", {"job_ids": None}, "a list of ids"),
        ("wait", {"job_id": "a", "until": "done"}, "until"),
        ("logs", {"job_id": "a", "offset": True}, "offset"),
        ("refresh", {"job_id": "a", "timeout": float("nan")}, "timeout"),
        ("shelve", {"spec_id": 1, "price": "-1"}, "price"),
        ("add_org", {"name": "vision", "members": object()}, "members"),
        ("specs", {"status": "sold"}, "status"),
    ],
)
@both_ways
def test_a_bad_argument_is_named(client, method, arguments, words):
    with pytest.raises(pcm.InvalidInput, match=words):
        getattr(client, method)(**arguments)


def test_a_file_that_is_no_database_is_reported_and_left_alone(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("Dear diary" * 100)

    with Client(database_url=f"sqlite:///{file}") as client, pytest.raises(pcm.DatabaseUnavailable):
        client.submit(JOB)

    assert file.read_text() == "Dear diary" * 100


@pytest.mark.parametrize("name", ["database_url", "broker_url"])
def test_a_url_beside_a_loaded_configuration_is_refused(name):
    with pytest.raises(pcm.InvalidInput, match=f"has its own .*{name}"):
        Client(config=load_config(None), **{name: "sqlite:///other.db"})


PUBLIC_METHODS = {name: x for name, x in inspect.getmembers(Client) if not name.startswith("_")}


def own_types(hint):
    """Return PCM's own types in an annotation, or in a list of annotations."""
    if inner := hint if isinstance(hint, list) else typing.get_args(hint):
        return {part for each in inner for part in own_types(each)}
    return {hint} if getattr(hint, "__module__", "").startswith("pcm.") else set()


@pytest.mark.parametrize("name", PUBLIC_METHODS)
def test_a_public_method_says_what_it_returns_and_raises(name):
    method = PUBLIC_METHODS[name]
    text = " ".join((method.__doc__ or "").split())
    named = set(re.findall(r"`([A-Z]\w+)`", text))
    errors = {
        each for each in named & set(pcm.__all__) if issubclass(getattr(pcm, each), Exception)
    }

    assert re.search(r"\b[Rr]eturns?\b", text)
    assert {each.__name__ for each in own_types(typing.get_type_hints(method)["return"])} <= named
    assert re.search("Raises " if errors else "Raises (nothing|only the errors that every)", text)
    assert named <= set(pcm.__all__)


def test_every_type_in_the_clients_signatures_is_exported():
    hints = (typing.get_type_hints(method).values() for method in PUBLIC_METHODS.values())
    ours = own_types([hint for each in hints for hint in each])

    assert pcm.Snapshot in ours
    assert ours - {getattr(pcm, name) for name in pcm.__all__} == set()


@both_ways
def test_results_can_be_compared_with_exported_names(rig):
    job_id, _ = rig.running()
    assert rig.client.get(job_id).attempts[0].state is pcm.AttemptState.RUNNING

    job = rig.client.abandon(job_id)

    assert isinstance(job.reason, pcm.Reason)
    assert job.reason.code is pcm.ReasonCode.ABANDONED
    assert job.kind is pcm.Kind.TRAIN
    assert rig.client.events(job_id)[0].type is pcm.EventType.ACCEPTED
    assert rig.client.platforms()[0].health is pcm.Health.OK
