"""What the Platforms pages show to each role, and how they take bad input."""

import pytest

from pcm.domain import names
from pcm.domain.duties import Duty
from pcm.server.console.pages import platforms
from tests.support.console import HOSTILE
from tests.support.page_reader import Reader, texts

HERE = "/platforms/east"


@pytest.fixture
def olga(api):
    return Reader(api, "olga", "operator")


def test_each_role_sees_what_the_policy_allows(rig, serve, east):
    api = serve(rig, flower_url="http://127.0.0.1:5555")
    stray = names.remote_name(rig.context.installation, names.job_id(7), 0, 0)
    east.add_job(stray)
    rig.run_until(lambda: rig.platform("east").strays, pace=5)
    rig.client.cordon("east")
    rig.submit(user="bob", name="bobs-idea")
    rig.step()
    facts = {stray, "bobs-idea", "Balance", "Last sync", "Cordoned", "Flower", "Uncordon"}

    def seen_by(name, role):
        reader = Reader(api, name, role)
        text = str(reader.get("/platforms")) + str(reader.get(HERE))
        return {each for each in facts if each in text}

    assert seen_by("olga", "operator") == facts
    assert seen_by("vera", "viewer") == facts - {"Flower", "Uncordon"}
    assert seen_by("alice", "user") == {"Cordoned"}


def test_only_an_operator_changes_anything(rig, api):
    job, vera = rig.submit(), Reader(api, "vera", "viewer")

    for path in (f"{HERE}/cordon", f"{HERE}/drain", f"{HERE}/uncordon", "/priorities"):
        assert vera.post(path, HERE, job=job, reason="mine", confirmed="yes").status == 403
    assert (rig.platform("east").cordon, rig.client.get(job).prioritized) == (None, False)


def test_a_cordon_does_not_hide_an_outage(rig, east, olga):
    rig.running()
    olga.post(f"{HERE}/cordon", HERE, reason=HOSTILE, duration="２ｈ")
    east.faults.outage = True
    rig.run_until(lambda: rig.platform("east").held_since)

    _, outage, cordon = texts(olga.get(HERE), "#cause p")

    assert outage.startswith("east cannot be reached")
    assert cordon.startswith(f"Cordoned by olga until {rig.platform('east').cordon.until:%F}")
    assert cordon.endswith(HOSTILE)


def test_workers_that_have_gone_are_not_shown_as_healthy(rig, olga):
    rig.kill(rig.workers[0])
    rig.advance(120)

    page = olga.get("/platforms")

    assert texts(page, "#platform-east .state") == ["No worker"]
    assert texts(page, "[id^=component-] .state") == ["Not known yet", "Down", "Down"]
    assert "No control worker is running" in texts(page, "main .banner")[0]


@pytest.mark.parametrize("verb", ["cordon", "drain"])
def test_bad_input_changes_nothing(rig, olga, verb):
    bad = [{"duration": x} for x in ("soon", "0s", "-1h", "9" * 30 + "d", "9999999d")]
    for fields in (*bad, {"reason": "x" * 300}, {"reason": "two\nlines"}):
        page = olga.post(f"{HERE}/{verb}", HERE, confirmed="yes", **fields)
        assert page.status == 422
        assert f"{next(iter(fields))}: " in texts(page, "main .banner.danger")[0]
    assert olga.post(f"/platforms/north/{verb}", HERE).status == 404
    assert olga.get("/platforms/north").status == 404
    assert rig.platform("east").cordon is None


def test_a_drain_lists_unsent_jobs_but_not_running_ones(rig, olga):
    rig.running(name="runs")
    unsent = rig.submit(name="unsent")
    rig.run(Duty.PLACE)

    question = olga.post(f"{HERE}/drain", HERE)

    assert texts(question, ".affected li") == [f"unsent · {unsent} · alice"]
    olga.confirm(question)
    assert rig.platform("east").cordon.drain


def test_a_job_beyond_the_head_is_prioritized_by_its_id_and_that_is_undone(rig, olga, monkeypatch):
    monkeypatch.setattr(platforms, "_QUEUE_LENGTH", 2)
    running, _ = rig.running()
    rig.client.cordon("east")
    last = [rig.submit(name=name) for name in "abc"][-1]
    rig.step()
    assert "These are the first 2 of 3." in olga.get(HERE).get_text()
    assert texts(olga.get(HERE), "#queue tbody th") == ["a", "b"]

    for others, status in (("", 422), (f"{last} nobody", 404), (f"{last}，{running}", 409)):
        assert olga.post("/priorities", HERE, others=others, reason="a demo").status == status
    assert not rig.client.get(last).prioritized
    page = olga.post("/priorities", HERE, others=last, reason="a demo")
    assert texts(page, "#queue tbody th") == ["c", "a"]
    page = olga.post("/priorities", HERE, job=last, undo="yes")
    assert texts(page, "#queue tbody th") == ["a", "b"]


def test_an_installation_with_no_platform_says_so(build, serve):
    olga = Reader(serve(build()), "olga", "operator")

    for path in ("/platforms", "/catalogue/sync"):
        assert texts(olga.get(path), ".empty-title") == ["No platform is registered"]
    assert texts(olga.get("/catalogue"), ".empty-title") == ["The catalogue is empty"]
