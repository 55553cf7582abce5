"""The Platforms and Catalogue pages in a browser, with real workers."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from pcm.emulators.octopus import OctopusEmulator
from tests.support.console import HOSTILE, assert_accessible, inspect, wait_for_update
from tests.support.rig import JOB
from tests.support.waiting import eventually

FLOWER = "https://flower.example.org"


@pytest.fixture(scope="module")
def sites():
    """East runs jobs until they are ended, and west never starts one."""
    with (
        OctopusEmulator(run_for=None) as east,
        OctopusEmulator(run_for=None, pending_for=None) as west,
        OctopusEmulator(run_for=None) as north,
    ):
        yield SimpleNamespace(east=east, west=west, north=north)


@pytest.fixture(scope="module")
def installation(install, sites):
    platforms = {
        "east": sites.east.settings() | {"max_cards": {"A100": 3, "ASCEND910": 8}},
        "west": sites.west.settings() | {"max_active": 20},
        "north": sites.north.settings() | {"auto_shelve": False},
    }
    return install(platforms, flower_url=FLOWER)


def submit(installation, name, platform, user="alice", cards=1, hours=2):
    resources = {"card": "A100", "cards": cards}
    fields = {"name": name, "user": user, "resources": resources, "max_runtime": f"{hours}h"}
    return installation.client.submit(JOB | fields | {"platforms": [platform]}).id


def reach(installation, job_id, state):
    eventually(lambda: installation.client.get(job_id).state == state)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_operator_reorders_the_queue_and_the_jobs_start_in_that_order(
    installation, browse, sites
):
    client = installation.client
    running = submit(installation, "pretrain-7b", "east", cards=2, hours=10)
    reach(installation, running, "running")
    submit(installation, "finetune-large", "east", cards=2)
    page = browse("olga", "/platforms/east")
    expect(page.locator("#queue")).to_contain_text("Has a reservation")
    late = submit(installation, HOSTILE, "east", cards=2)
    submit(installation, "whisper-eval", "east", user="bob", cards=2, hours=30)
    names = page.locator("#queue tbody th")
    expect(names).to_have_text(["finetune-large", "whisper-eval", HOSTILE])
    expect(page.locator("#figures")).to_contain_text("2 / 3")

    page.locator(f"#job-{late} input").check()
    wait_for_update(page)
    click(page, "Prioritize")
    expect(page.locator(".error")).to_contain_text("is required")
    page.get_by_label("Reason for prioritizing").fill("paper deadline")
    click(page, "Prioritize")
    expect(names.first).to_have_text(HOSTILE)
    expect(page.locator(f"#job-{late}")).to_contain_text("Prioritized")
    inspect(page, "platform")
    viewer = browse("vera", "/platforms/east")
    expect(viewer.locator("#queue tbody tr")).to_have_count(3)
    expect(viewer.locator("main").locator("button, input:visible")).to_have_count(0)

    sites.east.finish(client.get(running).attempts[0].remote_id)
    expect(viewer.locator(f"#job-{late}")).to_have_count(0)
    reach(installation, late, "running")
    assert [(x.actor, x.reason) for x in client.audit("job", late)] == [("olga", "paper deadline")]


def test_a_drain_names_the_jobs_that_it_takes_back(installation, browse):
    job = submit(installation, "waits-on-west", "west")
    reach(installation, job, "pending")
    page = browse("olga", "/platforms/west")

    page.get_by_text("Cordon or drain").click()
    page.get_by_label("Reason", exact=True).fill("new cables")
    page.get_by_label("For how long").fill("soon")
    click(page, "Drain")
    expect(page.get_by_label("For how long")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("For how long").fill("2h")
    click(page, "Drain")
    expect(page.locator(".affected")).to_have_text(f"waits-on-west · {job} · alice")
    assert_accessible(page)
    assert not any(each.cordon for each in installation.client.platforms())
    click(page, "Drain")

    expect(page.locator("#cause")).to_contain_text("new cables")
    expect(page.locator(f"#job-{job}")).to_contain_text("The platform is cordoned")
    click(page, "Uncordon")
    expect(page.locator("#queue")).to_contain_text("No job is waiting for this platform")
    reach(installation, job, "pending")


def test_a_cordon_keeps_a_new_job_waiting(installation, browse):
    page = browse("olga", "/platforms/west")

    page.get_by_text("Cordon or drain").click()
    page.get_by_label("Reason", exact=True).fill(HOSTILE)
    page.get_by_role("button", name="Cordon", exact=True).dblclick()
    expect(page.locator("#cause")).to_contain_text("until further notice")
    job = submit(installation, "kept-out", "west")

    expect(page.locator(f"#job-{job}")).to_contain_text(HOSTILE)
    click(page, "Uncordon")
    reach(installation, job, "pending")


def test_everybody_sees_an_outage_come_and_go(installation, browse, sites):
    reach(installation, submit(installation, "nightly", "west"), "pending")
    page, user = browse("olga", "/platforms"), browse("alice", "/platforms/west")
    expect(page.get_by_role("link", name="Flower")).to_have_attribute("href", FLOWER)
    expect(page.locator("#component-beat")).to_contain_text("Healthy")
    installation.client.cordon("north", reason="the cooling is being repaired", duration="6h")

    sites.west.faults.outage = True
    try:
        expect(page.locator("#platform-west")).to_contain_text("Unreachable")
        expect(user.locator("#cause")).to_contain_text("west cannot be reached")
        expect(user.locator("#queue, #strays")).to_have_count(0)
        inspect(page, "platforms")
    finally:
        sites.west.faults.outage = False
        installation.client.uncordon("north")

    expect(user.locator("#cause")).to_have_count(0)


def test_an_operator_syncs_reviews_prices_and_unshelves(installation, browse, sites):
    client = installation.client
    ids = {spec.source_id: spec.id for spec in client.specs(platform="north")}
    client.shelve(ids["a100-1"])
    sites.north.specs[1]["resourceQuantity"]["cpu"] = "12"
    size = {"cpu": "64", "nvidia-h100": "8"}
    sites.north.specs += [
        {"id": "h100-8", "name": HOSTILE, "resourceQuantity": size},
        {"id": "a b"},
    ]
    page = browse("olga", "/catalogue/sync")

    page.locator("#sync-north").get_by_role("button").click()
    expect(page.get_by_role("status")).to_contain_text("1 new, 1 changed, 0 withdrawn")
    expect(page.locator("#sync-north")).to_contain_text("1 entry was skipped")
    inspect(page, "catalogue-sync")
    page.get_by_role("link", name="Review new and changed specs").click()
    expect(page.locator(f"#spec-{ids['a100-1']}")).to_contain_text("cpu 8 → 12")
    expect(page.get_by_role("row", name="h100-8")).to_contain_text("New")
    inspect(page, "catalogue-review")
    page.get_by_label("Tick this page").check()
    page.get_by_label("Price per node-hour").fill("2.5")
    click(page, "Shelve")
    expect(page.locator(".affected li")).to_have_count(7)
    click(page, "Shelve")
    expect(page.locator(".empty")).to_contain_text("Nothing to review")
    assert {(x.status, float(x.unit_price)) for x in client.specs(platform="north")} == {
        ("on_shelf", 2.5)
    }

    page.goto("/catalogue?platform=north&card=A100")
    inspect(page, "catalogue")
    for name in ("a100-1", "a100-2"):
        page.locator(f"#spec-{ids[name]} input").check()
    page.get_by_label("Price per node-hour").fill("3,5")
    click(page, "Set the price")
    expect(page.get_by_label("Price per node-hour")).to_be_focused()
    page.get_by_label("Price per node-hour").fill("3.5")
    click(page, "Set the price")
    expect(page.locator(".affected li")).to_contain_text(["2.50 → 3.50"] * 2)
    click(page, "Set the price")
    expect(page.get_by_role("status")).to_have_text("2 specs now cost 3.50 per node-hour.")

    page.goto(f"/catalogue/specs/{ids['cpu-4']}")
    page.get_by_label("Reason").fill("too small to be useful")
    click(page, "Unshelve")
    expect(page.locator("main")).to_contain_text("1 queue will have nothing left on the shelf")
    click(page, "Unshelve")
    expect(page.locator("tbody tr").first).to_contain_text("too small to be useful")
    inspect(page, "catalogue-spec")
    page.get_by_role("link", name="History").click()
    expect(page.locator("tbody")).to_contain_text(f"name={HOSTILE}")
    expect(page.locator("tbody th").first).to_contain_text("north / cpu-4")
    inspect(page, "catalogue-history")


def test_an_operator_adds_edits_and_removes_a_scene(installation, browse):
    page = browse("olga", "/catalogue/scenes")
    box = page.get_by_role("group", name="west / common-pool · A100").get_by_label("a100-2")

    page.get_by_role("link", name="New scene").click()
    inspect(page, "catalogue-scene-form")
    page.get_by_label("Name").fill(HOSTILE)
    page.get_by_label("vision").check()
    click(page, "Save the scene")
    expect(page.locator(".error")).to_have_text("name at least one spec")
    box.check()
    click(page, "Save the scene")
    page.get_by_role("link", name="Edit").click()
    expect(box).to_be_checked()
    page.get_by_label("speech").check()
    click(page, "Save the scene")
    expect(page.locator("tbody tr")).to_contain_text("speech vision")
    inspect(page, "catalogue-scenes")

    viewer = browse("vera", "/catalogue/scenes")
    viewer.get_by_role("link", name="1 spec").click()
    expect(viewer.locator("[id^=spec-]")).to_contain_text(["a100-2"])
    expect(viewer.locator("main [type=checkbox], main [formaction]")).to_have_count(0)

    click(page, "Remove")
    expect(page.locator(".affected")).to_contain_text("west / common-pool / a100-2")
    click(page, "Remove")
    expect(page.locator(".empty")).to_contain_text("There are no scenes")
    assert [x.action for x in installation.client.audit("scene")] == ["add", "edit", "remove"]
    page.goto("/catalogue/history/scenes")
    expect(page.locator("tbody th")).to_have_text([HOSTILE] * 3)
    inspect(page, "catalogue-scene-history")
