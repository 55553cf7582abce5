"""Tests the commands for saved jobs, data, placement and sweeps. The rig does the workers' part."""

import csv
import json
from pathlib import Path

import pytest

from pcm.cli.formatting import Column
from pcm.cli.spreadsheet import as_csv
from tests.support.releases import report, transfer
from tests.support.rig import JOB, build, east  # noqa: F401


@pytest.fixture
def rig(build, east, monkeypatch):  # noqa: F811
    # The commands use the real clock, so leases must outlast however long they take to start.
    rig = build(east=east, lease="10m")
    monkeypatch.setenv("PCM_CONFIG", str(rig.config_file))
    return rig


def test_a_saved_job_is_explained_and_released(pcm, rig):
    job_id = rig.submit(hold=True)
    data = json.dumps(report(transfer("dataset", {"east": "ds-19c2:V3"})))
    Path("data.json").write_text(data, encoding="utf-16")

    assert "remedy\trun `pcm release`" in pcm("why", job_id).stdout.splitlines()
    assert pcm.json("release", job_id, "--data", "data.json")["state"] == "queued"
    assert "is queued, not saved" in pcm.json("release", job_id, status=1)["error"]["message"]


def test_plan_follows_data_and_cordons(pcm, rig):
    file = pcm.job(**JOB | {"image": "@torch", "max_runtime": "3h"})
    assert (
        pcm("data", "add", "image", "torch", "--on", "east=a=b").stdout
        == "image\ttorch\teast\ta=b\n"
    )
    run, worst, _ = pcm("plan", file).stdout.splitlines()
    assert (run.startswith("run\ton east, spec "), worst) == (True, "worst case\t1.50")

    drained = pcm("platforms", "drain", "east", "--reason", "new disks", "--for", "2h").stdout
    assert "is being drained by" in drained
    assert drained.endswith(": new disks\t0\n")  # The last column is the cards in use.
    assert pcm.json("platforms", "uncordon", "east")["cordon"] is None

    pcm("data", "remove", "image", "torch")
    assert rig.client.plan(JOB | {"image": "@torch"}).reason.code == "missing_data"
    assert pcm.json("plan", pcm.job(**JOB, resources={"card": "H100"}), status=1)["refused"]


def test_a_sweeps_id_stands_for_its_jobs(pcm, rig, east):  # noqa: F811
    settings = {"grid": {"state": ["=1+1", "训练"]}, "max_parallel": 1, "pause_after_failures": 1}
    sweep = pcm.json("sweep", "submit", pcm.job(**JOB, sweep=settings))
    first, second = sweep["jobs"]
    east.finish(rig.run_until(east.jobs)[0].id, "failed")
    rig.reach(first, "failed")

    assert "state\tpaused" in pcm("status", sweep["id"]).stdout.splitlines()
    waited = pcm("wait", sweep["id"], "--timeout", "1ms")
    assert (waited.returncode, waited.stderr.startswith(f"pcm: {sweep['id']} paused")) == (3, True)
    assert "1/2" in pcm.on_terminal("wait", sweep["id"], "--timeout", "1ms")
    assert {each["job_id"] for each in pcm.json("events", sweep["id"])} == {first, second}
    exported = pcm("sweep", "export", sweep["id"]).stdout
    assert exported.startswith("\ufeffid,name,params.state,state,")
    rows = [(row["params.state"], row["state"]) for row in csv.DictReader(exported.splitlines())]
    assert rows == [("'=1+1", "failed"), ("训练", "queued")]

    retried = pcm.json("sweep", "retry", sweep["id"])
    assert (retried["paused"], retried["counts"]) == (False, {"queued": 2})
    assert [job["state"] for job in pcm.json("stop", sweep["id"])] == ["stopped"] * 2
    assert pcm("logs", sweep["id"]).stdout.endswith(f"\n==> {second} state=训练 <==\n")


@pytest.mark.parametrize(
    ("value", "field"),
    [
        ("-2+3", "'-2+3"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("\t=1", "'\t=1"),
        ("-1e-4", "-1e-4"),
        ('a,"b"\nc', '"a,""b""\nc"'),
    ],
)
def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(value, field):
    assert as_csv([value], [Column("=x", lambda row: row)]) == f"\ufeff'=x\r\n{field}\r\n"
