"""The institute of `pcm demo --keep`, and the whole console under a path prefix with its data."""

import json
import re
from collections import Counter
from contextlib import chdir, closing
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
from playwright.sync_api import expect

from pcm import Client
from pcm.cli.commands.demo.institute.work import NOTEBOOK, SERVICE
from pcm.config import load_config
from tests.support.console import serving
from tests.support.reverse_proxy import ReverseProxy
from tests.support.shell import Shell
from tests.support.waiting import eventually

ADDRESSES = """[...document.querySelectorAll("[href], [src], [action], [formaction]")].flatMap(
    (each) => ["href", "src", "action", "formaction"].map((x) => each.getAttribute(x) ?? []).flat()
)"""
LINKS = """[...document.querySelectorAll("a[href]")].map((each) => each.getAttribute("href"))"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("demo")), closing(Shell()) as shell:
        kept = shell.start("demo", "--keep", "--json")
        kept.expect("sign_in")
        yield json.loads(kept.stdout)
        kept.ctrl_c()
        assert kept.finish() == 0


def client_of(demo, part):
    return Client(url=demo["url"], token=demo["sign_in"][part].partition("#token=")[2])


def test_the_institute_has_something_for_every_page(demo):
    jobs = {job["name"]: job for job in demo["jobs"]}
    queued = {job["reason"]["code"] for job in demo["jobs"] if job["state"] == "queued"}

    assert queued == {"max_cards", "quota", "budget", "cordoned", "dependency", "max_parallel"}
    assert [x["state"] for x in jobs["convnext-b"]["attempts"]] == ["failed", "succeeded"]
    assert Counter(job["name"] for job in demo["jobs"])["nightly-eval"] >= 5
    with client_of(demo, "operator") as operator:
        assert operator.why(jobs["vit-l16-batch-256"]["id"]).expected_start
        months = {job["created_at"][:7] for job in demo["jobs"]}
        charged = {line.platform for month in months for line in operator.ledger(month=month)}
        assert charged == set(demo["remote_jobs"])
        assert all(spec.unit_price for spec in operator.specs(status="on_shelf"))
        assert len({spec.status for spec in operator.specs()}) == 3
        for org in operator.orgs():
            account = operator.account(org=org.name)
            assert 0 < account.spent + account.reserved < account.limits["budget"].amount


def test_the_workers_serve_the_logs_and_outputs_of_the_past(demo):
    jobs = {job["name"]: job["id"] for job in demo["jobs"]}
    ran = {x["attempts"][-1]["platform"]: x for x in demo["jobs"] if x["state"] == "succeeded"}

    with client_of(demo, "operator") as operator:
        for job in ran.values():
            assert "This is sample data" in operator.logs(job["id"], timeout=60).text
    with client_of(demo, "researcher") as mei:
        mei.download(jobs["resnet-50-baseline"], to="outputs", timeout=60)
        assert json.loads(Path("outputs/metrics.json").read_text())["accuracy"] == 0.7942
        so_far = eventually(lambda: mei.logs(jobs["vit-b16-finetune"]).text)
        eventually(lambda: len(mei.logs(jobs["vit-b16-finetune"]).text) > len(so_far))
        assert [mei.get(jobs[x]).state for x in (NOTEBOOK, SERVICE)] == ["running"] * 2
        assert [len(mei.secrets()), len(mei.schedules())] == [1, 1]


@pytest.mark.parametrize(("part", "user"), [("operator", "ada"), ("researcher", "mei")])
def test_a_printed_link_signs_in(demo, new_page, part, user):
    page = new_page(demo["url"])

    page.goto(demo["sign_in"][part])
    page.get_by_role("button", name="Continue").click()

    expect(page.locator(".menu summary")).to_have_text(user)
    expect(page.get_by_text("Sample data")).to_be_visible()
    expect(page.get_by_role("link", name="vit-b16-finetune")).to_be_visible()


def test_every_page_keeps_to_a_path_prefix(demo, new_page, monkeypatch):
    """Follows one link of each shape, from the front page on."""
    monkeypatch.setenv("PCM_HOME", str(Path(demo["config"]).parent))
    config = load_config(demo["config"])
    with ReverseProxy("/ml/pcm") as proxy, serving(config, public_url=proxy.url) as server:
        proxy.upstream, page = server.url, new_page(proxy.origin)
        page.goto(demo["sign_in"]["operator"].replace(demo["url"], proxy.url))
        page.get_by_role("button", name="Continue").click()
        expect(page).to_have_url(f"{proxy.url}/")
        by_name = {job["name"]: f"{proxy.url}/jobs/{job['id']}" for job in demo["jobs"]}
        waiting = [page.url, by_name["vit-lr-search-0"], by_name["detector-train"]]
        shapes = set(map(shape_of, waiting))

        while waiting:
            reply = page.request.get(url := waiting.pop())
            assert reply.ok, url
            if not reply.headers["content-type"].startswith("text/html"):
                continue
            page.goto(url)
            for address in (urljoin(url, each) for each in page.evaluate(ADDRESSES)):
                assert address.startswith(f"{proxy.url}/") or proxy.origin not in address, url
            for link in (urljoin(url, each) for each in page.evaluate(LINKS)):
                if link.startswith(proxy.url) and shape_of(link) not in shapes:
                    shapes.add(shape_of(link))
                    waiting.append(link)

        assert proxy.outside == []
    assert shapes >= {"/ml/pcm/usage", "/ml/pcm/jobs/ID/log", "/ml/pcm/sweeps/ID"}


def shape_of(url):
    """Return the path with a placeholder for each id, number and name."""
    named = r"(?<=/users/)[^/]+|(?<=/orgs/)[^/]+|(?<=/platforms/)[^/]+"
    return re.sub(rf"{named}|(?<=/)((\w+-)?\w{{12}}|\d+)(?=/|$)", "ID", urlsplit(url).path)
