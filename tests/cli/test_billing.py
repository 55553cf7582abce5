import csv
import io
import json

import pytest

from pcm.cli.main import main
from tests.support.metering import YEAR, clock, run_job  # noqa: F401
from tests.support.rig import build, east, rig  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def pcm(rig, clock, capfdbinary):
    """Runs the command in this process, so that it shares the rig's clock."""
    clock.attach(rig)

    def run(line, *more, status=0):
        assert main([*line.split(), *more, "--config", str(rig.config_file)]) == status
        return capfdbinary.readouterr().out.decode()

    return run


def test_quotas_are_set_shown_and_removed(pcm, rig):
    pcm("quota set --each user --jobs 3 --budget 100 --stop-running")
    narrow = "--user alice --kind debug --kind train --platform east --accelerator cpu"
    only = "notebook, train; east; CPU"
    assert pcm(f"quota set {narrow} --jobs 1") == f"user alice\t{only}\t1\t-\t-\t-\t-\n"
    job_id, _ = rig.running()

    rows = [line.split("\t")[:4] for line in pcm("quota show").splitlines()]
    assert rows == [
        ["each user", "-", "-/3", "-"],
        ["user alice", "-", "1/3", "0"],
        ["user alice", only, "1/1", "0"],
    ]
    asked, overall = json.loads(pcm("quota show --user alice --kind service --json"))
    assert (asked["kinds"], asked["jobs"], asked["limits"]["jobs"]) == (["service"], 0, None)
    assert overall["holders"] == [job_id]
    assert overall["limits"]["budget"] == {
        "amount": "100.00",
        "default": True,
        "expires_at": None,
        "stop_running": True,
        "scope": "user",
        "subject": "alice",
        "measure": "budget",
        "quota": json.loads(pcm("quota list --json"))[0],
        "ceiling": "100.00",
    }

    pcm(f"quota remove {narrow}")
    assert [each["subject"] for each in json.loads(pcm("quota list --json"))] == [None]
    pcm(f"quota remove {narrow}", status=1)


def test_the_csv_is_utf8_with_a_mark_and_names_stay_text(pcm, rig, east, clock):
    rig.client.add_org("视觉, 实验室", ["张三"])
    job = run_job(rig, clock, east, 1.5, user="张三", name="=1+1")
    run_job(rig, clock, east, 1, user="=1+1")
    pcm(f"ledger correct {job.id} --amount -1 --reason", "@SUM(A1)")

    def sheet(command, *titles):
        text = pcm(f"{command} --csv")
        assert text.startswith("\ufeff")
        return [tuple(row[x] for x in titles) for row in csv.DictReader(io.StringIO(text[1:]))]

    assert sheet("usage", "user", "hours", "cost") == [
        ("'=1+1", "1.00", "2.00"),
        ("张三", "1.50", "2.00"),
    ]
    assert sheet("usage --by org", "org", "corrections") == [("", ""), ("视觉, 实验室", "-1.00")]
    assert (job.id, "'=1+1") in sheet("usage --by job", "job", "name")
    assert sheet(f"ledger list {job.id}", "name", "amount") == [
        ("'=1+1", "3.00"),
        ("'=1+1", "-1.00"),
    ]


def test_usage_and_lines_as_json(pcm, rig, east, clock):
    job = run_job(rig, clock, east, 1.5)

    assert json.loads(pcm(f"usage --month {YEAR}-01 --by platform --json")) == [
        {
            "month": f"{YEAR}-01",
            "platform": "east",
            "paid_by": "user",
            "jobs": 1,
            "hours": "1.50",
            "card_hours": "1.50",
            "cost": "3.00",
            "corrections": "0.00",
            "estimated_hours": "0.00",
            "unpriced_hours": "0.00",
            "running": 0,
            "accrued": "0.00",
            "group_by": "platform",
            "subject": "east",
            "operator": False,
            "seconds": 5400,
            "card_seconds": 5400,
            "estimated_seconds": 0,
            "unpriced_seconds": 0,
        }
    ]
    (line,) = json.loads(pcm(f"ledger list {job.id} --json"))
    assert (line["seconds"], line["unit_price"], line["amount"]) == (5400, "2.00", "3.00")


def test_bad_usage_exits_2(pcm):
    for line in ("usage --month 12", "usage --by team", "usage --csv --json", "quota set --jobs 1"):
        pcm(line, status=2)


def test_the_audit_trail_is_read_whole_or_by_topic_and_subject(pcm, rig):
    first, second = rig.submit(), rig.submit()
    pcm("quota set --user alice --jobs 3")
    rig.client.abandon(first, reason="the site closed", by="olga")
    pcm(f"abandon {second}")
    pcm(f"abandon {second}", status=1)

    def read(line):
        return [(x["topic"], x["action"]) for x in json.loads(pcm(f"audit {line} --json"))]

    assert read("--limit 3") == [("quota", "set"), ("job", "abandon"), ("job", "abandon")]
    assert read("quota") == [("quota", "set")]
    _, *fields = pcm(f"audit job {first}").rstrip("\n").split("\t")
    assert fields == ["olga", "job", first, "abandon", "-", "the site closed"]
