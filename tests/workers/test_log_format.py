import json
import logging
import os
import re
import subprocess
import sys

import requests

from pcm import Client
from pcm.emulators.octopus import OctopusEmulator
from tests.support.cluster import QUICK
from tests.support.rig import JOB
from tests.support.shell import Shell
from tests.support.waiting import eventually

SECRET = "env-value-91d3"


def flower_tasks(url):
    with requests.Session() as session:
        session.trust_env = False
        assert 'data-column="result"' in session.get(f"{url}tasks", timeout=60).text
        return list(session.get(f"{url}api/tasks", timeout=60).json().values())


def test_the_json_log_and_flower_show_work_and_leave_out_idling(monkeypatch, request):
    monkeypatch.setenv("PCM_LOG_FORMAT", "json")
    monkeypatch.setenv("FLOWER_UNAUTHENTICATED_API", "true")
    pcm = Shell()
    request.addfinalizer(pcm.close)
    with OctopusEmulator(run_for=None) as east:
        pcm.configure(platforms={"east": east.settings() | QUICK})
        up = pcm.up("--flower", "--flower-port=0", "--log-level=info")
        with Client() as client:
            ids = [job.id for job in client.submit_many([JOB | {"env": {"TOKEN": SECRET}}] * 3)]
            eventually(lambda: all(client.get(each).state == "running" for each in ids))
            for _ in range(2):
                before = client.platforms()[0].polled_at
                eventually(lambda before=before: client.platforms()[0].polled_at != before)
        for remote in east.jobs():
            east.finish(remote.id)
        eventually(lambda: up.stderr.count('"state": "succeeded"') == 3)
        url = json.loads(up.stdout)["flower"]
        eventually(lambda: any("changed" in str(task["result"]) for task in flower_tasks(url)))
        tasks = [task for task in flower_tasks(url) if task["state"] == "SUCCESS"]
        up.process.terminate()
        assert up.finish() == 0

    submits = [task for task in tasks if task["name"] == "pcm.submit"]
    assert sum(int(task["result"].removeprefix("submitted ")) for task in submits) == 3
    assert {task["routing_key"] for task in submits} == {"pcm.platform.east"}
    assert all(task["received"] <= task["started"] <= task["succeeded"] for task in tasks)
    assert not [task for task in tasks if re.fullmatch(r"nothing due|polled \d+", task["result"])]

    lines = [json.loads(x) for x in up.stderr.splitlines() if not x.startswith("pcm: ")]
    own = [line for line in lines if line.get("job_id") == ids[0]]
    assert [line["state"] for line in (own[0], *own[-2:])] == ["submitting", "running", "succeeded"]
    assert {(line["level"], line["platform"]) for line in own} == {("info", "east")}
    assert {line["platform"] for line in lines if line.get("task") == "pcm.submit"} == {"east"}
    assert not re.findall(rf"nothing due|polled \d+'|\] received|{SECRET}|{east.secret}", up.stderr)


def python(*arguments, **env):
    command = [sys.executable, "-P", *arguments]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=60)


def test_an_unknown_format_is_refused():
    done = python("-c", "import workers", PCM_LOG_FORMAT="xml")

    assert done.returncode == 2
    assert "PCM_LOG_FORMAT: expected text or json" in done.stderr


def test_in_text_a_platforms_message_cannot_imitate_a_log_line_or_control_a_terminal():
    words, fields = "down\n2027 INFO fine\x1b[2J", {"platform": "east"}
    done = python(
        "-c",
        f"import logging, workers; workers.app.log.setup({logging.INFO});"
        f"logging.getLogger('pcm').warning({words!r}, extra={fields})",
    )

    first, second = done.stderr.splitlines()
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]{12}Z WARNING down platform=east", first)
    assert second == r"    2027 INFO fine\x1b[2J"
