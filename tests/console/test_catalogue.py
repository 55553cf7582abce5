"""The Catalogue pages' filters, bulk changes, syncs and scenes, without a browser."""

import pytest

from pcm.server.console.pages.catalogue import scenes, specs, syncs
from tests.support.page_reader import Reader, texts

HERE = "/catalogue"


@pytest.fixture
def olga(api):
    return Reader(api, "olga", "operator")


@pytest.fixture
def ids(rig):
    return {spec.source_id: spec.id for spec in rig.client.specs()}


def listed(page):
    return texts(page, "[id^=spec-] th a")


def sync(rig, olga):
    return rig.answer(olga.post, "/catalogue/sync", "/catalogue/sync")


def test_filters_combine_and_pages_follow_the_queues(rig, olga, ids, monkeypatch):
    rig.client.unshelve(ids["a100-2"])
    rig.client.add_scene("a/b", kind="train", specs=[ids["cpu-4"]])

    assert listed(olga.get(HERE, card="a100", status="on_shelf")) == ["a100-1", "a100-80g-1"]
    assert listed(olga.get(HERE, platform="east", q="POOL 910", kind="train")) == ["ascend910-1"]
    assert listed(olga.get(HERE, scene="a/b")) == ["cpu-4"]
    assert "cpu-4" in listed(olga.get(HERE, q=f"#{ids['cpu-4']}"))
    assert texts(olga.get(HERE, card="A100"), ".standings strong") == ["3", "0", "2", "1", "0"]
    assert texts(olga.get(HERE, q="nothing"), ".empty-title") == ["No spec matches"]
    every = listed(olga.get(HERE))
    monkeypatch.setattr(specs, "PAGE_SIZE", 4)
    assert [listed(olga.get(HERE, page=n)) for n in (1, 2, 99)] == [every[:4], every[4:], every[4:]]


def test_a_bad_filter_is_explained_and_the_others_are_kept(olga):
    for name in ("platform", "kind", "status", "scene", "page"):
        page = olga.get(HERE, q="a100", **{name: "wrong"})
        assert (page.status, listed(page)) == (422, [])
        assert "'wrong'" in texts(page, "main .banner")[0]
        assert page.select_one("[name=q]")["value"] == "a100"
    paths = ("specs/x", "specs/999", f"specs/{2**63 - 1}", "history?cursor=x", "scenes/edit")
    assert [olga.get(f"{HERE}/{path}").status for path in paths] == [422, 404, 404, 422, 404]


def test_a_bulk_change_that_is_refused_names_each_cause_and_changes_nothing(
    build, database_url, serve, east
):
    rig = build(database_url, east=(east, {"auto_shelve": False}))
    olga = Reader(serve(rig), "olga", "operator")
    del east.specs[:2]
    east.specs[0]["price"] = 9
    assert "0 new, 1 changed, 2 withdrawn" in texts(sync(rig, olga), "[role=status]")[0]
    assert texts(olga.get(HERE, status="unverified"), "[id^=spec-] .tag") == ["New"] * 4
    before = rig.client.specs()

    def refusal(path, **fields):
        page = olga.post(f"{HERE}/{path}", HERE, confirmed="yes", **fields)
        return texts(page, "main .banner.danger [lang=en]")[0]

    assert refusal("shelve", spec=[3, 1, 2], price="1") == (
        "east no longer offers the spec 1; east no longer offers the spec 2"
    )
    assert refusal("unshelve", spec=[3, 98, 2**62]) == f"there is no spec 98 or {2**62}"
    assert refusal("shelve").startswith("choose from 1 to")
    assert refusal("shelve", spec="x").startswith("spec: ")
    for price in ("", "-1", "NaN", "1e400", "cheap", "1,250"):
        assert refusal("price", spec=[3, 4], price=price).startswith("price: ")
    assert refusal("unshelve", spec=3, price="2").startswith("price: ")
    assert rig.client.specs() == before


def test_a_price_for_all_that_match_goes_to_those_that_were_confirmed(rig, olga, ids):
    question = olga.post(
        f"{HERE}/price", HERE, all="yes", card="A100", price="７。０", reason="2027"
    )
    later = rig.client.add_spec("east", "a100-8", card="A100", cards=8, price=1)

    assert [x.rpartition(": ")[2] for x in texts(question, ".affected li")] == [
        "2.00 → 7.00",
        "3.00 → 7.00",
        "4.00 → 7.00",
    ]
    olga.confirm(question)
    prices = {spec.id: spec.unit_price for spec in rig.client.specs(card="A100")}
    assert (prices.pop(later.id), set(prices.values())) == (1, {7})
    changes = [x for x in rig.client.spec_history() if x.action == "price"]
    assert [(x.actor, x.reason) for x in changes] == [("olga", "2027")] * 3


def test_shelving_points_out_a_spec_that_has_no_price(rig, olga, ids):
    unpriced = rig.client.add_spec("east", "a100-8", card="A100", cards=8)

    page = olga.post(f"{HERE}/shelve", HERE, spec=[ids["a100-1"], unpriced.id])

    assert texts(page, "[role=status]")[0].endswith(f"until it has a price: #{unpriced.id}")


def test_unshelving_counts_the_jobs_on_the_specs_at_any_price(rig, olga, ids):
    for price in (1, 2):
        rig.client.price_spec(ids["a100-2"], price)
        rig.running(resources={"card": "A100", "cards": 2})
    rig.running()

    question = olga.post(f"{HERE}/unshelve", HERE, spec=ids["a100-2"])

    assert "2 jobs have been placed there already" in question.get_text()
    assert "nothing left" not in question.get_text()
    assert rig.client.specs(status="off_shelf") == []


def test_a_sync_that_fails_or_has_no_worker_says_so(rig, east, olga, monkeypatch):
    east.specs = []
    page = sync(rig, olga)
    assert "east: it offered no specs at all" in texts(page, "main .banner.danger")[0]
    assert texts(page, "#sync-east .state") == ["Failed"]

    monkeypatch.setattr(syncs, "SYNC_SECONDS", 0)
    rig.kill(rig.workers[0])
    rig.advance(120)
    page = olga.post("/catalogue/sync", "/catalogue/sync", platform="east")
    assert "no worker serves east; the request stands" in texts(page, "main .banner.danger")[0]


def test_a_scene_keeps_the_specs_that_have_no_box(rig, olga, monkeypatch):
    monkeypatch.setattr(scenes, "_MOST_BOXES", 2)
    rig.client.add_scene("..", kind="train", specs=[1, 2, 3])
    rig.client.add_scene("other", kind="notebook", specs=[1, 2])

    form = olga.get("/catalogue/scenes/edit", scene="..")
    ticked = [each["value"] for each in form.select("[name=specs][checked]")]
    more = form.select_one("[name=more]")["value"]
    olga.post("/catalogue/scenes/edit", HERE, scene="..", specs=ticked, more=f"{more}, #4")
    assert (len(ticked), rig.client.scenes()[0].specs) == (2, {1, 2, 3, 4})

    question = olga.post("/catalogue/scenes/remove", HERE, scene="..")
    assert sorted(x.split()[0] for x in texts(question, ".affected li")) == ["#3", "#4"]
    assert [olga.confirm(question).status for _ in range(2)] == [200, 200]
    assert [each.name for each in rig.client.scenes()] == ["other"]
    assert texts(olga.get("/catalogue/history/scenes"), "tbody th") == ["..", "..", "other", ".."]


def test_an_edit_of_a_scene_keeps_another_edit_and_asks_before_it_opens_specs(rig, olga):
    for org in ("vision", "speech"):
        rig.client.add_org(org)
    rig.client.add_scene("big", kind="train", specs=[1, 2, 3], orgs=["vision", "speech"])
    rig.client.add_scene("other", kind="notebook", specs=[2])
    original = olga.get(f"{HERE}/scenes/edit", scene="big").select_one("[name=original]")["value"]
    other = rig.client.edit_scene("big", specs=[1, 2, 3, 4], orgs=["vision"])

    fields = {"scene": "big", "original": original, "specs": [3, 5], "orgs": "speech"}
    question = olga.post(f"{HERE}/scenes/edit", HERE, **fields)

    assert {x.partition(" east")[0] for x in texts(question, ".affected li")} == {
        "The scene will be open to everyone.",
        "Open to everyone: #1",
        "Offered only through other scenes: #2",
    }
    assert rig.client.scenes()[0] == other
    olga.confirm(question)
    assert (rig.client.scenes()[0].specs, rig.client.scenes()[0].orgs) == ({3, 4, 5}, set())


def test_a_viewer_is_offered_no_change_and_a_user_gets_no_page(rig, api):
    rig.client.add_scene("big", kind="train", specs=[1])
    vera, alice = Reader(api, "vera", "viewer"), Reader(api, "alice")

    for path in ("", "/specs/1", "/scenes", "/sync", "/history"):
        page = vera.get(HERE + path)
        assert (page.status, page.select("main [method=post] button")) == (200, [])
        assert page.select("[href*='scenes/'], [href*='history/']") == []
        assert alice.get(HERE + path).status == 403
    for path in ("price", "shelve", "unshelve", "sync", "scenes/new", "scenes/remove"):
        assert vera.post(f"{HERE}/{path}", HERE, spec=1, price=1, scene="big").status == 403
