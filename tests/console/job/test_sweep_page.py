"""A sweep's page: its points, their order, its plot and its buttons."""

import json

import pytest

from pcm.services.jobs import sweep_results
from tests.support.console import HOSTILE
from tests.support.rig import JOB, statements

GRID = {"lr": ["1e-2", "1e-3", "0.1"], "fixed": ["1"], "optimizer": ["sgd", "adam"]}
LOSSES = [0.5, 0.3, 0.2, 0.2, None, 0.9]


@pytest.fixture
def rig(build, database_url, site):
    return build(database_url, east=site.entry())


def started(rig, grid=GRID, **fields):
    sweep = rig.client.submit_sweep(JOB | fields | {"sweep": {"grid": grid}})
    rig.run_until(lambda: rig.client.get_sweep(sweep.id).counts == {"running": len(sweep.jobs)})
    return sweep


def end(site, job_id, metrics, state="succeeded", *, has_outputs=True):
    output = {"metrics.json": json.dumps(metrics).encode()}
    site.end(job_id, state, output=output, has_outputs=has_outputs)


@pytest.fixture
def sweep(rig, site, reader):
    """Its point 4 has failed, and has no metrics. Mona, a reader, manages its organisation."""
    sweep = started(rig, org="vision")
    for job_id, loss in zip(sweep.jobs, LOSSES, strict=True):
        metrics = {"loss": loss, HOSTILE: 1 - loss} if loss else {}
        end(site, job_id, metrics, "succeeded" if loss else "failed")
    rig.run_until(lambda: all(x.outputs and x.outputs.files for x in rig.client.list()))
    return sweep


def order(page):
    return [int(row["id"].removeprefix("point-")) for row in page.select(".points tbody tr")]


def test_points_are_sorted_as_the_address_says(rig, sweep, reader):
    def shown(**query):
        return order(reader("alice").get(f"/sweeps/{sweep.id}", **query))

    assert shown() == [2, 3, 1, 0, 5, 4]
    assert shown(order="desc") == shown(best="highest") == [5, 0, 1, 2, 3, 4]
    assert shown(metric=HOSTILE, best="highest") == [2, 3, 1, 0, 5, 4]
    assert shown(sort="param.lr") == [2, 3, 0, 1, 4, 5]
    assert shown(sort="param.optimizer", order="desc") == [0, 2, 4, 1, 3, 5]
    assert shown(sort="state")[0] == 4
    assert shown(sort="point", order="desc") == [5, 4, 3, 2, 1, 0]


@pytest.mark.parametrize("best", ["lowest", "highest"])
def test_the_best_point_and_each_parameter_agree_with_the_client(rig, sweep, reader, best):
    page = reader("alice").get(f"/sweeps/{sweep.id}", best=best)

    expected = rig.client.best_of_sweep(
        sweep.id, **{"max" if best == "highest" else "min": "loss"}
    ).job.id
    links = page.select("#best a, tr.best a, .marks a:has(.best)")
    assert [each["href"] for each in links] == [f"/jobs/{expected}"] * 3
    for point, job in enumerate(rig.client.get_many(sweep.jobs)):
        assert page.texts(f"#point-{point} .mono") == [job.params["lr"], job.params["optimizer"]]
    assert len(page.select(".marks a")) == 5
    assert not page.select("[data-live]")


def test_a_viewer_sees_the_points_but_no_metric(sweep, reader):
    for query in ({}, {"metric": "loss", "sort": "metric"}):
        page = reader("vera").get(f"/sweeps/{sweep.id}", **query)

        assert order(page) == [0, 1, 2, 3, 4, 5]
        assert not page.select("#comparison, .best, .chosen, #group-actions button")
        assert "loss" not in page.words("main")
    reader("bob").get(f"/sweeps/{sweep.id}", 404)
    for action in ("stop", "retry", "resume", "collect"):
        reader("bob").post(f"/sweeps/{sweep.id}/{action}", 404, nonce="n", confirmed="yes")


def test_a_bad_view_is_reported_and_the_rest_is_shown(sweep, reader):
    alice, path = reader("alice"), f"/sweeps/{sweep.id}"

    for name in ("sort", "order", "best", "x", "x_scale", "y_scale"):
        page = alice.get(path, **{name: HOSTILE})
        assert f"{name}: " in page.words("main .banner")
        assert order(page) == [2, 3, 1, 0, 5, 4]
    assert "No job that has ended has this metric" in alice.get(path, metric="$.x['").text
    assert "only if all of its values" in alice.get(path, x="optimizer", x_scale="log").text
    alice.get(f"/sweeps/{sweep.jobs[0]}", 404)


def test_only_a_points_latest_run_counts(rig, site, reader):
    sweep = started(rig, {"lr": [1, 2]}, retries=1)
    for job_id in sweep.jobs:
        end(site, job_id, {"loss": 0.5}, "failed")
    rig.run_until(lambda: all(len(rig.attempts(x)) == 2 for x in sweep.jobs), pace=30)
    rig.run_until(lambda: rig.client.get_sweep(sweep.id).counts == {"running": 2})
    assert not reader("alice").get(f"/sweeps/{sweep.id}").select("#best")

    end(site, sweep.jobs[0], {"loss": 0.1}, has_outputs=False)
    rig.client.stop(sweep.jobs[1])
    rig.run_until(lambda: rig.client.get_sweep(sweep.id).ended)

    found = sweep_results.compare(rig.context, sweep.id, "loss")
    jobs = rig.client.get_many(sweep.jobs)
    assert [x.value for x in found.points] == [job.metrics.get("loss") for job in jobs]
    assert found.points[0].value is None


def test_metrics_that_nobody_has_asked_for_can_be_collected(rig, site, reader):
    sweep, alice = started(rig, {"lr": [1, 2]}), reader("alice")
    for job_id, score in zip(sweep.jobs, (1, 2), strict=True):
        end(site, job_id, {"score": score}, has_outputs=False)
    rig.run_until(lambda: rig.client.get_sweep(sweep.id).ended)

    page = alice.press(alice.get(f"/sweeps/{sweep.id}"), "Collect the outputs")
    assert "2 jobs are being collected" in page.words("[data-live] #collecting")
    rig.run_until(lambda: all(job.metrics for job in rig.client.list()))

    assert alice.get(f"/sweeps/{sweep.id}").texts("#best > p")[:2] == ["Highest score", "2"]


def test_a_retry_replaces_the_failed_point_once_and_a_stop_asks_first(rig, sweep, reader):
    alice, mona = reader("alice"), reader("mona")
    page = alice.get(f"/jobs/{sweep.id}")
    assert not mona.get(f"/sweeps/{sweep.id}").select("#group-actions button")

    retried = alice.press(page, "Retry 1 failed point")
    assert retried.texts(".tally li") == ["Succeeded 5", "Queued 1"]
    assert alice.press(page, "Retry 1 failed point").words("#ended dd") == "5 / 6"

    question = mona.press(mona.get(f"/sweeps/{sweep.id}"), "Stop")
    assert "the 1 job that has not ended" in question.text
    assert not rig.client.get_sweep(sweep.id).ended
    assert mona.press(question, "Stop its jobs").texts(".tally li") == ["Succeeded 5", "Stopped 1"]


def test_a_paused_sweep_can_be_resumed(rig, site, reader):
    settings = {"grid": {"lr": [1, 2, 3]}, "max_parallel": 1, "pause_after_failures": 1}
    sweep, alice = rig.client.submit_sweep(JOB | {"sweep": settings}), reader("alice")
    site.end(rig.reach(sweep.jobs[0], "running").id, "failed")
    rig.run_until(lambda: rig.client.get_sweep(sweep.id).paused)

    page = alice.get(f"/sweeps/{sweep.id}")
    assert page.select("#paused")

    assert not alice.press(page, "Resume the sweep").select("#paused")
    rig.reach(sweep.jobs[1], "running")


def test_a_large_sweep_is_paged_and_takes_no_more_statements(rig, reader):
    sizes = (2, 130)
    ids = [rig.client.submit_sweep(JOB | {"sweep": {"grid": {"n": [*range(n)]}}}).id for n in sizes]
    counts = []
    for each in ids:
        with statements(rig.context.db) as run:
            sweep_results.compare(rig.context, each, None)
        counts.append(len(run))

    pages = [reader("alice").get(f"/sweeps/{ids[1]}", sort="param.n", page=n) for n in (1, 2, 3)]

    assert [point for page in pages for point in order(page)] == list(range(130))
    assert 0 < counts[0] == counts[1]
