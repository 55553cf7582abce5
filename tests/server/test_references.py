"""Names, and the starts of ids, in place of full ids."""

import pytest

from pcm import InvalidInput, NotFound, Refused
from tests.support.rig import JOB


@pytest.fixture
def add(sql_rig, monkeypatch):
    """`add(id, **fields)` submits a job or a sweep that gets this id."""

    def add(new_id, **fields):
        with monkeypatch.context() as patch:
            if new_id.startswith("sweep-"):
                patch.setattr("pcm.domain.names.sweep_id", lambda _: new_id)
                sql_rig.client.submit_sweep(JOB | {"sweep": {"grid": {"a": [1]}}} | fields)
            else:
                patch.setattr("pcm.domain.names.job_id", lambda _: new_id)
                sql_rig.submit(**fields)
        return new_id

    return add


def test_a_full_id_comes_before_a_name_and_a_name_before_a_start(sql_rig, serve, add):
    alice = serve(sql_rig).client("alice")
    first = add("aaaa00000000", name="bb")
    second = add("bbbb00000000", name=first)
    add("aaaa00000001", user="bob", name="bb")

    assert alice.resolve([first, "bb", "bbb", "AAAA", "bb"]) == [first, first, second, first, first]


def test_a_start_reaches_other_users_jobs_from_four_characters(sql_rig, serve, add, monkeypatch):
    api = serve(sql_rig)
    maria, olga = api.client("maria"), api.client("olga", "operator")
    sql_rig.client.add_org("vision", ["alice"])
    sql_rig.client.change_managers("vision", add=["maria"])
    paid, hidden = add("chaz00000000", name="train"), add("chaz10000000", user="bob")
    monkeypatch.setenv("LOGNAME", "bob")

    assert maria.resolve(["chaz"]) == [paid]
    assert sql_rig.client.resolve(["c", "chaz0"]) == [hidden, paid]
    with pytest.raises(InvalidInput, match=hidden):
        olga.resolve(["chaz"])
    for client, text in ((maria, "cha"), (olga, "train"), (maria, hidden), (maria, "chaz1")):
        with pytest.raises(NotFound) as raised:
            client.resolve([text])
        assert str(raised.value) == f"there is no job '{text}'"


def test_several_matches_are_listed_with_their_states_and_ages(sql_rig, serve, add):
    alice = serve(sql_rig).client("alice")
    add("aaaa00000000", name="train", hold=True)
    sql_rig.advance(7300)
    add("aaaa00000001", name="train")

    for text in ("train", "aa"):
        with pytest.raises(InvalidInput, match=r"01 \(queued, \d+s old\), \w+0 \(saved, 2h old\);"):
            alice.resolve([text])
    alice.submit_many([JOB | {"name": "train"}] * 9)
    with pytest.raises(InvalidInput, match="and others") as raised:
        alice.resolve(["train"])
    assert str(raised.value).count("queued") == 5


def test_a_sweep_is_found_in_the_same_ways(sql_rig, serve, add):
    api = serve(sql_rig)
    alice, bob, olga = api.client("alice"), api.client("bob"), api.client("olga", "operator")
    sweep, job = add("sweep-abcd00000000", name="grid"), add("abcd00000000", name="sweep-up")

    assert alice.resolve(["grid", "sweep-a", "abcd", "sweep-up"]) == [sweep, sweep, job, job]
    assert alice.resolve(["ab"], only="sweep") == olga.resolve(["sweep-abcd"]) == [sweep]
    for client, text, only in (
        *((bob, each, None) for each in ("grid", "sweep-abcd", sweep)),
        *((alice, each, None) for each in ("sweep-", "sweep-%", "%", "_")),
        (olga, "sweep-abc", None),
        (alice, "grid", "job"),
    ):
        with pytest.raises(NotFound):
            client.resolve([text], only=only)
    add("zzzz00000000", name="grid")
    with pytest.raises(InvalidInput, match=f"{sweep} \\(active"):
        alice.resolve(["grid"])


def test_a_name_of_the_wrong_kind_is_explained_only_to_its_user(sql_rig, serve, add):
    api = serve(sql_rig)
    alice, bob = api.client("alice"), api.client("bob")
    add("sweep-abcd00000000", name="grid")
    add("abcd00000000", name="train")
    alice.submit_pipeline(JOB | {"name": "flow", "steps": {"first": {"retries": 1}}})

    for client, text, only, ending in (
        (alice, "grid", "job", "; that is the name of a sweep, so .*`pcm sweep best` find"),
        (alice, "flow", "job", "; that is the name of a pipeline, so .*`pcm status` lists"),
        (alice, "train", "sweep", "; that is the name of a job"),
        (bob, "grid", "job", ""),
    ):
        with pytest.raises(NotFound, match=f"^there is no {only} '{text}'{ending}$"):
            client.resolve([text], only=only)


@pytest.mark.parametrize("field", ["after", "inputs", "resume"])
def test_a_name_in_a_document_is_refused_with_advice(sql_rig, serve, add, field):
    add("abcd00000000", name="train")

    for client in (sql_rig.client, serve(sql_rig).client("alice")):
        for text, ending in (("train", "; .* full id, not a name"), ("zzzz00000000", "")):
            with pytest.raises(Refused, match=f"there is no job '{text}'{ending}$"):
                client.submit(JOB | {field: {"model": text} if field == "inputs" else text})
