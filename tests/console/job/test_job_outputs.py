"""The outputs on a job's page, in each of their states."""

import pytest

from pcm.platforms import PlatformError
from pcm.services.transfers.collecting import MAX_TRIES
from tests.support.console import HOSTILE
from tests.support.transfers import DAY, ended_uncollected, finished, objects, outputs_in


def test_every_file_is_on_some_page_and_downloads_as_an_attachment(rig, site, reader):
    files = {f"shards/{n:02}": b"%d" % n for n in range(25)}
    files |= {"report.html": b"<script>alert(1)</script>", f"{HOSTILE} 中#?.svg": b"<svg/>"}
    job_id, alice = finished(rig, site, files), reader("alice")

    first = alice.get(f"/jobs/{job_id}")
    second = alice.get(first.select_one("#outputs [rel=next]")["href"])

    links = [*first.select(".files a"), *second.select(".files a")]
    replies = {link.text: alice.session.get(link["href"]) for link in links}
    assert {path: reply.content for path, reply in replies.items()} == files
    for reply in replies.values():
        assert reply.headers["Content-Disposition"].startswith("attachment")
        assert reply.headers["Content-Type"] == "application/octet-stream"
        assert reply.headers["Content-Security-Policy"].startswith("sandbox")
    assert first.words("#download-command") == f"pcm download {job_id}"


@pytest.mark.parametrize(
    ("name", "query", "status"),
    [
        ("vera", {"path": "model.pt"}, 403),
        ("alice", {}, 422),
        ("alice", {"path": "../model.pt"}, 404),
        ("alice", {"path": "model.pt", "replica": 2**63 - 1}, 404),
    ],
)
def test_a_download_that_cannot_be_had_is_refused(rig, site, reader, name, query, status):
    page = reader(name).get(f"/jobs/{finished(rig, site)}/output", status, **query)

    assert page.select("h1")


def test_looking_collects_nothing_and_asking_does(rig, site, reader):
    job_id, alice = ended_uncollected(rig, site), reader("alice")

    page = alice.get(f"/jobs/{job_id}")
    assert rig.client.get(job_id).outputs is None

    page = alice.press(page, "Collect the outputs")
    assert "being collected" in page.words("#outputs")
    assert page.select("#job-results[data-live]")
    outputs_in(rig, job_id, "ready")
    assert alice.get(f"/jobs/{job_id}").texts(".files a") == ["model.pt", "plots/loss.txt"]


def test_a_failed_collection_can_be_tried_again(rig, site, reader):
    job_id, _ = rig.running()
    site.before["collect"] += [PlatformError("the disk is unreadable")] * MAX_TRIES
    site.end(job_id, output={"model.pt": b"x"}, has_outputs=True)
    outputs_in(rig, job_id, "failed", pace=300)

    page = reader("mona").get(f"/jobs/{job_id}")
    assert "the disk is unreadable" in page.words("#outputs .banner")
    reader("mona").press(page, "Try again")

    assert outputs_in(rig, job_id, "ready").files == 1


def test_expired_outputs_keep_their_metrics(rig, site, reader):
    job_id = finished(rig, site, {"metrics.json": b'{"loss": 0.25}'})
    outputs_in(rig, job_id, "expired", pace=100 * DAY)

    page = reader("alice").get(f"/jobs/{job_id}")

    assert "have expired" in page.words("#outputs")
    assert page.words("#metrics dl") == "loss 0.25"
    assert "have expired" in reader("alice").post(f"/jobs/{job_id}/collect", 409).text


def test_the_rest_of_the_page_is_shown_when_storage_fails(rig, site, reader):
    job_id = finished(rig, site)
    assert objects(rig)
    rig.context.storage.delete_under(f"jobs/{job_id}")

    page = reader("alice").get(f"/jobs/{job_id}")

    assert "cannot be read from storage" in page.words("#outputs")
    assert page.words("#state") == "Succeeded"
